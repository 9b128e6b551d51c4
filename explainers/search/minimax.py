"""Minimax over two rounds, with the actions that the ranking favours."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explainers.search import game
from explainers.search.networks import Networks, win_chance

# The own and the enemy actions that each round keeps.
WIDTHS = ((20, 10), (5, 3))

Transition = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Level:
    """One round of the search. Each row is an own action, the enemy's reply, and the state that follows."""

    # Rows by parent state, own action and reply; -1 where a player has fewer actions than the search keeps.
    rows: np.ndarray
    actions: np.ndarray
    replies: np.ndarray
    states: np.ndarray
    outcomes: np.ndarray

    def lines(self, parents: np.ndarray) -> np.ndarray:
        """For each of those parents, the row of each own action with its worst reply: best first, then -1."""
        rows = self.rows[parents]
        wins = np.append(win_chance(self.outcomes), np.inf)
        worst = np.take_along_axis(rows, wins[rows].argmin(2)[..., None], 2)[..., 0]
        order = np.argsort(np.where(worst < 0, np.inf, -wins[worst]), 1, kind="stable")
        return np.take_along_axis(worst, order, 1)


def search(
    networks: Networks,
    state: np.ndarray,
    predict: Transition | None = None,
    evaluate: Callable[[np.ndarray], np.ndarray] | None = None,
) -> list[Level]:
    """The levels under one state. `predict` and `evaluate` stand in for the learned ones."""
    levels, states = [], state[None]
    for own, enemy in WIDTHS:
        going = game.endings(states) < 0
        actions, replies = _best(networks.rank(states), own), _best(networks.rank(game.turned(states)), enemy)
        kept = going[:, None, None] & (actions >= 0)[:, :, None] & (replies >= 0)[:, None, :]
        parent, action, reply = kept.nonzero()
        rows = np.where(kept, kept.cumsum().reshape(kept.shape) - 1, -1)
        actions, replies = actions[parent, action], replies[parent, reply]
        if not len(parent):
            break
        states = (predict or networks.predict)(states[parent], actions, replies)
        levels.append(Level(rows, actions, replies, states, (evaluate or networks.evaluate)(states)))
    # A state that was searched further is worth what its best line leads to.
    for upper, lower in reversed(list(pairwise(levels))):
        best = lower.lines(np.arange(len(upper.states)))[:, 0]
        upper.outcomes[best >= 0] = lower.outcomes[best[best >= 0]]
    return levels


def decide(networks: Networks, state: np.ndarray) -> int:
    first = search(networks, state)[0]
    return int(first.actions[first.lines(np.array([0]))[0, 0]])


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's highest scores, or -1 for one that is unaffordable."""
    count = min(count, scores.shape[1])
    best = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], 1)
    return np.where(np.isfinite(np.take_along_axis(scores, best, 1)), best, -1)
