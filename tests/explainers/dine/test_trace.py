import json
import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explainers.dine.trace import read_trace
from explainers.errors import InputError
from explainers.modalities.dine import Dine
from tests.explainers.dine.traces import random_trace, source_of

GONE = object()


def changed(path, value):
    trace = inner = random_trace(3, first=11)
    for key in path[:-1]:
        inner = inner[key]
    if value is GONE:
        del inner[path[-1]]
    else:
        inner[path[-1]] = value
    return json.dumps(trace).encode()


def paths(value, path=()):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*path, key)
        yield from paths(value[key], (*path, key))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("q", "Revenue"), GONE, 'q: the channel "Revenue" is missing'),
        (("rewards", "Costs"), GONE, 'rewards: the channel "Costs" is missing'),
        (("next_value", "Costs"), GONE, 'next_value: the channel "Costs" is missing'),
        (("state", "Load"), GONE, 'state: the variable "Load" is missing'),
        (("q",), GONE, "q: is missing"),
        (("q", "Fame"), [0] * 5, 'q: the channel "Fame" is not listed in channels'),
        (("q", "Revenue", 4), GONE, "q.Revenue: must list 5 numbers, one for each action, but has 4"),
        (("next_value", "Costs"), [1], "next_value.Costs: must list 2 numbers, the lowest and the highest, but has 1"),
        (("next_value", "Costs"), [2, 1], "next_value.Costs: must be [lowest, highest], in that order"),
        (("q", "Costs", 2), math.nan, "q.Costs: NaN is not a finite number"),
        (("next_value", "Costs", 0), math.nan, "next_value.Costs: NaN is not a finite number"),
        (("rewards", "Costs"), -math.inf, "rewards.Costs: -Infinity is not a finite number"),
        (("state", "Load"), None, "state.Load: null is not a finite number"),
        (("state", "Load"), "1,5", 'state.Load: "1,5" is not a finite number'),
        (("action",), "Reboot", 'action: "Reboot" is not one of No operation, '),
        (("greedy",), "no", 'greedy: must be true or false, not "no"'),
    ],
)
def test_a_faulty_step_is_refused_by_its_number_and_field(path, value, message):
    with pytest.raises(InputError) as refused:
        read_trace(changed(("steps", 1, *path), value))
    assert str(refused.value).startswith(f"step 12: {message}")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is not JSON: Expecting value at line 1"),
        (b'{"kind": "\xe9"}', "is not JSON in UTF-8"),
        (b"[" * 100_000, "too deeply nested"),
        (changed(["kind"], "tree"), "is not a trace"),
        (changed(["format"], 2), "format: must be 1, not 2"),
        (changed(["steps"], []), "steps: must be a list of 1 to"),
        (changed(["channels"], ["Costs", "Costs"]), 'channels: lists "Costs" twice'),
        (changed(["idle_action"], "Wait"), 'idle_action: "Wait" is not one of the actions'),
        (changed(["steps", 2, "t"], 12), "step 12: t: follows step 12"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_trace(data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_order_of_keys_and_the_encoding_do_not_matter(encoding):
    trace = random_trace(5)
    resaved = json.dumps(trace, sort_keys=True, indent=2).replace("\n", "\r\n").encode(encoding)
    assert Dine().explain(source_of(resaved)) == Dine().explain(source_of(trace))


def test_a_step_that_does_not_say_is_greedy_if_it_took_the_best_action():
    trace = random_trace(2)
    for step, pick in zip(trace["steps"], (max, min), strict=True):
        totals = [sum(column) for column in zip(*step["q"].values(), strict=True)]
        step["action"] = trace["actions"][totals.index(pick(totals))]
        del step["greedy"]
    assert read_trace(json.dumps(trace).encode()).greedy.tolist() == [True, False]


@given(
    st.sampled_from(list(paths(random_trace(3)))),
    st.sampled_from([GONE, None, True, 0, -1.5, 1e99, 1e-320, 10**400, math.nan, "", "ab", [], [[]], {}, {"a": 1}]),
)
def test_any_one_change_gives_a_message_or_finite_numbers(path, value):
    with suppress(InputError):
        assert json.dumps(Dine().explain(source_of(changed(path, value))), allow_nan=False)
