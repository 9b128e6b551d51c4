"""Checks of normality and of equal variances."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from analysis.statistics.figures import Figures, constant, figures, negligible, present, undefined
from analysis.statistics.many_groups import TOO_FEW, f_ratio, filled


def normality(values: ArrayLike) -> dict[str, Figures]:
    """Shapiro-Wilk, Kolmogorov-Smirnov with Lilliefors' correction, and Anderson-Darling, on the sizes R allows."""
    from statsmodels.stats.diagnostic import lilliefors, normal_ad

    x = present(values)
    tests = {
        "shapiro": ("w", 3, 5000, stats.shapiro),
        "lilliefors": ("d", 5, np.inf, lambda z: lilliefors(z, pvalmethod="approx")),
        "anderson": ("a", 8, np.inf, normal_ad),
    }
    found = {}
    for name, (symbol, least, most, test) in tests.items():
        if not least <= len(x) <= most:
            limit = f"at least {least}" if len(x) < least else f"at most {most:,}"
            found[name] = undefined(f"it takes {limit} values", f"{symbol} p")
        elif constant(x):
            found[name] = undefined("all values are the same", f"{symbol} p")
        else:
            with np.errstate(divide="ignore"):
                statistic, p = test((x - x.mean()) / x.std())
            found[name] = figures(**{symbol: statistic, "p": p})
    return found


def levene(samples: Iterable[ArrayLike], centre: Literal["median", "mean"] = "median") -> Figures:
    """About the median it is Brown and Forsythe's form, R's default; about the mean it is SPSS's."""
    groups = filled(samples)
    if len(groups) < 2:
        return undefined(TOO_FEW, "f df1 df2 p")
    distances = [np.abs(group - (np.median(group) if centre == "median" else group.mean())) for group in groups]
    if all(negligible(distance - distance[0], group) for distance, group in zip(distances, groups, strict=True)):
        reason = "within each group, all values are equally far from its centre"
        return undefined(reason, "f df1 df2 p", df1=len(groups) - 1, df2=sum(map(len, groups)) - len(groups))
    f, df1, df2 = f_ratio(distances)
    return figures(f=f, df1=df1, df2=df2, p=special.fdtrc(df1, df2, f))
