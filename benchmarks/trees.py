"""How long the four questions take on trees of 1,000 leaves.

    python benchmarks/trees.py [--leaves N]

Every call starts from the bytes of the tree's file, or from what a study stores, so nothing is cached between calls.
Exits with 1 if any call takes 50 ms of CPU time or more.
"""

import argparse
import json
import random
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from explainers.extension import Source
from explainers.modalities import modalities
from explainers.standalone import default_words
from explainers.trees import read_tree

TARGET_MS = 50
CALLS = 40
FEATURES = [f"Input {number}" for number in range(1, 11)]
TOP = 1000


def grow(leaves: int, share: float, draw: random.Random) -> bytes:
    """A two-class tree in which every leaf can be reached. One side of each split gets `share` of the leaves."""

    def node(count: int, spans: dict[str, tuple[float, float]]) -> dict[str, Any]:
        if count == 1:
            return {"class": draw.choice("XY")}
        name, left = draw.choice(FEATURES), max(1, round(count * share))
        low, high = spans[name]
        cut = low + (high - low) * draw.uniform(0.3, 0.7)
        le, gt = node(left, spans | {name: (low, cut)}), node(count - left, spans | {name: (cut, high)})
        return {"feature": name, "threshold": cut, "le": le, "gt": gt}

    features = [{"name": name, "min": 0, "max": TOP} for name in FEATURES]
    root = node(leaves, dict.fromkeys(FEATURES, (0, TOP)))
    return json.dumps({"format": 1, "kind": "tree", "features": features, "classes": ["X", "Y"], "root": root}).encode()


def questions(data: bytes, draw: random.Random) -> dict[str, Callable[[], Any]]:
    kinds: dict[str, Any] = modalities()
    words = default_words()

    def source() -> Source:
        return Source("tree.json", lambda _: data, words)

    def instance() -> dict[str, float]:
        return {name: draw.uniform(0, TOP) for name in FEATURES}

    stored = {name: kinds[name]().build(source()).private for name in ("what_if", "how_to")}
    return {
        "why": lambda: kinds["why"](instance=instance()).explain(source()),
        "why_not": lambda: kinds["why_not"](instance=instance()).explain(source()),
        "what_if": lambda: kinds["what_if"](instance=instance()).explain(source()),
        # With nothing fixed, half of all the leaves are ways.
        "how_to": lambda: kinds["how_to"](goal="Y").explain(source()),
        "what_if, in a study": lambda: kinds["what_if"].act(stored["what_if"], None, {"instance": instance()}),
        "how_to, in a study": lambda: kinds["how_to"].act(stored["how_to"], None, {"goal": "Y", "fixed": {}}),
    }


def timed(call: Callable[[], Any]) -> tuple[float, float]:
    cpu, wall = time.process_time(), time.perf_counter()
    call()
    return 1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - wall)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--leaves", type=int, default=1000)
    leaves, draw, slowest = parser.parse_args().leaves, random.Random(0), 0.0
    for shape, share in (("Balanced", 0.5), ("Lopsided", 0.1)):
        data = grow(leaves, share, draw)
        paths = read_tree(data).paths
        print(f"{shape}: {len(paths):,} reachable leaves, depth {max(len(path.turns) for path in paths)}")
        for name, call in questions(data, draw).items():
            cpu, wall = zip(*(timed(call) for _ in range(CALLS)), strict=True)
            slowest = max(slowest, *cpu)
            print(
                f"  {name:20} CPU median {statistics.median(cpu):5.1f} ms, slowest {max(cpu):5.1f} ms; "
                f"wall median {statistics.median(wall):5.1f} ms"
            )
    return int(slowest >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
