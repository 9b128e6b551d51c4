"""Which readings are wrong. A system gets to an unusual value by degrees; a faulty reading leaps there and back."""

import numpy as np

from explainers.quality.reference import Reference, still_runs

# As shares of the largest normal change: the leap into and out of an unusual value, and a spike within the range.
LEAP, SPIKE = 0.6, 1.25


def impossible(readings: np.ndarray, reference: Reference) -> np.ndarray:
    low, high = reference.possible
    # Logs round what they write.
    slack = 1e-6 * np.abs(reference.normal).max(axis=0)
    return np.isinf(readings) | (readings < low - slack) | (readings > high + slack)


def unusual(readings: np.ndarray, reference: Reference) -> np.ndarray:
    return ((readings < reference.normal[0]) | (readings > reference.normal[1])) & ~reference.categorical


def wrong(readings: np.ndarray, done: np.ndarray, reference: Reference) -> np.ndarray:
    """A mask like `readings`, which has a row a step."""
    found = impossible(readings, reference)
    odd, finite = unusual(readings, reference), np.isfinite(readings)
    changes = np.diff(np.where(finite, readings, np.nan), axis=0)
    # A new episode can start anywhere.
    changes[done[:-1]] = np.nan
    sudden = np.abs(changes) > SPIKE * reference.leap
    found[1:-1] |= sudden[:-1] & sudden[1:] & (changes[:-1] * changes[1:] < 0) & ~reference.categorical
    for column in np.flatnonzero(odd.any(axis=0)):
        sizes = np.abs(np.r_[np.nan, changes[:, column], np.nan])
        edges = np.flatnonzero(np.diff(odd[:, column], prepend=False, append=False)).reshape(-1, 2)
        for start, end in edges.tolist():
            known = [size for size in (sizes[start], sizes[end]) if not np.isnan(size)]
            ended = end < len(readings) and end - start <= reference.window
            if known and ended and min(known) > LEAP * reference.leap[column]:
                found[start:end, column] = True
    for column in np.flatnonzero(np.isfinite(reference.stillest)):
        values = readings[:, column]
        starts, lengths = still_runs(values)
        # A sensor at the end of its scale is saturated, not stuck.
        inside = (reference.possible[0][column] < values[starts]) & (values[starts] < reference.possible[1][column])
        found[:, column] |= np.repeat((lengths > 2 * reference.stillest[column] + 10) & inside, lengths)
    if reference.moves is not None:
        known_state = finite[:, 0] & ~found[:, 0]
        states = np.where(known_state, readings[:, 0], 0).astype(int)
        broken = ~reference.moves[states[:-1], states[1:]] & known_state[:-1] & known_state[1:] & ~done[:-1]
        found[1:-1, 0] |= broken[:-1] & broken[1:]
    return found
