from collections import Counter
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from explainers.errors import InputError
from explainers.search import checker, game, matches
from explainers.search.files import read_game, read_key, read_search_tree
from explainers.search.harvest import harvest, true_outcomes
from explainers.search.minimax import search
from explainers.search.recording import action_of, row_of, state_of, tree_of


@pytest.fixture(scope="module")
def shipped(examples):
    folder = examples / "aar-ai"
    trees = {file.name: read_search_tree(file.read_bytes()) for file in folder.glob("*.tree.json")}
    return trees | {
        "key.json": read_key((folder / "key.json").read_bytes()),
        "game.json": read_game((folder / "game.json").read_bytes()),
    }


def check_material(files):
    key, played = files["key.json"], files["game.json"]
    bugs = [bug for decision in key.decisions for bug in decision.bugs]
    assert Counter(bug.type for bug in bugs) == {"transition": 5, "leaf_evaluation": 5} and len(key.decisions) == 2
    assert played.end.ending() < 4 and checker.faults(files["practice.tree.json"]) == []
    for decision in key.decisions:
        tree, moment = files[decision.tree], played.rounds[decision.round - 1]
        # What a participant sees is the whole file.
        assert tree.pruned() == tree and len(tree.leaves()) == 15
        assert sorted((f.rule, list(f.parts)) for f in checker.faults(tree)) == sorted(
            (b.rule, b.parts) for b in decision.bugs
        )
        assert (tree.state, tree.rows[0].action) == (moment.state, moment.action)
        # Beyond the rules: every state that is not keyed is exactly the true game's.
        untrue = set()
        for before, family in tree.families():
            for name, node in family.items():
                actions = (np.array([action_of(one)]) for one in (node.action, node.reply))
                if state_of(game.step(row_of(before)[None], *actions)[0]) != node.state:
                    untrue.add(f"{name}.state")
        assert untrue == {bug.parts[0] for bug in decision.bugs if bug.type == "transition"}


def test_the_hard_rules_find_exactly_the_ten_keyed_bugs(shipped):
    check_material(shipped)


def test_harvest_makes_such_material_anew(networks, shipped):
    seed = int(shipped["key.json"].note.rstrip(".").rpartition(" ")[2])
    # A game turns on near ties, so another machine's rounding can make that seed's game another one.
    for attempt in [seed, *range(40)]:
        with suppress(InputError):
            return check_material(harvest(networks, [attempt]).files)
    pytest.fail("No game had room for the bugs")


def test_the_true_game_breaks_no_rule_and_the_agents_model_does(networks):
    random = np.random.default_rng(0)
    natural, finished = set(), 0
    for opponent in (matches.at_random(random), matches.ranking(networks)):
        states = matches.play(matches.ranking(networks), opponent, matches.openings(1, random).states[-1]).states[
            :-1, 0
        ]
        for state in [*states[:-3:5], *states[-3:]]:
            true = tree_of(state, search(networks, state, game.step, partial(true_outcomes, networks)))
            assert checker.faults(true) == []
            finished += sum(leaf.state.ending() is not None for leaf in true.leaves().values())
            natural |= {fault.rule for fault in checker.faults(tree_of(state, search(networks, state)))}
    assert finished and {"nexus_heals", "too_much_damage", "wrong_total"} <= natural


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (lambda leaf: setattr(leaf.state.enemy, "minerals", leaf.state.enemy.minerals + 25), "wrong_accounts"),
        (lambda leaf: setattr(leaf.state, "round", 30), "wrong_accounts"),
        (lambda leaf: setattr(leaf.state.enemy.top, "buildings", [9, 9, 9]), "wrong_accounts"),
        (lambda leaf: setattr(leaf.action, "buildings", [0, 0, 9]), "overspends"),
    ],
)
def test_rules_that_no_keyed_bug_breaks(shipped, change, rule):
    tree = shipped["practice.tree.json"].pruned()
    change(tree.rows[1].branches[2])
    found = checker.faults(tree)
    assert {fault.node for fault in found} == {"2C"} and found[0].rule == rule


def test_opposite_outcomes_are_only_nominated(shipped):
    tree = shipped["practice.tree.json"].pruned(1, False, 0, 2)
    first = tree.rows[0].branches[0]
    tree.rows[0].branches[1] = second = first.model_copy(deep=True)
    first.win, first.outcome, second.win, second.outcome = 1, [0] * 7 + [1], 0, [1] + [0] * 7
    assert checker.faults(tree) == []
    assert [candidate.parts for candidate in checker.candidates(tree)] == [("1A.outcome", "1B.outcome")]
