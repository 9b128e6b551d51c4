"""Steps a second of `train --algorithm dqn` and of Stable-Baselines3's DQN.

    python benchmarks/training_speed.py [--episodes 100] [--repeats 3]

Both get Swim-v0, one thread, and the same hidden layers, batch, update rate, warm-up, replay and ε schedule.
Ours is timed over the whole of `train`, with its checks, next-state model, curve and trace; theirs over `learn`.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable

import gymnasium
import stable_baselines3
import torch

from explainers.agents import train
from explainers.agents.algorithms.dqn import DQN
from explainers.environments.swim import EPISODE_STEPS

ENVIRONMENT = "studyplatform/Swim-v0"
TARGET = 1.5


def ours(episodes: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        train(ENVIRONMENT, "dqn", folder, episodes=episodes, seed=seed, progress=False)


def theirs(episodes: int, seed: int) -> None:
    same = DQN()
    stable_baselines3.DQN(
        "MlpPolicy",
        gymnasium.make(ENVIRONMENT, disable_env_checker=True),
        policy_kwargs={"net_arch": same.hidden},
        batch_size=same.batch,
        train_freq=same.update_every,
        gradient_steps=1,
        learning_starts=same.warm_up,
        buffer_size=same.replay,
        gamma=same.discount,
        exploration_fraction=same.exploration_share,
        exploration_final_eps=same.final_epsilon,
        seed=seed,
        device="cpu",
    ).learn(episodes * EPISODE_STEPS)


def speeds(learn: Callable[[int, int], None], episodes: int, seed: int) -> tuple[float, float]:
    """Steps in a second of CPU time, and of the clock."""
    cpu, clock = time.process_time(), time.perf_counter()
    learn(episodes, seed)
    steps = episodes * EPISODE_STEPS
    return steps / (time.process_time() - cpu), steps / (time.perf_counter() - clock)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    # Neither is charged for its imports.
    ours(1, 0)
    theirs(1, 0)
    ratios = []
    for seed in range(arguments.repeats):
        (cpu, clock), (their_cpu, their_clock) = (speeds(learn, arguments.episodes, seed) for learn in (ours, theirs))
        ratios.append(cpu / their_cpu)
        print(
            f"seed {seed}: {cpu:,.0f} against {their_cpu:,.0f} steps a CPU second ({ratios[-1]:.2f} times); "
            f"{clock:,.0f} against {their_clock:,.0f} by the clock"
        )
    print(f"median: {statistics.median(ratios):.2f} times, by CPU time; the target is {TARGET}")
    raise SystemExit(statistics.median(ratios) < TARGET)


if __name__ == "__main__":
    main()
