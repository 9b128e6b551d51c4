from collections.abc import Iterator, Sequence

from analysis.dataset import Column, Task
from analysis.measures import Formula, Measure, Trial, overall_and_by_group


def efficiency(trials: Sequence[Trial]) -> float | None:
    keyed = [trial for trial in trials if trial.correct is not None]
    minutes = sum(trial.seconds for trial in keyed) / 60
    return sum(bool(trial.correct) for trial in keyed) / minutes if minutes else None


class Efficiency(Measure):
    """Correct tasks a minute."""

    standard = True

    def formulas(self, tasks: Sequence[Task]) -> Iterator[tuple[Column, Formula]]:
        note = "Correct tasks / minutes spent on tasks. Instructions and confidence steps do not count."
        column = Column("efficiency", "Efficiency", "number", "measure", minimum=0, note=note)
        return overall_and_by_group(column, efficiency, tasks)
