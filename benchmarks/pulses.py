"""When a stretch is read as a pulse or as a peak's timing. Usage: pulses.py.

One curve carries the outcome in each of several ways. For some values of `_NEARLY_AS_GOOD`, in
inference/placing.py, the table gives the percent overlap of the first interval with the truth, and
for a peak the percent of studies in which its timing is named.
"""

from unittest.mock import patch

import numpy as np
import random_studies
from common import show

import fdaselect as fs

TIMES = np.arange(random_studies.N_TIMES)
N_STUDIES = 24


def on_a_stretch(rng, values, case, stretch):
    """The signal. A box and a burst are pulses: the signal is added to the curve."""
    n, width = values[:, stretch].shape
    if case in ("level", "slope"):
        return random_studies._SUMMARIES[case](values[:, stretch])
    if case == "box":
        signal, shape = rng.normal(size=n), 1
    else:
        phases = rng.uniform(0, 2 * np.pi, (n, 1))
        signal = rng.uniform(0, 2, n)
        shape = np.sin(2 * np.pi * np.arange(width) / rng.uniform(3, 7) + phases)
    values[:, stretch] += signal[:, None] * shape
    return signal


def on_a_peak(rng, values, case):
    """The signal: when the peak comes, or the level on its rising flank."""
    shifts, heights = rng.normal(size=(2, len(values), 1))
    values *= rng.choice([0.1, 0.3])
    values += (3 + 0.3 * heights) * np.exp(-np.square((TIMES - 32 - 1.5 * shifts) / 6))
    return shifts[:, 0] if case == "timing" else values[:, 22:29].mean(axis=1)


def trial(seed, case):
    rng = np.random.default_rng([seed, 6])
    kind = ("smooth", "rough", "walk")[seed // 2 % 3]
    values = random_studies._curves(rng, (100, 300)[seed % 2], kind)
    width = int(rng.integers(6, 20))
    first = int(rng.integers(len(TIMES) - width + 1))
    has_peak = case in ("timing", "flank")
    if has_peak:
        signal = on_a_peak(rng, values, case)
    else:
        signal = on_a_stretch(rng, values, case, slice(first, first + width))
    y = signal / signal.std() + rng.choice([0.5, 1.3, 2]) * rng.normal(size=len(signal))
    found = fs.analyze({"x": values}, y, steps=["intervals"], effort=0.01, n_jobs=1).intervals
    if found.empty:
        return np.nan
    row, truth = found.iloc[0], (first <= TIMES) & (first + width > TIMES)
    inside = (row["start"] <= TIMES) & (row["end"] >= TIMES)
    return row["kind"] == "timing" if has_peak else (inside & truth).sum() / (inside | truth).sum()


if __name__ == "__main__":
    cases = ("level", "slope", "box", "burst", "timing", "flank")
    show("share", *cases)
    for share in (0.6, 0.9, 1.0):
        with patch("fdaselect.inference.placing._NEARLY_AS_GOOD", share):
            means = [np.nanmean([trial(s, case) for s in range(N_STUDIES)]) for case in cases]
        show(share, *(round(100 * mean) for mean in means))
