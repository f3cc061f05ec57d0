"""Bands for differences and coefficients. Their coverage is measured in benchmarks/bands.py."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fdaselect as fs
from fdaselect.simulate import smooth_curves

TIMES = np.arange(60.0)
BUMP = np.exp(-0.5 * ((TIMES - 20) / 4) ** 2)


def search(curves, y, **options):
    return fs.analyze(curves, y, steps=["drivers", "intervals"], effort=0.05, **options)


def covers(table, truth):
    return bool(((table["low"] <= truth) & (truth <= table["high"])).all())


@pytest.fixture(scope="module")
def before_and_after():
    rng, subjects = np.random.default_rng(1), np.arange(28) // 2
    y = pd.Series(pd.Categorical(["before", "after"] * 14, ["before", "after"]), name="visit")
    values = smooth_curves(rng, 28, 60) + 5 * smooth_curves(rng, 14, 60)[subjects]
    values[1::2] += 4 * BUMP
    curves = fs.Curves({"Pz": values}, TIMES, units={"Pz": "µV"}, time_unit="ms")
    return values, search(curves, y, groups=subjects)


def test_twelve_curves_keep_the_level_and_have_power():
    alarms, hits = [], []
    for seed in range(200):
        values = smooth_curves(np.random.default_rng(seed), 12, 60)
        alarms.append(len(fs.one_sample(values, random_state=seed).regions) > 0)
        band = fs.one_sample(values + 1.5 * BUMP, random_state=seed).differences
        hits.append(band["low"][20] > 0)
    assert stats.binomtest(sum(alarms), 200, 0.05).pvalue > 0.01
    assert 0.6 < np.mean(hits) < 1


def test_the_reference_is_taken_from_the_mean(rng):
    values = smooth_curves(rng, 12, 60) + 10 * BUMP
    found = fs.one_sample({"force": values}, {"force": 10 * BUMP})
    np.testing.assert_allclose(
        found.differences["effect"], values.mean(axis=0) - 10 * BUMP, 0, 1e-5
    )
    assert found.regions.empty
    assert "No mean curve differs from the reference" in fs.describe(found)[0]


@pytest.mark.parametrize(
    ("n", "reference", "message"),
    [(5, 0, "Too few"), (12, np.zeros(7), "one for each"), (12, {"forse": 0}, "force")],
)
def test_one_sample_refuses_what_it_cannot_test(rng, n, reference, message):
    with pytest.raises(fs.InputError, match=message):
        fs.one_sample({"force": smooth_curves(rng, n, 60)}, reference)


def test_two_factors_and_their_interaction_are_told_apart(rng):
    subjects = np.arange(80) // 2
    arm, visit = np.where(subjects < 14, "drug", "sham"), np.tile(["first", "second"], 40)
    values = smooth_curves(rng, 80, 60) + smooth_curves(rng, 40, 60)[subjects]
    values += 4 * np.outer((arm == "sham") & (visit == "second"), BUMP)
    values += 3 * np.outer(visit == "second", BUMP[::-1])
    found = fs.compare(values, {"arm": arm, "visit": visit}, subjects)
    truths = [2 * BUMP, 2 * BUMP + 3 * BUMP[::-1], 4 * BUMP]
    tables = found.differences.groupby("outcome_class", sort=False)
    for (_, table), truth in zip(tables, truths, strict=True):
        assert covers(table, truth)
        assert table["low"].iloc[20] > 0


def test_a_combination_without_samples_is_refused(rng):
    factors = {"arm": ["a", "a", "b"] * 6, "visit": ["x", "y", "y"] * 6}
    with pytest.raises(fs.InputError, match="no sample"):
        fs.compare(smooth_curves(rng, 18, 60), factors)


def test_a_paired_difference_is_the_mean_of_the_changes(before_and_after):
    values, result = before_and_after
    change = (values[1::2] - values[::2]).mean(axis=0)
    np.testing.assert_allclose(result.differences["effect"], change, 0, 1e-4)
    assert covers(result.differences, 4 * BUMP)


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.2])
def test_regions_are_where_the_band_leaves_zero(before_and_after, alpha):
    result = before_and_after[1].at_alpha(alpha)
    band, inside = result.differences, np.zeros(60, bool)
    for region in result.regions.itertuples():
        own = band["time"].between(region.start, region.end)
        assert region.effect == pytest.approx(band["effect"][own].mean())
        inside |= own
    assert inside.any()
    np.testing.assert_array_equal(inside, (band["low"] > 0) | (band["high"] < 0))


def test_an_assigned_condition_is_answered_in_the_curves_units(before_and_after):
    sentences = fs.describe(before_and_after[1])
    assert sentences[0].startswith("Pz is ") and "µV higher from" in sentences[0]
    assert not any(word in " ".join(sentences) for word in ("odds", "event", "alarm", "drives"))


def test_the_slope_follows_adjust_for(rng):
    weight, own = rng.normal(size=(2, 200))
    values = smooth_curves(rng, 200, 60) + np.outer(weight, BUMP[::-1]) + np.outer(own, BUMP)
    data = {"speed": values, "weight": weight}
    assert covers(search(data, weight + own, adjust_for=["weight"]).differences, BUMP)
    assert covers(search(data, weight + own).differences, (BUMP + BUMP[::-1]) / 2)


@pytest.mark.parametrize("truth", [np.sin(TIMES / 10), 1.0 * ((TIMES > 14) & (TIMES < 30))])
def test_a_coefficient_curve_is_per_unit_of_the_axis(rng, truth):
    values = smooth_curves(rng, 300, 60, 2)
    y = values @ truth / 4 + 0.5 * rng.normal(size=300)
    curve = search(fs.Curves(values, TIMES / 4), y).coefficients
    assert covers(curve, truth)
    assert np.mean((curve["effect"] - truth) ** 2) < 0.05 * np.mean(truth**2)


def test_late_autumn_tells_a_stations_rain(validation_data):
    file = np.load(validation_data / "studies" / "canadian.npz")
    result = search(fs.Curves(file["X"], np.arange(365.0)), file["y"])
    assert 275 < result.intervals[["start", "end"]].iloc[0].mean() < 350
    assert 275 < result.coefficients.set_index("time")["effect"].idxmax() < 350
