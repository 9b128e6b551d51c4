"""Environments small enough to work out by hand."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Dial(gymnasium.Env):
    """Shows a 1 and a noise. Action 1 earns 1 and action 0 nothing, for 8 steps. It keeps what was done to it."""

    observation_space = spaces.Box(-100, 100, (2,))
    action_space = spaces.Discrete(2)
    state_names = ("Signal", "Noise")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.actions, self.pushes = [], []
        return self._seen(), {}

    def step(self, action):
        self.actions.append(action)
        return self._seen(), float(action), len(self.actions) == 8, False, {}

    def _seen(self):
        return np.array([1, self.np_random.normal()], np.float32)


class Pushed(Dial):
    """A push is taken off that step's reward."""

    def disturb(self, amount):
        self.pushes.append((len(self.actions), amount))

    def step(self, action):
        push = dict(self.pushes).get(len(self.actions), 0)
        seen, reward, *rest = super().step(action)
        return seen, reward - push, *rest
