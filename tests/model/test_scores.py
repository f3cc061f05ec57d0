"""What the scores and `importance` mean. The figures come from benchmarks/scores.py."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, r2_score

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.model.weighted_rows import WeightedRows
from fdaselect.selection.splits import make_splits
from fdaselect.simulate import smooth_curves

pytestmark = pytest.mark.filterwarnings("error")


def select(data, y, **options):
    return fs.analyze(data, y, **{"steps": ["variables"], **options})


@pytest.mark.parametrize("n", [26, 100])
@pytest.mark.parametrize("spoil", [np.round, lambda noise: noise.cumsum(axis=1)])
def test_noise_does_not_tell_before_from_after(rng, n, spoil):
    results = [
        select({"a": spoil(rng.normal(size=(n, 16)))}, np.arange(n) >= n // 2, order=np.arange(n))
        for _ in range(4)
    ]
    assert np.mean([result.cv_score for result in results]) == pytest.approx(0.5, abs=0.05)


def test_training_rows_are_adjusted_without_those_held_out(rng):
    from scipy.sparse import csr_array

    nuisance, rows = np.vander(np.linspace(0, 1, 50), 4), np.arange(10, 50)
    y = rng.normal(size=(50, 1))
    training = WeightedRows(check_outcome(y, 50), rows, csr_array(nuisance))
    on_all = y - nuisance @ np.linalg.lstsq(nuisance, y)[0]
    on_own = y[rows] - nuisance[rows] @ np.linalg.lstsq(nuisance[rows], y[rows])[0]
    np.testing.assert_allclose(training.centred(on_all[rows]), on_own, atol=1e-9)


def paired(rng, n_subjects, effect):
    subjects, y = np.arange(2 * n_subjects) // 2, np.arange(2 * n_subjects) % 2
    curves = 3 * smooth_curves(rng, n_subjects, 32)[subjects] + 0.2 * rng.normal(size=(len(y), 32))
    curves += effect * y[:, None]
    return {"a": curves}, y, subjects


@pytest.mark.parametrize("n_subjects", [7, 8])
def test_paired_subjects_get_a_score_within_them_and_one_on_new_ones(rng, n_subjects):
    data, y, subjects = paired(rng, n_subjects, 1)
    result, (new, truth, _) = select(data, y, groups=subjects), paired(rng, 500, 1)
    assert result.within_score > 0.9
    assert result.cv_score == pytest.approx(
        balanced_accuracy_score(truth, result.predict(new)), abs=0.2
    )
    text = " ".join(fs.describe(result, evidence=True))
    assert f"On groups that were held out the balanced accuracy is {result.cv_score:.2f}" in text
    assert f"compared with their mean, it is {result.within_score:.2f}" in text


@pytest.mark.parametrize("n_subjects", [7, 8])
def test_a_partner_does_not_give_the_class_away(rng, n_subjects):
    studies = [paired(rng, n_subjects, 0) for _ in range(8)]
    scores = [select(data, y, groups=subjects).within_score for data, y, subjects in studies]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.15)


def test_the_score_hardly_moves_with_the_seed(validation_data):
    data = np.load(validation_data / "studies" / "cd4.npz")
    scores = [select({"cd4": data["X"]}, data["y"], random_state=k).cv_score for k in range(8)]
    assert np.ptp(scores) < 0.12
    assert min(scores) > 0.25


def test_importance_is_the_same_whatever_the_steps(rng):
    data = {name: smooth_curves(rng, 100, 16, 2) for name in "ab"} | {"mass": rng.normal(size=100)}
    y = data["a"][:, 5] + data["mass"] + rng.normal(size=100)
    selected, located = (
        select(data, y, steps=[step]).variables.set_index("variable")
        for step in ("variables", "intervals")
    )
    measures = ["importance", "rescaled"]
    assert selected[measures].sort_index().equals(located[measures].sort_index())
    assert selected["elimination_score"].idxmin() == "b"


def test_the_score_is_that_of_the_tables(rng):
    curves = smooth_curves(rng, 150, 16, 2)
    y = curves[:, 5] + 0.5 * rng.normal(size=150)
    classes, number = select({"a": curves}, y > 0.3), select({"a": curves}, np.maximum(y + 1, 0))
    counts = classes.confusion["count"].to_numpy().reshape(2, 2)
    assert counts.sum() == 150
    assert classes.cv_score == pytest.approx(np.mean(np.diag(counts) / counts.sum(axis=1)))
    assert number.cv_score == pytest.approx(r2_score(*number.held_out.to_numpy().T))


def test_adjust_for_may_be_a_generator(rng):
    mass = rng.normal(size=80)
    data = {"mass": mass, "echo": mass[:, None] + 0.1 * smooth_curves(rng, 80, 16, 2)}
    result = select(data, mass + 0.3 * rng.normal(size=80), adjust_for=(n for n in ["mass"]))
    assert list(result.settings["adjust_for"]) == result.selected == ["mass"]


def test_folds_spread_a_number_and_differ_between_repeats(rng):
    y = rng.normal(size=100)
    splits = make_splits(check_outcome(y, 100), 5, 2, rng)
    assert max(abs(y[split.held_out].mean() - y.mean()) for split in splits) < 0.1
    assert len({tuple(split.held_out) for split in splits}) == 10
