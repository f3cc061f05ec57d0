"""How early the outcome can be seen."""

import numpy as np
import pytest

import fdaselect as fs

TIMES = np.arange(-23.0, 1)


def horizon(values, y, **options):
    curves = fs.Curves({"a": values}, TIMES, **options)
    return fs.analyze(curves, y, steps=["horizon"], effort=0.2).horizon.set_index("time")["score"]


@pytest.mark.parametrize("falls", [False, True])
def test_the_score_rises_where_the_effect_lies(rng, falls):
    values = rng.normal(size=(150, len(TIMES)))
    y = values[:, 10:14].sum(axis=1) + 0.5 * rng.normal(size=150)
    score = horizon(values, y, axis_falls=falls)
    lower, higher = (score.index < -13, score.index > -10)
    unseen, partly = (higher, score.index > -13) if falls else (lower, score.index < -10)
    assert score.index.is_monotonic_decreasing == falls
    assert score[unseen].max() < 0.05
    assert score[~partly].min() > 0.85


def test_a_gap_is_not_filled_from_later_samples(rng):
    values = rng.normal(size=(150, len(TIMES)))
    y = values[:, 16] + 0.1 * rng.normal(size=150)
    values[:120, 11:16] = np.nan
    score = horizon(values, y)
    assert ((score.index > -12) & (score.index < -7)).any()
    assert score[score.index < -7].max() < 0.05 < 0.9 < score.iloc[-1]


def test_scalars_alone_have_no_horizon(rng):
    result = fs.analyze({"a": rng.normal(size=40)}, rng.normal(size=40), steps=["horizon"])
    assert result.horizon.empty
    assert any("no curves" in note.message for note in result.notes)
