"""Which readings are wrong. A system gets to an unusual value by degrees; a faulty reading leaps there and back."""

import numpy as np

from explainers.quality.reference import Reference, still_runs

# As shares of the largest normal change: the leap into and out of an unusual value, and a spike within the range.
LEAP, SPIKE = 0.6, 1.25
GRADUAL_STEPS, STUCK_STEPS = 3, 20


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
    # A new episode can start anywhere, and takes a step to settle.
    changes[done[:-1]] = changes[1:][done[:-2]] = np.nan
    sudden = np.abs(changes) > SPIKE * reference.leap
    # A right reading between two wrong ones is a spike too, but towards the centre.
    off = np.abs(readings - reference.centre[:-2])
    outwards = (off[1:-1] > off[:-2]) & (off[1:-1] > off[2:]) & (changes[:-1] * changes[1:] < 0)
    suspect = np.zeros_like(found)
    suspect[1:-1] = sudden[:-1] & sudden[1:] & outwards & ~reference.categorical
    for column in np.flatnonzero(odd.any(axis=0)):
        values, sizes = readings[:, column], np.concatenate([[np.nan], np.abs(changes[:, column]), [np.nan]])
        # A count moves by 1 at least, so that is no leap.
        least = max(LEAP * reference.leap[column], reference.counts[column])
        # Each stretch of unusual readings is judged by the changes at its two ends.
        edges = np.flatnonzero(np.diff(odd[:, column], prepend=False, append=False)).reshape(-1, 2)
        lengths, places = edges[:, 1] - edges[:, 0], np.flatnonzero(odd[:, column])
        leapt = (sizes[edges] > least).all(axis=1) & (lengths <= reference.window)
        suspect[places[np.repeat(leapt, lengths)], column] = True
        gradual = places[np.repeat((sizes[edges] <= least).any(axis=1) & (lengths >= GRADUAL_STEPS), lengths)]
        if len(reached := values[gradual[~found[gradual, column]]]):
            # The system itself has left the normal range, so only what lies well beyond it is in doubt.
            low, high = min(reached.min(), reference.normal[0][column]), max(reached.max(), reference.normal[1][column])
            suspect[:, column] &= np.abs(values - (low + high) / 2) > high - low
    found |= suspect
    for column in np.flatnonzero(np.isfinite(reference.stillest)):
        values = readings[:, column]
        starts, lengths = still_runs(values)
        # A sensor at the end of its scale is saturated, not stuck.
        inside = (reference.possible[0][column] < values[starts]) & (values[starts] < reference.possible[1][column])
        found[:, column] |= np.repeat((lengths > 2 * reference.stillest[column] + STUCK_STEPS) & inside, lengths)
    if reference.moves is not None:
        known_state = finite[:, 0] & ~found[:, 0]
        states = np.where(known_state, readings[:, 0], 0).astype(int)
        broken = ~reference.moves[states[:-1], states[1:]] & known_state[:-1] & known_state[1:] & ~done[:-1]
        found[1:-1, 0] |= broken[:-1] & broken[1:]
    return found
