"""Puts a fault that a person can see into one leaf of a sound tree."""

from collections.abc import Callable, Iterator
from itertools import product
from random import Random
from typing import Any

from explainers.search import checker, rules
from explainers.search.checker import Fault, Node
from explainers.search.files import Bug, GameTree
from explainers.search.positions import State

Spot = tuple[Any, ...]
MOST_IN_A_ROW = 2


def _heal(before: State, node: Node, spot: Spot, size: float) -> None:
    node.state.lane(*spot).nexus = before.lane(*spot).nexus + int(size)


def _damage(before: State, node: Node, spot: Spot, size: float) -> None:
    node.state.lane(*spot).nexus = before.lane(*spot).nexus - checker.most_damage(before, *spot) - int(size)


def _reinforce(before: State, node: Node, spot: Spot, size: float) -> None:
    *place, kind = spot
    lane = node.state.lane(*place)
    cell = max(lane.troops, key=lambda cell: (cell[kind], sum(cell)))
    cell[kind] += before.lane(*place).total(kind) + lane.buildings[kind] + int(size) - lane.total(kind)


def _thin_out(before: State, node: Node, spot: Spot, size: float) -> None:
    groups = [(cell, kind) for p in rules.PLAYERS for cell in node.state.lane(p, *spot).troops for kind in range(3)]
    cell, kind = max(groups, key=lambda group: group[0][group[1]])
    if cell[kind] >= size:
        cell[kind] -= int(size)


def _inflate(before: State, node: Node, spot: Spot, size: float) -> None:
    # The extra goes to the likeliest way of losing that has room, so that the chance to win still matches its bars.
    assert node.outcome
    fitting = [index for index in range(4) if 0 <= node.outcome[index] + size <= 1]
    if fitting:
        node.outcome[max(fitting, key=node.outcome.__getitem__)] += round(size, 2)


def _flip(before: State, node: Node, spot: Spot, size: float) -> None:
    if node.win is not None and abs(1 - 2 * node.win) >= size:
        node.win = round(1 - node.win, 2)


def _misplace(shift: int) -> Callable[[State, Node, Spot, float], None]:
    """Moves a finished game's certainty to the ending whose place in `rules.ENDINGS` differs in this bit."""

    def change(before: State, node: Node, spot: Spot, size: float) -> None:
        assert node.outcome
        ending = node.state.ending()
        node.outcome[ending], node.outcome[ending ^ shift] = round(1 - size, 2), round(size, 2)
        node.win = round(sum(node.outcome[4:]), 2)

    return change


_NEXUSES = list(product(rules.PLAYERS, rules.LANES))
# By rule: the change, the spots in a state where it can go, and the least size that stands out.
_PLANTS: dict[str, tuple[Callable[[State, Node, Spot, float], None], list[Spot], float]] = {
    "nexus_heals": (_heal, _NEXUSES, 600),
    "too_much_damage": (_damage, _NEXUSES, 700),
    "too_many_troops": (_reinforce, [(*nexus, kind) for nexus in _NEXUSES for kind in range(3)], 8),
    "lanes_interfere": (_thin_out, [(lane,) for lane in rules.LANES], 3),
    "wrong_total": (_inflate, [()], 0.6),
    "wrong_win": (_flip, [()], 0.4),
    "wrong_winner": (_misplace(4), [()], 0.7),
    "wrong_ending": (_misplace(2), [()], 0.8),
}


def plant(tree: GameTree, rule: str, natural: list[Fault], id: str, random: Random) -> tuple[GameTree, Bug] | None:
    """The tree with one more fault: where the agent made it, if it did, and else wherever it fits."""
    change, _, least = _PLANTS[rule]
    known = checker.faults(tree)
    for name, spot, size in _places(tree, rule, natural, known, random):
        changed = tree.model_copy(deep=True)
        before, node = next((state, family[name]) for state, family in changed.families() if name in family)
        ending = node.state.ending()
        change(before, node, spot, size if abs(size) >= least else round(least * random.uniform(1, 1.2), 2))
        lanes = [node.state.lane(*nexus) for nexus in _NEXUSES]
        if node.state.ending() != ending or not all(0 <= lane.nexus <= rules.NEXUS_HEALTH for lane in lanes):
            continue
        found = checker.faults(changed)
        new = [fault for fault in found if fault not in known]
        if len(found) != len(known) + 1 or [(fault.rule, fault.node) for fault in new] != [(rule, name)]:
            continue
        # A report must be able to point at this bug alone.
        if set(new[0].parts) & {part for fault in known for part in fault.parts}:
            continue
        own = next((fault for fault in natural if (fault.rule, fault.node, fault.spot) == (rule, name, spot)), None)
        origin = "planted" if own is None else "natural" if abs(size) >= least else "exaggerated"
        fields = {"type": new[0].type, "rule": rule, "parts": new[0].parts, "description": new[0].description}
        was = f"In the agent's own tree: {own.description}" if own else "The agent's own tree had no such fault here."
        return changed, Bug.model_validate({"id": id, **fields, "origin": origin, "change": was})
    return None


def _places(
    tree: GameTree, rule: str, natural: list[Fault], known: list[Fault], random: Random
) -> Iterator[tuple[str, Spot, float]]:
    """Free leaves and spots: first those of the agent's own faults, the largest first, with their sizes."""
    taken = [fault.node for fault in known]
    rows = [name[:-1] for name in taken]
    # Two siblings with the same fault would make the third, sound one look wrong.
    alike = [fault.node[:-1] for fault in known if fault.rule == rule]
    free = [
        name
        for name, node in tree.leaves().items()
        if name not in taken and rows.count(name[:-1]) < MOST_IN_A_ROW and name[:-1] not in alike
        if node.state.ending() is not None or rule not in ("wrong_winner", "wrong_ending")
    ]
    for fault in sorted(natural, key=lambda fault: -abs(fault.size)):
        if fault.rule == rule and fault.node in free:
            yield fault.node, fault.spot, fault.size
    places = list(product(free, _PLANTS[rule][1]))
    random.shuffle(places)
    places.sort(key=lambda place: rows.count(place[0][:-1]))
    yield from ((name, spot, 0) for name, spot in places)
