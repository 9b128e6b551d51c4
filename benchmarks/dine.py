"""Time and memory of XRL-DINE on a long trace of the shipped agent.

    python benchmarks/dine.py [--steps 100000] [--trace FILE.json]

The elements are dominance, uncertain actions with their reasons, extrema and evenness, for every step.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
TARGET_SECONDS, TARGET_MEGABYTES = 2, 1000


def command(*arguments: object) -> tuple[float, float, float]:
    """Seconds by the clock and of CPU time, and the peak memory in MB."""
    began = time.perf_counter()
    child = subprocess.Popen([sys.executable, ROOT / "manage.py", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"`{arguments[0]}` failed")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes


def elements_seconds(file: Path) -> float:
    from explainers.dine import elements
    from explainers.dine.trace import read_trace

    began = time.process_time()
    trace = read_trace(file.read_bytes())
    print(f"reading and checking {len(trace):,} steps: {time.process_time() - began:.2f} s of CPU time")
    began, clock = time.process_time(), time.perf_counter()
    elements.relative(trace)
    reasons = elements.reasons(elements.gains(trace, elements.uncertain(trace, 0.3)))
    marks = elements.extrema(trace, 0.1)
    elements.evenness(trace, 3, range(len(trace.variables)))
    seconds = time.process_time() - began
    print(
        f"the elements ({len(reasons):,} uncertain actions, {(marks != 0).sum():,} extrema): "
        f"{seconds:.2f} s of CPU time, {time.perf_counter() - clock:.2f} s by the clock"
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--trace", type=Path, help="keeps the trace here, and reuses it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trace, page = arguments.trace or Path(scratch, "trace.json"), Path(scratch, "dashboard.html")
        if not trace.exists():
            command("record", ROOT / "fixtures/xrl-dine/agent", "--steps", arguments.steps, "--out", trace)
        print(f"the trace: {trace.stat().st_size / 1e6:.0f} MB")
        # The commands come first, since a child's peak memory starts from its parent's.
        peaks = []
        for output in (["--json"], ["--out", page]):
            clock, cpu, megabytes = command("explain", trace, "--modality", "dine", *output)
            print(f"explain {output[0]}: {cpu:.1f} s of CPU time, {clock:.1f} s by the clock, {megabytes:.0f} MB")
            peaks.append(megabytes)
        print(f"the page: {page.stat().st_size / 1e6:.0f} MB")
        seconds = elements_seconds(trace)
    print(f"the targets are {TARGET_SECONDS} s for the elements, and {TARGET_MEGABYTES} MB")
    raise SystemExit(seconds > TARGET_SECONDS or max(peaks) > TARGET_MEGABYTES)


if __name__ == "__main__":
    main()
