"""How much the model's chosen constants matter. Usage: model_constants.py [NAME ...]

Each is set to a lower and a higher value, on the same studies as the default. The table gives the
change in R² on new samples: its mean with a standard error, and its lowest and highest value.
"""

import sys
from contextlib import ExitStack
from importlib import import_module
from unittest.mock import patch

import numpy as np
from common import repeat, show

import fdaselect as fs
from fdaselect.simulate import smooth_curves

N_STUDIES, N_TRAINING, N_NEW, LENGTH = 60, 200, 400, 64
ALTERNATIVES = {
    "_NEGLIGIBLE_WEIGHT": (0.0, 0.05),
    "_RESIDUAL_EFFORT": (0.25, 1.0),
    "_FOLD_EFFORT": (0.125, 1.0),
    "_N_TREND_TREES": (75, 300),
    "MAX_COMPONENTS": (80, 320),
    "_FALSE_PICKS": (0.1, 0.6),
    "_MAX_PICKS": (15, 60),
    "_MAX_PASSES": (2, 8),
    "_N_BLOCK_STEPS": (3, 24),
    "_MAX_PRODUCTS": (1, 6),
    "_CASES_PER_COMPONENT": (8, 30),
    "_N_ITERATIONS": (2, 8),
    "_N_COMPONENTS": (4, 16),
    "_MAX_VALUES": (128, 512),
}
EFFECTS = [
    lambda a, b: a[:, 15:45].max(axis=1),
    lambda a, b: (a[:, 15:45] > 0.8).mean(axis=1),
    lambda a, b: (a - b)[:, 28:36].mean(axis=1),
    lambda a, b: a[:, 10:20].mean(axis=1) * b[:, 40:50].mean(axis=1),
    lambda a, b: np.abs(a.mean(axis=1) + b.mean(axis=1)),
    lambda a, b: np.diff(a).std(axis=1),
]


def modules_with(name):
    """The modules of the model that define or import this constant."""
    import_module("fdaselect.model.fitting")
    loaded = [module for key, module in sys.modules.items() if key.startswith("fdaselect.model.")]
    return [module for module in loaded if hasattr(module, name)]


def trial(seed, name, value):
    """Five curves, of which one or two act. The noise leaves an R² of at most 0.8."""
    rng, n_samples = np.random.default_rng(seed), N_TRAINING + N_NEW
    curves = fs.Curves({each: smooth_curves(rng, n_samples, LENGTH) for each in "abcde"})
    signal = EFFECTS[seed % len(EFFECTS)](curves.values_of("a"), curves.values_of("b"))
    y = signal / signal.std() + 0.5 * rng.normal(size=n_samples)
    with ExitStack() as stack:
        for module in modules_with(name):
            stack.enter_context(patch.object(module, name, value))
        model = fs.FunctionalRegressor(n_jobs=1).fit(curves[:N_TRAINING], y[:N_TRAINING])
        return {"score": model.score(curves[N_TRAINING:], y[N_TRAINING:])}


def scores(name, value):
    return repeat(f"model_constant_{name}_{value}", trial, N_STUDIES, name, value)["score"]


if __name__ == "__main__":
    default = scores("default", "")
    print(f"The default's mean R² is {default.mean():.3f} in {len(default)} studies.")
    show("constant", "value", "mean change", "standard error", "lowest", "highest")
    for name in sys.argv[1:] or ALTERNATIVES:
        if not modules_with(name):
            sys.exit(f"The model has no constant {name}.")
        for value in ALTERNATIVES[name]:
            changes = (scores(name, value) - default).agg(["mean", "sem", "min", "max"])
            show(name, value, *(f"{each:.4f}" for each in changes))
