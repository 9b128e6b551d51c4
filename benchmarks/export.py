"""The time and memory of a csv export, on SQLite.

    python benchmarks/export.py [--participants N ...]

Exits with 1 if 10,000 participants take 10 CPU seconds or 300 MB, or if the cost grows faster than the study.
"""

from _large_study import main

if __name__ == "__main__":
    main(__doc__, lambda folder: {"csv": ["export", "load", "--format", "csv", "--out", folder / "csv"]}, 10, 300)
