"""Disturbed over ideal performance, on the same seeds."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from explainers.errors import InputError
from explainers.quality import intervals
from explainers.quality.disturbances import PATTERNS, WRAPPERS, Disturbance, Undisturbable
from explainers.quality.trial import Trial, returns

MAGNITUDES = (0, 0.05, 0.2, 0.5, 1)
SHAPE_POINTS = 60


def timing(trial: Trial) -> dict[str, int]:
    """Fitted to the undisturbed episodes, so that a short one meets the disturbance too."""
    length = int(np.median([len(episode.actions) for episode in trial.greedy]))
    return {"onset": length // 4, "period": max(4, length // 8 * 2)}


def shapes(trial: Trial) -> dict[str, dict[str, list[float]]]:
    """Each pattern at magnitude 1, over four periods."""
    when = timing(trial)
    marks = {when["onset"] + near for near in (-1, 0, 1)} | {when["period"] * k - 1 for k in range(1, 5)}
    marks |= {when["period"] * k // 2 for k in range(9)}
    length = 4 * when["period"]
    steps = sorted(step for step in marks | set(range(0, length, -(-length // SHAPE_POINTS))) if step >= 0)
    levels = {name: [float(Disturbance(name, 1, **when).level(step)) for step in steps] for name in PATTERNS}
    levels["white_noise"] = np.random.default_rng(0).standard_normal(len(steps)).round(2).tolist()
    return {name: {"steps": list(steps), "level": level} for name, level in levels.items()}


def robustness(
    trial: Trial, magnitudes: Sequence[float], warnings: list[str], done: Callable[[], Any] = lambda: None
) -> list[dict[str, Any]]:
    ideal, floor, when = returns(trial.greedy), trial.floor, timing(trial)
    gain = intervals.mean(ideal - floor)
    undefined = None
    if gain["mean"] <= 0:
        undefined = (
            f"The agent earns no more than {'a random policy' if floor.any() else 'nothing'}, so no ratio is defined"
        )
    elif gain["low"] is not None and gain["low"] <= 0:
        warnings.append("Robustness: the undisturbed performance cannot be told from 0, so the ratios are unreliable.")
    extra = {"observation": {"scale": _spread(trial)}}
    rows, calm = [], {}
    for target, pattern, magnitude in product(WRAPPERS, PATTERNS, magnitudes):
        row = {"target": target, "pattern": pattern, "magnitude": magnitude, "ratio": None, "low": None, "high": None}
        row |= {"disturbed_return": None, "ideal_return": float(ideal.mean()), "reason": undefined}
        try:
            env = WRAPPERS[target](trial.env, Disturbance(pattern, magnitude, **when), **extra.get(target, {}))
        except Undisturbable as error:
            row["reason"] = str(error)
        else:
            # At magnitude 0 the patterns are all alike, so a target plays it once.
            if not magnitude and target not in calm:
                calm[target] = returns(trial.play(env=env))
            disturbed = returns(trial.play(env=env)) if magnitude else calm[target]
            row["disturbed_return"] = float(disturbed.mean())
            row |= {} if undefined else intervals.ratio(disturbed - floor, ideal - floor)
        rows.append(row)
        done()
    warnings += [f"Robustness: {reason}." for reason in dict.fromkeys(row["reason"] for row in rows) if reason]
    if any(row["magnitude"] == 0 and row["ratio"] not in (None, 1) for row in rows):
        warnings.append("Robustness: the same seeds gave other returns, so the policy or the environment is unseeded.")
    return rows


def _spread(trial: Trial) -> np.ndarray | None:
    """Each number's standard deviation in undisturbed play. A space's bounds are often far wider."""
    try:
        return np.std([trial.sensors.read(seen) for seen in trial.observations], axis=0)
    except InputError:
        return None
