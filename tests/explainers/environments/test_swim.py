import itertools
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers.environments import workloads
from explainers.environments.swim import ADD_SERVER, DECREASE_DIMMER, IDLE, INCREASE_DIMMER, REMOVE_SERVER, Swim
from explainers.errors import InputError


def play(actions, **options):
    env = Swim(**options)
    env.reset(seed=0)
    steps = [env.step(action) for action in actions]
    return [(dict(zip(env.state_names, step[0].tolist(), strict=True)), step[4]["vector_reward"]) for step in steps]


def test_it_is_a_gymnasium_environment():
    check_env(gymnasium.make("studyplatform/Swim-v0").unwrapped, skip_render_check=True)


def test_gymnasium_finds_it_by_its_module():
    code = "import gymnasium; print(gymnasium.make('explainers.environments:studyplatform/Swim-v0').action_space)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Discrete(5)\n"


def test_a_worked_minute():
    # A request takes 0.25 × 38.6 + 0.75 × 1.29 = 10.6175 ms, so 200 a second fill 53.0875% of 4 servers.
    [(state, rewards)] = play([IDLE], workload=[100, 200], servers=4, dimmer=0.25)
    assert list(state.values()) == pytest.approx(
        [200, 4, 0.25, 22.6326, 0.530875, 0, 2.7498, 82.2808, 150, 50, 150, 2500], rel=1e-5
    )
    assert rewards == pytest.approx([4 * (0.5 - 2.6326 / 80), 0.5, -0.2], rel=1e-5)


def test_the_response_time_is_that_of_a_simulated_queue():
    # Processor sharing, request by request, on one server.
    random, rate, clock, running, times = np.random.default_rng(0), 50, 0.0, [], []
    for gap in random.exponential(1 / rate, 60_000):
        while running and (needed := running[0][0] * len(running)) <= gap:
            done, arrived = running.pop(0)
            clock, gap, running = clock + needed, gap - needed, [(left - done, at) for left, at in running]
            times.append(clock - arrived)
        clock, running = clock + gap, [(left - gap / len(running), at) for left, at in running]
        running = sorted([*running, (0.0386 if random.random() < 0.25 else 0.00129, clock)])
    [(state, _)] = play([IDLE], workload=[rate] * 2, servers=1, dimmer=0.25)
    assert state["Response time (ms)"] == pytest.approx(1000 * np.mean(times), rel=0.04)


@pytest.mark.parametrize(
    ("rate", "slow_seconds", "satisfaction"),
    [
        (0, 0.1, 0.5 - 0.0186 / 0.08),
        (0.75 / 0.0386, 0.1, -0.5 - 0.0544 / 20),
        (0.75 / 0.0386, 1, 0.5 - 0.1344 / 0.98),
    ],
)
def test_satisfaction_follows_the_paper(rate, slow_seconds, satisfaction):
    [(_, rewards)] = play([IDLE], workload=[rate] * 2, servers=1, dimmer=1, slow_seconds=slow_seconds)
    assert rewards[0] == pytest.approx(4 * satisfaction)


def test_one_server_boots_at_a_time_for_three_steps_and_is_paid_for():
    steps = play([ADD_SERVER, ADD_SERVER, IDLE, IDLE], workload=[10] * 5, servers=2, dimmer=0)
    assert [(state["Servers"], state["Booting (steps left)"]) for state, _ in steps] == [(2, 3), (2, 2), (2, 1), (3, 0)]
    assert np.array([rewards for _, rewards in steps]) == pytest.approx(
        np.array([[1.9, -0.1, -0.25]] * 2 + [[2, 0, -0.15]] * 2)
    )


def test_removing_cancels_a_boot_and_keeps_the_last_server():
    steps = play([ADD_SERVER, *[REMOVE_SERVER] * 3, IDLE], servers=2, dimmer=0)
    assert [state["Servers"] for state, _ in steps] == [2, 2, 1, 1, 1]


def test_the_dimmer_moves_by_a_twentieth_within_its_range():
    assert [state["Dimmer"] for state, _ in play([INCREASE_DIMMER] * 2, dimmer=0.95)] == [1, 1]
    assert [state["Dimmer"] for state, _ in play([DECREASE_DIMMER] * 3, dimmer=0.1)] == pytest.approx([0.05, 0, 0])


def test_dropped_requests_earn_nothing_and_the_queue_drains_later():
    (full, earned), (draining, _), (clear, _) = play([IDLE] * 3, workload=[300, 300, 0, 0], servers=1, dimmer=1)
    assert earned[1] == pytest.approx(0.01 / 0.0386)
    assert full["Response time (ms)"] == pytest.approx(10_000 + 100 * 38.6)
    # Ten seconds of work were waiting.
    assert draining["Optional throughput (req/s)"] * 60 == pytest.approx(10 / 0.0386)
    assert clear["Utilisation"] == 0


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 4), st.floats(0, 100_000)), min_size=1, max_size=40), st.integers(0, 99))
def test_any_play_stays_in_its_space_and_answers_no_more_than_arrives(steps, seed):
    actions, rates = zip(*steps, strict=True)
    env = Swim(workload=[0, *rates])
    env.reset(seed=seed)
    answered = 0
    for place, action in enumerate(actions, 1):
        observation, reward, ended, cut, info = env.step(action)
        answered += observation[8] + observation[9]
        assert observation in env.observation_space
        assert reward == pytest.approx(info["vector_reward"].sum())
        assert (ended, cut) == (False, place == len(actions))
        assert answered <= sum(rates[:place]) * 1.00001 + 1e-9


def test_the_reward_can_be_a_vector():
    env = Swim(vector_reward=True)
    env.reset(seed=0)
    assert env.step(IDLE)[1] in env.reward_space


def test_a_seeds_workload_is_the_same_for_every_policy_and_start():
    def arrivals(action, **options):
        return [state["Arrival rate (req/s)"] for state, _ in play([action] * 100, **options)]

    assert arrivals(IDLE) == arrivals(ADD_SERVER, servers=9, dimmer=1)


def test_generated_workloads_differ_and_span_their_range():
    first, second = (
        list(itertools.islice(workloads.generate(np.random.default_rng(seed), (108, 376)), 2000)) for seed in (0, 1)
    )
    assert first != second
    assert 108 <= min(first) < 120 < 340 < max(first) <= 376


def test_a_random_start_leaves_room_for_an_episode():
    env = Swim(workload=range(204), random_start=True)
    assert {env.reset(seed=seed)[0][0] for seed in range(40)} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workload": [1, float("nan")]}, "`workload`, value 2: nan"),
        ({"workload": [1, -1]}, "value 2: -1 is not from 0"),
        ({"workload": [1]}, "list of 2 to"),
        ({"workload": "load.csv"}, "must be a list"),
        ({"rates": [300, 100]}, "the lowest and the highest"),
        ({"servers": 21}, "from 1 to 20"),
        ({"dimmer": 0.33}, "multiple of 0.05"),
        ({"server_cost": "free"}, "`server_cost` must be a number"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Swim(**options)
