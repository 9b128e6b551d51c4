import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

pytest.importorskip("highway_env", reason="needs highway-env: pip install -r requirements-train.txt")

from explainers.environments import highway


def poses(env):
    return np.array([[*car.position, car.heading, car.speed, car.crashed] for car in env.unwrapped.road.vehicles])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_keeps_gymnasiums_contract():
    check_env(gymnasium.make("studyplatform/Highway-v0"), skip_render_check=True)


def test_it_moves_and_pays_exactly_as_highway_fast_v0():
    theirs = gymnasium.make("highway-fast-v0", config=highway.UNOBSERVED, disable_env_checker=True)
    ours, random, crashes, lane_changes = highway.make(), np.random.default_rng(0), 0, 0
    for seed in range(4):
        theirs.reset(seed=seed)
        ours.reset(seed=seed)
        start = poses(theirs)
        for action in random.integers(5, size=12):
            expected, got = theirs.step(action), ours.step(action)
            assert got[1:4] == pytest.approx(expected[1:4], abs=1e-9)
            assert poses(ours) == pytest.approx(poses(theirs), abs=1e-9)
            if expected[2]:
                crashes += 1
                break
        lane_changes += sum(abs(poses(theirs) - start)[1:, 1] > 3)
    assert crashes >= 1
    assert lane_changes >= 5


def test_its_settings_are_those_of_highway_fast_v0():
    assert highway.make().unwrapped.config == gymnasium.make("highway-fast-v0").unwrapped.config | highway.UNOBSERVED


@pytest.mark.parametrize(
    ("lane", "others", "seen"),
    [
        # Cars are 5 m long, and lanes 4 m wide.
        (1, [(35, 4), (60, 4), (-20, 4), (17.4, 0), (300, 8)], [30, 12, 100, 90, 2]),
        (1, [(-5.5, 0), (-6.5, 8), (45, 8)], [100, 0, 40, 90, 2]),
        (0, [], [100, 0, 100, 90, 1]),
        (2, [], [100, 100, 0, 90, 3]),
        # A car that is changing lanes is in both.
        (1, [(25, 2)], [20, 20, 100, 90, 2]),
    ],
)
def test_what_the_driver_sees(lane, others, seen):
    env = highway.make()
    env.reset(seed=0)
    ours, *rest = env.unwrapped.road.vehicles
    ours.position = np.array([500.0, 4.0 * lane])
    ours.on_state_update()
    for car, (x, y) in zip(rest, others, strict=False):
        car.position = np.array([500.0 + x, y])
    env.unwrapped.road.vehicles = [ours, *rest[: len(others)]]
    assert env.observation(None).tolist() == seen


def test_the_actions_have_their_right_names():
    env = highway.make()
    meanings = env.unwrapped.action_type.actions
    assert {name: meanings[number] for number, name in enumerate(env.action_names)} == {
        "Move left": "LANE_LEFT",
        "Keep going": "IDLE",
        "Move right": "LANE_RIGHT",
        "Speed up": "FASTER",
        "Slow down": "SLOWER",
    }
