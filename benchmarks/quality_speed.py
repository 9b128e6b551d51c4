"""How long does a tabular agent's full card take, and how fast and in how much memory is a log monitored?

python benchmarks/quality_speed.py
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from itertools import cycle, islice
from pathlib import Path

from explainers.agents import train
from explainers.quality import Monitor, Reference, read_log
from explainers.quality.faults import Fault, operate
from explainers.quality.logs import write_log


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for at, name in enumerate(["CliffWalking-v1", "studyplatform/EdgeScaling-v0"]):
            run = train(name, "q_learning", folder / str(at), progress=False)
            command = [
                Path(sys.executable).with_name("studyplatform"),
                "quality",
                run.folder,
                "--out",
                folder / "a.html",
            ]
            before = os.times()
            subprocess.run(command, check=True, capture_output=True)
            _, _, user, system, wall = (after - earlier for after, earlier in zip(os.times(), before, strict=True))
            print(f"card, {name}: {wall:.1f} s, {user + system:.1f} s of CPU time", flush=True)

        env, act, log = run.environment(), run.agent().act, folder / "log.csv"
        reference = Reference.learn(operate(env, act, 10_000, 0), env)
        # With faults in it, so that findings keep coming.
        faults = [Fault(name, 2000) for name in ("outages", "random_errors", "drift")]
        steps = [step for fault in faults for step in operate(env, act, 4000, 1, fault, reference)]
        for count in (30_000, 300_000):
            write_log(log, reference.names, islice(cycle(steps), count))
            wall, cpu = time.perf_counter(), time.process_time()
            findings = Monitor(reference).read(read_log(log, reference.names)).finish()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            tracemalloc.start()
            Monitor(reference).read(read_log(log, reference.names)).finish()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(
                f"log of {count:,} steps: {count / wall:,.0f} a second, {count / cpu:,.0f} a second of CPU time, "
                f"{len(findings)} findings, peak {peak / 1000:,.0f} kB"
            )


if __name__ == "__main__":
    main()
