"""Figures computed from one participant's tasks. Each becomes columns of the participants table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar

from analysis.dataset import Column, Task
from analysis.extension import Options, discover


@dataclass(frozen=True, slots=True)
class Trial:
    """One participant's attempt at one task."""

    task: Task
    # None for a task that has no key.
    correct: bool | None
    seconds: float
    timed_out: bool
    confidence: int | None


Formula = Callable[[Sequence[Trial]], float | None]


class Measure(Options):
    """The fields are its options in the study file's `measures` section."""

    # Whether every study with tasks gets it without asking.
    standard: ClassVar[bool] = False
    example: ClassVar[Mapping[str, Any]] = {}

    def formulas(self, tasks: Sequence[Task]) -> Iterator[tuple[Column, Formula]]:
        """Its columns for a study with these tasks. Raises InputError if its options do not fit them."""
        raise NotImplementedError


def overall_and_by_group(column: Column, formula: Formula, tasks: Sequence[Task]) -> Iterator[tuple[Column, Formula]]:
    """The formula over all tasks, each task group, each within-participant level, and each crossing of levels."""
    yield column, formula
    subsets: dict[tuple[str, str], set[str]] = {}
    for task in tasks:
        if task.task_group:
            subsets.setdefault((task.task_group, f"task group {task.task_group}"), set()).add(task.name)
    for task in tasks:
        for levels in [*({factor: level} for factor, level in task.levels.items()), task.levels]:
            if levels:
                label = ", ".join(f"{factor} {level}" for factor, level in levels.items())
                subsets.setdefault(("_".join(levels.values()), label), set()).add(task.name)

    def among(names: set[str]) -> Formula:
        return lambda trials: formula([trial for trial in trials if trial.task.name in names])

    for (suffix, label), names in subsets.items():
        yield replace(column, name=f"{column.name}_{suffix}", label=f"{column.label}, {label}"), among(names)


@cache
def measures() -> dict[str, type[Measure]]:
    return discover(__name__, Measure)
