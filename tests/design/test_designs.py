"""Study designs. The whole grid of error rates is in benchmarks/grid.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fdaselect as fs
from fdaselect.design import Fingerprint, draw_shuffle
from fdaselect.design.discovery import discover_design
from fdaselect.preparation.cases import Cases

ROOT = Path(__file__).parents[2]
grid = SimpleNamespace(**runpy.run_path(ROOT / "benchmarks" / "study_designs.py"))
seeded = settings(derandomize=True, deadline=None, max_examples=30)


def run(study, steps=("test", "intervals"), **options):
    return fs.analyze(study.data, study.y, steps=steps, **study.options, **options)


def design_of(X, y, groups=None, order=None):
    cases = Cases.check(Fingerprint.of_variables([X]), y, groups, order, "auto").infer_design(2)
    return cases.outcome.design, cases.rows


def test_a_part_of_the_grid_finds_every_effect_and_invents_few():
    verdicts = {}
    for name in grid.DESIGNS:
        for effect in (False, True):
            study = grid.simulate(name, 0, effect)
            verdicts[name, effect] = grid.judge(study, run(study, effort=0.3), effect)
    table = pd.DataFrame(verdicts).T
    with_effect = table.xs(True, level=1)
    assert with_effect[["test_found", "interval_found"]].all(axis=None), with_effect
    assert with_effect["overlap"].mean() > 0.8
    # Of 52 sets at 5%, more than six are false in about one run in a hundred.
    assert table[["test_false", "interval_false"]].sum().max() <= 6, table


@pytest.mark.parametrize("name", ["plain", "paired", "remaining_life", "four_aircraft"])
def test_the_stored_order_changes_nothing(rng, name):
    study = grid.simulate(name, 1, True)
    rows = rng.permutation(len(study.y))
    options = {key: each[rows] if key == "groups" else each for key, each in study.options.items()}
    shuffled = grid.Study({k: v[rows] for k, v in study.data.items()}, study.y[rows], options)
    first, second = run(study, effort=0.3), run(shuffled, effort=0.3)
    assert first.variables.equals(second.variables)
    assert first.interval_candidates.equals(second.interval_candidates)


def test_four_aircraft_are_analysed_within_aircraft():
    study = grid.simulate("four_aircraft", 2, True)
    del study.data["echo"]
    study.data["age"] = np.array([3.0, 9, 4, 20])[study.options["groups"]]
    result = run(study, ["variables", "test", "intervals"])
    assert result.selected == result.significant == list(result.intervals["variable"]) == ["cause"]
    assert "analysed within clusters" in " ".join(fs.describe(result, evidence=True))
    assert [note.variable for note in result.notes if "cannot judge" in note.message] == ["age"]


def test_tables_follow_the_same_design(rng):
    aircraft, X = np.repeat(np.arange(4), 40), rng.normal(size=(160, 3))
    X[:, 1] += 4 * aircraft
    y = X[:, 0] + 4 * aircraft + 0.5 * rng.normal(size=160)
    for selector in (fs.GroupRFE(n_repeats=1), fs.ShadowVIMP(correction="fwer")):
        assert selector.fit(X, y, groups=aircraft).selected_ == ["x0"]
        assert "within clusters" in selector.design_
    assert fs.group_importance(X, y, groups=aircraft).table["importance"].idxmax() == "x0"
    assert fs.group_importance(X, y, order=np.arange(160)).table["importance"].idxmax() == "x0"
    assert fs.group_importance(X, y).table["importance"].idxmax() == "x1"


@pytest.mark.parametrize("name", ["copies", "overlapping_windows", "drift_and_seasons"])
def test_related_rows_do_not_pass_for_prediction(rng, name):
    studies = [grid.simulate(name, seed, False) for seed in range(3)]
    assert np.mean([run(each, ["variables"]).cv_score for each in studies]) < 0.03
    study = studies[0]
    study.options.clear()
    study.data["a"] = study.data["a"] + 1e-3 * rng.normal(size=study.data["a"].shape)
    assert run(study, ["variables"]).selected, "without the design the trap must spring"


def test_serial_rows_without_an_order_are_pointed_out():
    def warns(study):
        study.options.clear()
        return any("Give their order" in note.message for note in run(study, ["intervals"]).notes)

    assert warns(grid.simulate("overlapping_windows", 0, False))
    by_outcome = grid.simulate("plain", 0, True)
    rows = np.argsort(by_outcome.y)
    assert not warns(
        grid.Study({k: v[rows] for k, v in by_outcome.data.items()}, by_outcome.y[rows])
    )


def test_an_order_may_be_dates_and_must_leave_something_to_explain():
    study = grid.simulate("drift_and_seasons", 0, True)
    by_number = run(study, ["intervals"]).intervals
    day = study.options["order"]
    study.options["order"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, unit="D")
    assert run(study, ["intervals"]).intervals.equals(by_number)
    with pytest.raises(fs.InputError, match="dates or numbers"):
        fs.analyze(study.data, study.y, order=np.char.add("day ", day.astype(str)))
    with pytest.raises(fs.InputError, match="told from a drift"):
        fs.analyze(study.data, np.argsort(np.argsort(day)), order=day)


@seeded
@given(st.lists(st.integers(1, 9), min_size=8, max_size=30), st.booleans())
def test_a_cluster_takes_all_its_rows_from_one_donor_and_none_is_used_twice(sizes, serial):
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), np.add(sizes, 1))
    y = rng.normal(size=len(clusters))
    design, rows = design_of(rng.normal(size=(len(y), 4)), y.cumsum() if serial else y, clusters)
    pairs = set(zip(clusters[rows], clusters[rows][draw_shuffle(design, rng)], strict=True))
    assert len(pairs) == len({donor for _, donor in pairs}) == len(sizes)


@seeded
@given(st.lists(st.integers(12, 40), min_size=1, max_size=7), st.booleans())
def test_among_few_clusters_a_shuffle_is_a_permutation_within_each(sizes, timed):
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    n, order = len(clusters), np.arange(len(clusters)) if timed else None
    design, rows = design_of(rng.normal(size=(n, 4)), rng.normal(size=n), clusters, order)
    donor_of = np.empty(n, int)
    donor_of[rows] = rows[draw_shuffle(design, rng)]
    assert sorted(donor_of) == list(range(n))
    assert (clusters[donor_of] == clusters).all()
    if timed:  # Neighbours stay neighbours, but where a block is cut and where it ends.
        assert (np.abs(np.diff(donor_of)) != 1).sum() < 2 * len(sizes)


def test_equal_rows_are_copies_unless_the_data_is_coarse(rng):
    fine, coarse = rng.normal(size=(50, 8)), rng.integers(2, size=(100, 8)).astype(float)
    assert design_of(np.vstack([fine, fine[:20]]), rng.normal(size=70))[0].n_units == 50
    assert design_of(coarse, rng.normal(size=100))[0].n_units == 100


def test_the_effort_scales_what_is_grown_and_that_is_recorded():
    study = grid.simulate("plain", 0, True)
    less, more = (run(study, ["variables", "test"], effort=each).work for each in (0.5, 1))
    trees = [work.groupby("step")["n_trees"].first() for work in (less, more)]
    np.testing.assert_allclose(trees[1] / trees[0], 2, rtol=0.02)
    with pytest.raises(fs.InputError, match="effort"):
        run(study, effort=0)


@pytest.mark.parametrize(
    ("name", "peer"),
    [("nasa", (85, 277)), ("erp_attention", (124, 251)), ("arch", None), ("dti", (8, 89))],
)
def test_published_studies(validation_data, name, peer):
    file = np.load(validation_data / "studies" / f"{name}.npz")
    curves = fs.Curves(file["X"], file.get("times"))
    result = fs.analyze(curves, file["y"], groups=file["groups"], steps=["test", "intervals"])
    assert result.variables["p_fwer"].item() <= 0.02
    first, last = peer or (-np.inf, np.inf)
    assert len(result.intervals.query(f"start <= {last} and end >= {first}")) > 0


def test_an_effect_that_is_steeper_within_clusters_invents_nothing_between_them():
    studies = (grid.simulate("repeated", seed, True) for seed in range(12))
    verdicts = pd.DataFrame(
        [grid.judge(s, run(s, ["intervals"], effort=0.1), True) for s in studies]
    )
    assert verdicts["interval_found"].all()
    assert verdicts["interval_false"].sum() <= 2


@pytest.mark.parametrize("cap", [np.inf, 8])
@pytest.mark.parametrize("given", [False, True])
def test_a_life_cycle_keeps_its_order_though_no_curve_shows_it(rng, cap, given):
    units, age = np.divmod(np.arange(10 * 12), 12)
    left = np.minimum(11.5 - age + units / 20, cap)[:, None]
    fingerprint = Fingerprint.of_variables([rng.normal(size=(len(age), 16))])
    stored, order = (rng.permutation(len(age)), 1.0 * age) if given else (np.arange(len(age)), None)
    design = discover_design(left, fingerprint, units, order, stored)
    assert (np.diff(design.sequence.reshape(10, 12)) < 0).all()
    assert design.stages is not None
    by_outcome = np.argsort(np.argsort(left[:, 0] + rng.random(len(age))))
    noisy = np.sort(rng.normal(size=len(age)))[by_outcome, None]
    assert discover_design(noisy, fingerprint, units, None, by_outcome).sequence is None
