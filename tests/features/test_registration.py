"""Registration parts the timing of a curve from its size."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

import fdaselect as fs

pytest.importorskip("skfda")

TIMES = np.arange(0, 400, 4.0)
GROUP = np.arange(40) % 2


def peaks(centres, heights=1.0, times=TIMES, width=24):
    return np.c_[heights * np.ones(len(centres))] * np.exp(
        -0.5 * ((times - np.c_[centres]) / width) ** 2
    )


def study(rng, later, higher):
    centres = 180 + later * GROUP + rng.normal(0, 8, 40)
    values = peaks(centres, 1 + higher * GROUP + rng.normal(0, 0.1, 40))
    values += rng.normal(0, 0.03, values.shape)
    return fs.Curves({"Pz": values}, TIMES, units={"Pz": "µV"}, time_unit="ms"), centres


@pytest.mark.parametrize(("later", "higher", "driver"), [(32, 0, "Pz_shift"), (0, 0.4, "Pz")])
def test_timing_and_size_go_to_their_own_variables(rng, later, higher, driver):
    curves, centres = study(rng, later, higher)
    parted = fs.Registration().fit_transform(curves)
    assert parted.units == {"Pz": "µV", "Pz_shift": "ms"}
    table = fs.analyze(parted, GROUP, steps="drivers").variables
    assert list(table.query("p_driver <= 0.05")["variable"]) == [driver]
    top = parted.values_of("Pz").mean(axis=0).argmax()
    errors = TIMES[top] + parted.values_of("Pz_shift")[:, top] - centres
    assert abs(errors[GROUP == 1].mean() - errors[GROUP == 0].mean()) < 2 and errors.std() < 4


@pytest.mark.parametrize(
    ("times", "sign"),
    [
        (TIMES, 1),
        (TIMES[::-1], -1),
        (np.arange(1600) / 4, 1),
        (400 * np.linspace(0, 1, 70) ** 1.5, 1),
    ],
)
def test_the_shift_is_in_the_unit_of_the_axis_and_later_is_positive(times, sign):
    centres = np.array([150, 170, 190, 210, 230])
    parted = fs.Registration().fit_transform(fs.Curves(peaks(centres, times=times), times))
    aligned = parted.values_of("x0")
    shifts = parted.values_of("x0_shift")[:, aligned.mean(axis=0).argmax()]
    np.testing.assert_allclose(shifts, sign * (centres - 190), atol=4)
    assert np.ptp(aligned, axis=0).max() < 0.1


def test_new_curves_meet_the_template_of_fit_whatever_their_company():
    first = fs.Curves(peaks([170, 180, 190]), TIMES)
    registration = pickle.loads(pickle.dumps(fs.Registration().fit(first)))
    new = peaks([220, 220, 100], [1, 5, 1])
    shifts = registration.transform(new).values_of("x0_shift")
    np.testing.assert_allclose(shifts[:, 45], [40, 40, -80], atol=4)
    np.testing.assert_array_equal(registration.transform(new[:1]).values_of("x0_shift"), shifts[:1])
    turned = clone(registration).fit(first[::-1])
    np.testing.assert_array_equal(
        turned.templates_["x0"].values, registration.templates_["x0"].values
    )


def test_gaps_stay_gaps_and_the_rest_passes_through():
    values = peaks([170, 180, 190, 200, 210])
    values[0], values[1], values[2, 80:85] = np.nan, 3.0, np.nan
    data = {"age": np.arange(5), "a": values, "flat": np.ones((5, 100)), "gear": values > 0.5}
    curves = fs.Curves(data, TIMES, ids="vwxyz")
    registration = fs.Registration(["a", "flat"])
    parted = registration.fit_transform(curves)
    names = ["a", "a_shift", "flat", "flat_shift", "gear", "age"]
    assert parted.names == list(registration.get_feature_names_out()) == names
    assert list(parted.ids) == list("vwxyz")
    np.testing.assert_array_equal(parted.values_of("gear"), curves.values_of("gear"))
    aligned, shifts = parted.values_of("a"), parted.values_of("a_shift")
    assert np.isnan(aligned[0]).all() and np.isnan(shifts[0]).all()
    assert (aligned[1] == 3).all() and not shifts[1].any()
    assert np.isnan(aligned[2]).any() and np.isfinite(shifts[1:]).all()
    assert not parted.values_of("flat_shift").any()


def test_it_is_a_step_of_a_pipeline(rng):
    curves, centres = study(rng, 32, 0)
    model = make_pipeline(fs.Registration(n_points=51), fs.BasisFeatures(), RidgeCV())
    model.set_output(transform="pandas").fit(curves[:30], centres[:30])
    assert model.score(curves.values_of("Pz")[30:], centres[30:]) > 0.9
    with pytest.raises(fs.InputError, match="fit saw 2"):
        model[1:].predict(curves.values_of("Pz"))


@pytest.mark.parametrize(
    ("settings", "data", "cause"),
    [
        ({"variables": "age"}, {"age": [1, 2]}, "Unknown curve 'age'"),
        ({}, {"a_shift": [1, 2]}, "Rename 'a_shift'"),
        ({}, {"b": np.eye(2)}, "under 3 times"),
        ({"penalty": -1}, {}, "at least 0"),
        ({"n_points": 3}, {}, "n_points"),
    ],
)
def test_what_cannot_be_registered_is_refused(settings, data, cause):
    with pytest.raises(fs.InputError, match=cause):
        fs.Registration(**settings).fit({"a": peaks([170, 180])} | data)
