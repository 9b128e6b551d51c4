"""What can be asked about a trace with exactly one right answer, and the window that allows all eight tasks."""

from dataclasses import dataclass

import numpy as np

from explainers.dine import elements
from explainers.dine.trace import Trace
from explainers.errors import InputError

# A goal named as a reason must carry this percentage of it, and the main goal must lead by this share of the gap
# between the best and the worst goal, so that both can be seen on the dashboard.
_LEAST_SHARE = 5
_LEAST_LEAD = 0.1
_FINALISTS = 60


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


def choose_window(trace: Trace, rho: float, phi: float, length: int) -> int:
    """The first row of the window that suits the eight tasks best; the earliest of equals."""
    starts = _askable(trace, rho, length)

    def count(marks: np.ndarray) -> np.ndarray:
        return _sums(marks, length)[starts]

    marks = elements.extrema(trace, phi)
    doubtful = count((elements.conviction(trace) >= rho).any(axis=1))
    taken = count(trace.action[:, None] == np.arange(len(trace.actions)))
    drive = count(elements.relative(trace)[np.arange(len(trace)), :, trace.action])
    merit = (
        # The goal that earns most should also be the one that sways the choices most.
        6 * (drive.argmax(axis=1) == count(trace.rewards).argmax(axis=1))
        + 6 * (count(~trace.greedy) == 0)
        + np.minimum(np.count_nonzero(taken, axis=1), 5)
        # Counts near none or all of the steps can be guessed.
        + 3 * (doubtful <= 0.6 * length)
        + 3 * (np.abs(taken.max(axis=1) / length - 0.6) <= 0.2)
        + 2 * (count(marks < 0).any(axis=1).astype(int) + count(marks > 0).any(axis=1))
    )
    finalists = np.argsort(-merit, kind="stable")[:_FINALISTS]
    total = {int(starts[i]): merit[i] + plan(trace[starts[i] : starts[i] + length], rho).merit for i in finalists}
    return max(sorted(total), key=total.__getitem__)


def plan(trace: Trace, rho: float) -> Plan:
    """Four doubts at four different steps, and the main goal, for the whole of `trace`."""
    _askable(trace, rho, len(trace))
    flags, shares, why, goal = _doubts(trace, rho)
    doubts = [
        Doubt(
            *flag,
            taken=int(trace.action[flag[0]]),
            reasons=tuple(np.flatnonzero(share).tolist()),
            kinds=frozenset(kind for kind, fits in (("why", fits_why), ("goal", fits_goal)) if fits),
        )
        for flag, share, fits_why, fits_goal in zip(flags.tolist(), shares, why, goal, strict=True)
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
    return 3 * as_in_paper + 2 * new_key + new_pair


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


def _askable(trace: Trace, rho: float, length: int) -> np.ndarray:
    """The first rows of all the windows in which every task has exactly one right answer."""
    if len(trace) < length:
        raise InputError(f"the scenario needs {length} steps, but there are only {len(trace)}")
    if len(trace.channels) < 2:
        raise InputError("the tasks ask about goals that compete, so the trace needs at least two reward channels")
    flags, _, *suits = _doubts(trace, rho)
    why, goal = (np.isin(np.arange(len(trace)), flags[suited, 0]) for suited in suits)
    doubts = (_sums(why, length) >= 2) & (_sums(goal, length) >= 2) & (_sums(why | goal, length) >= 4)
    if not doubts.any():
        raise InputError(
            f"tasks 4 to 7 need four uncertain steps, each with one clear answer, within {length} steps in a row, and "
            f"rho = {rho:g} gives at most {_sums(why | goal, length).max()} ({why.sum()} in all suit tasks 4 and 5, "
            f"{goal.sum()} tasks 6 and 7). Lower `rho`, lengthen `scenario`, or record a longer trace"
        )
    earned = _sums(trace.rewards, length)
    ranked = np.sort(earned, axis=1)
    leads = _sums(trace.rewards == trace.rewards.max(axis=1, keepdims=True), length)
    clear = (ranked[:, -1] - ranked[:, -2] > _LEAST_LEAD * (ranked[:, -1] - ranked[:, 0]) + 1e-9) & (
        leads[np.arange(len(earned)), earned.argmax(axis=1)] > length / 2
    )
    if not (doubts & clear).any():
        raise InputError(
            f"task 8 needs one goal that clearly earns the most, and no {length} steps in a row have that as well as "
            "four uncertain steps. Lower `rho`, change `scenario`, or record a longer trace"
        )
    return np.flatnonzero(doubts & clear)


def _sums(rows: np.ndarray, length: int) -> np.ndarray:
    """The sum over each window. Each is added up on its own, so it equals the sum of that window cut out."""
    return np.lib.stride_tricks.sliding_window_view(rows, length, axis=0).sum(axis=-1)
