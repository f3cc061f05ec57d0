"""The model's parts against plain computations."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.linear_model import BayesianRidge, LogisticRegression

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.families.links.number import NumberLink, error_quantiles
from fdaselect.features.columns import learn_columns, make_projections
from fdaselect.forest import CodedColumns, grow_nodes, rank_codes
from fdaselect.model import ridge
from fdaselect.model.blending import HeldOutStack
from fdaselect.model.table import tabulate_inputs
from fdaselect.model.trees import Trees


@pytest.mark.parametrize("n_columns", [12, 90])
def test_either_form_of_the_ridge_solves_the_normal_equations(rng, n_columns):
    Z, y, prior = rng.normal(size=(40, n_columns)), rng.normal(size=(40, 2)), rng.random(3)
    blocks = np.arange(n_columns) * 3 // n_columns
    inverse = np.linalg.inv(Z.T @ Z + np.diag(1 / prior[blocks]))
    for form in (ridge.PrimalSolver, ridge.DualSolver):
        weights, error, used = form(Z, y, blocks)(prior)
        assert error == pytest.approx(np.square(y - Z @ weights).sum())
        np.testing.assert_allclose(weights, inverse @ Z.T @ y, atol=1e-10)
        np.testing.assert_allclose(
            used, np.bincount(blocks, np.diag(inverse @ Z.T @ Z)), atol=1e-10
        )


def test_the_penalties_are_the_likeliest_and_a_block_of_noise_is_silenced(rng):
    Z = rng.normal(size=(200, 40))
    y = Z[:, :10] @ rng.normal(size=(10, 1)) + 3 * rng.normal(size=(200, 1))
    Z, y = Z - Z.mean(axis=0), y - y.mean()
    even, adaptive = ridge.fit_ridges(Z, y, (np.arange(40) >= 10).astype(int), 200)
    np.testing.assert_allclose(even[:, 0], BayesianRidge().fit(Z, y[:, 0]).coef_, atol=0.01)
    assert np.abs(adaptive[10:]).sum() < 0.5 * np.abs(even[10:]).sum()


def test_the_blend_of_classes_is_a_logistic_regression_without_negative_weights(rng):
    signal, y = rng.normal(size=(2, 4000)), np.arange(4000) % 2
    signal += np.outer([1, -1], y - 0.5)
    deviations = np.stack([-signal.T, signal.T], axis=2) / 2
    rows, guesses = np.arange(4000), np.full((4000, 2), 0.5)
    found = HeldOutStack(
        check_outcome(y, 4000), ["a", "b"], rows, rows % 5, guesses, deviations
    ).weights()
    plain = LogisticRegression(C=1e6, fit_intercept=False).fit(signal[:1].T, y)
    np.testing.assert_allclose(found, [plain.coef_.item(), 0], atol=0.01)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_the_shares_of_kept_trees_add_up_to_a_walk_down_each(rng, n_classes):
    X = rng.normal(size=(150, 20))
    y = np.digitize(X[:, 3], [-1, 0.5]) if n_classes else 100 + 5 * X[:, 3]
    codes, seed = rank_codes(X), np.random.SeedSequence(0)
    options = {"n_trees": 8, "n_tried": 20, "seed": seed, "max_rows": 1000, "n_jobs": 1}
    nodes = grow_nodes(CodedColumns(codes, np.zeros(20, bool)), check_outcome(y, 150), **options)
    weight = np.arange(1.0, n_classes + 1)
    size = rng.integers(9, size=len(nodes.child))
    trees = Trees(*nodes, size, weight)

    def walk(row, node):
        while nodes.child[node]:
            node = nodes.child[node] + (row[nodes.column[node]] > nodes.threshold[node])
        return np.diag(weight)[int(nodes.vote[node])] if n_classes else [nodes.vote[node]]

    plain = np.array([np.mean([walk(row, root) for root in nodes.roots], axis=0) for row in codes])
    plain /= plain.sum(axis=1, keepdims=True) if n_classes else 1
    shares = trees.shares(codes, (np.arange(20) == 3).astype(int), 2)
    np.testing.assert_allclose(trees.base + shares.sum(axis=1), plain, 1e-6, 1e-9)
    np.testing.assert_allclose(trees.predict(codes), plain, 1e-6, 1e-9)
    assert np.abs(shares[:, 1]).sum() > 10 * np.abs(shares[:, 0]).sum()
    assert np.corrcoef(plain.argmax(axis=1) if n_classes else plain[:, 0], y)[0, 1] > 0.97


@pytest.mark.parametrize("n_units", [24, 8])
def test_error_quantiles_cover_a_new_unit(rng, n_units):
    units, covered = np.arange(24) % n_units, []
    for _ in range(600):
        residuals = 0.95 * rng.normal(size=n_units)[units] + 0.0975**0.5 * rng.normal(size=24)
        covered.append(2 * ndtr(error_quantiles(residuals, units)[160]) - 1)
    assert np.mean(covered) == pytest.approx(0.8, abs=0.025)


def test_a_link_goes_on_beyond_its_knots_but_not_below_zero():
    scores = np.linspace(0, 1, 50)
    link = NumberLink(scores, 1 + 2 * scores, True, np.ones((2, 1)), np.ones(201))
    np.testing.assert_allclose(link.predict(np.c_[[-5, -0.25, 0.5, 2]]), [0, 0.5, 2, 5])


def test_columns_taken_from_the_forest_equal_those_computed_afresh(rng):
    curves, features = fs.Curves({"a": 900 + rng.normal(size=(40, 64))}), fs.WaveletFeatures()
    learned = learn_columns(curves, make_projections(curves, features.projection), standardise=True)
    with patch.object(features, "projection", side_effect=AssertionError("computed again")):
        (taken,) = tabulate_inputs(curves, features, 20, learned=learned)
    np.testing.assert_array_equal(taken.values, tabulate_inputs(curves, features, 20)[0].values)
    np.testing.assert_allclose(taken.values, taken.input.columns(curves), atol=1e-6)


@pytest.mark.parametrize("n_samples", [21, 40, 41])
def test_no_band_of_a_model_is_one_sample_where_curves_do_not_cross(rng, n_samples):
    fuel = rng.uniform(0, 1000, (n_samples, 1)) - np.arange(32) + rng.random((n_samples, 32)) / 100
    (table,) = tabulate_inputs(fs.Curves({"fuel": fuel}), fs.WaveletFeatures(), 20)
    bands = table.input.source.bands
    assert np.abs(bands[:, None] - fuel).max(axis=2).min() > 0.01
    np.testing.assert_allclose(bands[2], np.median(fuel, axis=0), atol=50)
