"""The power of the common tests, and the sample or effect that reaches a given power."""

import math
from bisect import bisect_left
from collections.abc import Callable

from scipy import optimize, special

from analysis.errors import InputError
from analysis.statistics.intervals import t_below

MAX_SAMPLE = 10_000_000
# What a rank test keeps of the t test's efficiency when the data are normal.
RANK_EFFICIENCY = 3 / math.pi


def t_power(d: float, n: float, other: float | None, alpha: float = 0.05, sides: int = 2) -> float:
    """For two groups of `n` and `other`, or for `n` pairs where `other` is None."""
    df, root_n = (n - 1, math.sqrt(n)) if other is None else (n + other - 2, math.sqrt(n * other / (n + other)))
    critical, shift = special.stdtrit(df, alpha / sides), abs(d) * root_n
    return t_below(critical, df, -shift) + (t_below(critical, df, shift) if sides == 2 else 0)


def anova_power(f: float, n: float, groups: int, alpha: float = 0.05) -> float:
    """For Cohen's f, with `n` in each group."""
    df1, df2 = groups - 1, groups * (n - 1)
    missed = special.ncfdtr(df1, df2, groups * n * f * f, special.fdtri(df1, df2, 1 - alpha))
    return 1.0 if math.isnan(missed) else float(1 - missed)


def correlation_power(r: float, n: float, alpha: float = 0.05, sides: int = 2) -> float:
    """Fisher's z with its bias, against the t test's critical r (Cohen, 1988), as in R's pwr.r.test."""
    t = special.stdtrit(n - 2, 1 - alpha / sides)
    critical, expected = math.atanh(t / math.sqrt(t * t + n - 2)), math.atanh(abs(r)) + abs(r) / (2 * (n - 1))
    return float(sum(special.ndtr((sign * expected - critical) * math.sqrt(n - 3)) for sign in (1, -1)[:sides]))


def least_sample(power_at: Callable[[int], float], power: float, least: int = 2) -> int:
    n = least + bisect_left(range(least, MAX_SAMPLE + 1), power, key=power_at)
    if n > MAX_SAMPLE:
        raise InputError(f"An effect this small needs more than {MAX_SAMPLE:,} participants.")
    return n


def least_effect(power_at: Callable[[float], float], power: float) -> float:
    if power_at(1000) < power:
        raise InputError("No effect reaches that power with so few participants.")
    return float(optimize.brentq(lambda effect: power_at(effect) - power, 0, 1000, xtol=1e-12))
