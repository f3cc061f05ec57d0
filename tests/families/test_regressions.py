"""Each family's regression against another program or a numerical derivative, and its reading."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import PoissonRegressor

import fdaselect as fs
from fdaselect.core.linear import standardised
from fdaselect.design.outcome import check_outcome


def family_of(y, task="auto", censored=None):
    return check_outcome(y, len(y), None, task, censored).family.transformed(task == "auto")


def test_a_count_is_fitted_as_by_poisson_regression(rng):
    X = standardised(rng.normal(size=(2000, 2)))
    y = rng.poisson(np.exp(0.5 + X @ [0.6, -0.3]))
    expected = PoissonRegressor(alpha=0, tol=1e-9).fit(X, y).coef_
    np.testing.assert_allclose(family_of(y).fit(X, np.asarray).coefficients, expected, 1e-3)


def test_times_are_fitted_by_the_partial_likelihood_with_ties(rng):
    X = standardised(rng.normal(size=(600, 2)))
    times, lost = np.ceil(10 * rng.exponential(np.exp(-X @ [0.8, -0.4]))), rng.random(600) < 0.3

    def loss(weights):
        at_risk = times[~lost, None] <= times
        return (logsumexp(X @ weights, axis=-1, b=at_risk) - X[~lost] @ weights).sum()

    expected, fit = minimize(loss, np.zeros(2)), family_of(times, censored=lost).fit(X, np.asarray)
    np.testing.assert_allclose(fit.coefficients, expected.x, 0.01)
    np.testing.assert_allclose(np.square(fit.influence).sum(axis=0), fit.variances, 0.3)
    assert fit.residuals.sum() == pytest.approx(0, abs=1e-6)


def test_ordered_classes_give_the_common_odds_ratio(rng):
    x = standardised(rng.normal(size=(20_000, 1)))
    y = np.digitize(0.7 * x[:, 0] + rng.logistic(size=20_000), [-1, 0, 2])
    assert family_of(y, "ordinal").fit(x, np.asarray).coefficients == pytest.approx(0.7, abs=0.04)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("number", lambda rng: rng.normal(1600, 200, 300).round()),
        ("number", lambda rng: rng.integers(0, 300, 300)),
        ("number", lambda rng: rng.standard_t(1.5, 300)),
        ("positive", lambda rng: 100 * np.exp(rng.normal(size=300))),
        ("count", lambda rng: rng.poisson(2, 300)),
        ("count", lambda rng: rng.negative_binomial(1, 0.2, 300)),
        ("ordinal", lambda rng: rng.integers(0, 5, 300)),
        ("ordinal", lambda rng: pd.Categorical(rng.choice(list("abc"), 300), ordered=True)),
        ("multiclass", lambda rng: rng.choice(list("abc"), 300)),
        ("binary", lambda rng: rng.integers(1, 3, 300)),
    ],
)
def test_the_kind_of_outcome_is_recognised(rng, name, make):
    assert family_of(make(rng)).name == name


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (list("abc") * 10, {"task": "ordinal"}, "order of the classes"),
        (np.arange(30) - 5, {"task": "count"}, "negative"),
        (np.arange(30.0), {"censored": np.arange(30) % 3}, "true or 1"),
        (np.arange(30.0), {"censored": np.ones(30, bool)}, "came in 0 of 30"),
        (np.arange(30.0), {"censored": np.zeros(30), "task": "count"}, "cannot be 'count'"),
    ],
)
def test_an_outcome_that_does_not_suit_its_task_is_refused(rng, y, options, cause):
    with pytest.raises(fs.InputError, match=cause):
        fs.analyze(rng.normal(size=(30, 8)), y, **options)
