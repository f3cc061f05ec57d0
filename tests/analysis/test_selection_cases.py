"""Inputs on which selection tools are known to go wrong."""

import numpy as np
import pytest

import fdaselect as fs
from fdaselect.selection.learners import ForestLearner
from fdaselect.simulate import smooth_curves


def curves(rng, n_samples, n_variables, n_times=16):
    return {f"v{k}": smooth_curves(rng, n_samples, n_times, 2) for k in range(n_variables)}


def level(values):
    mean = values[:, 4:12].mean(axis=1)
    return (mean - mean.mean()) / mean.std()


def select(data, y, **options):
    return fs.analyze(data, y, steps=["variables"], **options)


def first(result, n):
    return set(result.variables["variable"][:n])


def test_many_noise_groups_give_nothing_and_say_so(rng):
    result = select(curves(rng, 60, 200, 4), rng.normal(size=60))
    assert result.selected == []
    assert result.cv_score < 0.05
    assert list(result.variables["rank"]) == list(range(1, 201))
    assert "No variable" in " ".join(fs.describe(result, evidence=True))


def test_three_useful_among_twenty_noise_groups(rng):
    data = curves(rng, 200, 23)
    y = sum(level(data[f"v{k}"]) for k in range(3)) + 0.5 * rng.normal(size=200)
    result = select(data, y)
    assert set(result.selected) == {"v0", "v1", "v2"}
    assert result.variables["frequency"][:3].min() > 0.9


@pytest.mark.parametrize("n_variables", [1, 3])
def test_every_group_strong(rng, n_variables):
    data = curves(rng, 200, n_variables)
    result = fs.analyze(data, sum(map(level, data.values())), steps=["variables", "test"])
    assert set(result.selected) == set(result.significant) == set(data)


def test_order_changes_nothing_and_units_hardly_anything(rng):
    data = curves(rng, 120, 5)
    y = 2 * level(data["v3"]) + level(data["v1"]) + 0.3 * rng.normal(size=120)
    result = select(data, y)
    assert select(dict(reversed(data.items())), y).variables.equals(result.variables)
    converted = {name: 1e4 * values + 300 for name, values in data.items()}
    other = select(converted | {"v1": 1e-9 * data["v1"]}, y)
    assert other.selected == result.selected == ["v3", "v1"]
    assert other.cv_score == pytest.approx(result.cv_score, abs=0.01)


@pytest.mark.parametrize("how", ["held", "interpolated"])
def test_an_upsampled_variable_keeps_its_rank(rng, how):
    data = curves(rng, 150, 4)
    y = 3 * level(data["v0"]) + 2 * level(data["v1"]) + level(data["v2"])
    fine = np.repeat(data["v1"], 8, axis=1)
    if how == "interpolated":
        fine = np.array([np.interp(np.arange(128) / 8, range(16), row) for row in data["v1"]])
    before, after = (select(data | {"v1": each}, y).variables for each in (data["v1"], fine))
    assert list(before["variable"][:2]) == ["v0", "v1"]
    assert after.equals(before)


def test_informative_curves_come_before_noise_scalars(rng):
    data = curves(rng, 150, 4, 64)
    y = sum(map(level, data.values())) + rng.normal(size=150)
    scalars = {f"s{k}": rng.normal(size=150) for k in range(5)}
    assert first(select(data | scalars, y), 4) == set(data)


def test_an_informative_scalar_comes_before_noise_curves(rng):
    data = curves(rng, 120, 20, 32) | {"weight": rng.normal(size=120)}
    result = fs.analyze(data, data["weight"] + rng.normal(size=120), steps=["variables", "test"])
    assert result.selected == result.significant == ["weight"]


def test_a_text_scalar_is_a_category_and_many_categories_are_no_advantage(rng):
    runway = rng.integers(6, size=200)
    data = curves(rng, 200, 2) | {
        "runway": np.array(["09", "13L", "13R", "27", "31", "NA"])[runway],
        "pilot": rng.integers(60, size=200).astype(str),
    }
    result = select(data, runway % 2 + 0.4 * rng.normal(size=200))
    importance = result.variables.set_index("variable")["importance"]
    assert result.selected == ["runway"]
    assert abs(importance["pilot"]) < 0.05 * importance["runway"]


@pytest.mark.parametrize(("n_samples", "n_events"), [(200, 10), (5000, 50)])
def test_rare_events(rng, n_samples, n_events):
    data = curves(rng, n_samples, 6)
    risk = level(data["v4"]) + 0.4 * rng.normal(size=n_samples)
    result = fs.analyze(data, risk >= np.sort(risk)[-n_events], steps=["variables", "test"])
    assert result.selected == result.significant == ["v4"]
    assert result.variables["importance"].abs().gt(0).all()
    assert result.cv_score > 0.8


def test_each_class_has_its_own_variable(rng):
    data, y = curves(rng, 240, 8), np.arange(240) % 3
    for k in range(3):
        data[f"v{k}"][y == k, 4:12] += 1.5
    result = fs.analyze(data, y, steps=["variables", "test"])
    assert result.task == "classification"
    assert first(result, 3) == set(result.significant) == {"v0", "v1", "v2"}


def test_a_channel_that_only_marks_the_aircraft_is_not_found(rng):
    aircraft = np.repeat(np.arange(20), 20)
    data = curves(rng, 400, 4)
    data["v0"] += 5 * rng.normal(size=(20, 1))[aircraft]
    y = rng.normal(size=20)[aircraft] + 0.2 * rng.normal(size=400)
    result = fs.analyze(data, y, groups=aircraft, steps=["variables", "test", "intervals"])
    assert result.selected == result.significant == []
    assert result.intervals.empty
    assert result.cv_score < 0.05
    assert [note.variable for note in result.notes if note.kind == "caution"] == ["v0"]
    assert select(data, y).selected == ["v0"], "without clusters the trap must spring"


def test_twin_sensors(rng):
    data = curves(rng, 150, 5)
    data["twin"] = data["v0"] + 0.02 * rng.normal(size=data["v0"].shape)
    y = level(data["v0"]) + 0.5 * rng.normal(size=150)
    for name in ("v1", "v2", "v3", "v4"):  # Unrelated in this very sample, and not only in law.
        data[name] -= np.outer(y - y.mean(), (y - y.mean()) @ data[name]) / (150 * y.var())
    result = fs.analyze(data, y, steps=["variables", "test", "intervals"])
    assert result.selected in (["v0"], ["twin"])
    assert set(result.significant) == set(result.intervals["variable"]) == {"v0", "twin"}
    assert sorted(result.intervals["stands_in_for"]) in (["", "v0"], ["", "twin"])
    assert result.twins[["first", "second"]].to_numpy().tolist() == [["v0", "twin"]]


@pytest.mark.parametrize("n_columns", [6, 60])
def test_an_outcome_driven_by_the_extreme_tail(rng, n_columns):
    X = rng.normal(size=(20_000, n_columns))
    y = 5.0 * (X[:, 2] > np.quantile(X[:, 2], 0.998)) + rng.normal(size=20_000)
    table = fs.group_importance(X, y, n_trees=30).table
    assert table["importance"].idxmax() == "x2"
    assert table["importance"]["x2"] == pytest.approx(2 * 25 * 0.002, rel=0.4)


def test_elimination_finds_the_extreme_tail(rng):
    X = rng.normal(size=(20_000, 4))
    y = 5.0 * (X[:, 2] > np.quantile(X[:, 2], 0.998)) + 0.2 * rng.normal(size=20_000)
    assert fs.GroupRFE(n_trees=12).fit(X, y).selected_ == ["x2"]


def test_many_groups_take_few_refits(rng, monkeypatch):
    sizes, assess = [], ForestLearner.assess

    def counting(self, groups, split, seed):
        sizes.extend([] if len(split.held_out) else [len(groups)])
        return assess(self, groups, split, seed)

    monkeypatch.setattr(ForestLearner, "assess", counting)
    X = rng.normal(size=(150, 186))
    assert set(fs.GroupRFE(n_repeats=1).fit(X, X[:, 7] + X[:, 99]).selected_) == {"x7", "x99"}
    assert sizes[0] == 186
    assert len(sizes) < 25


def test_a_missing_channel_says_nothing_about_the_outcome(rng):
    data, y = curves(rng, 200, 3), rng.normal(size=200)
    data["v1"][y > 0.4] = np.nan
    result = fs.analyze(data, y, steps=["variables", "test"])
    assert result.selected == result.significant == []
    (note,) = result.notes
    assert (note.kind, note.variable, len(note.ids)) == ("filled", "v1", (y > 0.4).sum())
