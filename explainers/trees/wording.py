"""Tests as phrases. Every modality words a test the same way unless it says otherwise."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from explainers.trees.model import Test, Tree, Value

WORDS = {
    "tests.test": "{feature} is {bound}",
    "tests.at_most": "at most {value}",
    "tests.above": "above {value}",
    "tests.between": "above {low} but at most {high}",
    "tests.one_of": "one of {values}",
    "tests.with_unit": "{value} {unit}",
    "tests.comma": ", ",
    "tests.and": " and ",
}
GAP = re.compile(r"\{(\w+)\}")


def fill(template: str, **gaps: object) -> str:
    """Unlike str.format, this leaves alone any braces in a study's own words."""
    return GAP.sub(lambda gap: str(gaps.get(gap[1], gap[0])), template)


def written(value: Value) -> str:
    """In full, since a rounded threshold would tell participants of another tree, and without an exponent."""
    return value if isinstance(value, str) else format(Decimal(repr(value)), "f")


@dataclass(frozen=True)
class Wording:
    tree: Tree
    words: Mapping[str, str]

    def say(self, key: str, **gaps: object) -> str:
        return fill(self.words[key], **gaps)

    def amount(self, feature: str, value: Value) -> str:
        unit = self.tree.by_name[feature].unit
        return self.say("tests.with_unit", value=written(value), unit=unit) if unit else written(value)

    def bound(self, tests: Sequence[Test]) -> str:
        """What merged tests ask of their one feature: "above 2 but at most 4"."""
        first = tests[0]
        if first.op == "in":
            names = self.say("tests.comma").join(first.value)
            return names if len(first.value) == 1 else self.say("tests.one_of", values=names)
        values = [self.amount(test.feature, test.value) for test in tests]
        if len(tests) == 2:
            return self.say("tests.between", low=values[0], high=values[1])
        return self.say("tests.at_most" if first.op == "<=" else "tests.above", value=values[0])

    def phrases(self, tests: Iterable[Test], key: str = "tests.test") -> list[str]:
        """A phrase for each feature of a path's merged tests."""
        groups = groupby(tests, lambda test: test.feature)
        return [self.say(key, feature=feature, bound=self.bound(list(group))) for feature, group in groups]

    def all_of(self, tests: Iterable[Test], key: str = "tests.test") -> str:
        return self.say("tests.and").join(self.phrases(tests, key))
