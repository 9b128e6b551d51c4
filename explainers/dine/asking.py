"""What can be asked about a trace with exactly one right answer, and the window that allows all eight tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explainers.dine import elements
from explainers.dine.trace import Trace
from explainers.errors import InputError

# A goal named as a reason must carry this percentage of it, and the main goal must lead by this share of the gap
# between the best and the worst goal, so that both can be seen on the dashboard.
_LEAST_SHARE = 5
_LEAST_LEAD = 0.1
_FINALISTS = 120


@dataclass(frozen=True)
class Doubt:
    """An uncertain action that a task can ask about."""

    step: int
    channel: int
    favourite: int
    taken: int
    reasons: tuple[int, ...]
    # Which of "why" (tasks 4 and 5) and "goal" (tasks 6 and 7) has a single right answer here.
    kinds: frozenset[str]


@dataclass(frozen=True)
class Plan:
    why: tuple[Doubt, ...]
    goal: tuple[Doubt, ...]
    main_goal: int
    # How closely the four doubts follow the paper's, and how much they differ from each other.
    merit: int


def choose_window(
    trace: Trace, length: int, rhos: Sequence[float], phi: float, wanted: int | None = None, extrema: int = 0
) -> tuple[int, float]:
    """The first row of the window that suits the eight tasks best, and which of `rhos` to use; the earliest of equals.

    Only those windows compete that come nearest to `wanted` uncertain actions, and to at least so many `extrema`.
    """
    windows, liveliness = _Windows(trace, length), _liveliness(trace, length, phi)
    conviction = elements.conviction(trace)
    lacking = (extrema - _counts(elements.extrema(trace, phi) != 0, length).sum(axis=1)).clip(min=0)
    # Where the lowest ρ leaves no window, no other does.
    windows.require(min(rhos))
    candidates: list[tuple[int, int, int, float]] = []
    for rho in rhos:
        starts, flags = np.flatnonzero(windows.doubtful(rho) & windows.clear), conviction >= rho
        by_channel, steps = _counts(flags, length)[starts], _counts(flags.max(axis=1), length)[starts]
        miss = lacking[starts] + (0 if wanted is None else np.abs(by_channel.sum(axis=1) - wanted))
        # The answers can be guessed where nearly all steps are uncertain, or one goal has all the doubts.
        merit = liveliness[starts] + 3 * (steps <= 0.6 * length) + 5 * (np.count_nonzero(by_channel, axis=1) > 1)
        best = np.lexsort((-merit, miss))[:_FINALISTS]
        candidates += [(int(miss[i]), -int(merit[i]), int(starts[i]), rho) for i in best]
    *_, start, rho = min(
        (miss, demerit - plan(trace[start : start + length], rho).merit, start, rho)
        for miss, demerit, start, rho in sorted(candidates)[:_FINALISTS]
    )
    return start, rho


def _liveliness(trace: Trace, length: int, phi: float) -> np.ndarray:
    """By window, points for what makes the tasks worth asking."""
    marks = elements.extrema(trace, phi)
    taken = _counts(trace.action[:, None] == np.arange(len(trace.actions)), length)
    drive = _sums(elements.relative(trace)[np.arange(len(trace)), :, trace.action], length)
    return (
        # The goal that earns most should also be the one that sways the choices most.
        6 * (drive.argmax(axis=1) == _sums(trace.rewards, length).argmax(axis=1))
        + 6 * (_counts(~trace.greedy, length) == 0)
        + np.minimum(np.count_nonzero(taken, axis=1), 5)
        + 3 * (np.abs(taken.max(axis=1) / length - 0.6) <= 0.2)
        + 2 * _counts(marks < 0, length).any(axis=1)
        + 2 * _counts(marks > 0, length).any(axis=1)
    )


def plan(trace: Trace, rho: float) -> Plan:
    """Four doubts at four different steps, and the main goal, for the whole of `trace`."""
    _Windows(trace, len(trace)).require(rho)
    flags, shares, why, goal = _doubts(trace, rho)
    doubts = [
        Doubt(
            step,
            channel,
            favourite,
            taken=int(trace.action[step]),
            reasons=tuple(np.flatnonzero(share).tolist()),
            kinds=frozenset(kind for kind, fits in (("why", fits_why), ("goal", fits_goal)) if fits),
        )
        for (step, channel, favourite), share, fits_why, fits_goal in zip(
            flags.tolist(), shares, why, goal, strict=True
        )
    ]
    # As in the paper, one task of each kind is about an adaptation and one about doing nothing.
    slots = [("why", False), ("why", True), ("goal", True), ("goal", False)]
    chosen: list[Doubt] = []
    total = 0
    for place, (kind, idle) in enumerate(slots):
        later = [kind for kind, _ in slots[place + 1 :]]
        merits = {doubt: _merit(doubt, kind, (doubt.taken == trace.idle) == idle, chosen) for doubt in doubts}
        ranked = sorted((doubt for doubt in doubts if kind in doubt.kinds), key=lambda doubt: -merits[doubt])
        best = next(doubt for doubt in ranked if _leaves_enough(doubts, doubt.step, later))
        chosen.append(best)
        total += merits[best]
        doubts = [doubt for doubt in doubts if doubt.step != best.step]
    return Plan(tuple(chosen[:2]), tuple(chosen[2:]), int(trace.rewards.sum(axis=0).argmax()), total)


def _merit(doubt: Doubt, kind: str, as_in_paper: bool, chosen: list[Doubt]) -> int:
    new_pair = all((doubt.taken, doubt.favourite) != (other.taken, other.favourite) for other in chosen)
    if kind == "why":
        new_key = all(doubt.reasons != other.reasons for other in chosen)
    else:
        new_key = all(doubt.channel != other.channel for other in chosen[2:])
    # The dashboard opens at the first step, which would save that task the search for its step.
    return 3 * as_in_paper + 5 * new_key + new_pair + 2 * (doubt.step > 0)


def _leaves_enough(doubts: list[Doubt], step: int, later: list[str]) -> bool:
    why, goal = ({doubt.step for doubt in doubts if kind in doubt.kinds} - {step} for kind in ("why", "goal"))
    return len(why) >= later.count("why") and len(goal) >= later.count("goal") and len(why | goal) >= len(later)


def _doubts(trace: Trace, rho: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The uncertain actions, their reasons, and whether each suits a why task and a goal task."""
    flags = elements.uncertain(trace, rho)
    gain = elements.gains(trace, flags)
    shares = elements.reasons(gain)
    # The text names only as many goals as it needs, while the columns show all that gain: the two must agree.
    why = ((shares >= _LEAST_SHARE) == (gain > 0)).all(axis=1) & (gain > 0).any(axis=1)
    # No other goal may be better off with the favourite.
    goal = (gain < 0).sum(axis=1) == 1
    return flags, shares, why, goal


class _Windows:
    """Which runs of `length` steps give every task exactly one right answer. The arrays go by a run's first row."""

    def __init__(self, trace: Trace, length: int) -> None:
        if len(trace) < length:
            raise InputError(f"the scenario needs {length} steps, but there are only {len(trace)}")
        if len(trace.channels) < 2:
            raise InputError("the tasks ask about goals that compete, so the trace needs at least two reward channels")
        self.length = length
        # By step, the largest ρ at which it still suits a why task, and a goal task.
        flags, _, *suits = _doubts(trace, 0)
        strength = elements.conviction(trace)[flags[:, 0], flags[:, 1]]
        self.why, self.goal = limits = np.full((2, len(trace)), -np.inf)
        for limit, suited in zip(limits, suits, strict=True):
            np.maximum.at(limit, flags[suited, 0], strength[suited])
        earned = _sums(trace.rewards, length)
        ranked = np.sort(earned, axis=1)
        leads = _counts(trace.rewards == trace.rewards.max(axis=1, keepdims=True), length)
        self.clear = (ranked[:, -1] - ranked[:, -2] > _LEAST_LEAD * (ranked[:, -1] - ranked[:, 0]) + 1e-9) & (
            leads[np.arange(len(earned)), earned.argmax(axis=1)] > length / 2
        )

    def doubtful(self, rho: float) -> np.ndarray:
        why, goal, length = self.why >= rho, self.goal >= rho, self.length
        return (_counts(why, length) >= 2) & (_counts(goal, length) >= 2) & (_counts(why | goal, length) >= 4)

    def require(self, rho: float) -> None:
        why, goal, length, doubtful = self.why >= rho, self.goal >= rho, self.length, self.doubtful(rho)
        remedy = f"{'Lower `rho`, change' if rho else 'Change'} `scenario`, or record a longer trace"
        if not doubtful.any():
            raise InputError(
                f"tasks 4 to 7 need four uncertain steps, each with one clear answer, within {length} steps in a row, "
                f"and rho = {rho:g} gives at most {_counts(why | goal, length).max()} ({why.sum()} in all suit tasks 4 "
                f"and 5, {goal.sum()} tasks 6 and 7). {remedy}"
            )
        if not (doubtful & self.clear).any():
            raise InputError(
                f"task 8 needs one goal that clearly earns the most, and no {length} steps in a row have that as well "
                f"as four uncertain steps. {remedy}"
            )


def _counts(marks: np.ndarray, length: int) -> np.ndarray:
    """The sum of whole numbers over each window."""
    running = np.insert(marks.cumsum(axis=0), 0, 0, axis=0)
    return running[length:] - running[:-length]


def _sums(rows: np.ndarray, length: int) -> np.ndarray:
    """The sum over each window. Each is added up on its own, so it equals the sum of that window cut out."""
    return np.lib.stride_tricks.sliding_window_view(rows, length, axis=0).sum(axis=-1)
