"""The time and memory of a report, as HTML and as PDF, on SQLite.

    python benchmarks/report.py [--participants N ...]

Exits with 1 if 10,000 participants take 15 CPU seconds or 1 GB, or if the cost grows faster than the study.
"""

from pathlib import Path

from _large_study import main


def commands(folder: Path) -> dict[str, list[object]]:
    return {ending: ["report", "load", "--out", folder / f"report.{ending}"] for ending in ("html", "pdf")}


if __name__ == "__main__":
    main(__doc__, commands, 15, 1000)
