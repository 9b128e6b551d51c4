"""Makes the material of a fault-finding study: a game that the agent loses, two of its trees, and their ten bugs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from explainers.errors import InputError
from explainers.search import checker, game, matches, rules
from explainers.search.files import Bug, Decision, GameTree, Key
from explainers.search.minimax import search
from explainers.search.networks import Networks, win_chance
from explainers.search.planting import plant
from explainers.search.positions import Data
from explainers.search.recording import action_of, game_of, row_of, state_of, tree_of

# Five of the transition model and five of the leaf evaluation. Only a late tree has finished games to misjudge.
EARLY = ("lanes_interfere", "too_many_troops", "too_much_damage", "wrong_total", "wrong_win")
LATE = ("wrong_winner", "wrong_ending", "nexus_heals", "too_many_troops", "wrong_win")
# The first decision point is the paper's round 8, or the nearest that suits. Practice comes before it.
EARLY_ROUNDS = (8, 9, 10, 11, 12, 7)
PRACTICE_ROUNDS = (3, 4, 5, 6)
ROWS, BRANCHES = 5, 3
MOST_OF_A_RULE = 2


@dataclass(frozen=True)
class Harvest:
    key: Key
    # By file name.
    files: dict[str, Data]

    @property
    def merit(self) -> tuple[int, int]:
        """How many of the bugs the agent made itself; and then, the shorter the game to watch, the better."""
        own = sum(bug.origin != "planted" for decision in self.key.decisions for bug in decision.bugs)
        return own, -self.key.decisions[-1].round


def harvest(networks: Networks, seeds: Iterable[int]) -> Harvest:
    """Plays a game against itself for each seed, and keeps the one with the most bugs of the agent's own making."""
    found = [one for seed in seeds if (one := _from_game(networks, seed))]
    if not found:
        raise InputError("none of these games was lost with room for all ten bugs; try more games")
    return max(found, key=lambda one: one.merit)


def true_outcomes(networks: Networks, states: np.ndarray) -> np.ndarray:
    """The agent's evaluation made to add up to 1, and certain where the game is over."""
    outcomes, endings = networks.evaluate(states), game.endings(states)
    outcomes[endings >= 0] = np.eye(len(rules.ENDINGS))[endings[endings >= 0]]
    return outcomes / outcomes.sum(1, keepdims=True)


def repaired(networks: Networks, tree: GameTree) -> tuple[GameTree, dict[str, str]] | None:
    """The same actions with the true game's states, evaluated and ordered anew; and each node's new name by its old.

    None unless the tree keeps its shape and its chosen action, and holds nothing that only looks like a fault.
    """
    sound = tree.model_copy(deep=True)
    if len(sound.rows) < ROWS or any(len(row.branches) < BRANCHES for row in sound.rows):
        return None
    nodes, wins = sound.nodes(), {}
    for before, family in sound.families():
        if before.ending() is not None:
            return None
        actions = np.array([[action_of(n.action), action_of(n.reply or n.action)] for n in family.values()])
        states = game.step(np.tile(row_of(before), (len(family), 1)), *actions.T)
        for node, state, outcome in zip(family.values(), states, true_outcomes(networks, states), strict=True):
            node.state, wins[id(node)] = state_of(state), win_chance(outcome)
            if node.outcome:
                node.outcome = _whole_percents(outcome)
                node.win = round(sum(node.outcome[4:]), 2)
    chosen, ranks = sound.rows[0], [row.rank for row in sound.rows]
    for row in sound.rows:
        row.branches.sort(key=lambda branch: -wins[id(branch)])
    sound.rows.sort(key=lambda row: -wins[id(row.branches[0])])
    for row, rank in zip(sound.rows, ranks, strict=True):
        row.rank = rank
    # Where both players lose a nexus at once, the right outcome could pass for a fault.
    tied = any(
        all(min(s.top.nexus, s.bottom.nexus) == 0 for s in (n.state.friendly, n.state.enemy)) for n in nodes.values()
    )
    if sound.rows[0] is not chosen or tied or checker.candidates(sound):
        return None
    names = {id(node): name for name, node in sound.nodes().items()}
    return sound, {old: names[id(node)] for old, node in nodes.items()}


def _whole_percents(chances: np.ndarray) -> list[float]:
    """Rounded so that the figures on the page add up to exactly 100."""
    percents = np.floor(100 * chances)
    percents[np.argsort(percents - 100 * chances, kind="stable")[: 100 - int(percents.sum())]] += 1
    return (percents / 100).tolist()


def _from_game(networks: Networks, seed: int) -> Harvest | None:
    opening, player = matches.openings(1, np.random.default_rng(seed)), matches.searching(networks)
    rest = matches.play(player, player, opening.states[-1])
    states = np.concatenate([opening.states[:-1], rest.states])[:, 0]
    actions, random = np.concatenate([opening.actions, rest.actions])[:, 0], Random(seed)
    # The loser becomes the friendly player.
    if rest.endings[0] >= 4:
        states, actions = game.turned(states), actions[:, ::-1]
    last = len(actions)
    if game.endings(states)[-1] >= 4 or not max(EARLY_ROUNDS) + 4 <= last < rules.ROUNDS:
        return None

    def sound_trees(rounds: Sequence[int]) -> Iterator[tuple[GameTree, list[checker.Fault]]]:
        for number in rounds:
            own = tree_of(states[number - 1], search(networks, states[number - 1])).pruned(branches=BRANCHES)
            if found := repaired(networks, own):
                sound, names = found
                faults = checker.faults(own)
                yield sound, [replace(fault, node=names[fault.node]) for fault in faults]

    note = f"The agent against itself, after {matches.OPENING_ROUNDS} random rounds, with seed {seed}."
    files: dict[str, Any] = {"game.json": game_of(actions, note)}
    decisions: list[Decision] = []
    for wanted, rounds in ((EARLY, EARLY_ROUNDS), (LATE, range(last - 1, last - 4, -1))):
        earlier = [bug for decision in decisions for bug in decision.bugs]
        seeded = (_with_bugs(*sound, wanted, earlier, random) for sound in sound_trees(rounds))
        if not (best := next(filter(None, seeded), None)):
            return None
        files[best[1].tree] = best[0]
        decisions.append(best[1])
    if not (practice := next(sound_trees(PRACTICE_ROUNDS), None)):
        return None
    key = Key(format=1, kind="bug_key", note=note, decisions=decisions)
    return Harvest(key, files | {"practice.tree.json": practice[0], "key.json": key})


def _with_bugs(
    tree: GameTree, natural: list[checker.Fault], wanted: Sequence[str], earlier: list[Bug], random: Random
) -> tuple[GameTree, Decision] | None:
    bugs: list[Bug] = []
    for number, rule in enumerate(wanted, len(earlier) + 1):
        # A fault of the agent's own comes first, even if it is of another rule of the same type.
        coming = [*(bug.rule for bug in (*earlier, *bugs)), *(*EARLY, *LATE)[number:]]
        made = {fault.rule for fault in natural if fault.type == checker.TYPES[rule]}
        others = [one for one in (*EARLY, *LATE) if one in made and coming.count(one) < MOST_OF_A_RULE]
        tries = (plant(tree, one, natural, f"B{number}", random) for one in dict.fromkeys([rule, *others]))
        fitting = [one for one in tries if one and (one[1].rule == rule or one[1].origin != "planted")]
        if not (planted := min(fitting, key=lambda one: one[1].origin == "planted", default=None)):
            return None
        tree, bug = planted
        bugs.append(bug)
    keyed = {part for bug in bugs for part in bug.parts}
    if any(not keyed & set(candidate.parts) for candidate in checker.candidates(tree)):
        return None
    kept = {(bug.rule, bug.parts[0].partition(".")[0]) for bug in bugs if bug.origin != "planted"}
    gone = [f"{fault.node}: {fault.description}" for fault in natural if (fault.rule, fault.node) not in kept]
    number = tree.state.round
    return tree, Decision(round=number, tree=f"round{number}.tree.json", bugs=bugs, repaired=gone)
