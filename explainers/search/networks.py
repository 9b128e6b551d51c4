"""The agent's three learned functions, in numpy: action ranking, transition model and leaf evaluation.

The paper ranks actions and evaluates leaves with one network over state and action. Here a leaf has a network of its
own, and an action's rank is the product of a vector for the state and one for the action, so that thousands of
affordable actions cost one matrix product.
"""

from collections.abc import Mapping

import numpy as np

from explainers.search import game, rules

WEIGHTS = "weights.safetensors"
# The minerals' worth of troops, and the damage, that the transition model counts as 1.
WORTH, DAMAGE = 300, 100


def features(states: np.ndarray) -> np.ndarray:
    view, count = game.View(states), len(states)
    buildings = view.buildings.astype(np.float32) * game.COSTS
    troops = view.troops.astype(np.float32) * game.COSTS
    # Armies grow all game long, and what counts is their size against each other.
    scale = (buildings.reshape(count, -1).sum(1, keepdims=True) + 400) / 8
    health = view.nexus.astype(np.float32) / rules.NEXUS_HEALTH
    weakest = np.minimum(health[..., 0], health[..., 1])
    time = view.round[:, None].astype(np.float32) / rules.ROUNDS
    parts = [
        buildings.reshape(count, -1) / scale,
        troops.reshape(count, -1) / scale,
        view.minerals / scale,
        view.minerals / 500,
        view.pylons / 2,
        scale / 1000,
        health,
        np.exp(-8 * health),
        health == 0,
        np.tanh(20 * (weakest[:, :1] - weakest[:, 1:])),
        time,
        time**8,
        time > 1,
    ]
    return np.concatenate([part.reshape(count, -1) for part in parts], 1, dtype=np.float32)


def lane_worth(troops: np.ndarray) -> np.ndarray:
    """A row for each game and lane: both sides' troops there, by their worth."""
    return (troops.astype(np.float32) * (game.COSTS / WORTH)).swapaxes(1, 2).reshape(2 * len(troops), -1)


def lane_features(troops: np.ndarray) -> np.ndarray:
    # One troop holds a cell as well as many do, so where there are any matters apart from their worth.
    held = (troops[..., 0] + troops[..., 1] + troops[..., 2] > 0).swapaxes(1, 2).reshape(2 * len(troops), -1)
    return np.concatenate([lane_worth(troops), held], 1, dtype=np.float32)


_worth = (game.BOUGHT * game.COSTS).reshape(len(game.ACTIONS), -1) / 300
ACTION_FEATURES = np.concatenate([_worth, _worth > 0, game.ACTIONS[:, 4:]], 1, dtype=np.float32)
_STATE, _LANE = features(game.start(1)).shape[1], 2 * rules.CELLS * game.KINDS
# The widths of each network's layers.
SHAPES = {
    "state": (_STATE, 128, 128, 24),
    "action": (ACTION_FEATURES.shape[1], 64, 24),
    "leaf": (_STATE, 192, 128, len(rules.ENDINGS)),
    "transition": (_LANE + 2 * rules.CELLS, 160, 128, 128, _LANE + 2),
}


class Networks:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        for name, widths in SHAPES.items():
            for layer in range(len(widths) - 1):
                shapes = {"weight": (widths[layer + 1], widths[layer]), "bias": (widths[layer + 1],)}
                for part, shape in shapes.items():
                    found = weights.get(f"{name}.{2 * layer}.{part}")
                    if found is None or found.shape != shape or not np.isfinite(found).all():
                        raise ValueError(f"{name}.{2 * layer}.{part} must be {shape} finite numbers")
        self._weights = weights
        self._actions = self._run("action", ACTION_FEATURES)

    def rank(self, states: np.ndarray) -> np.ndarray:
        """The first player's log odds of winning after each action, up to a constant; -inf if it is unaffordable."""
        allowed = game.affordable(states)
        scores = self._run("state", features(states)) @ self._actions[: allowed.shape[1]].T
        return np.where(allowed, scores, -np.inf)

    def predict(self, states: np.ndarray, actions: np.ndarray, replies: np.ndarray) -> np.ndarray:
        """The expected next states. Purchases are added up, as in the paper; the battle is the network's guess."""
        after = game.buy(states, actions, replies)
        view = game.View(after)
        guess = self._run("transition", lane_features(view.troops))
        troops = guess[:, :-2].reshape(-1, 2, 2, rules.CELLS, game.KINDS).swapaxes(1, 2)
        view.troops[:] = np.rint(np.maximum(troops, 0) * (WORTH / game.COSTS))
        damage = np.rint(guess[:, -2:].reshape(-1, 2, 2).swapaxes(1, 2) * DAMAGE)
        view.nexus[:] = np.clip(view.nexus - damage, 0, rules.NEXUS_HEALTH)
        return after

    def evaluate(self, states: np.ndarray) -> np.ndarray:
        """The chance of each ending. As in the paper, nothing forces the eight to add up to 1."""
        return 1 / (1 + np.exp(-self._run("leaf", features(states)).clip(-30, 30).astype(np.float64)))

    def _run(self, name: str, values: np.ndarray) -> np.ndarray:
        for layer in range(len(SHAPES[name]) - 1):
            if layer:
                np.maximum(values, 0, out=values)
            values = values @ self._weights[f"{name}.{2 * layer}.weight"].T
            values += self._weights[f"{name}.{2 * layer}.bias"]
        return values


def win_chance(outcomes: np.ndarray) -> np.ndarray:
    return outcomes[..., 4:].sum(-1) / outcomes.sum(-1)
