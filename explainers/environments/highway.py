"""highway-env's `highway-fast-v0` as a driver would describe it, with its dynamics and reward unchanged."""

from typing import Any, cast

import gymnasium as gym
import numpy as np
from highway_env.envs.highway_env import HighwayEnvFast

from explainers.environments._traffic import LANE_REACH, LANE_WIDTH, QuickRoad

# In highway-env's order.
ACTIONS = ("Move left", "Keep going", "Move right", "Speed up", "Slow down")
SIGHT = 100
# A car whose nose is this far behind the tail of ours is still alongside.
_ALONGSIDE = 1.0
# The library's own observation is built with pandas, and nothing here reads it.
UNOBSERVED = {"observation": {"type": "AttributesObservation", "attributes": ["time"]}}


class DriverView(gym.ObservationWrapper):
    """Observes whole numbers that a person can read off the road.

    A gap runs from our front bumper to the next car in that lane, up to SIGHT metres. It is 0 where a car is
    alongside, and where there is no lane. Lanes are counted from the left, from 1.
    """

    state_names = ("Gap ahead", "Gap on the left", "Gap on the right", "Speed", "Lane")
    state_units = ("m", "m", "m", "km/h", "")
    action_names = ACTIONS
    idle_action = "Keep going"

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._highway = cast(Any, env.unwrapped)
        self._lanes = self._highway.config["lanes_count"]
        low, high = [0, 0, 0, 72, 1], [SIGHT, SIGHT, SIGHT, 108, self._lanes]
        self.observation_space = gym.spaces.Box(np.array(low), np.array(high), dtype=np.int64)

    def observation(self, observation: Any) -> np.ndarray:
        ours = self._highway.vehicle
        lane, here = int(ours.lane_index[2]), float(ours.position[0])
        others = [car.position.tolist() for car in self._highway.road.vehicles if car is not ours]

        def gap(lane: int, behind: float) -> float:
            if not 0 <= lane < self._lanes:
                return 0
            ahead = [x - here for x, y in others if abs(y - lane * LANE_WIDTH) <= LANE_REACH and x - here > -behind]
            return min(ahead, default=np.inf) - ours.LENGTH

        beside = ours.LENGTH + _ALONGSIDE
        seen = [gap(lane, 0), gap(lane - 1, beside), gap(lane + 1, beside), ours.speed * 3.6, lane + 1]
        space: Any = self.observation_space
        return np.clip(np.round(seen), space.low, space.high).astype(np.int64)


class _QuickHighway(HighwayEnvFast):
    road: Any

    def _create_road(self) -> None:
        super()._create_road()
        self.road = QuickRoad(self.road)


def make(seconds: int = 30, cars: int = 20) -> DriverView:
    """The defaults are those of `highway-fast-v0`."""
    return DriverView(_QuickHighway({**UNOBSERVED, "duration": seconds, "vehicles_count": cars}))
