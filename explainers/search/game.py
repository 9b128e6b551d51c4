"""Tug of War for many games at once. It has no chance in it, and the lanes never affect each other.

A state is a row of SIZE whole numbers: the round, then each player's minerals, pylons and two lanes. A lane is its
nexus, its buildings by troop, and its troops by cell (counted from the owner's nexus) and kind.
"""

import itertools

import numpy as np

from explainers.search import rules

KINDS = len(rules.TROOPS)
_LANE = 1 + KINDS + rules.CELLS * KINDS
_PLAYER = 2 + 2 * _LANE
SIZE = 1 + 2 * _PLAYER
COSTS = np.array(rules.BUILDING_COSTS, np.float32)
# Nobody can afford a fourth pylon.
_NEXT_PYLON = np.array([*rules.PYLON_COSTS, rules.MOST_MINERALS + 1])
_FORCE = np.array(rules.FORCE, np.float32).T * COSTS
_STRIKE = np.array(rules.NEXUS_DAMAGE, np.float32)


class View:
    """A batch of states by name. The arrays run by game, player and lane, and write through to the batch."""

    def __init__(self, states: np.ndarray) -> None:
        players = states[:, 1:].reshape(-1, 2, _PLAYER)
        lanes = players[..., 2:].reshape(-1, 2, 2, _LANE)
        self.round, self.minerals, self.pylons = states[:, 0], players[..., 0], players[..., 1]
        self.nexus, self.buildings = lanes[..., 0], lanes[..., 1 : 1 + KINDS]
        self.troops = lanes[..., 1 + KINDS :].reshape(-1, 2, 2, rules.CELLS, KINDS)


def _actions() -> np.ndarray:
    counts = itertools.product(*(range(rules.MOST_MINERALS // cost + 1) for cost in rules.BUILDING_COSTS), (0, 1))
    prices = (*rules.BUILDING_COSTS, rules.PYLON_COSTS[0])
    priced = sorted((sum(n * price for n, price in zip(buy, prices, strict=True)), buy) for buy in counts)
    affordable = [buy for price, buy in priced if price <= rules.MOST_MINERALS]
    return np.array([(lane, *buy) for buy in affordable for lane in (0, 1) if not lane or any(buy[:KINDS])], np.int32)


# An action is a row here: the lane, the buildings bought there by troop, and a pylon or none. The cheapest come first.
ACTIONS = _actions()
_BUILDING_PRICE = ACTIONS[:, 1:4] @ np.array(rules.BUILDING_COSTS)
# By the pylons already owned, then by action.
PRICES = (_BUILDING_PRICE + ACTIONS[:, 4] * _NEXT_PYLON[:, None]).astype(np.int32)
BOUGHT = np.eye(2, dtype=np.int32)[ACTIONS[:, 0], :, None] * ACTIONS[:, None, 1:4]
_OTHER_SIDE = np.r_[0, 1 + _PLAYER : SIZE, 1 : 1 + _PLAYER]
_one_player = np.r_[0, 1, 2 + _LANE : _PLAYER, 2 : 2 + _LANE]
_OTHER_LANE = np.r_[0, 1 + _one_player, 1 + _PLAYER + _one_player]


def start(games: int) -> np.ndarray:
    states = np.zeros((games, SIZE), np.int32)
    view = View(states)
    view.round[:], view.minerals[:], view.nexus[:] = 1, rules.FIRST_MINERALS, rules.NEXUS_HEALTH
    return states


def turned(states: np.ndarray) -> np.ndarray:
    """The states as the other player sees them."""
    return states.take(_OTHER_SIDE, axis=1)


def mirrored(states: np.ndarray) -> np.ndarray:
    """The states with the top and bottom lanes exchanged."""
    return states.take(_OTHER_LANE, axis=1)


def affordable(states: np.ndarray) -> np.ndarray:
    """Which actions the first player can pay for. The columns stop after the last one that anybody can."""
    view = View(states)
    width = np.searchsorted(PRICES[0], view.minerals[:, 0].max(initial=0), "right")
    return PRICES[:, :width][view.pylons[:, 0]] <= view.minerals[:, :1]


def random_actions(states: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each affordable action is as likely as any other."""
    allowed = affordable(states)
    return np.where(allowed, random.random(allowed.shape, np.float32), -1).argmax(1)


def buy(states: np.ndarray, actions: np.ndarray, replies: np.ndarray) -> np.ndarray:
    """All of a round but its battle: both players pay, build and earn, and each building sends out a troop."""
    after, both = states.copy(), np.stack([actions, replies], 1)
    view = View(after)
    view.minerals -= PRICES[view.pylons, both]
    view.pylons += ACTIONS[both, 4]
    view.buildings += BOUGHT[both]
    view.troops[..., 0, :] += view.buildings
    view.minerals[:] = np.minimum(view.minerals + rules.INCOME + rules.PYLON_INCOME * view.pylons, rules.MOST_MINERALS)
    view.round += 1
    return after


def step(states: np.ndarray, actions: np.ndarray, replies: np.ndarray, beats: int = rules.BEATS) -> np.ndarray:
    """The states one round later, or with fewer `beats` part of the way. Both players' actions must be affordable."""
    after = buy(states, actions, replies)
    view = View(after)
    troops, damage = battle(view.troops, beats)
    view.troops[:] = troops
    view.nexus[:] = np.maximum(view.nexus - damage, 0)
    return after


def battle(troops: np.ndarray, beats: int = rules.BEATS) -> tuple[np.ndarray, np.ndarray]:
    """The troops that survive a round, and the damage to each nexus."""
    # Player, cell, kind, then lane and game: numpy is fast along a long last axis.
    army = troops.transpose(1, 3, 4, 2, 0).astype(np.float32, order="C").reshape(2, rules.CELLS, KINDS, -1)
    dealt = np.zeros((2, army.shape[-1]), np.float32)
    for _ in range(beats):
        facing = np.flip(army.any(2), (0, 1))
        engaged = facing.copy()
        engaged[:, :-1] |= facing[:, 1:]
        fighting = army * engaged[:, :, None]
        walking, front = army - fighting, fighting.sum(1)
        # Blows fall on each kind by its share of the front's health. Plain sums come out alike in any batch.
        blows = (_FORCE[:, :, None] * front[::-1, None]).sum(2)
        health = np.maximum((COSTS[:, None] * front).sum(1), 1)
        army = fighting * (1 - blows / health[:, None])[:, None]
        army[army <= 0.5] = 0
        army[:, 1:] += walking[:, :-1]
        dealt += (_STRIKE[:, None] * np.rint(walking[:, -1])).sum(1)
    survivors = np.rint(army).reshape(2, rules.CELLS, KINDS, 2, -1).transpose(4, 0, 3, 1, 2)
    return survivors.astype(np.int32), dealt[::-1].reshape(2, 2, -1).transpose(2, 0, 1).astype(np.int32)


def endings(states: np.ndarray) -> np.ndarray:
    """Each game's place in `rules.ENDINGS`, or -1 while it goes on.

    The weakest nexus loses. Among equals it is that of the player with less health in all, and then the first.
    """
    view = View(states)
    weakness = view.nexus * (2 * rules.NEXUS_HEALTH + 1) + view.nexus.sum(2, keepdims=True)
    standing = view.nexus.min((1, 2)) > 0
    return np.where(standing & (view.round <= rules.ROUNDS), -1, 2 * weakness.reshape(-1, 4).argmin(1) + standing)
