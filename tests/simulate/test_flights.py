import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.simulate import approaches

ROOT = Path(__file__).parents[2]


def planted_causes(simulation):
    columns = [np.ones(len(simulation.y)), simulation.curves.scalars["weight_t"]]
    for name, start, end in simulation.intervals:
        curve = simulation.curves.variables[name]
        columns.append(curve.values[:, (curve.times >= start) & (curve.times <= end)].mean(axis=1))
    return np.column_stack(columns)


def test_the_seed_decides_the_flights():
    first, again, other = (approaches(20, random_state=seed) for seed in (1, 1, 2))
    assert first.y.equals(again.y)
    assert not first.y.equals(other.y)
    for name, curve in first.curves.variables.items():
        assert np.array_equal(curve.values, again.curves.variables[name].values)


def test_approaches_end_on_the_runway_and_say_they_are_simulated():
    simulation = approaches()
    variables = simulation.curves.variables
    assert (variables["altitude"].values[:, -1] == 0).all()
    assert (np.diff(variables["altitude"].values) <= 0).all()
    assert {(curve.step, curve.times[-1]) for curve in variables.values()} == {(1, 0), (4, 0)}
    assert all(curve.unit for curve in variables.values())
    assert len(set(simulation.groups)) == 30
    assert "simulated" in simulation.curves.notes[0].message


def test_the_stated_causes_explain_the_outcome_and_leave_nothing_to_the_rest():
    simulation = approaches(3000)
    causes = planted_causes(simulation)
    slopes = np.linalg.lstsq(causes, simulation.y)[0]
    residual = simulation.y - causes @ slopes
    assert slopes[1:] == pytest.approx([22, 26, 28], abs=0.7)
    assert residual.var() < 0.06 * simulation.y.var()
    for curve in simulation.curves.variables.values():
        varying = pd.DataFrame(curve.values[:, curve.values.std(axis=0) > 0])
        assert varying.corrwith(residual).abs().max() < 0.08


def test_no_flights_is_refused():
    with pytest.raises(fs.InputError, match="n_flights"):
        approaches(0)


def test_the_sample_files_are_what_the_script_writes(tmp_path):
    runpy.run_path(ROOT / "examples" / "make_sample_data.py")["write_sample_data"](tmp_path)
    for name in ("approaches.csv", "outcomes.csv"):
        assert pd.read_csv(tmp_path / name).equals(pd.read_csv(ROOT / "data" / name))
    assert pd.read_csv(tmp_path / "approaches.csv")["flaps"].isna().mean() == 0.75
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_000_000
