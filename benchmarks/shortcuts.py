"""Each shortcut beside the plain method. Usage: shortcuts.py [PART ...]"""

from time import process_time
from unittest.mock import patch

import designs
import numpy as np
from common import main, repeat, show

import fdaselect as fs
from fdaselect.selection import shadow_forests


def additive(rng, n_rows, n_columns):
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, :4] @ [1, 1, 0.7, 0.5] + 0.7 * rng.normal(size=n_rows)


def elimination(rng, **options):
    X, y = additive(rng, 200, 40)
    found = fs.GroupRFE(n_repeats=1, n_jobs=1, **options).fit(X, y)
    true = found.get_support()[:4].sum()
    return {"cv_score": found.cv_score_, "true": true, "false": len(found.selected_) - true}


def rows_per_tree(rng, **options):
    X, y = additive(rng, 30_000, 20)
    found = fs.group_importance(X, y, n_trees=40, n_jobs=1, **options)
    return {"error": found.oob_error, "weakest importance": found.table["importance"].iloc[3]}


def rare_events(rng, **options):
    X, y = additive(rng, 60_000, 20)
    found = fs.group_importance(X, y > np.quantile(y, 0.99), n_trees=40, n_jobs=1, **options)
    z = found.table["z"].to_numpy()
    return {"true in top four": (np.argsort(-z)[:4] < 4).sum(), "weakest z": z[3]}


def test(rng, **options):
    X, y, matters = designs.friedman(rng)
    p_values = fs.ShadowVIMP(n_jobs=1, **options).fit(X, y).table_["p_fwer"].to_numpy()
    return {"true": (p_values[matters] <= 0.05).sum(), "false": (p_values[~matters] <= 0.05).sum()}


def large_test(rng, size=0.1, depth=shadow_forests._DEPTH, **options):
    """Twelve effects that are each near the limit of detection, and eight columns of noise."""
    X = rng.normal(size=(2000, 20))
    y = size * X[:, :12].sum(axis=1) + rng.normal(size=2000)
    with patch.object(shadow_forests, "_DEPTH", depth):
        found = fs.ShadowVIMP(n_jobs=1, **options).fit(X, y).table_["p_fwer"].to_numpy() <= 0.05
    return {"true": found[:12].sum(), "false": found[12:].sum()}


def large_null(rng):
    return {"any false": sum(large_test(rng, size=0).values()) > 0}


CASES = {  # name: (measure, data sets, {variant: options})
    "elimination": (
        elimination,
        8,
        {"default": {}, "one drop per step": {"step": 1}, "500 trees": {"n_trees": 500}},
    ),
    "rows": (rows_per_tree, 2, {"8,000 rows": {"max_samples": 8000}, "all rows": {}}),
    "events": (rare_events, 4, {"thinned": {}, "all rows": {"balanced": False}}),
    "test": (
        test,
        8,
        {
            "default": {},
            "fixed": {"recipe": "paper", "preselection": (), "n_trees": 1000, "n_iterations": 300},
        },
    ),
    "large_test": (
        large_test,
        12,
        {"default": {}, "depth 10": {"depth": 10}, "120 iterations": {"n_iterations": 120}},
    ),
    "large_null": (large_null, 100, {"default": {}}),
}


def trial(seed, name, variant):
    measure, _, variants = CASES[name]
    fs.group_importance(np.eye(20), np.arange(20.0), n_trees=2)  # loads the compiled kernel
    start = process_time()
    return measure(np.random.default_rng(seed), **variants[variant]) | {
        "CPU s": process_time() - start
    }


def compare(name):
    _, n, variants = CASES[name]
    for variant in variants:
        trials = repeat(f"shortcut_{name}_{variant}", trial, n, name, variant)
        show(variant, n, trials.mean().round(3).to_dict())


if __name__ == "__main__":
    main({name: lambda name=name: compare(name) for name in CASES})
