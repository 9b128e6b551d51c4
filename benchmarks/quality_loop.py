"""Does the monitor find and name planted faults, leave clean runs alone, and does its remedy pay?

    python benchmarks/quality_loop.py [--runs 100] [--first-seed 10000] [--remedies 10] [--agent DIR]

The monitor's constants were chosen on seeds below 1,000. Without --agent, Q-learning is trained on edge scaling.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import gymnasium
import numpy as np

from explainers.agents import Run, load_run, train
from explainers.quality import Disturbance, DisturbObservation, Monitor, Reference, Step, carry_out, intervals
from explainers.quality.disturbances import transitions
from explainers.quality.faults import FAULTS, Fault, operate
from explainers.quality.loop import DISTURBED, LEARNED, WATCHED_STEPS
from explainers.quality.reference import USUAL_WINDOWS, WINDOW

# So that no rate hangs on one lucky reference.
RUNS_A_REFERENCE = 10


def drawn(name: str, seed: int, env: gymnasium.Env) -> Fault:
    """From step 200 to 800 on. Anomalies hit 2 to 30% of the steps, from slightly out of range to impossible."""
    random = np.random.default_rng(seed)
    start, share, size = int(random.integers(200, 800)), *np.exp(random.uniform(*np.log([[0.02, 0.1], [0.3, 10]])))
    if name == "drift":
        size = random.uniform(0.5, 1.5) * (0.3 if transitions(env) else 1)
    return Fault(name, start, float(share), float(size))


def noisy(run: Run, reference: Reference, seed: int) -> Iterator[Step]:
    """A hard case: noise of a tenth of the normal range, which mostly stays inside that range."""
    low, high = reference.normal
    env = DisturbObservation(run.environment(), Disturbance("white_noise", 0.1), high - low)
    return operate(env, run.agent().act, WATCHED_STEPS, seed)


def detect(run: Run, seeds: range) -> list[tuple[Fault, str]]:
    """Prints the rates, and returns each drift with the remedy that the monitor asked for."""
    env, act = run.environment(max_episode_steps=200), run.agent().act
    names = [name for name in FAULTS if name != "garbled_link" or env.observation_space.shape]
    found, named, drifts = Counter(), Counter(), []
    for seed in seeds:
        if (seed - seeds[0]) % RUNS_A_REFERENCE == 0:
            reference = Reference.learn(operate(env, act, USUAL_WINDOWS * WINDOW, 10**9 + seed), env)
        found["clean"] += bool(Monitor(reference).read(operate(env, act, WATCHED_STEPS, seed)).finish())
        found["noise within the range"] += bool(Monitor(reference).read(noisy(run, reference, seed)).finish())
        for name in names:
            fault = drawn(name, seed, env)
            findings = Monitor(reference).read(operate(env, act, WATCHED_STEPS, seed, fault, reference)).finish()
            found[name] += bool(findings)
            named[name] += fault.is_named_by(findings)
            if name == "drift":
                drifts.append((fault, next((one.remedy for one in findings if one.kind == "drift"), "none")))
    print(f"{'of ' + str(len(seeds)) + ' runs':24}{'alarm':>6}{'named, with no other finding':>32}")
    for name, count in found.items():
        print(f"{name:24}{count:6}{named.get(name, ''):>32}", flush=True)
    return drifts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--remedies", type=int, default=10, help="how many of the drifts are acted on")
    parser.add_argument("--agent", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = (
            load_run(arguments.agent)
            if arguments.agent
            else train("studyplatform/EdgeScaling-v0", "q_learning", folder / "agent", progress=False)
        )
        drifts = detect(run, range(arguments.first_seed, arguments.first_seed + arguments.runs))
        print("remedies asked for:", dict(Counter(remedy for _, remedy in drifts)))
        settings, gains = run.record.settings, []
        for at, (fault, remedy) in enumerate(drifts[: arguments.remedies]):
            if remedy not in LEARNED:
                print(f"drift of {fault.size:.2f}: {remedy}")
                gains.append(0)
                continue
            world = {
                "environment": settings.environment,
                "options": settings.environment_options,
                "magnitude": fault.size,
            }
            effect = carry_out(
                remedy, run, folder / str(at), environment=DISTURBED, environment_options=world, steps=200
            )
            gains.append(effect["gain"]["mean"])
            before, after = effect["doing_nothing"]["mean"], effect["with_remedy"]["mean"]
            print(f"drift of {fault.size:.2f}: {remedy}, return {before:.1f} -> {after:.1f}", flush=True)
        if len(gains) > 1:
            print("gain over doing nothing: {mean:.1f} [{low:.1f}, {high:.1f}]".format(**intervals.mean(gains)))


if __name__ == "__main__":
    main()
