"""Arrival rates for the web application, in requests a second, one for each minute."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from explainers.errors import InputError

# The range of the load in the XRL-DINE study.
STUDY_RATES = (108.0, 376.0)
HIGHEST_RATE = 100_000
LONGEST_WORKLOAD = 1_000_000


def generate(random: np.random.Generator, rates: Sequence[float] | None = None) -> Iterator[float]:
    """An endless workload between two rates: plateaus joined by ramps, with noise and short bursts."""
    low, high = rates or _draw_rates(random)
    # Plateaus leave room for the noise below them and the bursts above.
    floor, ceiling = math.log(low) + 0.05 * math.log(high / low), math.log(high) - 0.1 * math.log(high / low)
    level, noise, burst = random.uniform(floor, ceiling), 0.0, 0.0
    while True:
        goal = random.uniform(floor, ceiling)
        path = [level] * random.integers(5, 41) + np.linspace(level, goal, random.integers(4, 26)).tolist()
        shocks = random.normal(0, 0.03, len(path))
        bursts = (random.random(len(path)) < 0.03) * random.uniform(0.1, 0.4, len(path))
        for level, shock, new_burst in zip(path, shocks.tolist(), bursts.tolist(), strict=True):
            noise, burst = 0.7 * noise + shock, 0.5 * burst + new_burst
            yield min(high, max(low, math.exp(level + noise + burst)))


def check_rates(rates: Sequence[float], name: str) -> list[float]:
    if not isinstance(rates, list | tuple | range | np.ndarray) or not 2 <= len(rates) <= LONGEST_WORKLOAD:
        raise InputError(f"`{name}` must be a list of 2 to {LONGEST_WORKLOAD:,} rates, in requests a second")
    for place, rate in enumerate(rates, 1):
        if not isinstance(rate, int | float | np.number) or not 0 <= rate <= HIGHEST_RATE:
            raise InputError(f"`{name}`, value {place}: {rate!r} is not from 0 to {HIGHEST_RATE:,} requests a second")
    return [float(rate) for rate in rates]


def _draw_rates(random: np.random.Generator) -> tuple[float, float]:
    """Two days in three have the study's load. The rest are quieter, and can swing further."""
    if random.random() < 2 / 3:
        return STUDY_RATES
    high = math.exp(random.uniform(math.log(30), math.log(STUDY_RATES[1])))
    return high / random.uniform(3, 12), high
