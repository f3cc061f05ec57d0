"""Default features, and analyses of real data. Usage: real_data.py [PART ...]"""

import numpy as np
import pandas as pd
from common import DATA, landings, main, show, validation_data

import fdaselect as fs


def real(name):
    if name == "tecator":
        return validation_data(name, "Fat", id="sample", time="wavelength_nm")
    if name == "toy_functional":
        return validation_data(name, "y", id="id", time="t")
    if name == "hydraulic":
        return validation_data(name, "valve_pct", id="cycle", time="t", cluster="run")
    return landings(name)


def nine_outcomes():
    names = (
        "gndspd_t0_kt",
        "dist_50ft_to_t0_m",
        "dist_50ft_to_slow_m",
        "tecator",
        "toy_functional",
    )
    outcomes = {name: real(name) for name in names}
    for name, effect, interval in (
        ("level over 20 samples", "level", (70, 89)),
        ("burst of random phase", "burst", (40, 63)),
        ("slope at the end", "slope", (112, 127)),
        ("mean of the whole curve", "level", (0, 127)),
    ):
        outcomes[name] = fs.simulate.planted_interval(effect, interval, noise=0.3)
    return outcomes


def features():
    """Out-of-bag R² of 200 trees, with a third of the columns tried."""
    transforms = {
        "default": fs.WaveletFeatures().fit_transform,
        "budget 256": fs.WaveletFeatures(max_coefficients=256).fit_transform,
        "paper": fs.WaveletFeatures(recipe="paper").fit_transform,
        "raw": lambda curves: np.hstack([curves.values_of(name) for name in curves.variables]),
    }
    show("outcome", *transforms)
    rows = []
    for name, data in nine_outcomes().items():
        tables = (transform(data.curves) for transform in transforms.values())
        forests = (fs.group_importance(X, data.y, {"all": [0]}, n_trees=200) for X in tables)
        rows.append([1 - forest.oob_error / np.var(data.y) for forest in forests])
        show(name, *rows[-1])
    show("mean", *np.mean(rows, axis=0))


def rfgroove():
    reference = pd.read_csv(DATA / "toy_tabular" / "rfgroove_importance.csv")
    for task, rows in reference.groupby("task"):
        table = pd.read_csv(DATA / "toy_tabular" / f"{task}.csv")
        groups, y = {name: name.split() for name in rows["columns"]}, table.pop("y")
        found = fs.group_importance(table, y, groups, n_trees=16_000, max_features=3).table
        for name, theirs in zip(groups, rows["importance"], strict=True):
            show(task, name, theirs, found.loc[name, "importance"])


def analyses():
    for name, steps in {
        "gndspd_t0_kt": ["variables"],
        "dist_50ft_to_t0_m": ["variables", "intervals"],
        "tecator": ["variables"],
        "toy_functional": ["variables", "test"],
        "hydraulic": ["variables", "test", "intervals"],
    }.items():
        data = real(name)
        result = fs.analyze(data.curves, data.y, groups=data.groups, steps=steps)
        show(name, result.cv_score, result.selected, result.significant)
        print(result.variables.head(9).to_string(), result.intervals.to_string(), sep="\n")


if __name__ == "__main__":
    main({part.__name__: part for part in (features, rfgroove, analyses)})
