"""Tug of War (Khanna and others, 2022), as the friendly player meets it."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from explainers.search import game, rules


class TugOfWar(gym.Env):
    """An action is a row of `purchases`; one that the player cannot afford buys nothing.

    The reward is 1 for a win and -1 for a loss. `info` has the `action_mask`, and at the end the `ending`.
    `opponent` is "random", "idle", or a function from the observation, as the enemy sees it, to an action.
    """

    purchases = game.ACTIONS

    def __init__(self, opponent: str | Callable[[np.ndarray], int] = "random") -> None:
        if not callable(opponent) and opponent not in ("random", "idle"):
            raise ValueError(f'opponent must be "random", "idle" or a function, not {opponent!r}')
        self._opponent, self._states = opponent, game.start(1)
        highest = game.start(1)
        view = game.View(highest)
        most = rules.ROUNDS * rules.MOST_MINERALS // min(rules.BUILDING_COSTS)
        view.round[:], view.minerals[:], view.pylons[:] = rules.ROUNDS + 1, rules.MOST_MINERALS, len(rules.PYLON_COSTS)
        view.buildings[:], view.troops[:] = most, most * rules.ROUNDS
        self.observation_space = gym.spaces.Box(0, highest[0], dtype=np.int32)
        self.action_space = gym.spaces.Discrete(len(game.ACTIONS))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._states = game.start(1)
        return self._states[0].copy(), {"action_mask": _mask(self._states)}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if game.endings(self._states)[0] >= 0:
            raise gym.error.ResetNeeded("The game is over: call reset")
        theirs = game.turned(self._states)
        if callable(self._opponent):
            reply = self._opponent(theirs[0].copy())
        else:
            reply = game.random_actions(theirs, self.np_random)[0] if self._opponent == "random" else 0
        self._states = game.step(self._states, self._paid(self._states, action), self._paid(theirs, reply))
        info: dict[str, Any] = {"action_mask": _mask(self._states)}
        if (ending := game.endings(self._states)[0]) < 0:
            return self._states[0].copy(), 0.0, False, False, info
        info["ending"] = " ".join(rules.ENDINGS[ending])
        return self._states[0].copy(), 1.0 if ending >= 4 else -1.0, True, False, info

    def _paid(self, states: np.ndarray, action: Any) -> np.ndarray:
        if not self.action_space.contains(action):
            raise ValueError(f"an action is a whole number from 0 to {len(game.ACTIONS) - 1}, not {action!r}")
        return np.array([action if _mask(states)[action] else 0])


def _mask(states: np.ndarray) -> np.ndarray:
    allowed = game.affordable(states)[0]
    return np.pad(allowed, (0, len(game.ACTIONS) - len(allowed))).astype(np.int8)
