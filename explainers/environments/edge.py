"""Auto-scaling at the edge (Pahl and Barzegar, 2023), on the web application with its dimmer held still."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from explainers.environments import swim, workloads
from explainers.errors import InputError

KEEP, ADD, REMOVE, DOUBLE = range(4)
# The utilisation that the paper rewards.
LOW, HIGH = 0.6, 0.8
SERVER_COST = 0.05


def threshold_rule(observation: np.ndarray) -> int:
    """The paper's rule: above 80%, double the servers. It lets one doubling finish before the next."""
    _, utilisation, _, to_come = observation
    return DOUBLE if utilisation > HIGH and to_come <= 0 else KEEP


def two_way_rule(observation: np.ndarray) -> int:
    """The paper's rule never gives a server back. This one does, below 60%."""
    return REMOVE if observation[1] < LOW else threshold_rule(observation)


class EdgeScaling(gymnasium.Env):
    """An action sets a target. Servers then boot one after another, or leave one a step, until it is reached."""

    state_names = ("Arrival rate (req/s)", "Utilisation", "Servers", "Servers to come")
    action_names = ("Keep", "Add server", "Remove server", "Double servers")
    idle_action = action_names[KEEP]
    state_bins = {
        "Utilisation": [0.3, 0.45, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.9],
        "Servers": [3.5, 5.5, 8.5, 12.5],
        "Servers to come": [0.5, 1.5, 2.5],
    }
    baselines = {"Threshold rule": threshold_rule, "Threshold rule that also scales down": two_way_rule}

    def __init__(
        self,
        *,
        workload: Sequence[float] | None = None,
        random_start: bool = False,
        rates: Sequence[float] = workloads.STUDY_RATES,
        servers: int | None = None,
        dimmer: float = 0.5,
        render_mode: None = None,
    ) -> None:
        self._shop = swim.Swim(
            workload=workload, random_start=random_start, rates=rates, servers=servers, dimmer=dimmer
        )
        self.disturb = self._shop.disturb
        most = swim.MOST_SERVERS
        self.action_space = spaces.Discrete(len(self.action_names))
        self.observation_space = spaces.Box(
            np.array([0, 0, 1, -most], np.float32), np.array([workloads.HIGHEST_RATE, 1, most, most], np.float32)
        )

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._shop.np_random = self.np_random
        state = self._shop.reset()[0]
        self._target = int(state[1])
        return self._observe(state), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        if not KEEP <= action <= DOUBLE:
            raise InputError(f"the action must be from 0 to {DOUBLE}, not {action}")
        wanted = (self._target, self._target + 1, self._target - 1, 2 * self._servers)[action]
        self._target = min(swim.MOST_SERVERS, max(1, wanted))
        missing = self._target - self._paid_for
        move = swim.ADD_SERVER if missing > 0 else swim.REMOVE_SERVER if missing < 0 else swim.IDLE
        state, _, _, over, _ = self._shop.step(move)
        observation = self._observe(state)
        score = -1 if self._utilisation > HIGH else int(self._utilisation >= LOW)
        return observation, score - SERVER_COST * self._paid_for, False, over, {}

    def _observe(self, state: np.ndarray) -> np.ndarray:
        rate, servers, _, _, self._utilisation, booting = state[:6].tolist()
        self._servers: int = int(servers)
        self._paid_for: int = self._servers + (booting > 0)
        return np.array([rate, self._utilisation, servers, self._target - servers], np.float32)
