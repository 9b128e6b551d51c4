import json
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers.errors import InputError
from explainers.extension import Source
from explainers.generators.clips import Clips

TREE = "driving.tree.json"


@pytest.fixture(scope="module")
def files(examples):
    return {name: (examples / "policy-modalities" / name).read_bytes() for name in ("drives.json", TREE)}


@pytest.fixture(scope="module")
def source(files):
    return Source("drives.json", files.get, Clips.words)


@pytest.fixture(scope="module")
def drives(files):
    return json.loads(files["drives.json"])["drives"]


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(2, 8), st.integers(2, 3), st.integers(2, 6), st.integers(0, 2))
def test_the_key_is_what_the_car_did(source, drives, seed, count, actions, choices, none_right):
    clips = Clips(tree=TREE, seed=seed, count=count, actions=actions, choices=choices, none_right=none_right)
    rows = clips.rows(source)
    assert rows == clips.rows(source)
    assert (len(rows), sum(row["correct"] == "none" for row in rows)) == (count, none_right)
    for row in rows:
        steps = drives[row["drive"]]["steps"][row["end"] : row["end"] + actions]
        did, values = " > ".join(step["action"] for step in steps), [option["value"] for option in row["options"]]
        assert row["correct"] == (did if did in values else "none")
        assert (len(set(values)), values[-1], len(steps), row["end"] - row["start"]) == (choices, "none", actions, 8)
        assert all(step.get("possible", True) for step in steps[: 2 if count <= 4 else 1])
        assert row["drive"] not in ("finish", "crash")
    for a, b in combinations(sorted(rows, key=lambda row: row["end"]), 2):
        assert a["drive"] != b["drive"] or a["end"] + actions <= b["start"]


def test_the_four_clips_lead_to_four_different_actions_and_places(source, drives):
    rows = Clips(tree=TREE).rows(source)
    assert len({row["drive"] for row in rows}) == 4
    assert len({drives[row["drive"]]["steps"][row["end"]]["action"] for row in rows}) == 4
    assert len({[option["value"] for option in row["options"]].index(row["correct"]) for row in rows}) == 4


def test_other_words_change_the_labels_and_not_the_data(files, source):
    words = Clips.words | {"clips.then": "{first}, dann {second}", "clips.none": "Nichts", "drive.slow_down": "Bremsen"}
    english, german = (Clips(tree=TREE).rows(each) for each in (source, Source("drives.json", files.get, words)))
    assert [row["correct"] for row in english] == [row["correct"] for row in german]
    for option in (option for row in german for option in row["options"]):
        expected = option["value"].replace(" > ", ", dann ").replace("Slow down", "Bremsen").replace("none", "Nichts")
        assert option["label"] == expected


def test_a_relabelled_tree_fits_and_a_changed_one_does_not(files, source):
    def rows(tree):
        return Clips(tree=TREE).rows(Source("drives.json", (files | {TREE: tree}).get, Clips.words))

    assert rows(files[TREE].replace(b"Gap", b"Room").replace(b"Move", b"Go")) == Clips(tree=TREE).rows(source)
    tree = json.loads(files[TREE])
    tree["root"]["threshold"] += 15
    with pytest.raises(InputError, match=r"driving.tree.json would not '.*' at \d+ s of \w+. Record the drives again"):
        rows(json.dumps(tree).encode())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 100}, r"only \d+ separate clips of 8 s"),
        ({"none_right": 5}, "none_right is 5, but there are only 4 clips"),
        ({"actions": 1, "choices": 9}, "wrong options; lower `choices`"),
    ],
)
def test_too_much_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        Clips(tree=TREE, **options).rows(source)
