"""Effects in the user's units, event rules and regions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import permutation_test, ttest_ind
from sklearn.linear_model import LogisticRegression

import fdaselect as fs
from fdaselect.design import Design
from fdaselect.design.outcome import check_outcome
from fdaselect.inference.sizes import measure_size
from fdaselect.inference.working_model import Baseline
from fdaselect.simulate import smooth_curves


def search(curves, y, **options):
    return fs.analyze(curves, y, steps=["intervals"], effort=0.2, **options)


def size_of(y, x, others=None, design=None, critical=0.0):
    outcome = check_outcome(y, len(y))
    baseline = Baseline(replace(outcome, design=design or outcome.design), {})
    others = np.empty((len(y), 0)) if others is None else others
    return measure_size(outcome.family, baseline, x, others, critical=critical)


def covers(row, truth):
    return row["effect_low"] < truth < row["effect_high"]


@pytest.mark.parametrize(
    ("kind", "summary"),
    [
        ("level", lambda values: values.mean(axis=1)),
        ("slope", lambda values: np.polyfit(np.arange(30) / 4, values.T, 1)[0]),
        ("peak", lambda values: values.max(axis=1)),
        ("trough", lambda values: values.min(axis=1)),
        ("range", lambda values: np.ptp(values, axis=1)),
        (
            "oscillation",
            lambda values: np.abs(np.diff(values) - np.diff(values).mean(1)[:, None]).mean(1),
        ),
    ],
)
def test_each_kind_is_named_and_measured_per_unit(rng, kind, summary):
    values = 100 + 5 * smooth_curves(rng, 300, 64, 2)
    effect = 26 * summary(values[:, 20:50])
    y = effect + 0.3 * effect.std() * rng.normal(size=300)
    ((_, row),) = search(fs.Curves(values, np.arange(64) / 4), y).intervals.iterrows()
    assert row["kind"] == kind
    assert [row["start"], row["end"]] == pytest.approx([5, 12.25], abs=0.5)
    assert covers(row, 26)
    assert row["effect_high"] - row["effect_low"] < 8


def test_scalars_get_slopes_and_categories_differences(rng):
    weight, runway = rng.normal(60, 4, 300), rng.choice(["09", "27", "33"], 300, p=[0.5, 0.3, 0.2])
    y = 22 * weight + 80 * (runway == "33") + 30 * rng.normal(size=300)
    result = search({"a": smooth_curves(rng, 300, 16), "weight": weight, "runway": runway}, y)
    table = result.scalar_effects.set_index("category")
    assert table["reference"].to_dict() == {"27": "09", "33": "09", "": ""}
    assert all(covers(table.loc[name], truth) for name, truth in (("", 22), ("33", 80), ("27", 0)))
    line = np.polyfit(
        *result.dependence.query("variable == 'weight'")[["value", "outcome"]].to_numpy().T, 1
    )
    assert line[0] == pytest.approx(22, abs=1.5)


def test_intervals_cover_with_clusters_and_after_selection(rng):
    design, hits = replace(Design.of_units(np.arange(200) // 10), contrast="mixed"), []
    for _ in range(300):
        x, noise = rng.normal(size=(2, 20))[:, design.units] + rng.normal(size=(2, 200))
        size = size_of(2 * x + noise, x, design=design)
        hits.append(size.effect_low < 2 < size.effect_high)
    assert 0.91 < np.mean(hits) < 0.99
    hits = {0: [], 4: []}
    while len(hits[0]) < 100:
        x = rng.normal(size=200)
        y = 0.17 * x + rng.normal(size=200)
        for bar in hits if (z := x @ y / np.sqrt(x @ x)) > 4 else ():
            size = size_of(y, x, critical=(bar / z) ** 2)
            hits[bar].append(size.effect_low < 0.17 < size.effect_high)
    assert np.mean(hits[4]) > 0.88 > 0.6 > np.mean(hits[0])


def test_an_odds_ratio_is_that_of_logistic_regression(rng):
    X = rng.normal(size=(2000, 2)) * [3, 1]
    event = rng.random(2000) < expit(0.4 * X[:, 0] + X[:, 1] - 2)
    size = size_of(event, X[:, 0], X[:, 1:])
    expected = np.exp(LogisticRegression(C=1e9).fit(X, event).coef_[0, 0])
    assert size.effect == pytest.approx(expected, rel=0.005)
    assert size.effect_low < np.exp(0.4) < size.effect_high < 1.2 * size.effect_low


def test_the_event_is_the_rarer_class_and_gets_a_rule(rng):
    values = 140 + 4 * smooth_curves(rng, 600, 48, 2)
    is_hard = values[:, 20:36].max(axis=1) + 0.3 * rng.normal(size=600) > 149
    data, y = (
        {"speed": values, "noise": smooth_curves(rng, 600, 48)},
        np.where(is_hard, "hard", "soft"),
    )
    result = search(data, y)
    rule = result.rule.iloc[0]
    assert (result.positive, rule["variable"], rule["kind"]) == ("hard", "speed", "peak")
    assert rule[["start", "end", "direction", "limit"]].tolist() == pytest.approx(
        [20, 35, 1, 149], abs=1
    )
    assert (rule["n_events"], rule["n_others"]) == (is_hard.sum(), (~is_hard).sum())
    assert rule["hits"] > 0.8 * is_hard.sum() > 4 * rule["false_alarms"]
    hard, soft = result.intervals.iloc[0], search(data, y, positive="SOFT").intervals.iloc[0]
    assert [hard["direction"], soft["direction"], soft["outcome_class"]] == [1, -1, "soft"]
    assert hard["effect"] == pytest.approx(1 / soft["effect"], rel=0.01)
    with pytest.raises(fs.InputError, match="Did you mean 'hard'"):
        search(data, y, positive="hadr")


def test_regions_are_those_of_a_max_t_test(rng):
    values, y = smooth_curves(rng, 30, 101), np.arange(30) % 2
    values[y == 1] += 3 * sum(
        s * np.exp(-(((np.arange(101) - at) / 7) ** 2)) for at, s in ((25, 1), (75, -1))
    )
    regions = search(values, y).regions
    assert regions["direction"].tolist() == [1, -1]

    def largest(first, second):
        return np.abs(ttest_ind(values[first], values[second]).statistic).max()

    groups = np.flatnonzero(y), np.flatnonzero(1 - y)
    chance = permutation_test(groups, largest, n_resamples=500, vectorized=False, rng=0)
    passes = np.abs(ttest_ind(*(values[rows] for rows in groups)).statistic) > np.quantile(
        chance.null_distribution, 0.95
    )
    edges = np.flatnonzero(np.diff(passes, prepend=False, append=False)).reshape(-1, 2) - [0, 1]
    np.testing.assert_allclose(regions[["start", "end"]], edges, atol=1)


def test_of_three_classes_the_one_that_differs_is_named(rng):
    values, y = smooth_curves(rng, 90, 100), np.array(["a", "b", "c"])[np.arange(90) % 3]
    values[y == "b", 40:61] += 8
    result = search(values, y)
    assert result.intervals[["start", "end", "outcome_class"]].to_numpy().tolist() == [
        [40, 60, "b"]
    ]
    assert result.regions.query("direction > 0")["outcome_class"].tolist() == ["b"]
    assert "of class b" in " ".join(fs.describe(result))


def test_the_interval_of_a_clear_effect_excludes_no_effect(rng):
    values, y = smooth_curves(rng, 60, 48), np.arange(60) % 2
    values[:, 20:30] += 1.6 * y[:, None]
    row = search(values, y).intervals.iloc[0]
    assert 1 < row["effect_low"] < row["effect"] < row["effect_high"]


def test_an_odds_ratio_survives_units_that_are_far_too_large(rng):
    values, y = smooth_curves(rng, 60, 48), np.arange(60) % 2
    values[:, 20:30] += 1.6 * y[:, None]
    microvolts, volts = search(values, y), search(values * 1e-6, y)
    usual, row = microvolts.intervals.iloc[0], volts.intervals.iloc[0]
    assert (usual["effect_per"], row["effect_per"]) == (1, pytest.approx(1e-6))
    assert row["effect"] == pytest.approx(usual["effect"], rel=1e-3)
    ratio = f" {usual['effect']:.2g} "
    assert all(ratio in " ".join(fs.describe(each, evidence=True)) for each in (microvolts, volts))


def test_a_date_is_measured_in_days(rng):
    days = rng.integers(0, 900, 200)
    dates = np.datetime64("2020-01-01") + days
    y = 0.5 * days + 20 * rng.normal(size=200)
    result = search({"a": smooth_curves(rng, 200, 16), "date": dates}, y)
    assert covers(result.scalar_effects.iloc[0], 0.5)
    assert result.units["date"] == "day"
