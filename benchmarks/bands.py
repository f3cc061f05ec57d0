"""Differences and coefficient curves beside spm1d and scikit-fda. Usage: bands.py [PART ...]"""

from functools import cache

import numpy as np
import pandas as pd
from common import DATA, main, percent, repeat, show

import fdaselect as fs
from fdaselect.simulate import smooth_curves

FIRST_SEED = 60_000
TIMES = np.arange(100.0)
BUMP = np.exp(-0.5 * ((TIMES - 40) / 8) ** 2)
DESIGNS = ("spreads 1 and 2", "equal spreads", "paired", "clustered", "one sample")
COEFFICIENTS = {
    "sine": np.sin(2 * np.pi * TIMES / 100),
    "two bumps": BUMP - np.exp(-0.5 * ((TIMES - 75) / 6) ** 2),
    "one step": 1.0 * ((TIMES >= 30) & (TIMES < 50)),
    "two steps": 1.0 * ((TIMES >= 15) & (TIMES < 35)) - 1.5 * ((TIMES >= 70) & (TIMES < 82)),
}


def spm1d_margin(test, *samples, **options):
    """Half the width of spm1d's band at each time."""
    import spm1d

    found = getattr(spm1d.stats, test)(*samples, **options).inference(0.05, two_tailed=True)
    difference = samples[0].mean(axis=0) - (samples[1].mean(axis=0) if samples[1:] else 0)
    return found.zstar * difference / found.z, difference


def band_trial(seed, design):
    rng = np.random.default_rng([FIRST_SEED + seed, *design.encode()])
    groups, y, peer = None, np.arange(42) >= 30, None
    if design == "paired":
        groups, y = np.arange(24) // 2, np.arange(24) % 2 == 1
    elif design == "clustered":
        groups = np.repeat(np.arange(20), rng.integers(2, 9, 20))
        y = groups % 2 == 1
    elif design == "one sample":
        y = np.ones(12, bool)
    spread = np.where(y & (design == "spreads 1 and 2"), 2, 1)[:, None]
    values = spread * smooth_curves(rng, len(y), 100, 5) + y[:, None] * BUMP
    if groups is not None:
        values += smooth_curves(rng, groups.max() + 1, 100, 5)[groups]
    if design == "one sample":
        found, peer = fs.one_sample(values, random_state=seed), spm1d_margin("ttest", values)
    else:
        options = {"steps": ["intervals"], "effort": 0.01, "n_jobs": 1, "random_state": seed}
        found = fs.analyze(values, y, groups=groups, **options)
    if design == "equal spreads":
        peer = spm1d_margin("ttest2", values[y], values[~y], equal_var=True)
    elif design == "paired":
        peer = spm1d_margin("ttest_paired", values[y], values[~y])
    low, high = found.differences[["low", "high"]].to_numpy().T
    width = (high - low).mean() / 2 / peer[0].mean() if peer else np.nan
    return {"holds": ((low <= BUMP) & (high >= BUMP)).all(), "found": low[40] > 0, "width": width}


def coverage():
    show("design", "holds the truth", "finds the peak", "width over spm1d's")
    for design in DESIGNS:
        trials = repeat(f"band_{design}", band_trial, 400, design)
        show(design, percent(trials["holds"]), percent(trials["found"]), trials["width"].mean())


def runs(times, passes):
    edges = np.flatnonzero(np.diff(np.r_[0, passes, 0])).reshape(-1, 2)
    return [f"{times[start]:.0f} to {times[stop - 1]:.0f}" for start, stop in edges]


def studies():
    """spm1d gets each subject's mean in each condition, and Bonferroni over the variables."""
    import spm1d

    for name in ("nasa", "dti", "besier", "erp_attention"):
        file = np.load(DATA / "studies" / f"{name}.npz")
        curves, y, groups = fs.Curves(file["X"], file.get("times")), file["y"], file.get("groups")
        result = fs.analyze(curves, y, groups=groups, steps=["intervals"])
        for variable, curve in curves.variables.items():
            keys = [y, np.arange(len(y)) if groups is None else groups]
            means = pd.DataFrame(curve.values).groupby(keys).mean().dropna()
            first, second = (means.loc[label] for label in np.unique(y))
            is_paired = first.index.equals(second.index)
            test = spm1d.stats.ttest_paired if is_paired else spm1d.stats.ttest2
            peer = test(second.to_numpy(), first.to_numpy()).inference(
                0.05 / len(curves.variables), two_tailed=True
            )
            ours = result.differences.query("variable == @variable")
            passes = (ours["low"] > 0) | (ours["high"] < 0), np.abs(peer.z) > peer.zstar
            if np.any(passes):
                largest = (
                    each[np.abs(each).argmax()]
                    for each in (ours["effect"].to_numpy(), np.array(second.mean() - first.mean()))
                )
                show(name, variable, *(runs(curve.times, each) for each in passes), *largest)
    file = np.load(DATA / "studies" / "canadian.npz")
    result = fs.analyze(fs.Curves(file["X"], file.get("times")), file["y"], steps=["intervals"])
    curve = result.coefficients.set_index("time")
    show("canadian", result.intervals[["kind", "start", "end"]].to_numpy().tolist())
    show("largest coefficient", curve["effect"].idxmax(), runs(curve.index, curve["low"] > 0))


@cache
def splines():
    from skfda.misc.operators import LinearDifferentialOperator
    from skfda.misc.regularization import L2Regularization
    from skfda.representation.basis import BSplineBasis

    basis, operator = BSplineBasis((0, 99), n_basis=30), LinearDifferentialOperator(2)
    return basis, operator, L2Regularization(operator).penalty_matrix(basis)


def penalised_regression(values, y):
    """scikit-fda's fit on cubic B-splines, at the penalty with the least leave-one-out error.

    That error has a closed form, which is far quicker than a search through scikit-fda.
    """
    from skfda import FDataGrid
    from skfda.misc.regularization import L2Regularization
    from skfda.ml.regression import LinearRegression

    basis, operator, penalty = splines()
    curves = FDataGrid(values, TIMES).to_basis(basis)
    X = np.c_[np.ones(len(y)), curves.coefficients @ basis.gram_matrix()]

    def error(weight):
        hat = X @ np.linalg.solve(X.T @ X + weight * np.pad(penalty, (1, 0)), X.T)
        return np.mean(((y - hat @ y) / (1 - hat.diagonal())) ** 2)

    best = L2Regularization(
        operator, regularization_parameter=min(np.logspace(-1, 8, 37), key=error)
    )
    return LinearRegression(regularization=best).fit(curves, y).coef_[0](TIMES).ravel()


def coefficient_trial(seed, shape):
    rng = np.random.default_rng([FIRST_SEED + seed, *shape.encode()])
    n, noise, truth = rng.choice([100, 300]), rng.choice([0.3, 0.7]), COEFFICIENTS[shape]
    values = smooth_curves(rng, n, 100, rng.choice([2, 5]))
    y = values @ truth
    y += noise * y.std() * rng.normal(size=n)
    found = fs.analyze(values, y, steps=["intervals"], effort=0.01, n_jobs=1, random_state=seed)
    effect, low, high = found.coefficients[["effect", "low", "high"]].to_numpy().T
    within = (low <= truth) & (truth <= high)
    estimates = {"ours": effect, "peer": penalised_regression(values, y)}
    errors = {
        name: np.mean((each - truth) ** 2) / np.mean(truth**2) for name, each in estimates.items()
    }
    return errors | {"holds": within.all(), "times held": within.mean()}


def coefficients():
    show("truth", "relative squared error", "scikit-fda's", "band holds all times", "times held")
    for shape in COEFFICIENTS:
        trials = repeat(f"coefficients_{shape}", coefficient_trial, 30, shape)
        held = (percent(trials[each]) for each in ("holds", "times held"))
        show(shape, trials["ours"].mean(), trials["peer"].mean(), *held)


if __name__ == "__main__":
    main({part.__name__: part for part in (coverage, studies, coefficients)})
