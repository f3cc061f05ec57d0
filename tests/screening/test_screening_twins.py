"""The vectorised parts of screening, each beside a slow and obvious twin."""

from itertools import pairwise

import numpy as np
import pytest

from fdaselect.screening.calibration import Calibration, Tail
from fdaselect.screening.relations import find_partners
from fdaselect.screening.standardising import fit_scales, last_before_gap
from fdaselect.screening.summaries import second_differences, stretches_of


@pytest.mark.parametrize("n_times", [3, 21, 100])
def test_summaries_are_those_of_each_stretch(rng, n_times):
    values = rng.integers(3, size=(6, n_times)).astype(np.float32)
    values[0, 1] = values[1, : n_times // 2] = np.nan
    stretches = stretches_of(n_times)
    cells = stretches.cells(values)
    means, blanks = stretches.contrasts(cells)[0], stretches.blanks(cells)
    repeats = stretches.repeats(values)
    assert (stretches.starts[-1], stretches.stops[-1]) == (0, n_times)
    for sample, curve in enumerate(values):
        ages, places = [0] * n_times, np.flatnonzero(~np.isnan(curve))
        for before, after in pairwise(places):
            if curve[before] == curve[after] and after - before <= 4:
                ages[before + 1 : after + 1] = ages[before] + 1 + np.arange(after - before)
        for k, at in enumerate(map(slice, stretches.starts, stretches.stops)):
            known = curve[at][~np.isnan(curve[at])]
            mean = known.mean() if len(known) else np.nan
            assert means[k, sample] == pytest.approx(mean, nan_ok=True)
            assert blanks[k, sample] == np.isnan(curve[at]).sum() ** 2
            assert repeats[k, sample] == np.square(ages[at]).sum()


def test_second_differences_reach_across_short_holes_only():
    values = np.array([[0, 1, 4, 9, 16, 25, 36, 49, 64], [0, 1, 2, 3, 4, 5, 6, 7, 8.0]])[[0, 1, 1]]
    values[0, 7] = values[1, [2, 4, 5]] = values[2, 2:6] = np.nan
    nan = np.nan
    expected = [[2, 2, 2, 2, 2, 4, nan], [0, nan, 0, nan, nan, 0, 0], [nan] * 6 + [0]]
    np.testing.assert_allclose(second_differences(values), expected, atol=1e-12)


@pytest.mark.parametrize("size", [1, 4])
def test_a_held_out_scale_is_that_of_the_other_clusters(rng, size):
    values, clusters = rng.normal(500, 2, (3, 22)).astype(np.float32), np.arange(22) // size
    values[1, ::5] = np.nan
    whole, held_out = fit_scales(values, clusters, 0.5)
    np.testing.assert_allclose(whole.centre[:, 0], np.nanmean(values, axis=1), rtol=1e-6)
    for k, cluster in enumerate(clusters):
        others = values[:, clusters != cluster].astype(float)
        spread = np.hypot(np.nanstd(others, axis=1, ddof=3), 0.5)
        np.testing.assert_allclose(held_out.centre[:, k], np.nanmean(others, axis=1), rtol=1e-6)
        np.testing.assert_allclose(held_out.spread[:, k], spread, rtol=1e-4)


def test_ranks_weigh_each_other_cluster_alike(rng):
    clusters = np.repeat(np.arange(8), [1, 1, 2, 3, 5, 8, 8, 12])
    scores, new = rng.integers(20, size=40) / 10, np.array([-1, 0.7, 1.2, 9])
    fitted = Calibration.fit(scores, clusters)
    by_rank = Calibration(fitted.steps, fitted.weights_from, Tail(np.inf, 1, 1))

    def p_value(score, others):
        return (1 + sum((scores[clusters == k] >= score).mean() for k in others)) / (
            1 + len(others)
        )

    np.testing.assert_allclose(by_rank.p_values(new), [p_value(s, range(8)) for s in new])
    own = [
        max(p_value(score, set(range(8)) - {k}), (scores >= score).mean())
        for score, k in zip(scores, clusters, strict=True)
    ]
    np.testing.assert_allclose(by_rank.own_p_values(scores, clusters), own)


def test_the_tail_holds_its_level_beyond_the_ranks(rng):
    """An exponential score exceeds x with the chance exp(-x), so no new ones need be drawn."""
    grid, chances = np.linspace(0, 40, 4000), []
    for _ in range(200):
        p_values = Tail.fit(rng.exponential(size=30), np.arange(30)).p_values(grid)
        chances.append(np.exp(-grid[np.argmax(p_values <= 0.005)]))
    assert 0.0005 < np.mean(chances) < 0.005


def test_a_gap_is_sought_only_among_the_highest_values(rng):
    values = np.tile(np.sort(rng.exponential(size=100)), (3, 1))
    values[1, 94:] += 10
    values[2, 70:] += 10
    assert (
        last_before_gap(values, 0.1, 0.1)[:, 0].tolist() == values[range(3), [99, 93, 99]].tolist()
    )


def test_partners_have_the_slopes_of_least_squares_on_any_grid(rng):
    a, b, c = rng.normal(size=(3, 32, 100)).astype(np.float32)
    means = {"a": a, "b": b, "c": c, "sum": 2 * a - b + 0.1 * c.T.reshape(32, 100), "slow": a[::2]}
    times = {name: np.arange(32.0)[:: 32 // len(each)] for name, each in means.items()}
    partners = find_partners(means, times, 100)
    assert {p.name: p.slope for p in partners["sum"][:2]} == pytest.approx({"a": 2, "b": -1}, 0.05)
    assert partners["c"] == ()
    assert (partners["slow"][0].name, partners["slow"][0].cells.tolist()) == (
        "a",
        [*range(0, 32, 2)],
    )
