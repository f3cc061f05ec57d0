"""How much the search's chosen constants matter. Usage: constants.py [NAME ...]

Each is set to a lower and a higher value, on the same random studies as the default. The table
gives the percent of studies with a false finding and with the cause found, the mean overlap with
the true stretch, and the percent of sizes that are covered.
"""

import sys
from contextlib import ExitStack
from importlib import import_module
from unittest.mock import patch

import random_studies
from common import percent, repeat, show

import fdaselect as fs

N_STUDIES, FIRST_SEED = 200, 50_000
VERDICTS = ["false driver", "false interval", "found", "overlap", "covered"]
ALTERNATIVES = {
    "DETECTABLE_Z": (3.0, 5.0),
    "GRID_EFFICIENCY": (0.25, 0.75),
    "PAIRS_SHARE": (0.05, 0.2),
    "_FOLDED_SHARE": (0.05, 0.2),
    "_OTHER_PRIOR": (0.03, 0.12),
    "_N_COSINES": (6, 24),
    "_MAX_FACTORS": (3, 12),
    "_MIN_WEIGHT": (0.05, 0.2),
    "_PROXY_SHARE": (0.25, 0.75),
    "_MORE_TERMS": (1, 4),
    "_DOMINANT": (0.6, 0.9),
    "_SETTLED": (0.5, 0.9),
    "_MISFIT": (0.01, 0.1),
    "_MAX_EDGE_ERROR": (0.25, 1.0),
}


def modules_with(name):
    """The modules of the search that define or import this constant."""
    import_module("fdaselect.analysis")
    folders = ("fdaselect.inference.", "fdaselect.stretches.")
    loaded = [module for key, module in sys.modules.items() if key.startswith(folders)]
    return [module for module in loaded if hasattr(module, name)]


def trial(seed, name, value):
    study = random_studies.draw(FIRST_SEED + seed)
    options = study.options | {"effort": 0.01, "n_jobs": 1}
    with ExitStack() as stack:
        for module in modules_with(name):
            stack.enter_context(patch.object(module, name, value))
        result = fs.analyze(study.data, study.y, steps=["drivers", "intervals"], **options)
    return random_studies.judge(study, result)


def report(name, value):
    trials = repeat(f"constant_{name}_{value}", trial, N_STUDIES, name, value)
    show(name, value, *(percent(column) for _, column in trials.reindex(columns=VERDICTS).items()))


if __name__ == "__main__":
    show("constant", "value", *VERDICTS)
    report("default", "")
    for name in sys.argv[1:] or ALTERNATIVES:
        if not modules_with(name):
            sys.exit(f"The search has no constant {name}.")
        for value in ALTERNATIVES[name]:
            report(name, value)
