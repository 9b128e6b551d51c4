import re

import pytest

from explainers.errors import InputError
from explainers.generators.dine_reading import DineReading
from explainers.generators.dine_tasks import DineTasks
from explainers.modalities.dine import Dine
from tests.explainers.dine.traces import random_trace, source_of

SHAPES = {
    "the paper's": {},
    "two of each": {"actions": ["Wait", "Go"], "channels": ["Speed", "Safety"]},
    "many": {"actions": [f"Move {n}" for n in range(9)], "channels": [f"Aim {n}" for n in range(4)]},
}


def key_of(row):
    (label,) = [option["label"] for option in row["options"] if option["value"] == row["key"]]
    return label


def window(trace, options):
    """The scenario's steps as the file has them, and as the dashboard explains them."""
    explained = Dine(scenario=21, **options).explain(source_of(trace))
    start = explained["first"] - trace["steps"][0]["t"]
    return trace["steps"][start : start + 21], explained["steps"]


@pytest.mark.parametrize("options", [{}, {"wanted_uncertain": 12}], ids=["fixed", "tuned"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_each_key_is_the_one_answer_that_the_trace_bears_out(seed, shape, options):
    trace = random_trace(200, seed, first=50, **SHAPES[shape])
    actions, channels = trace["actions"], trace["channels"]
    rows = DineTasks(seed=seed, **options).rows(source_of(trace))
    steps, explained = window(trace, options)
    keys = [key_of(row) for row in rows]

    assert keys[0] == str(sum(step["action"] != trace["idle_action"] for step in steps))
    assert keys[1] == steps[rows[1]["step"] - 1]["action"]
    assert keys[2] == str(sum(bool(step["uncertain"]) for step in explained))
    for row, key in zip(rows[3:7], keys[3:7], strict=True):
        t, named = int(re.search(r"step (\d+)", row["prompt"])[1]), re.findall("“(.*?)”", row["prompt"])
        taken, other = named if row["task_group"] == "decision" else reversed(named)
        assert taken == steps[t - 1]["action"]
        gains = {goal: q[actions.index(taken)] - q[actions.index(other)] for goal, q in steps[t - 1]["q"].items()}
        (flag,) = [flag for flag in explained[t - 1]["uncertain"] if flag["action"] == other][:1]
        if row["task_group"] == "decision":
            better = {goal for goal in channels if gains[goal] > 0}
            assert {goal for goal in channels if goal in key} == better == set(flag["reasons"])
        else:
            assert [key] == [goal for goal in channels if gains[goal] < 0] == [flag["channel"]]
    assert keys[7] == max(channels, key=lambda goal: sum(step["rewards"][goal] for step in steps))
    assert len({row["step"] for row in rows if row["step"]}) == 5
    for row in rows:
        assert len({option["label"] for option in row["options"]}) == len(row["options"]) >= 2


def test_the_groups_and_the_numbers_of_options_are_the_papers():
    rows = DineTasks().rows(source_of(random_trace()))
    assert [row["task_group"] for row in rows] == ["state"] * 2 + ["decision"] * 3 + ["goals"] * 3
    assert [len(row["options"]) for row in rows] == [5, 6, 6, 6, 7, 4, 4, 3]


def test_a_seed_draws_the_wrong_options_alone():
    first, again, other = (DineTasks(seed=seed).rows(source_of(random_trace())) for seed in (0, 0, 1))
    assert first == again != other
    assert [(row["prompt"], row["key"]) for row in first] == [(row["prompt"], row["key"]) for row in other]


def test_without_an_idle_action_the_first_task_counts_one_action():
    trace = random_trace() | {"idle_action": None}
    row = DineTasks().rows(source_of(trace))[0]
    action = re.fullmatch("How many times did the agent choose “(.*)” in these 21 steps.", row["prompt"])[1]
    assert key_of(row) == str([step["action"] for step in window(trace, {})[0]].count(action))


def level_rewards():
    trace = random_trace()
    for step in trace["steps"]:
        step["rewards"] = dict.fromkeys(step["rewards"], 1)
    return trace


@pytest.mark.parametrize(
    ("trace", "options", "message"),
    [
        (random_trace(20), {}, "needs 21 steps, but there are only 20"),
        (random_trace(channels=["Reward"]), {}, "at least two reward channels"),
        (random_trace(), {"rho": 0.99}, "tasks 4 to 7 need four uncertain steps.*Lower `rho`"),
        (level_rewards(), {}, "task 8 needs one goal that clearly earns the most"),
        (random_trace(), {"first": 500}, "the trace runs from 1 to 120"),
    ],
)
def test_a_trace_without_a_window_says_what_it_lacks(trace, options, message):
    with pytest.raises(InputError, match=f"^trace.json: .*{message}"):
        DineTasks(**options).rows(source_of(trace))


@pytest.mark.parametrize(("variables", "field"), [(("Load", "Servers"), "state"), ((), "rewards")])
def test_the_reading_question_has_one_highest_step(variables, field):
    trace = random_trace(variables=variables)
    (row,) = DineReading().rows(source_of(trace))
    steps, name = window(trace, {})[0], re.search("“(.*)”", row["prompt"])[1]
    values = {option["label"]: steps[int(option["label"].split()[1]) - 1][field][name] for option in row["options"]}
    assert len(values) == 4
    assert values.pop(key_of(row)) > max(values.values())


def test_the_window_is_one_that_has_the_wanted_extrema():
    trace = random_trace(200)
    for step in trace["steps"][:150]:
        del step["next_value"]
    explained = Dine(scenario=21, wanted_uncertain=12, wanted_extrema=15).explain(source_of(trace))
    assert explained["counts"] == {"uncertain": 12, "extrema": 15}
