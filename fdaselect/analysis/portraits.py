"""The few curves that a result keeps, so that it can be drawn without the data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..core.aliases import Mask, Rows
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
    labels = _outcome_labels(outcome)
    profiles, denoised = [], []
    for name in names:
        curve, projection = curves.variables[name], study.projections[name]
        shown = slice(None, None, -(-len(curve.times) // _MAX_TIMES))
        for label, rows in labels.items():
            lower, median, upper = np.quantile(curve.values[rows, shown], [0.25, 0.5, 0.75], axis=0)
            table = {"time": curve.times[shown], "lower": lower, "median": median, "upper": upper}
            profiles.append(pd.DataFrame({"variable": name, "outcome": label, **table}))
        if name in leading and isinstance(projection, WaveletProjection):
            distances = np.square(curve.values - curve.values.mean(axis=0)).sum(axis=1)
            raw = curve.values[[np.argsort(distances)[len(distances) // 2]]].astype(float)
            table = {"time": curve.times, "raw": raw[0], "thresholded": projection.denoise(raw)[0]}
            denoised.append(pd.DataFrame({"variable": name, **table}))
    found: Findings = {"profiles": pd.concat(profiles, ignore_index=True)} if profiles else {}
    if denoised:
        found["denoised"] = pd.concat(denoised, ignore_index=True)
    return found


def _outcome_labels(outcome: Outcome) -> Mapping[str, Mask | Rows]:
    """The rows of each class, or of the low, middle and high third."""
    if outcome.classes:
        rows = {str(label): outcome.strata == k for k, label in enumerate(outcome.classes)}
        return {label: mask for label, mask in rows.items() if mask.any()}
    values = outcome.values
    thirds = np.array_split(np.argsort(values, kind="stable"), 3)
    return {
        f"{word} ({number(values[rows[0]], 4)} to {number(values[rows[-1]], 4)})": rows
        for word, rows in zip(("low", "middle", "high"), thirds, strict=True)
    }
