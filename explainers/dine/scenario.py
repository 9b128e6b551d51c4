"""The steps that are shown and asked about, with their thresholds settled."""

from dataclasses import dataclass, replace

import numpy as np

from explainers.dine import tuning
from explainers.dine.asking import choose_window
from explainers.dine.options import ScenarioOptions
from explainers.dine.trace import Trace
from explainers.errors import InputError


@dataclass(frozen=True)
class Scenario:
    trace: Trace
    rho: float
    phi: float
    # The file's whole trace, the rows of it that the thresholds were tuned on, and those that `trace` holds.
    whole: Trace
    tuned: slice
    shown: slice


def cut(whole: Trace, options: ScenarioOptions) -> Scenario:
    after = whole.t >= (whole.t[0] if options.first is None else options.first)
    rows = np.flatnonzero(after & (whole.t <= (whole.t[-1] if options.last is None else options.last)))
    if not len(rows):
        raise InputError(f"`first` and `last` leave no step: the trace runs from {whole.t[0]} to {whole.t[-1]}")
    shown = tuned = slice(int(rows[0]), int(rows[-1]) + 1)
    trace = whole[tuned]
    rho = options.rho if options.wanted_uncertain is None else tuning.rho_for(trace, options.wanted_uncertain)
    phi = options.phi if options.wanted_extrema is None else tuning.phi_for(trace, options.wanted_extrema)
    if options.scenario:
        start = tuned.start + choose_window(trace, rho, phi, options.scenario)
        shown = slice(start, start + options.scenario)
        trace = replace(whole[shown], t=np.arange(1, options.scenario + 1))
    return Scenario(trace, rho, phi, whole, tuned, shown)
