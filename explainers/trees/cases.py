"""Draws examples and test cases from a tree, evenly over its branches, so that none gives another away."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from explainers.errors import InputError
from explainers.trees.model import Feature, Path, Test, Tree, Value, plain
from explainers.trees.questions import how_to

# Draws from one branch before it counts as used up, and branches that may be used up in a row.
TRIES = 150
PATIENCE = 100
# A learning example is the least repetitive of this many draws.
CANDIDATES = 12
LONGEST_KEY = 200


@dataclass(frozen=True)
class Case:
    # Every input but the blank one.
    given: dict[str, Value]
    output: str
    # For a blank input: its feature, and the values that make the case true, as a list or a range.
    blank: Feature | None = None
    key: Any = None


class Drawer:
    def __init__(self, tree: Tree, seed: int) -> None:
        for feature in tree.features:
            if not feature.categories and (feature.min is None or feature.max is None):
                raise InputError(f"{feature.name!r} needs a min and a max in the tree, for cases to be drawn from it")
        self.tree, self.random = tree, random.Random(seed)
        self.drawn: list[Case] = []

    def complete(self, count: int, purpose: str) -> list[Case]:
        """Cases with every input. Within a branch they vary as much as they can, so that its bounds can be seen."""
        seen: Counter[tuple[str, tuple[str, Value]]] = Counter()

        def draw(path: Path) -> Case | None:
            candidates: list[Case] = []
            for _ in range(TRIES):
                if self._is_new(case := Case(self._instance(path), path.output)):
                    candidates.append(case)
                if len(candidates) == CANDIDATES:
                    break
            if not candidates:
                return None
            best = min(candidates, key=lambda case: sum(seen[path.turns, item] for item in case.given.items()))
            seen.update((path.turns, item) for item in best.given.items())
            return best

        return self._spread(count, self.tree.paths, draw, purpose)

    def with_blank(self, count: int, feature: Feature) -> list[Case]:
        """Cases without `feature`, in which some value of it gives the output and some other does not."""

        def draw(path: Path) -> Case | None:
            for _ in range(TRIES):
                given = self._instance(path)
                del given[feature.name]
                if self._is_new(Case(given, path.output)):
                    key = _key(feature, how_to(self.tree, path.output, given))
                    if key is not None:
                        return Case(given, path.output, feature, key)
            return None

        paths = [path for path in self.tree.paths if any(test.feature == feature.name for test in path.tests)]
        return self._spread(count, paths, draw, f"tests in which the value of {feature.name!r} matters")

    def _spread(
        self, count: int, paths: Sequence[Path], draw: Callable[[Path], Case | None], purpose: str
    ) -> list[Case]:
        """Takes the branches in turn, and the classes in turn among them, in case there are more than `count`."""
        shuffled, ranks = self.random.sample(paths, len(paths)), Counter[str]()
        order = {}
        for path in shuffled:
            order[path.turns] = ranks[path.output]
            ranks[path.output] += 1
        waiting = deque(sorted(shuffled, key=lambda path: order[path.turns]))
        cases: list[Case] = []
        failures = 0
        while len(cases) < count:
            if not waiting or failures == PATIENCE:
                raise InputError(
                    f"found only {len(cases)} of {count} {purpose} that overlap no other case. Ask for fewer."
                )
            path = waiting.popleft()
            if case := draw(path):
                cases.append(case)
                self.drawn.append(case)
                waiting.append(path)
            failures = 0 if case else failures + 1
        return cases

    def _is_new(self, case: Case) -> bool:
        """Whether no earlier case shows the same inputs, or the same but for a blank, with whichever output."""
        mine = case.given.items()
        return not any(mine <= other.given.items() or mine >= other.given.items() for other in self.drawn)

    def _instance(self, path: Path) -> dict[str, Value]:
        return {
            feature.name: self._value(feature, [test for test in path.tests if test.feature == feature.name])
            for feature in self.tree.features
        }

    def _value(self, feature: Feature, tests: Sequence[Test]) -> Value:
        if feature.categories:
            return self.random.choice(tests[0].value if tests else feature.categories)
        low, high = feature.span(tests)
        if feature.integer:
            return self.random.randint(int(low), int(high))
        if low == high:
            return plain(low)
        # Ten to a hundred steps across the feature's range, and finer ones only where the branch is narrow.
        least, most = feature.span()
        value, coarsest = self.random.uniform(low, high), 1 - math.floor(math.log10(most - least))
        rounded = (round(value, digits) for digits in range(coarsest, coarsest + 17))
        return plain(next((number for number in rounded if low <= number <= high), high))


def _key(feature: Feature, ways: Iterable[Sequence[Test]]) -> Any:
    """The values that the ways allow, or None if that is every value or cannot be written as a key."""
    if feature.categories:
        allowed = {name for way in ways for name in (way[0].value if way else feature.categories)}
        return (
            [name for name in feature.categories if name in allowed] if len(allowed) < len(feature.categories) else None
        )
    spans: list[tuple[float, float]] = []
    for low, high in sorted(map(feature.span, ways)):
        if spans and low <= (spans[-1][1] + 1 if feature.integer else math.nextafter(spans[-1][1], math.inf)):
            low = spans.pop()[0]
        spans.append((low, high))
    if spans == [feature.span()]:
        return None
    if feature.integer and sum(high - low + 1 for low, high in spans) <= LONGEST_KEY:
        return [value for low, high in spans for value in range(int(low), int(high) + 1)]
    return {"at_least": spans[0][0], "at_most": spans[0][1]} if len(spans) == 1 else None
