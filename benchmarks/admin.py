"""How long the admin's live page and participant list take from the production server, on SQLite.

    python benchmarks/admin.py [--participants N]

Exits with 1 if the median of either is 0.5 s or more with 10,000 participants.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from _large_study import ORIGINALS, ROOT, TARGET_AT, fill

sys.path.insert(0, str(ROOT))

from tests.support.installation import Installation

PAGES = {
    "live page": "live/",
    "participant list": "participants/",
    "its last page": "participants/?page=1000000",
    "filtered": "participants/?standing=expired",
}
RUNS = 15


def cpu_seconds(group: int) -> float:
    """Of the server's processes, where the system has /proc. A busy machine stretches wall time, but not this."""
    ticks = 0
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_text().rpartition(")")[2].split()
            ticks += (int(fields[11]) + int(fields[12])) * (int(fields[2]) == group)
    return ticks / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--participants", type=int, default=TARGET_AT, metavar="N")
    parser.add_argument("--study", type=Path, default=ROOT / "benchmarks" / "load" / "study.yaml")
    options, missed = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        installation.run("publish", options.study.resolve())
        installation.run("simulate", "load", "--participants", ORIGINALS, "--seed", 1, "--dropout", 0.15)
        fill(installation.home, options.participants)
        username, password = installation.add_researcher()
        with installation.serving() as server, server.client() as client:
            [secret] = re.findall(r'"csrfmiddlewaretoken" value="(\w+)"', client.get("/admin/login/").text)
            client.post(
                "/admin/login/", data={"username": username, "password": password, "csrfmiddlewaretoken": secret}
            )
            print(f"{options.participants:,} simulated participants\n{'':18}median s  slowest s  server CPU s")
            for name, path in PAGES.items():
                address, times = f"/admin/studies/load/{path}", []
                if (
                    f"{options.participants:,}" not in client.get(address).raise_for_status().text
                    and name != "filtered"
                ):
                    sys.exit(f"The {name} does not count {options.participants:,} participants.")
                before = cpu_seconds(server.process.pid)
                for _ in range(RUNS):
                    start = time.perf_counter()
                    client.get(address).raise_for_status()
                    times.append(time.perf_counter() - start)
                cpu = (cpu_seconds(server.process.pid) - before) / RUNS
                print(f"{name:18}{statistics.median(times):8.3f}{max(times):11.3f}{cpu:14.3f}")
                if options.participants == TARGET_AT and statistics.median(times) >= 0.5:
                    missed.append(f"{name}: 0.5 s or more")
    sys.exit("\n".join(missed) or None)


if __name__ == "__main__":
    main()
