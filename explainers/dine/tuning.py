"""How the number of elements falls as a threshold rises, and the threshold that gives a wanted number."""

import numpy as np

from explainers.dine import elements
from explainers.dine.trace import Trace

_POINTS = 101
_TRIES = 40


def rho_for(trace: Trace, wanted: int) -> float:
    """The ρ that gives the number of uncertain actions nearest to `wanted`."""
    return _threshold(_convictions(trace), wanted, ceiling=1.0)


def phi_for(trace: Trace, wanted: int) -> float:
    """The φ that gives the number of extrema nearest to `wanted`."""
    prominences = _prominences(trace)
    return _threshold(prominences, wanted, ceiling=2 * prominences.max(initial=0))


def rhos_to_try(trace: Trace) -> list[float]:
    """For a window that is still to be chosen: short decimals, closest together where the elements are."""
    convictions = _convictions(trace)
    quantiles = np.quantile(convictions, np.linspace(0, 1, _TRIES)) if len(convictions) else []
    return np.union1d(np.round(quantiles, 3), [0]).tolist()


def rho_curve(trace: Trace, rho: float) -> list[tuple[float, int]]:
    """(ρ, number of uncertain actions) from 0 to 1, through the ρ in use."""
    convictions = _convictions(trace)
    grid = np.union1d(np.linspace(0, 1, _POINTS).round(2), [rho])
    return list(zip(grid.tolist(), (len(convictions) - np.searchsorted(convictions, grid)).tolist(), strict=True))


def phi_curve(trace: Trace, phi: float) -> list[tuple[float, int]]:
    """(φ, number of extrema) from 0 until nearly none is left, through the φ in use."""
    prominences = _prominences(trace)
    # A few outliers would squeeze all the rest of the curve against the axis.
    end = max(np.quantile(prominences, 0.99) if len(prominences) else 0, 1.25 * phi) or 1
    grid = np.union1d(np.linspace(0, end, _POINTS), [phi])
    return [(float(point), int(np.count_nonzero(elements.extrema(trace, point)))) for point in grid]


def _convictions(trace: Trace) -> np.ndarray:
    values = elements.conviction(trace)
    return np.sort(values[values >= 0])


def _prominences(trace: Trace) -> np.ndarray:
    values = elements.prominence(trace)
    return np.sort(values[values > 0])


def _threshold(strengths: np.ndarray, wanted: int, ceiling: float) -> float:
    """Elements of equal strength come and go together, so a count may be out of reach. A tie takes the fewer."""
    # Strengths that differ by rounding alone count as equal, since no threshold parts them reliably.
    edges = np.concatenate([[0], strengths, [ceiling]])
    gaps = np.flatnonzero(np.diff(edges) > 1e-9 * ceiling)[::-1]
    counts = len(strengths) - gaps
    if not len(gaps) or abs(len(strengths) - wanted) < np.abs(counts - wanted).min():
        return 0.0
    gap = gaps[np.abs(counts - wanted).argmin()]
    low, high = float(edges[gap]), float(edges[gap + 1])
    # The shortest decimal well inside the gap is easy to report and to type again.
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(value for value in rounded if abs(value - middle) <= 0.45 * (high - low))
