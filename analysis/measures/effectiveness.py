from collections.abc import Iterator, Sequence

from analysis.dataset import Column, Task
from analysis.measures import Formula, Measure, Trial, overall_and_by_group


def effectiveness(trials: Sequence[Trial]) -> float | None:
    marks = [trial.correct for trial in trials if trial.correct is not None]
    return sum(marks) / len(marks) if marks else None


class Effectiveness(Measure):
    """The share of tasks answered correctly."""

    standard = True

    def formulas(self, tasks: Sequence[Task]) -> Iterator[tuple[Column, Formula]]:
        note = "Correct tasks / tasks given. A timed-out task is not correct."
        column = Column("effectiveness", "Effectiveness", "number", "measure", minimum=0, maximum=1, note=note)
        return overall_and_by_group(column, effectiveness, tasks)
