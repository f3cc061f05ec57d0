"""The few curves that a result keeps, so that it can be drawn without the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..design.outcome import Outcome
from ..features.thresholding import WaveletProjection
from ..inputs.curves import Curves
from ..results.wording import number
from .step import Findings
from .study import Study

_MAX_TIMES = 1024  # more than a figure has pixels


def portray(
    study: Study, curves: Curves, outcome: Outcome, names: Sequence[str], leading: Sequence[str]
) -> Findings:
    """Quartiles by outcome, and a typical curve of the `leading` before and after thresholding."""
    labels = outcome.family.strata_shown(lambda value: number(value, 4))
    profiles, denoised = [], []
    for name in names:
        curve, projection = curves.variables[name], study.projections[name]
        shown = slice(None, None, -(-len(curve.times) // _MAX_TIMES))
        for label, rows in labels.items():
            lower, median, upper = np.quantile(curve.values[rows, shown], [0.25, 0.5, 0.75], axis=0)
            table = {"time": curve.times[shown], "lower": lower, "median": median, "upper": upper}
            profiles.append(pd.DataFrame({"variable": name, "outcome": label, **table}))
        if name in leading and isinstance(projection, WaveletProjection):
            # Random signs give a curve with the samples' covariance, which shows no single one.
            signs = study.request.rng("typical curve").choice([-1, 1], (1, len(curves)))
            mean = curve.values.mean(axis=0, dtype=float)
            raw = mean + signs @ (curve.values - mean) / np.sqrt(len(curves))
            table = {"time": curve.times, "raw": raw[0], "thresholded": projection.denoise(raw)[0]}
            denoised.append(pd.DataFrame({"variable": name, **table}))
    found: Findings = {"profiles": pd.concat(profiles, ignore_index=True)} if profiles else {}
    if denoised:
        found["denoised"] = pd.concat(denoised, ignore_index=True)
    return found
