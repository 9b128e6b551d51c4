import html
import json
import re

import pytest
from pydantic import ValidationError

from explainers.dine.words import PAPER_PARTS
from explainers.errors import InputError
from explainers.modalities.dine import Dine
from tests.explainers.dine.traces import random_trace, source_of


def built(trace, **options):
    return Dine(**options).build(source_of(trace))


def data_of(explanation):
    return json.loads(html.unescape(re.search("data-dine='(.*?)'", explanation.html)[1]))


@pytest.mark.parametrize(
    ("parts", "shown"),
    [
        (None, PAPER_PARTS),
        ([1, 2, 3, 4, 5], PAPER_PARTS),
        ([1, 2, 3], ["states", "rewards", "actions"]),
        (["Contrastive ", "extrema"], ["rewards", "extrema", "uncertain", "contrastive"]),
        ("dominance", ["absolute", "relative"]),
    ],
)
def test_parts_are_chosen_by_name_or_by_the_papers_number(parts, shown):
    assert list(built(random_trace(5), parts=parts).parts) == list(shown)


def test_the_control_groups_dashboard_does_not_depend_on_any_action_value():
    trace, other = random_trace(), random_trace(seed=1)
    for step, donor in zip(other["steps"], trace["steps"], strict=True):
        step.update({field: donor[field] for field in ("state", "rewards", "action", "greedy")})
    control = built(trace, parts=[1, 2, 3])
    assert control == built(other, parts=[1, 2, 3], rho=0.9, phi=0)
    assert not re.search("uncertain|extrem|dominance|favour|minimum", control.html, re.IGNORECASE)
    assert built(trace) != built(other)


def test_a_hidden_part_sends_none_of_its_data():
    trace = random_trace(30)
    assert {len(flag) for flag in data_of(built(trace, parts=["uncertain"]))["uncertain"]} == {3}
    values = data_of(built(trace, parts=["relative"]))["values"]
    assert {min(values[start : start + 5]) for start in range(0, len(values), 5)} == {0}
    assert data_of(built(trace, parts=["states"])).keys().isdisjoint({"rewards", "taken", "values", "extrema"})


def test_first_last_and_variables_cut_what_is_sent():
    trace = random_trace(30)
    data = data_of(built(trace, first=4, last=6, variables=["Servers"]))
    assert (data["t"], data["variables"]) == ([4, 5, 6], ["Servers"])
    assert data["states"] == [[step["state"]["Servers"] for step in trace["steps"][3:6]]]
    with pytest.raises(InputError, match='no state variable "Lode"; it has Load, Servers'):
        built(trace, variables=["Lode"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": [6]}, "'6' is not a part"),
        ({"parts": []}, "at least one part"),
        ({"parts": ["states", "thresholds"]}, "needs `uncertain` or `extrema`"),
        ({"rho": 0.5, "wanted_uncertain": 3}, "not both"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    with pytest.raises(ValidationError, match=message):
        Dine(**options)
