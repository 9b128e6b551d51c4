"""On random trees, every modality says what the tree does. The expected values come from trying every input."""

import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from explainers.modalities import modalities
from explainers.trees import from_json, read_tree, relabel, to_json, write_tree
from tests.explainers.trees.random_trees import VALUES, decide, documents, inputs, passes, source, trace

trees = settings(max_examples=120)


def explain(name, asset, **options):
    return modalities()[name](**options).explain(asset)


def some_inputs(tree):
    every = inputs(tree)
    return every[:: max(1, len(every) // 7)]


def read_condition(text, instance):
    """Whether English such as "Load is above 1 kg but at most 2 kg and Sky is wet" is true."""

    def holds(feature, bound):
        value = instance[feature]
        if isinstance(value, str):
            return value in bound.removeprefix("one of ").split(", ")
        found = [re.fullmatch(r"([a-z ]+) (-?[\d.]+)( kg)?", part).groups() for part in bound.split(" but ")]
        below = {"at most": True, "less than or equal to": True, "above": False, "greater than": False}
        return all((value <= float(number)) == below[words] for words, number, _ in found)

    return any(all(holds(*test.split(" is ")) for test in way.split(" and ")) for way in text.split(", or if "))


def read_outline(lines, instance):
    for index, line in enumerate(lines):
        if line.startswith(" "):
            continue
        condition, output = re.fullmatch(r"(.+?)(?::|, the output is ([a-z ]+)\.)", line).groups()
        always = condition in ("Otherwise", "Whatever the inputs are")
        if always or read_condition(re.fullmatch(r"(?:If|Otherwise, if) (.+)", condition)[1], instance):
            under = re.match(r"(?:    .*\n)*", "".join(f"{later}\n" for later in lines[index + 1 :]))[0]
            return output or read_outline([later[4:] for later in under.splitlines()], instance)
    raise AssertionError("no line applies")


@trees
@given(documents())
def test_the_program_when_run_decides_as_the_tree_does(tree):
    program, scope = explain("program", source(tree)), {}
    exec(program["text"], scope)
    for instance in inputs(tree):
        arguments = {program["arguments"][name]: value for name, value in instance.items()}
        assert scope[program["function"]](**arguments) == decide(tree, instance)


@trees
@given(documents())
def test_one_sentence_of_the_basic_text_applies_to_each_input_and_each_applies_to_some(tree):
    text = explain("basic_text", source(tree))["text"]
    if always := re.fullmatch(r"The output is always ([a-z ]+)\.", text):
        assert {decide(tree, instance) for instance in inputs(tree)} == {always[1]}
        return
    rules = [
        re.fullmatch(r"If (.+), then the output is ([a-z ]+)\.", one).groups() for one in re.split(r" (?=If)", text)
    ]
    used = set()
    for instance in inputs(tree):
        [rule] = [rule for rule in rules if read_condition(rule[0], instance)]
        assert rule[1] == decide(tree, instance)
        used.add(rule)
    assert len(used) == len(rules)


@trees
@given(documents())
def test_the_modified_text_when_read_back_decides_as_the_tree_does(tree):
    plain, merged = (explain("modified_text", source(tree), merge=merge)["text"].split("\n") for merge in (False, True))
    for instance in inputs(tree):
        assert read_outline(plain, instance) == read_outline(merged, instance) == decide(tree, instance)
    assert len(merged) <= len(plain)


@trees
@given(documents())
def test_the_whole_policy_has_just_the_leaves_that_some_input_reaches(tree):
    asset = source(tree)
    reached = len({tuple(side for side, _ in trace(tree, instance)[1]) for instance in inputs(tree)})
    drawn = explain("tree", asset)
    assert all(decide(drawn, instance) == decide(tree, instance) for instance in inputs(tree))
    assert str(drawn["root"]).count("'class'") == reached
    assert explain("program", asset)["text"].count("return") == reached
    assert explain("modified_text", asset)["text"].count("the output is") == reached


@settings(max_examples=30)
@given(documents())
def test_participants_read_the_texts_and_the_program_that_were_checked(tree):
    for name in ("basic_text", "modified_text", "program"):
        modality = modalities()[name]()
        shown = html.unescape(re.sub(r"<[^>]+>", "", modality.build(source(tree)).html.replace("<li>", " ")))
        assert shown.split() == modality.explain(source(tree))["text"].split()


@trees
@given(documents())
def test_why_is_true_of_the_instance_and_forces_the_output(tree):
    asset = source(tree)
    for instance in some_inputs(tree):
        answer = explain("why", asset, instance=instance)
        assert explain("what_if", asset, instance=instance) == {"output": decide(tree, instance)}
        assert passes(answer["because"], instance)
        assert {decide(tree, other) for other in inputs(tree) if passes(answer["because"], other)} == {answer["output"]}
        bounds = [(test["feature"], test["op"]) for test in answer["because"]]
        assert len(bounds) == len(set(bounds))


@trees
@given(documents())
def test_no_way_to_the_foil_has_fewer_unmet_tests_than_why_not_gives(tree):
    asset = source(tree)
    ways = {}
    for other in inputs(tree):
        output, taken = trace(tree, other)
        ways.setdefault((output, *(side for side, _ in taken)), []).append(other)
    for instance in some_inputs(tree):
        for foil in tree["classes"]:
            answer = explain("why_not", asset, instance=instance, foil=foil)
            assert (answer["output"], answer["foil"]) == (decide(tree, instance), foil)
            # A way's unmet tests are the features on which none of its inputs agrees with the instance.
            counts = [
                sum(all(other[name] != value for other in others) for name, value in instance.items())
                for (output, *_), others in ways.items()
                if output == foil
            ]
            if not counts:
                assert (answer["met"], answer["unmet"], answer["warnings"]) == ([], [], [f"No input gives {foil}."])
                continue
            assert len(answer["unmet"]) == min(counts)
            assert passes(answer["met"], instance)
            assert not any(passes([test], instance) for test in answer["unmet"])
            whole = answer["met"] + answer["unmet"]
            assert {decide(tree, other) for other in inputs(tree) if passes(whole, other)} == {foil}


@trees
@given(documents(), st.randoms(use_true_random=True))
def test_how_to_gives_all_ways_and_only_true_ones_that_can_be_taken(tree, random):
    asset, names = source(tree), [feature["name"] for feature in tree["features"]]
    for count in range(len(names) + 1):
        fixed = {name: random.choice(VALUES[name]) for name in random.sample(names, count)}
        open_inputs = [instance for instance in inputs(tree) if fixed.items() <= instance.items()]
        for goal in tree["classes"]:
            ways = explain("how_to", asset, goal=goal, fixed=fixed)["ways"]
            assert not any(test["feature"] in fixed for way in ways for test in way)
            assert all(any(passes(way, instance) for instance in open_inputs) for way in ways)
            for instance in open_inputs:
                assert sum(passes(way, instance) for way in ways) == (decide(tree, instance) == goal)


@settings(max_examples=50)
@given(documents())
def test_a_tree_survives_being_written_and_read(tree):
    assert to_json(read_tree(write_tree(from_json(tree)))) == tree


@settings(max_examples=50)
@given(documents())
def test_abstract_labels_keep_every_decision_and_no_name_or_unit(tree):
    hidden = relabel(from_json(tree), abstract=True)
    for instance in inputs(tree):
        values = (f"Type {VALUES['Sky'].index(one) + 1}" if isinstance(one, str) else one for one in instance.values())
        output = hidden.predict(dict(zip(hidden.by_name, values, strict=True)))
        assert hidden.classes.index(output) == tree["classes"].index(decide(tree, instance))
    names = [*VALUES, *VALUES["Sky"], *tree["classes"], "kg"]
    assert not [name for name in names if name.encode() in write_tree(hidden)]
