"""What a result shows, and what it keeps out of sight."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.storage.archive import pack, unpack

RELEASED = """
target target_unit task n_samples n_clusters n_cases class_counts positive design alpha cv_score
scalar_score auc model chance_score time_name time_unit time_zero axis_falls units settings
versions reading_plan notes variables resembles error_curve held_out confusion bands history levels
level_error_curves level_time interval_candidates region_pieces scalar_effects dependence rule
horizon time_importance time_curve profiles denoised twins work
"""


def test_every_released_name_works_and_internals_are_not_listed(answered):
    assert set(RELEASED.split()) <= set(answered.stored())
    assert all(getattr(answered, name) is each for name, each in answered.stored().items())
    assert {"answer", "intervals", "cv_score"} <= set(dir(answered))
    assert not {"critical_values", "region_pieces"} & set(dir(answered))


def test_a_changed_copy_leaves_the_original_as_it_was(answered):
    assert replace(answered, time_unit="h").at_alpha(0.1).time_unit == "h"
    assert answered.time_unit == "s"
    with pytest.raises(AttributeError):
        answered.time_unit = "h"
    with pytest.raises(TypeError, match="no time_units"):
        replace(answered, time_units="h")


def test_single_samples_are_saved_only_on_request(answered):
    result = replace(
        answered, samples=pd.DataFrame({"observed": [1.0]}, pd.Index(["N1"], name="id"))
    )
    assert unpack(BytesIO(pack(result))).samples.empty
    assert list(unpack(BytesIO(pack(result, show_ids=True))).samples.index) == ["N1"]


def test_every_curve_has_quartiles_and_none_is_a_sample(rng):
    """These curves never cross, so a plain median would be one of them."""
    fuel = rng.normal(size=(45, 1)) - np.linspace(0, 1, 8)
    curves = {"fuel": fuel, "noise": rng.normal(size=(45, 8))}
    result = fs.analyze(curves, rng.normal(size=45), steps=["drivers"], effort=0.2, n_jobs=1)
    assert set(result.profiles["variable"]) == set(curves)
    drawn = result.profiles.query("variable == 'fuel' and time == 0")[["lower", "median", "upper"]]
    assert np.abs(drawn.to_numpy().ravel() - fuel[:, :1]).min() > 1e-5
    assert drawn["median"].mean() == pytest.approx(np.median(fuel[:, 0]), abs=0.3)
