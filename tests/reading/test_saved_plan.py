"""A model that version 0.2.0 saved, with a reading plan of version 1, scores as it did.

Its simulated logs and its fleet file meet each rule that has changed since: short events, angles
and units in arithmetic, single precision, short gaps, and a condition that holds already.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.cli.app import app

SAVED = Path(__file__).parent / "saved_plan_1"


def test_the_command_gives_the_scores_that_it_gave(tmp_path):
    arguments = ["score", SAVED / "results", SAVED / "logs", "--out", tmp_path / "scores.csv"]
    assert not app(list(map(str, arguments)), standalone_mode=False)
    now, then = pd.read_csv(tmp_path / "scores.csv"), pd.read_csv(SAVED / "scores.csv")
    assert now["id"].tolist() == then["id"].tolist()
    assert now["predicted"].tolist() == pytest.approx(then["predicted"].tolist(), rel=1e-6)


def test_the_plan_gives_the_values_that_it_gave_and_todays_rules_others():
    plan = fs.load_result(SAVED / "results").reading_plan
    curves = fs.read_dataset(SAVED / "logs", plan=plan).curves
    with np.load(SAVED / "values.npz") as then:
        assert sorted(then) == sorted(curves.names)
        for name in then:
            np.testing.assert_array_equal(curves.values_of(name), then[name], err_msg=name)
    today = fs.read_dataset(SAVED / "logs", **plan["options"]).curves
    assert len(today) > len(curves)
    assert today.values_of("wind").mean() < curves.values_of("wind").mean() - 20
