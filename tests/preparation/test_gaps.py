"""Gaps are not values. Error rates are measured in benchmarks/gaps.py."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, filtfilt

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.preparation.gap_test import GapTest
from fdaselect.preparation.gaps import balance, complete

STEPS = ["variables", "test", "drivers", "intervals"]
N, TIMES = 120, np.arange(48)
CLASSES, NUMBERS = np.arange(N) % 2, np.linspace(0, 1, N)


def band_limited(rng):
    return filtfilt(*butter(6, 0.15), rng.normal(size=(N, 128)))[:, 40:-40] / 0.37


def answer(result):
    return " ".join(fs.describe(result, evidence=True))


def assert_nothing_is_credited(result):
    """Marks that give the outcome away pass any level, and chance seldom passes this one."""
    result = result.at_alpha(0.005)
    assert result.significant == result.drivers == []
    assert result.intervals.empty
    assert result.cv_score < result.chance_score + 0.08
    assert "The gaps or lengths of a go with y" in answer(result)


@pytest.mark.parametrize("y", [CLASSES, NUMBERS], ids=["classes", "number"])
@pytest.mark.parametrize("gaps", ["scattered", "padded"])
def test_gaps_that_go_with_the_outcome_make_no_finding_and_no_score(rng, gaps, y):
    scattered = rng.random((N, len(TIMES))) < 0.05 * y[:, None]
    mask = scattered if gaps == "scattered" else 48 - 20 * y[:, None] <= TIMES
    values = np.where(mask, np.nan, band_limited(rng))
    assert_nothing_is_credited(fs.analyze({"a": values}, y, steps=STEPS))


def test_nor_do_gaps_that_a_reader_has_bridged(rng, tmp_path):
    blank = (rng.random((N, len(TIMES))) < 0.05 * CLASSES[:, None]) & (TIMES % 47 > 0)
    values = np.where(blank, np.nan, band_limited(rng)).ravel()
    table = {"id": np.repeat(np.arange(N), len(TIMES)), "t": np.tile(TIMES, N), "a": values}
    pd.DataFrame(table).to_csv(tmp_path / "curves.csv", index=False)
    curves = fs.read_curves(tmp_path / "curves.csv", id="id", time="t")
    assert np.isnan(curves.values_of("a")).sum() < blank.sum() / 10
    assert_nothing_is_credited(fs.analyze(curves, CLASSES[curves.ids.astype(int)], steps=STEPS))


def test_an_absent_channel_is_not_given_away_by_its_twin(rng):
    twin = rng.normal(size=(N, 1)) + 0.1 * band_limited(rng)
    values = np.where((CLASSES * (NUMBERS < 0.9))[:, None], np.nan, twin + 0.1 * band_limited(rng))
    result = fs.analyze({"a": values, "twin": twin}, CLASSES, steps=STEPS)
    assert_nothing_is_credited(result)
    assert result.at_alpha(0.005).roles == {"a": "not assessable", "twin": "shows nothing"}


def test_an_effect_in_the_observed_part_is_found_and_predicted(rng):
    values = band_limited(rng) + 3 * CLASSES[:, None] * (abs(TIMES - 10) <= 4)
    values[48 - 20 * CLASSES[:, None] <= TIMES] = np.nan
    result = fs.analyze({"a": values}, CLASSES, steps=STEPS)
    assert result.drivers == result.significant == ["a"]
    assert (result.intervals["end"] < 28).all()
    assert "a from 0 to 27" in answer(result)
    assert (result.predict({"a": values}) == CLASSES).mean() > 0.9


def test_unrelated_gaps_cost_no_further_value(rng):
    values = np.where(rng.random((N, len(TIMES))) < 0.1, np.nan, band_limited(rng))
    curves, gaps = complete(fs.Curves({"a": values}), check_outcome(NUMBERS, N), rng)
    known = ~np.isnan(values)
    np.testing.assert_array_equal(curves.values_of("a")[known], values[known])
    assert gaps["p_value"].item() > 0.05


def test_the_answer_names_what_is_much_filled_and_what_is_left_out(rng, tmp_path):
    data = {name: band_limited(rng) for name in ("cause", "whole", "patchy", "rare")}
    data["patchy"][::3] = data["rare"][20:] = np.nan
    y = data["cause"][:, 5:15].mean(axis=1) + 0.3 * rng.normal(size=N)
    fs.save_result(fs.analyze(data, y, steps=["drivers"]), tmp_path)
    result = fs.load_result(tmp_path)
    assert result.roles == {"cause": "drives", "patchy": "not assessable", "whole": "shows nothing"}
    assert "or set aside: patchy (33%)." in answer(result)
    assert "Left out, for the reasons in the notes: rare." in answer(result)


@pytest.mark.parametrize("kind", ["number", "text", "date", "curve", "steady start"])
def test_a_variable_of_which_balancing_leaves_nothing_is_not_assessable(rng, kind):
    twin = rng.normal(size=N)
    late = np.where(TIMES < 20, 0, np.where(CLASSES[:, None], np.nan, twin[:, None]))
    lost = {
        "number": pd.Series(twin).mask(CLASSES == 1),
        "text": pd.Series(np.where(twin > 0, "up", "down")).mask(CLASSES == 1),
        "date": pd.Series(pd.to_datetime(1e6 * twin, unit="s")).mask(CLASSES == 1),
        "curve": np.where(CLASSES[:, None], np.nan, twin[:, None] + 0.1 * band_limited(rng)),
        "steady start": late,
    }[kind]
    result = fs.analyze({"a": lost, "twin": twin}, CLASSES, steps=["test", "drivers"])
    assert result.at_alpha(0.005).roles["a"] == "not assessable"


def test_a_known_variable_that_is_much_filled_is_pointed_out(rng):
    weight = np.where(np.arange(N) % 3, rng.normal(size=N), np.nan)
    data, known = {"a": band_limited(rng), "weight": weight}, (name for name in ["weight"])
    result = fs.analyze(data, NUMBERS, adjust_for=known, steps=["drivers"])
    assert result.roles["weight"] == "allowed for"
    assert "weight had to be filled that it is only partly allowed for" in answer(result)


def test_curves_that_end_with_the_time_to_the_event_do_not_predict_it(rng):
    times, censored = rng.uniform(8, 60, N), rng.random(N) < 0.3
    values = np.where(times[:, None] < TIMES, np.nan, band_limited(rng))
    assert_nothing_is_credited(fs.analyze({"a": values}, times, censored=censored, steps=STEPS))


def test_the_estimators_do_not_learn_gaps_either(rng):
    def padded():
        return np.where(48 - 20 * CLASSES[:, None] <= TIMES, np.nan, band_limited(rng))

    assert fs.FunctionalClassifier().fit(padded(), CLASSES).score(padded(), CLASSES) < 0.62


def test_scores_that_end_with_each_stay_are_used(validation_data):
    file = np.load(validation_data / "studies" / "sofa.npz")
    result = fs.analyze({"sofa": file["X"], "age": file["age"]}, file["y"], steps=["variables"])
    assert result.selected[0] == "sofa"
    assert result.auc > 0.83
    assert "lengths of sofa go with y" in answer(result)
    assert "sofa from 0 to" in answer(result)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(2, 5), st.integers(1, 9), st.integers(0, 99))
def test_balancing_gives_equal_strata_the_same_gaps_and_hides_no_more_than_it_must(k, size, seed):
    rng = np.random.default_rng(seed)
    strata, lengths = np.repeat(np.arange(k), size), rng.integers(1, 12, k * size)
    scattered = rng.random((k * size, 12)) < 0.2
    balanced = balance(scattered, strata, rng)
    assert (balanced >= scattered).all()
    assert len({tuple(sorted(map(bytes, balanced[strata == each]))) for each in range(k)}) == 1
    left = (~balance(np.arange(12) >= lengths[:, None], strata, rng)).sum(axis=1)
    shortest = np.sort(lengths.reshape(k, size)).min(axis=0)
    assert (np.sort(left.reshape(k, size)) == shortest).all()


def test_the_gap_test_keeps_its_level_where_gaps_and_outcomes_come_by_cluster(rng):
    clusters, p_values = np.repeat(np.arange(20), 6), []
    for _ in range(40):
        y, rate = rng.normal(size=20)[clusters], rng.uniform(0, 0.3, 20)[clusters]
        mask = rng.random((N, 16)) < rate[:, None]
        p_values += [*GapTest(check_outcome(y, N, clusters), rng).p_values([mask])]
    assert np.sum(np.array(p_values) <= 0.05) <= 4


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_selectors_of_tables_credit_values_and_not_gaps(rng, as_frame):
    X = rng.normal(size=(N, 3)) + [2, 0, 0] * CLASSES[:, None]
    X[:, :2][rng.random((N, 2)) < [0.3, 0.7] * CLASSES[:, None]] = np.nan
    if as_frame:
        X = pd.DataFrame(X).add_prefix("x")
        X["x1"] = X["x1"].round().map("level {}".format, na_action="ignore")
    tested = fs.ShadowVIMP(n_jobs=1).fit(X, CLASSES)
    assert tested.selected_ == ["x0"]
    assert tested.notes_[-1].variables == ("x0", "x1")
    only_gaps = fs.GroupRFE({"x1": [1]}, n_repeats=1, n_jobs=1).fit(X, CLASSES)
    assert only_gaps.cv_score_ < 0.65
