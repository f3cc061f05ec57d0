"""The model on each kind of outcome."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import balanced_accuracy_score

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.families import FAMILIES
from fdaselect.results.answer.prediction import on_new_samples
from fdaselect.selection.splits import make_splits
from fdaselect.simulate import smooth_curves
from fdaselect.storage.archive import pack, unpack

pytestmark = pytest.mark.filterwarnings("error")
CONCORDANCE = FAMILIES["survival"].metric


def draw(rng, n):
    """Curves, and the standardised level of a stretch of `a`."""
    curves = fs.Curves({name: smooth_curves(rng, n, 16, 2) for name in "ab"})
    level = curves.values_of("a")[:, 4:12].mean(axis=1)
    return curves, level / level.std()


def select(curves, y, **options):
    return fs.analyze(curves, y, **{"steps": ["variables"], **options})


def lifetimes(rng, n, effect):
    """`b` decides who is lost early, and nothing else."""
    curves, level = draw(rng, n)
    hazard = np.exp(effect * level) / 100
    times = rng.exponential(1 / hazard)
    lost = rng.exponential(200 * np.exp(-3 * curves.values_of("b").mean(axis=1)))
    return curves, hazard, times, lost


@pytest.fixture(scope="module")
def survival():
    curves, hazard, times, lost = lifetimes(np.random.default_rng(0), 2400, 1.0)
    seen, censored = np.minimum(times, lost), lost < times
    result = select(curves[:400], seen[:400], censored=censored[:400])
    new = pd.DataFrame({"hazard": hazard, "time": times, "observed": seen, "censored": censored})
    return unpack(BytesIO(pack(result))), curves[400:], new[400:]


def test_concordance_counts_the_pairs_that_a_plain_loop_counts(rng):
    times, predicted, censored = rng.integers(12, size=(3, 80))
    censored = censored < 4
    pairs = [
        (1 + np.sign(predicted[j] - predicted[i])) / 2
        for i, j in np.ndindex(80, 80)
        if not censored[i] and (times[i] < times[j] or (times[i] == times[j] and censored[j]))
    ]
    outcome = check_outcome(times, 80, censored=censored)
    assert outcome.score(predicted[:, None]) == pytest.approx(np.mean(pairs))


def test_the_standard_error_of_concordance_is_its_spread_over_studies(rng):
    found = []
    for _ in range(200):
        x = rng.normal(size=100)
        outcome = check_outcome(rng.exponential(np.exp(x)), 100, censored=rng.random(100) < 0.3)
        found.append(np.ravel(outcome.mean_and_error(outcome.row_scores(x[:, None])[None])))
    scores, errors = np.transpose(found)
    assert errors.mean() == pytest.approx(scores.std(), rel=0.15)


def test_the_score_of_a_censored_time_is_its_concordance_on_new_samples(survival):
    result, curves, new = survival
    assert (result.selected, result.chance_score) == (["a"], 0.5)
    table = new.assign(predicted=result.predict(curves))
    assert (
        CONCORDANCE.of_table(table) > CONCORDANCE.of_table(new.assign(predicted=-new.hazard)) - 0.02
    )
    assert result.cv_score == pytest.approx(CONCORDANCE.of_table(table), abs=0.04)
    assert "the concordance is 0.7" in " ".join(fs.describe(result, evidence=True))
    np.testing.assert_allclose(result.explain(curves).sum(axis=1), table["predicted"])


def test_survival_curves_medians_and_intervals_are_calibrated(survival):
    result, curves, new = survival
    found = result.predict_survival(curves, [0, 20, 100, 200])
    assert list(found.columns) == [0, 20, 100, 200] and list(found.index) == list(curves.ids)
    assert (found[0] == 1).all() and (np.diff(found) < 0).all()
    assert np.abs(found - np.exp(-np.outer(new.hazard, found.columns))).mean().max() < 0.07
    assert np.mean(new.time < result.predict(curves)) == pytest.approx(0.5, abs=0.05)
    lower, upper = result.predict_interval(curves).to_numpy().T
    assert lower.min() > 0
    assert new.time.between(lower, upper).mean() == pytest.approx(0.9, abs=0.04)


def test_censored_times_are_drawn_and_judged_as_bounds(survival):
    result, curves, new = survival
    ax, censored = fs.plots.held_out(result, ax=Figure().add_subplot()), result.held_out["censored"]
    assert [len(dots.get_offsets()) for dots in ax.collections] == [sum(~censored), sum(censored)]
    known = new.set_axis(curves.ids).join(result.model.predict_table(curves, 0.9))
    first, second = on_new_samples(result, known, 0.9)
    assert f"the event came in {sum(~new.censored):,}." in first
    assert second.startswith("The concordance is 0.7")


def test_what_does_not_suit_the_outcome_is_refused(survival, rng):
    result, curves, _ = survival
    with pytest.raises(fs.InputError, match="time to an event, so use"):
        result.predict_proba(curves)
    for times in ([-1], ["a year"], [np.nan]):
        with pytest.raises(fs.InputError, match="numbers of at least 0"):
            result.predict_survival(curves, times)
    with pytest.raises(fs.InputError, match="is a number"):
        select(*draw(rng, 30)).predict_survival(curves, [1])


def test_censoring_that_follows_a_null_curve_teaches_nothing(rng):
    curves, _, times, lost = lifetimes(rng, 500, 0.0)
    result = select(curves, np.minimum(times, lost), censored=lost < times)
    assert result.selected == []
    assert result.cv_score == pytest.approx(0.5, abs=0.04)
    assert result.predict_survival(curves[:1], [100]).squeeze() == pytest.approx(1 / np.e, abs=0.06)


def test_the_horizon_of_a_censored_time_rises_from_a_half(rng):
    curves = fs.Curves({"a": rng.normal(size=(150, 8))})
    times = rng.exponential(np.exp(2 * curves.values_of("a")[:, 5]))
    horizon = select(curves, np.minimum(times, 3), censored=times > 3, steps=["horizon"]).horizon
    assert np.abs(horizon.query("time < 5")["score"] - 0.5).max() < 0.08
    assert horizon.query("time >= 5")["score"].min() > 0.75


def test_folds_spread_the_events(rng):
    outcome = check_outcome(rng.random(100), 100, censored=np.arange(100) >= 10)
    assert {(split.held_out < 10).sum() for split in make_splits(outcome, 5, 3, rng)} == {2}


def test_ordered_classes_gain_from_their_trend_and_mere_codes_lose_nothing(rng):
    curves, level = draw(rng, 2120)
    grades = np.searchsorted([-1.1, -0.3, 0.3, 1.1], level + 0.8 * rng.normal(size=2120))
    codes = np.array([2, 0, 4, 1, 3])[grades]

    def log_loss(y, task):
        result = select(curves[:120], y[:120], task=task)
        assert len(result.confusion) == 25
        assert balanced_accuracy_score(y[120:], result.predict(curves[120:])) > 0.3
        return -np.log(result.predict_proba(curves[120:]).to_numpy()[range(2000), y[120:]]).mean()

    assert log_loss(grades, "ordinal") < log_loss(grades, "classification") - 0.03
    assert log_loss(codes, "ordinal") < log_loss(codes, "classification") + 0.02


@pytest.mark.parametrize("family", ["count", "number", "positive"])
def test_what_is_never_negative_is_never_predicted_so(rng, family):
    curves, level = draw(rng, 200)
    y = {
        "count": rng.poisson(np.exp(level)),
        "number": np.maximum(50 + 30 * level, 0),
        "positive": np.exp(level),
    }[family]
    result, far = select(curves, y), {"a": curves.values_of("a") - 3, "b": curves.values_of("b")}
    assert result.family == family
    assert min(result.predict(far).min(), result.predict_interval(far).min(axis=None)) >= 0
    assert result.held_out["predicted"].min() >= 0
    np.testing.assert_allclose(result.explain(far).sum(axis=1), result.predict(far), atol=1e-9)


def test_intervals_are_wider_where_the_errors_are_larger(rng):
    curves, level = draw(rng, 4500)
    y = 3 * level + np.exp(0.6 * level) * rng.normal(size=4500)
    result = select(curves[:500], y[:500])
    lower, upper = result.predict_interval(curves[500:]).to_numpy().T
    covered = pd.Series((lower <= y[500:]) & (y[500:] <= upper))
    assert 0.88 < covered.mean() < 0.93
    assert covered.groupby(pd.qcut(level[500:], 5)).mean().min() > 0.85
