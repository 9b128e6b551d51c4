import importlib.util
import json
import shutil
import signal
import subprocess
import sys

import gymnasium
import pytest
from filelock import FileLock

from explainers.agents import load_run, train
from explainers.dine.trace import read_trace
from explainers.environments.swim import Swim
from explainers.errors import InputError

needs_torch = pytest.mark.skipif(
    not importlib.util.find_spec("torch"), reason="torch is missing: pip install -r requirements-train.txt"
)
# The replay wraps round, and a check comes before the stop and another after it.
OPTIONS = {"hidden": [16], "batch": 16, "warm_up": 40, "replay": 100, "checks": 3, "model_updates": 10}
RESULTS = ["agent.safetensors", "curve.csv", "curve.png", "trace.json"]


class Interrupted(Swim):
    """Gets a signal at a chosen step, and counts its steps."""

    steps, at, signal = 0, None, signal.SIGINT

    def step(self, action):
        Interrupted.steps += 1
        if Interrupted.steps == Interrupted.at:
            signal.raise_signal(Interrupted.signal)
        return super().step(action)


gymnasium.register("test/Interrupted-v0", Interrupted, max_episode_steps=20)


def short(folder, **changes):
    return train("test/Interrupted-v0", "dqn", folder, **{"episodes": 12, "seed": 3, "options": OPTIONS} | changes)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return short(tmp_path_factory.mktemp("whole")).folder


@needs_torch
def test_a_run_holds_its_settings_weights_curve_and_trace(whole):
    assert sorted(path.name for path in whole.iterdir()) == sorted([*RESULTS, "run.json"])
    record = json.loads((whole / "run.json").read_text())
    assert (record["format"], record["finished"], record["steps"], record["settings"]["seed"]) == (1, True, 240, 3)
    assert len(read_trace((whole / "trace.json").read_bytes())) == 500


@needs_torch
@pytest.mark.parametrize(("at", "number"), [(5, signal.SIGINT), (205, signal.SIGTERM)])
def test_a_stopped_training_goes_on_to_the_same_bytes(whole, tmp_path, monkeypatch, at, number):
    for name, value in {"steps": 0, "at": at, "signal": number}.items():
        monkeypatch.setattr(Interrupted, name, value)
    with pytest.raises(KeyboardInterrupt):
        short(tmp_path)
    with pytest.raises(InputError, match="was stopped"):
        load_run(tmp_path)
    short(tmp_path)
    # Training, three checks of three episodes, and the trace: no step was taken twice.
    assert Interrupted.steps == 240 + 180 + 500
    assert [(tmp_path / name).read_bytes() for name in RESULTS] == [(whole / name).read_bytes() for name in RESULTS]


@needs_torch
def test_another_seed_gives_another_agent(whole, tmp_path):
    short(tmp_path, seed=4)
    assert (tmp_path / RESULTS[0]).read_bytes() != (whole / RESULTS[0]).read_bytes()


@needs_torch
def test_the_kept_network_earns_what_its_check_says(whole):
    run, total = load_run(whole), 0
    env, agent = run.environment(), run.agent()
    for seed in range(2**31, 2**31 + 3):
        observation = env.reset(seed=seed)[0]
        for _ in range(20):
            observation, reward, *_ = env.step(agent.act(observation))
            total += reward
    assert total / 3 == pytest.approx(run.record.results["check_return"], abs=1e-3)


@needs_torch
def test_other_work_is_never_overwritten(whole, tmp_path):
    assert short(whole).record == load_run(whole).record
    with pytest.raises(InputError, match="differs in its episodes and seed"):
        short(whole, seed=4, episodes=5)
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="another training"):
        short(tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="already holds other files"):
        short(tmp_path)


@needs_torch
@pytest.mark.parametrize(
    ("environment", "algorithm", "changes", "message"),
    [
        ("Cartpole-v1", "dqn", {}, "not a known environment; try CartPole-v1"),
        ("nowhere:Thing-v0", "dqn", {}, "No module named 'nowhere'"),
        ("Pendulum-v1", "dqn", {}, "needs discrete actions"),
        ("CartPole-v1", "dpn", {}, "choose from .*dqn"),
        ("CartPole-v1", "dqn", {"options": {"bach": 3}}, "Did you mean 'batch'"),
        ("CartPole-v1", "dqn", {"options": {"discount": 2}}, "discount: Input should be less than or equal to 1"),
        ("CartPole-v1", "dqn", {"episodes": 0}, "needs 1 to"),
        ("CartPole-v1", "dqn", {"environment_options": {"workload": [1, 2]}}, "keyword argument 'workload'$"),
    ],
)
def test_bad_settings_say_what_would_work_and_leave_nothing(tmp_path, environment, algorithm, changes, message):
    with pytest.raises(InputError, match=message):
        train(environment, algorithm, tmp_path, **changes)
    assert list(tmp_path.iterdir()) == []


def test_without_torch_it_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="pip install torch"):
        train("CartPole-v1", "dqn", tmp_path)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("run.json", lambda data: data[:50], "run.json is damaged"),
        ("run.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "format: Input should be 1"),
        ("run.json", lambda data: data.replace(b"studyplatform/Swim-v0", b"CartPole-v1"), "do not fit"),
        ("agent.safetensors", lambda data: data[:-10], "agent.safetensors is damaged"),
        ("agent.safetensors", lambda data: data[:-4] + b"\xff" * 4, "not finite"),
        ("agent.safetensors", None, "agent.safetensors is missing"),
        ("curve.csv", lambda data: data + b"1,2\n", "curve.csv is damaged"),
    ],
)
def test_a_damaged_run_names_the_file(examples, tmp_path, name, damage, message):
    folder = shutil.copytree(examples / "xrl-dine" / "agent", tmp_path / "run")
    data = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage:
        (folder / name).write_bytes(damage(data))
    with pytest.raises(InputError, match=message):
        load_run(folder).agent()
        load_run(folder).curve()


def test_listing_is_light_and_a_trained_agent_needs_no_torch(examples):
    code = """
import sys
from explainers.agents import load_run
from explainers.agents.algorithms import algorithms
print("dqn" in algorithms(), sorted({"numpy", "gymnasium", "torch"} & set(sys.modules)))
run = load_run(sys.argv[1])
print(run.agent().q(run.environment().reset()[0]).shape, "torch" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code, examples / "xrl-dine" / "agent"], text=True)
    assert printed == "True []\n(3, 5) False\n"
