import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explainers.errors import InputError
from explainers.trees import from_json, read_tree, relabel, to_json
from tests.explainers.trees.random_trees import document, split

PACE = {"name": "Pace", "min": 1, "max": 5, "integer": True}
SKY = {"name": "Sky", "categories": ["clear", "wet"]}
BY_SKY = {"feature": "Sky", "categories": ["wet"], "in": {"class": "rest"}, "not_in": {"class": "run"}}
TREE = document([PACE, SKY], ["rest", "run"], split("Pace", 3, "rest", BY_SKY))


def refusal(function, *arguments):
    with pytest.raises(InputError) as error:
        function(*arguments)
    return str(error.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "trace"}, "kind: expected 'tree', not 'trace'"),
        ({"format": 2}, "format: this version reads format 1, not 2"),
        ({"clases": []}, "the tree: unknown key 'clases'. Did you mean 'classes'?"),
        ({"classes": ["rest", "rest"]}, "classes: 'rest' appears more than once"),
        ({"classes": ["rest", 1]}, "classes[1]: must be a name in quotes, not 1"),
        ({"features": []}, "features: must be a list of 1 to 2,000 entries, not []"),
        ({"features": [PACE, PACE]}, "features: 'Pace' appears more than once"),
        ({"features": [PACE | {"min": 9}]}, "features[0]: the min of 'Pace', 9, is above its max, 5"),
        ({"features": [PACE | {"integer": "no"}]}, "features[0].integer: must be true or false, not 'no'"),
        ({"root": split("pace", 3, "rest", "run")}, "root: unknown feature 'pace'. Did you mean 'Pace'?"),
        ({"root": split("Pace", 3, "rest", "fly")}, "root.gt: unknown class 'fly'. Choose from 'rest', 'run'."),
        ({"root": split("Pace", "3", "rest", "run")}, "root.threshold: must be a finite number, not '3'"),
        ({"root": split("Pace", float("nan"), "rest", "run")}, "root.threshold: must be a finite number, not nan"),
        ({"root": {"feature": "Pace", "threshold": 3, "le": {"class": "run"}}}, "root: 'gt' is missing"),
        (
            {"root": split("Pace", 3, None, "run")},
            "root.le: a node is an object with a 'class' or a 'feature', not None",
        ),
        (
            {"root": split("Sky", 3, "rest", "run")},
            "root: 'Sky' has categories, so it splits with 'categories', 'in' and 'not_in'",
        ),
        (
            {"root": BY_SKY | {"categories": ["foggy"]}},
            "root.categories: unknown category 'foggy'. Choose from 'clear', 'wet'.",
        ),
    ],
)
def test_a_malformed_tree_is_refused_with_the_place_and_the_cause(change, message):
    assert refusal(read_tree, json.dumps(TREE | change).encode()) == message


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"format": 1,\n "kind": }', "line 2, column 10: this is not valid JSON (Expecting value)"),
        (b"Pace,Activity\n1,rest\n", "`studyplatform tree` learns a tree from it"),
        (b'{"le": 1, "le": 2}', "in one object: 'le' appears more than once"),
        (b'{"note": "caf\xe9"}', "byte 13 is not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"1" * 5_000, "holds a number with too many digits"),
        (b" " * 20_000_001, "a tree file may hold 20 MB at most"),
    ],
    ids=["broken", "table", "repeated key", "encoding", "nesting", "digits", "size"],
)
def test_a_file_that_is_no_tree_is_refused(data, message):
    assert message in refusal(read_tree, data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_tree_saved_on_windows_is_the_same_tree(encoding):
    text = json.dumps(TREE, indent=2).replace("\n", "\r\n")
    assert to_json(read_tree(codecs.encode(text, encoding))) == TREE


def test_depth_and_leaves_have_limits():
    deep = wide = {"class": "run"}
    for _ in range(97):
        deep = split("Pace", 3, "rest", deep)
    for _ in range(15):
        wide = split("Pace", 3, wide, wide)
    assert from_json(TREE | {"root": deep["gt"]}).predict({"Pace": 4, "Sky": "wet"}) == "run"
    assert refusal(from_json, TREE | {"root": deep}) == "root: a tree may be 96 tests deep at most"
    assert refusal(from_json, TREE | {"root": wide}) == "a tree may have 20,000 leaves at most"


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "Pace", "Sky", "wet", "run"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["class", "feature", "name"]), inner),
    max_leaves=3,
)


@given(st.randoms(use_true_random=True), ANY_JSON)
def test_any_value_in_any_place_gives_a_tree_or_a_message(random, value):
    def places(entry):
        for key in list(entry) if isinstance(entry, dict) else range(len(entry)) if isinstance(entry, list) else ():
            yield entry, key
            yield from places(entry[key])

    changed = json.loads(json.dumps(TREE))
    entry, key = random.choice(list(places(changed)))
    entry[key] = value
    try:
        assert from_json(changed).paths
    except InputError as error:
        assert len(str(error)) < 300


@pytest.mark.parametrize(
    ("instance", "message"),
    [
        ({"Pace": 6, "Sky": "wet"}, "Pace is out of range: 6 is above its maximum, 5"),
        ({"Pace": 0, "Sky": "wet"}, "Pace is out of range: 0 is below its minimum, 1"),
        ({"Pace": 2.5, "Sky": "wet"}, "Pace must be a whole number, not 2.5"),
        ({"Pace": "fast", "Sky": "wet"}, "Pace must be a number, not 'fast'"),
        ({"Pace": True, "Sky": "wet"}, "Pace must be a number, not True"),
        ({"Pace": 2, "Sky": "Wet"}, "Sky: unknown category 'Wet'. Did you mean 'wet'?"),
        ({"Pase": 2, "Sky": "wet"}, "unknown feature 'Pase'. Did you mean 'Pace'?"),
        ({"Pace": 2}, "the instance has no value for 'Sky'"),
    ],
)
def test_a_bad_instance_is_refused_by_name(instance, message):
    assert refusal(from_json(TREE).predict, instance) == message


def test_renaming_can_swap_names_and_keeps_units():
    tree = from_json(TREE | {"features": [PACE | {"unit": "m/s"}, SKY]})
    renamed = relabel(tree, {"rest": "run", "run": "rest", "Pace": "Tempo", "wet": "nass"})
    assert renamed.predict({"Tempo": 4, "Sky": "nass"}) == "run"
    assert renamed.features[0].unit == "m/s"
    assert refusal(relabel, tree, {"rest": "run"}) == "classes: 'run' appears more than once"
    assert refusal(relabel, tree, {"pace": "A"}) == "unknown feature, class or category 'pace'. Did you mean 'Pace'?"


def test_abstract_labels_do_not_tie_a_category_to_the_class_of_the_same_name():
    tree = from_json(document([{"name": "Windy", "categories": ["no", "yes"]}], ["no", "yes"], {"class": "no"}))
    hidden = relabel(tree, {"Windy": "Dial"}, abstract=True)
    assert to_json(hidden) == document(
        [{"name": "Dial", "categories": ["Type 1", "Type 2"]}], ["X", "Y"], {"class": "X"}
    )
