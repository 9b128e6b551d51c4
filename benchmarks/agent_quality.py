"""Does the agent earn more than a fixed configuration and a threshold rule, on workloads that none of them has seen?

    python benchmarks/agent_quality.py [--seeds 0 1 2] [--runs DIR] [--workload CSV] [--defaults]

Trains an agent for each seed with the shipped agent's settings, and tunes the baselines on training workloads.
"""

import argparse
import csv
import itertools
import json
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, stats

from explainers.agents import load_run, train
from explainers.environments import swim
from explainers.environments.workloads import STUDY_RATES

Policy = Callable[[np.ndarray], int]
SHIPPED = Path(__file__).parent.parent / "fixtures/xrl-dine/agent"
# Training resets with seeds from a million up.
TUNING = [{"seed": seed} for seed in range(1_000_000, 1_000_200)]
UNSEEN_SEEDS = range(1000, 1300)


@dataclass(frozen=True)
class Rule:
    """Scales on utilisation, and dims on response time."""

    add_above: float
    # Compared with the utilisation that one server fewer would have.
    remove_below: float
    dim_above_ms: float
    brighten_below_ms: float
    # The dimmer is never raised beyond this.
    brightest: float
    # From 0, which judges by the last minute's load, to 1, which judges by the moving mean.
    smoothing: float

    def __call__(self, observation: np.ndarray) -> int:
        rate, servers, dimmer, response, utilisation, booting, *_, mean, _ = observation.tolist()
        load = utilisation * (1 - self.smoothing + self.smoothing * mean / rate)
        if load > self.add_above and not booting and servers < swim.MOST_SERVERS:
            return swim.ADD_SERVER
        if response > self.dim_above_ms and dimmer > 0:
            return swim.DECREASE_DIMMER
        if booting:
            return swim.IDLE
        if response < self.brighten_below_ms and dimmer + 0.049 < self.brightest:
            return swim.INCREASE_DIMMER
        if load * servers < self.remove_below * (servers - 1):
            return swim.REMOVE_SERVER
        return swim.IDLE


def idle(observation: np.ndarray) -> int:
    return swim.IDLE


def earnings(policy: Policy, start: tuple[int, float], cases: Iterable[dict]) -> np.ndarray:
    """The mean reward of a step, in each case: a seed, with options for the environment."""
    means = []
    for case in cases:
        env = swim.Swim(servers=start[0], dimmer=start[1], **{key: case[key] for key in case.keys() - {"seed"}})
        observation, over = env.reset(seed=case["seed"])[0], False
        rewards: list[float] = []
        while not over and len(rewards) < (len(case.get("workload", ())) or swim.EPISODE_STEPS):
            observation, reward, _, over, _ = env.step(policy(observation))
            rewards.append(reward)
        means.append(np.mean(rewards))
    return np.array(means)


def best_fixed(cases: list[dict]) -> tuple[int, float]:
    """Tries all 420 configurations on a few of the cases, and the best 20 of those on all."""
    every = itertools.product(range(1, swim.MOST_SERVERS + 1), [notch / 20 for notch in range(21)])
    shortlist = sorted(every, key=lambda start: -earnings(idle, start, cases[:10]).mean())[:20]
    return max(shortlist, key=lambda start: earnings(idle, start, cases).mean())


def tune_rule(start: tuple[int, float]) -> Rule:
    """Differential evolution on 40 workloads, and then the best of its last generation on all."""
    search = optimize.differential_evolution(
        lambda values: -earnings(Rule(*values), start, TUNING[:40]).mean(),
        bounds=[(0.3, 0.95), (0.2, 0.8), (20, 150), (5, 30), (0.1, 0.6), (0, 1)],
        popsize=5,
        maxiter=30,
        tol=0,
        polish=False,
        rng=0,
    )
    rules = [Rule(*values.round(3).tolist()) for values in search.population]
    return max(rules, key=lambda rule: earnings(rule, start, TUNING).mean())


def baselines(file: Path) -> tuple[tuple[int, float], Rule]:
    """The best fixed configuration and the tuned rule, which `file` keeps."""
    if not file.exists():
        start = best_fixed(TUNING)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps([start, astuple(tune_rule(start))]))
    (servers, dimmer), values = json.loads(file.read_text())
    return (servers, dimmer), Rule(*values)


def unseen(workload: Path | None) -> dict[str, list[dict]]:
    sets: dict[str, list[dict]] = {
        "generated": [{"seed": seed} for seed in UNSEEN_SEEDS],
        "generated, 108-376/s": [{"seed": seed, "rates": STUDY_RATES} for seed in UNSEEN_SEEDS],
    }
    if workload:
        with workload.open() as file:
            rates = np.array([float(row["requests"]) / 60 for row in csv.DictReader(file)])
        sets["file"] = [{"seed": 0, "workload": rates}]
        stretched = np.interp(rates, (rates.min(), rates.max()), STUDY_RATES)
        sets["file, at 108-376/s"] = [{"seed": 0, "workload": stretched}]
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument(
        "--runs", type=Path, help="keeps the trained agents and the tuned baselines here, and reuses them"
    )
    parser.add_argument("--workload", type=Path, help="a CSV with the column `requests`, a row a minute")
    parser.add_argument("--defaults", action="store_true", help="trains with the defaults of `train` instead")
    arguments = parser.parse_args()
    shipped = load_run(SHIPPED).record.settings
    settings = {} if arguments.defaults else shipped.model_dump(include={"episodes", "options"})

    policies: dict[str, Policy] = {}
    with tempfile.TemporaryDirectory() as scratch:
        runs = Path(arguments.runs or scratch)
        for seed in arguments.seeds:
            run = train("studyplatform/Swim-v0", "dqn", runs / f"seed-{seed}", seed=seed, **settings)
            print(f"seed {seed}: {run.record.steps:,} steps, {run.record.cpu_seconds:.0f} s of CPU time")
            policies[f"agent, seed {seed}"] = run.agent().act
        # Every policy starts in the best fixed configuration, which therefore never pays for an adaptation.
        start, rule = baselines(runs / "baselines.json")
    print(f"fixed: {start[0]} servers, dimmer {start[1]}\n{rule}")

    for name, cases in unseen(arguments.workload).items():
        print(f"\n{name} ({len(cases)}): mean reward a step, and the difference from the rule with its 95% interval")
        ruled, hindsight = earnings(rule, start, cases), best_fixed(cases)
        rows = {
            "threshold rule": ruled,
            "fixed": earnings(idle, start, cases),
            f"fixed in hindsight {hindsight}": earnings(idle, hindsight, cases),
            **{label: earnings(policy, start, cases) for label, policy in policies.items()},
        }
        if len(cases) == 1:
            # Hindsight also spares the way from `start`, so show what the agents earn when they are spared it too.
            rows |= {f"{label}, from there": earnings(policy, hindsight, cases) for label, policy in policies.items()}
        for label, earned in rows.items():
            gain = earned - ruled
            margin = f" ± {stats.t.ppf(0.975, len(gain) - 1) * stats.sem(gain):.4f}" if len(gain) > 1 else ""
            print(f"  {label:30}{earned.mean():8.4f}{gain.mean():+9.4f}{margin}")


if __name__ == "__main__":
    main()
