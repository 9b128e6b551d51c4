"""Finds faults in a search tree. A hard rule holds in every real game; a heuristic only nominates a place to look at.

The rules are those that a person can check from the tree, so the checker never plays the battle out.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from explainers.search import rules
from explainers.search.files import LEAF, RANKING, TRANSITION, Branch, Tree
from explainers.search.positions import Purchase, State

Node = Branch[Any, Any]
# Chances may be off by this much, so that rounding them to whole percents is no fault.
SLACK = 0.045
# States are near-equal within this many minerals' worth of troops and buildings, and this much nexus health.
NEAR_WORTH, NEAR_HEALTH = 300, 50
OPPOSITE = 0.5

TYPES = {
    "overspends": RANKING,
    "plays_on": TRANSITION,
    "wrong_accounts": TRANSITION,
    "nexus_heals": TRANSITION,
    "too_much_damage": TRANSITION,
    "too_many_troops": TRANSITION,
    "lanes_interfere": TRANSITION,
    "wrong_total": LEAF,
    "wrong_win": LEAF,
    "wrong_winner": LEAF,
    "wrong_ending": LEAF,
    "opposite_outcomes": LEAF,
}


@dataclass(frozen=True)
class Fault:
    rule: str
    node: str
    description: str
    # The parts of the tree that show it.
    parts: tuple[str, ...]
    # Within a state: the player, the lane and the kind of troop, as far as they apply.
    spot: tuple[Any, ...] = ()
    # By how much the rule is broken, in the figure's own unit.
    size: float = 0

    @property
    def type(self) -> str:
        return TYPES[self.rule]


def faults(tree: Tree[Any, Any]) -> list[Fault]:
    """What breaks a hard rule. A tree of another game is checked for its chances only."""
    found: list[Fault] = []
    for before, family in tree.families() if tree.game else ():
        own = [fault for name, node in family.items() for fault in _transition(name, before, node)]
        # A state that is already known to be wrong says nothing about its siblings.
        wrong = {fault.node for fault in own}
        found += [*own, *_interference({name: node for name, node in family.items() if name not in wrong})]
    for name, node in tree.leaves().items():
        over = tree.game and node.state.ending() is not None
        # The chances of a finished game contradict its state, so either shows the fault.
        parts = (f"{name}.outcome", f"{name}.state") if over else (f"{name}.outcome",)
        found += [*_chances(name, node, parts, tree.winning), *(_ended(name, node, parts) if over else ())]
    return found


def candidates(tree: Tree[Any, Any]) -> list[Fault]:
    """Leaves of one row whose states are near-equal and whose chances are opposite. A small edge can decide a game."""
    found, leaves = [], tree.leaves()
    for _, family in tree.families() if tree.game else ():
        open_games = [(name, n) for name, n in family.items() if name in leaves and n.state.ending() is None]
        for (a, first), (b, second) in combinations(open_games, 2):
            if (gap := abs((first.win or 0) - (second.win or 0))) >= OPPOSITE and _near(first.state, second.state):
                text = f"{a} and {b} have near-equal states, yet win with {first.win:.0%} and {second.win:.0%}."
                found.append(Fault("opposite_outcomes", b, text, (f"{a}.outcome", f"{b}.outcome"), size=gap))
    return found


def other(player: str) -> str:
    return rules.PLAYERS[player == rules.PLAYERS[0]]


def most_damage(before: State, player: str, lane: str) -> int:
    """What all the troops facing that nexus could deal. Those sent out this round cannot reach it yet."""
    attackers = before.lane(other(player), lane)
    return sum(attackers.total(kind) * damage for kind, damage in enumerate(rules.NEXUS_DAMAGE))


def _purchases(node: Node) -> dict[str, Purchase]:
    return dict(zip(rules.PLAYERS, (node.action, node.reply or Purchase()), strict=True))


def _transition(name: str, before: State, node: Node) -> Iterator[Fault]:
    after: State = node.state

    def fault(rule: str, text: str, spot: tuple[Any, ...] = (), size: float = 0) -> Fault:
        return Fault(rule, name, text, (f"{name}.{'actions' if rule == 'overspends' else 'state'}",), spot, size)

    if before.ending() is not None:
        yield fault("plays_on", "The game was over before this round.")
    if after.round != before.round + 1:
        yield fault("wrong_accounts", f"Round {after.round} follows round {before.round}.")
    for player, bought in _purchases(node).items():
        had, has = before.side(player), after.side(player)
        left, pylons = had.minerals - bought.price(had.pylons), had.pylons + bought.pylon
        due = min(left + rules.INCOME + rules.PYLON_INCOME * pylons, rules.MOST_MINERALS)
        if left < 0:
            yield fault("overspends", f"The {player} AI buys more than its {had.minerals} minerals allow.", (player,))
        elif (has.minerals, has.pylons) != (due, pylons):
            text = f"The {player} AI's minerals and pylons are {has.minerals} and {has.pylons}, not {due} and {pylons}."
            yield fault("wrong_accounts", text, (player,))
        for lane in rules.LANES:
            old, new, spot = before.lane(player, lane), after.lane(player, lane), (player, lane)
            if (gain := new.nexus - old.nexus) > 0:
                text = f"The {player} {lane} nexus heals from {old.nexus} to {new.nexus}."
                yield fault("nexus_heals", text, spot, gain)
            if -gain > (most := most_damage(before, player, lane)):
                text = f"The {player} {lane} nexus loses {-gain} health, but the troops facing it can deal only {most}."
                yield fault("too_much_damage", text, spot, -gain - most)
            for kind, troop in enumerate(rules.TROOPS):
                buildings = old.buildings[kind] + bought.built(lane)[kind]
                whose = f"The {player} AI has"
                if new.buildings[kind] != buildings:
                    text = f"{whose} {new.buildings[kind]} buildings for {troop} in the {lane} lane, not {buildings}."
                    yield fault("wrong_accounts", text, (*spot, kind))
                if (excess := new.total(kind) - old.total(kind) - buildings) > 0:
                    text = (
                        f"{whose} {new.total(kind)} {troop} in the {lane} lane, but it had {old.total(kind)} "
                        f"and its buildings there add {buildings}."
                    )
                    yield fault("too_many_troops", text, (*spot, kind), excess)


def _interference(family: Mapping[str, Node]) -> Iterator[Fault]:
    """Lanes are independent and battles have no chance in them, so equal purchases in a lane give equal lanes."""
    for lane in rules.LANES:
        alike: dict[str, dict[str, list[str]]] = {}
        for name, node in family.items():
            bought = str([purchase.built(lane) for purchase in _purchases(node).values()])
            result = str([node.state.lane(player, lane) for player in rules.PLAYERS])
            alike.setdefault(bought, {}).setdefault(result, []).append(name)
        for results in alike.values():
            usual, *odd = sorted(results.values(), key=len, reverse=True)
            for names in odd:
                # Without a majority, either side may be the wrong one.
                suspects = names + usual * (len(names) == len(usual))
                text = (
                    f"The {lane} lane in {', '.join(names)} differs from that in {', '.join(usual)}, "
                    "though both players buy the same there."
                )
                yield Fault("lanes_interfere", names[0], text, tuple(f"{name}.state" for name in suspects), (lane,))


def _chances(name: str, node: Node, parts: tuple[str, ...], winning: list[bool]) -> Iterator[Fault]:
    if not node.outcome:
        return
    total = sum(node.outcome)
    wins = sum(chance for chance, win in zip(node.outcome, winning, strict=True) if win)
    if abs(total - 1) > SLACK:
        yield Fault("wrong_total", name, f"The endings' chances add up to {total:.0%}.", parts, size=total - 1)
    elif abs((node.win or 0) - wins) > SLACK:
        text = f"The chance to win is given as {node.win:.0%}, but the winning endings add up to {wins:.0%}."
        yield Fault("wrong_win", name, text, parts, size=abs((node.win or 0) - wins))


def _ended(name: str, node: Node, parts: tuple[str, ...]) -> Iterator[Fault]:
    ending = node.state.ending()
    player, lane, how = rules.ENDINGS[ending]
    over = f"The {player} {lane} nexus is {'destroyed' if how == 'destroyed' else 'the weakest after the last round'}"
    elsewhere = [chance * (index != ending) for index, chance in enumerate(node.outcome or ())]
    same, opposite = (sum(elsewhere[:4]), sum(elsewhere[4:]))[:: 1 if ending < 4 else -1]
    if opposite > SLACK:
        text = f"{over}, so the {player} AI has lost, yet its chance to win is {opposite:.0%}."
        yield Fault("wrong_winner", name, text, parts, size=opposite)
    elif same > SLACK:
        yield Fault("wrong_ending", name, f"{over}, yet other endings get {same:.0%}.", parts, size=same)


def _near(first: State, second: State) -> bool:
    worth = 0
    for player, lane in product(rules.PLAYERS, rules.LANES):
        a, b = first.lane(player, lane), second.lane(player, lane)
        if abs(a.nexus - b.nexus) > NEAR_HEALTH or first.side(player).pylons != second.side(player).pylons:
            return False
        for kind, cost in enumerate(rules.BUILDING_COSTS):
            worth += cost * (abs(a.total(kind) - b.total(kind)) + abs(a.buildings[kind] - b.buildings[kind]))
    return worth <= NEAR_WORTH
