import json
from collections import Counter
from itertools import permutations

import pytest

from explainers.errors import InputError
from explainers.generators.tree_cases import TreeCases
from tests.explainers.trees.random_trees import decide, document, source, split, trace

SKY = {"feature": "Sky", "categories": ["wet"], "in": {"class": "stop"}, "not_in": split("Gear", 300, "go", "turn")}
MIXED = document(
    [
        {"name": "Load", "min": 0, "max": 2, "unit": "kg"},
        {"name": "Gear", "min": 1, "max": 600, "integer": True},
        {"name": "Sky", "categories": ["clear", "cloudy", "wet"]},
    ],
    ["stop", "go", "turn", "never"],
    split("Load", 0.75, SKY, split("Load", 0.5, "never", "stop")),
)


@pytest.fixture(scope="module")
def activity(examples):
    return json.loads((examples / "why-why-not/activity.tree.json").read_text())


def draw(tree, **options):
    return TreeCases(**options).rows(source(tree))


def section(rows, name):
    return [row for row in rows if row["section"] == name]


def check_keys(tree, rows):
    """Any value that makes a case true is right, every other is wrong, and there are both."""
    features = {feature["name"]: feature for feature in tree["features"]}
    for row in rows:
        if not row["blank"]:
            assert row["output"] == decide(tree, row["instance"])
            assert row["key"] == ([row["output"]] if row["section"] == "blanks" else None)
            continue
        feature, key = features[row["blank"]], row["key"]
        steps = 1 if feature.get("integer") else 100
        values = feature.get("categories") or [
            n / steps for n in range(feature["min"] * steps, feature["max"] * steps + 1)
        ]
        true = [value for value in values if decide(tree, row["instance"] | {row["blank"]: value}) == row["output"]]
        right = key if isinstance(key, list) else [one for one in values if key["at_least"] <= one <= key["at_most"]]
        assert right == true
        assert 0 < len(true) < len(values)
        assert row["inputs"][row["blank"]] == "?"


@pytest.mark.parametrize("seed", range(8))
def test_the_papers_design(activity, seed):
    rows = draw(activity, blank_inputs=[3, 3, 4], seed=seed)
    learning = [row["instance"] for row in section(rows, "learning")]
    branches = Counter(tuple(side for side, _ in trace(activity, instance)[1]) for instance in learning)
    assert list(branches.values()) == [6, 6, 6, 6]
    assert learning == sorted(learning, key=lambda one: (one["Body Temperature"], one["Heart Rate"], one["Pace"]))
    blanks = Counter(row["blank"] for row in section(rows, "blanks"))
    assert blanks == {"Body Temperature": 3, "Heart Rate": 3, "Pace": 4, None: 5}
    assert len(section(rows, "reasoning")) == 3
    check_keys(activity, rows)
    assert not any(one["instance"].items() <= other["instance"].items() for one, other in permutations(rows, 2))


def test_one_seed_gives_one_draw_under_any_labels(activity, examples):
    def numbers(tree, seed):
        return [(row["id"], *row["instance"].values()) for row in draw(tree, seed=seed)]

    abstract = json.loads((examples / "why-why-not/abstract.tree.json").read_text())
    assert numbers(activity, 0) == numbers(abstract, 0) != numbers(activity, 1)


def test_real_numbers_categories_and_more_classes():
    rows = draw(MIXED)
    check_keys(MIXED, rows)
    asked = {(row["blank"], row["type"], row["step"], row["unit"]) for row in section(rows, "blanks")}
    assert asked == {
        ("Load", "number", None, "kg"),
        ("Gear", "number", 1, None),
        ("Sky", "choice", None, None),
        (None, "choice", None, None),
    }
    assert all(row["foil"] in {"stop", "go", "turn"} - {row["output"]} for row in rows)


def test_with_two_features_each_blank_is_asked_for_both_outputs():
    features = [{"name": name, "min": 1, "max": 20, "integer": True} for name in "AB"]
    rows = draw(document(features, ["X", "Y"], split("A", 10, "X", split("B", 10, "X", "Y"))), blank_inputs=6)
    assert len({(row["blank"], row["output"]) for row in rows if row["blank"]}) == 4


def test_what_cannot_be_drawn_is_named(activity):
    unused = MIXED | {"root": split("Load", 1, "stop", "go")}
    for tree, options, message in [
        (activity, {"examples": 200, "reasoning": 200}, "that overlap no other case. Ask for fewer."),
        (activity, {"blank_inputs": [1, 1]}, "a number for each of the tree's 3 features"),
        (unused, {"blank_inputs": [0, 1, 0]}, "found only 0 of 1 tests in which the value of 'Gear' matters"),
        (unused | {"features": [{"name": "Load"}]}, {}, "'Load' needs a min and a max"),
    ]:
        with pytest.raises(InputError, match=message):
            draw(tree, **options)
