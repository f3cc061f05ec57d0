"""Each summary against a slow, obvious twin, and the locator against a search of all stretches."""

from functools import partial

import numpy as np
import pytest

import fdaselect as fs
from fdaselect.simulate import smooth_curves
from fdaselect.stretches.locator import WorkingResponse, locate
from fdaselect.stretches.summaries import LEVEL, SUMMARIES


def timing(values, times):
    above = np.clip(values - max((values.max() + values.min()) / 2, values[0], values[-1]), 0, None)
    return np.average(times, weights=above) if above.any() else times[values.argmax()]


TWINS = {
    "level": lambda values, times: values.mean(),
    "slope": lambda values, times: np.polyfit(times - times[0], values, 1)[0],
    "peak": lambda values, times: values.max(),
    "trough": lambda values, times: values.min(),
    "range": lambda values, times: np.ptp(values),
    "oscillation": lambda values, times: np.abs(np.diff(values) - np.diff(values).mean()).mean(),
    "energy": lambda values, times: np.mean(values**2),
    "timing": timing,
}


@pytest.mark.parametrize("kind", SUMMARIES)
def test_every_stretch_matches_its_twin_on_an_uneven_axis(rng, kind):
    curve = fs.Curve(50 + rng.normal(size=(4, 21)), 1e6 + rng.uniform(0.5, 2, 21).cumsum())
    starts, stops = np.triu_indices(22, 2)
    expected = [
        [TWINS[kind](row[a:b], curve.times[a:b]) for a, b in zip(starts, stops, strict=True)]
        for row in curve.values
    ]
    np.testing.assert_allclose(SUMMARIES[kind].over(curve, starts, stops), expected, 1e-9, 1e-7)


@pytest.mark.parametrize("near", [(64, 128), (96, 112), (60, 92)])
def test_a_clear_stretch_is_located_as_by_trying_them_all(rng, near):
    curve = fs.Curve(smooth_curves(rng, 300, 200, 2), np.arange(200.0))
    y = LEVEL.of(curve, 83, 121) + 0.03 * rng.normal(size=300)
    target = WorkingResponse(y - y.mean(), np.empty((300, 0)), np.asarray, 299)
    starts, stops = np.triu_indices(201, 1)
    best = target.regress(LEVEL.over(curve, starts, stops))[1].argmax()
    found = locate(partial(LEVEL.over, curve), target, near, (0, 200))
    assert found[:2] == (starts[best], stops[best]) == (83, 121)
