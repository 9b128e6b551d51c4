import io
import json
from collections import Counter

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from sklearn import datasets

from explainers.errors import InputError
from explainers.trees import learn, read_tree
from tests.explainers.trees.random_trees import decide, documents, inputs

WEATHER = "Sky,Heat,Play\nclear,20.5,yes\nclear,31.5,no\nwet,18,no\nwet,22,no\ncloudy,19,yes\ncloudy,33,no\n"


@pytest.fixture
def command(tmp_path):
    def run(source, *flags):
        if isinstance(source, str):
            (tmp_path / "examples.csv").write_text(source, encoding="utf-8")
            source = tmp_path / "examples.csv"
        call_command("tree", source, "--out", tmp_path / "out.json", *flags, stdout=io.StringIO(), stderr=io.StringIO())
        return (tmp_path / "out.json").read_bytes()

    return run


def test_the_250_activity_examples_give_the_reconstructed_tree_and_the_shipped_files(command, examples):
    folder = examples / "why-why-not"
    rows = (folder / "activity.csv").read_text().splitlines()[1:]
    assert (len(set(rows)), sum(row.endswith(",Exercising") for row in rows)) == (250, 155)
    assert command(folder / "activity.csv") == (folder / "activity.tree.json").read_bytes()
    assert command(folder / "activity.tree.json", "--abstract") == (folder / "abstract.tree.json").read_bytes()
    learned = json.loads((folder / "activity.tree.json").read_text())
    del learned["note"]
    assert learned == json.loads((examples / "starter/activity.tree.json").read_text())


@settings(max_examples=15)
@given(documents())
def test_a_learned_tree_gets_all_consistent_examples_right(tree):
    learned = learn([instance | {"Action": decide(tree, instance)} for instance in inputs(tree)], "Action")
    assert all(learned.predict(instance) == decide(tree, instance) for instance in inputs(tree))


def test_depth_and_the_size_of_a_leaf_can_be_limited():
    iris = datasets.load_iris(as_frame=True).frame.to_dict("records")
    shallow, coarse = learn(iris, "target", max_depth=2), learn(iris, "target", min_examples=20)
    assert max(len(path.turns) for path in shallow.paths) == 2
    # The best tree of depth 2 on the iris data is known to miss 6 of the 150.
    assert sum(shallow.path_of(row).output != str(row["target"]) for row in iris) == 6
    assert min(Counter(coarse.path_of(row).turns for row in iris).values()) >= 20


def test_columns_become_features_of_their_kind(command):
    assert json.loads(command(WEATHER))["features"] == [
        {"name": "Sky", "categories": ["clear", "cloudy", "wet"]},
        {"name": "Heat", "min": 18, "max": 33},
    ]
    tree = read_tree(
        command("Rash,Id,Ward\nyes,1,7\nno,2,8\n", "--target=rash", "--features=ward", "--categorical=ward")
    )
    assert [(feature.name, feature.categories) for feature in tree.features] == [("Ward", ("7", "8"))]


def test_a_table_from_a_european_spreadsheet_gives_the_same_tree(command):
    saved = "\ufeffWeather log\r\n\r\n" + WEATHER.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;\r\n"
    assert command(saved.replace("wet;22", "Wet ;22").replace("clear;31", " clear;31")) == command(WEATHER)


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (WEATHER.replace("22", ""), [], "examples.csv: line 5 has no value for 'Heat'"),
        (WEATHER.replace("22", "warm"), [], "'warm'"),
        (WEATHER, ["--target", "Plai"], "'Plai'.*'Play'"),
        (WEATHER, ["--features", "Play"], "there is no column to learn from besides 'Play'"),
        (WEATHER, ["--rename", "Skye", "A"], "unknown feature, class or category 'Skye'"),
        ("Name,Play\n" + "".join(f"p{n},yes\n" for n in range(201)), [], "'Name' has 201 different values"),
    ],
    ids=["empty cell", "stray word", "target", "no features", "rename", "names"],
)
def test_a_bad_table_is_refused_by_name(command, table, flags, message):
    with pytest.raises(CommandError, match=message):
        command(table, *flags)


def test_a_missing_value_is_named_in_the_library_too():
    with pytest.raises(InputError, match="example 2 has no value for 'a'"):
        learn([{"a": 1, "b": "x"}, {"a": float("nan"), "b": "y"}], "b")
