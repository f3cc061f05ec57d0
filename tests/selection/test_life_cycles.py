"""A shadow must say nothing about the outcome, even where every unit runs the same course."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import rankdata

import fdaselect as fs
from fdaselect.core.linear import standardised
from fdaselect.design import Fingerprint
from fdaselect.forest import rank_codes
from fdaselect.preparation.cases import Cases
from fdaselect.selection.shadow_rows import draw_shadow_rows, shadow_source

grid = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "study_designs.py")


def wearing_units(rng, n_units=90):
    """4 to 10 windows of each unit, with the life left. Three sensors' gains differ by unit."""
    sizes = rng.integers(4, 11, n_units)
    units = np.repeat(np.arange(n_units), sizes)
    left = np.concatenate([np.arange(size, 0, -1) for size in sizes]) + rng.random(n_units)[units]
    wear, n = (left.mean() - left) / left.std(), len(units)
    levels = {f"s{k}": wear + rng.normal(size=n_units)[units] for k in range(10)}
    levels |= {f"g{k}": wear * rng.uniform(0.5, 1.5, n_units)[units] for k in range(3)}
    data = {name: each[:, None] + 0.5 * rng.normal(size=(n, 16)) for name, each in levels.items()}
    return data, left, {"groups": units}


def studies(rng):
    data, left, options = wearing_units(rng, 30)
    yield "life left", data["g0"], left, options
    yield "near either end", data["g0"], np.abs(left - 4), options
    yield "about to fail", data["g0"], left < 3, options
    yield "with its age", data["g0"], left, options | {"order": np.arange(len(left))}
    for name in grid["DESIGNS"]:
        study = grid["simulate"](name, 0, True)
        yield name, study.data["cause"], study.y, study.options


def quarters(values):
    return np.eye(4)[((rankdata(values) - 0.5) * 4 // len(values)).astype(int)]


def information(outcome, column, within, rng):
    """The largest correlation of a quarter of the outcome with one of the column's shadow.

    What the design holds fixed, the level of a block or of a unit, is no information. Nor is a unit
    that draws itself: a permutation test is exact only if that can happen.
    """
    design = outcome.design
    own, fixed = quarters(outcome.values), design.units if within else design.blocks
    own = standardised(own - pd.DataFrame(own).groupby(fixed).transform("mean").to_numpy())
    source = shadow_source(rank_codes(column[:, None]), outcome)[:, 0]
    shadows = standardised(quarters(source))
    drawn = np.array([draw_shadow_rows(design, rng, within=within) for _ in range(400)])
    is_own = design.units[drawn % len(own)] == design.units
    is_own &= within and design.sequence is not None
    mean = (shadows[drawn] * ~is_own[:, :, None]).mean(axis=0)
    return np.abs(own.T @ mean).max() / len(own) - 1 / design.n_units * (not within)


def test_not_even_the_shadow_of_the_outcome_tells_anything_about_it(rng):
    found = {}
    for name, values, y, options in studies(rng):
        given = options.get("groups"), options.get("order")
        outcome = (
            Cases.check(Fingerprint.of_variables([values]), y, *given, "auto")
            .infer_design(2)
            .outcome
        )
        design, copy = outcome.design, outcome.values
        with_gain = (copy - copy.mean()) * rng.normal(1, 0.5, design.n_units)[design.units]
        views = {"between": [False], "paired": [True], "mixed": [False, True]}[design.contrast]
        found[name] = max(
            information(outcome, column, within, rng)
            for column in (copy, with_gain)
            for within in views
        )
        if name == "life left":
            unaware = replace(outcome, design=replace(design, stages=None))
            assert information(unaware, copy, False, rng) > 0.12, "the trap must spring"
    assert max(found.values()) < 0.06, found


def test_a_sensor_that_only_drifts_does_not_beat_its_shadow(rng):
    p_values = []
    for _ in range(25):
        walks = lfilter([1], [1, -0.9], rng.normal(size=(12, 50, 8)), axis=1)[:, 30:]
        test = fs.ShadowVIMP(n_trees=100, n_iterations=8)
        left = np.arange(20, 0, -1) + 5 * rng.random((12, 1))
        test.fit(walks.reshape(-1, 8), left.ravel(), groups=np.repeat(np.arange(12), 20))
        p_values += list(test.table_["p_value"])
    assert np.mean(np.array(p_values) <= 0.05) < 0.09


def test_redundant_sensors_of_wearing_units_all_count(rng):
    data, left, options = wearing_units(rng)
    result = fs.analyze(data, left, steps=["test"], **options)
    assert set(result.significant) == set(data)
    assert abs(result.history["shadow"].mean()) < 0.8


def test_every_strong_sensor_of_the_turbofans_is_significant(validation_data):
    table = pd.read_csv(validation_data / "cmapss" / "train_FD001.txt.gz", sep=r"\s+", header=None)
    ends = table.index[table[1] % 30 == 0]
    windows = table.to_numpy()[ends.to_numpy()[:, None] + np.arange(-29, 1), 5:]
    left = (table.groupby(0)[1].transform("max") - table[1])[ends].to_numpy(float)
    data = {f"s{k + 1}": windows[:, :, k] for k in range(21) if np.ptp(windows[:, :, k])}
    strong = {name for name in data if abs(np.corrcoef(data[name].mean(axis=1), left)[0, 1]) > 0.6}
    result = fs.analyze(data, left, groups=table[0][ends].to_numpy(), steps=["test"])
    assert len(strong) >= 8
    assert strong <= set(result.variables.query("p_fwer <= 0.01")["variable"])
