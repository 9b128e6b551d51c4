"""95% intervals, as JSON. With a single run there is none."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

Numbers = Sequence[float] | np.ndarray


def mean(values: Numbers) -> dict[str, Any]:
    """Student's interval."""
    found = ratio(values, np.ones(len(values)))
    return {"mean": found.pop("ratio"), **found, "n": len(values)}


def ratio(above: Numbers, below: Numbers) -> dict[str, Any]:
    """The ratio of two paired means, with the delta method's interval."""
    above, below = np.asarray(above, float), np.asarray(below, float)
    value, count = float(above.mean() / below.mean()), len(above)
    if count < 2:
        return {"ratio": value, "low": None, "high": None}
    error = np.std(above - value * below, ddof=1) / np.sqrt(count) / abs(below.mean())
    margin = float(stdtrit(count - 1, 0.975) * error)
    return {"ratio": value, "low": value - margin, "high": value + margin}


def share(hits: int, count: int) -> dict[str, float]:
    """Wilson's interval."""
    z2, value = float(ndtri(0.975)) ** 2, hits / count
    centre = (hits + z2 / 2) / (count + z2)
    margin = (z2 * (count * value * (1 - value) + z2 / 4)) ** 0.5 / (count + z2)
    return {"share": value, "low": max(0.0, centre - margin), "high": min(1.0, centre + margin)}
