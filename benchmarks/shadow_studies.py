"""The shadow test and the levels on random studies. Usage: shadow_studies.py [PART ...]

To those of random_studies.py it adds up to twelve redundant variables, and life cycles. With
another version of the package on the path, it gives that version's figures for the same studies.
"""

import inspect
from contextlib import ExitStack
from dataclasses import replace
from time import process_time
from unittest.mock import patch

import numpy as np
import random_studies
from common import main, percent, repeat, show

import fdaselect as fs
from fdaselect.simulate import smooth_curves

ALPHA = 0.05
FIRST_SEED = 2000  # The test was tuned on the seeds below.
N_SETS = 300
LARGE = {"rows": 2000, "curves": "rough", "outcome": "number", "shape": "level", "strength": 7}
N_TIMES = random_studies.N_TIMES


def draw(seed, **fixed):
    rng = np.random.default_rng([seed, 22])
    n_redundant, has_lives = int(rng.choice([0, 0, 0, 3, 6, 12])), rng.random() < 0.15
    study = life_cycles(rng) if has_lives and not fixed else random_studies.draw(seed, **fixed)
    study.traits["redundant"] = n_redundant
    cause = study.data["cause"]
    for k in range(n_redundant):
        noise = rng.uniform(0.2, 1.2) * smooth_curves(rng, *cause.shape, 2)
        study.data[f"redundant{k}"] = cause + noise
    return study


def life_cycles(rng, strength=None):
    """Units that wear out, with the life left as outcome. Every curve drifts within a unit."""
    n_units, longest = [(10, 24), (20, 14), (40, 10)][rng.integers(3)]
    sizes = rng.integers(longest // 2, longest + 1, n_units)
    units, age = np.repeat(np.arange(n_units), sizes), np.concatenate([*map(np.arange, sizes)])
    left, n = sizes[units] - age + rng.random(n_units)[units], len(units)
    data = {}
    for name in random_studies.CURVES:
        # From the middle of a life, so that neither end differs from the other.
        slopes = rng.normal(size=n_units)[units] * ((age + 0.5) / sizes[units] - 0.5)
        drift = rng.uniform(0, 4) * slopes + 0.7 * rng.normal(size=n_units)[units]
        data[name] = smooth_curves(rng, n, N_TIMES, 3) + drift[:, None]
    strength = rng.choice([0, 0, 3.5, 5, 7, 12]) if strength is None else strength
    stretch = data["cause"][:, 20:36]
    stretch += (strength / np.sqrt(n) * stretch.mean(axis=1).std() * left / left.std())[:, None]
    traits = {"outcome": "number", "rows": n, "design": "life cycles", "strength": strength}
    return random_studies.Study(traits, data, left, {"groups": units}, ("cause",) * bool(strength))


def verdicts_only():
    """Skips the figures, and the eliminations, which have random numbers of their own."""
    stack = ExitStack()
    stack.enter_context(patch("fdaselect.analysis.pipeline.describe_data", lambda *_: {}))
    stack.enter_context(patch("fdaselect.analysis.levels.level_time_importance"))
    return stack


def trial(seed, step, fixed=None):
    seed += FIRST_SEED
    study = draw(seed, **(fixed or {}))
    row = {key: study.traits.get(key) for key in ("outcome", "design", "strength", "redundant")}
    if not set(study.options) <= set(inspect.signature(fs.analyze).parameters):
        return row
    start = process_time()
    with verdicts_only():
        result = fs.analyze(
            study.data, study.y, steps=[step], n_jobs=1, random_state=seed, **study.options
        )
    table = result.variables if step == "test" else result.levels.query("variable != '(all)'")
    passed = set(table.loc[table["p_fwer"] <= ALPHA, "variable"])
    copies = [name for name in study.data if name.startswith(("redundant", "echo"))]
    related = {*study.causes, *copies} if study.causes else set()
    row |= {"false": bool(passed - related), "CPU s": process_time() - start}
    row["false at 1%"] = bool(set(table.loc[table["p_fwer"] <= 0.01, "variable"]) - related)
    if study.causes:
        others = set(study.causes[1:]) & set(table["variable"])
        row["found"] = bool(passed & ({"cause"} if step == "test" else {"cause", *copies}))
        row["others"] = np.mean([name in passed for name in others]) if others else None
        row["copies"] = np.mean([name in passed for name in copies]) if copies else None
    return row


def summarise(trials):
    """Power leaves out times to an event, which earlier versions could not analyse."""
    show("sets", trials["false"].count(), "family-wise error", percent(trials["false"]))
    show("at the level 1%", percent(trials["false at 1%"]))
    common = trials[trials["outcome"] != "survival"]
    for strength, rows in common.groupby("strength"):
        show(strength, len(rows), *(percent(rows[each]) for each in ("false", "found", "copies")))
    show("all", *(percent(common[each]) for each in ("false", "found", "copies", "others")))
    show("CPU seconds", common["CPU s"].mean())
    for trait in ("outcome", "design", "redundant"):
        for value, rows in trials.groupby(trait):
            show(value, len(rows), percent(rows["false"]), percent(rows["found"]))


def test():
    summarise(repeat("shadow_studies", trial, N_SETS, "test"))


def levels():
    summarise(repeat("shadow_levels", trial, 50, "levels"))


def large_levels():
    summarise(repeat("shadow_large_levels", trial, 12, "levels", LARGE))


def _changed_forests(change):
    from fdaselect.selection.shadow_forests import forests_for

    return lambda learner: [each for each in map(change, forests_for(learner)) if each]


def special_cases_off():
    """By name: the studies that a special case bears on, and a patch that switches it off."""

    def off(name, value):
        return patch(f"fdaselect.selection.{name}", value)

    def forests(change):
        return off("shadows.forests_for", _changed_forests(change))

    def has_two(traits):
        return traits["strength"] >= 7 and (traits["redundant"] or traits.get("second") != "none")

    return {
        "leaving": (has_two, off("shadows._REJECTED", 0)),
        "residuals": (has_two, off("shadows.residualised", lambda _, spec, *rest: spec)),
        "depth": (lambda t: t["strength"] == 5, off("shadow_forests._DEPTH", 10)),
        "within": (
            lambda t: t["design"] == "clusters" and t["strength"],
            forests(lambda spec: None if spec.within else spec),
        ),
        "repeats": (lambda t: t.get("second") == "scalar", off("shadow_plan._LEAST_SIZE", 1e-9)),
        "shrinkage": (
            lambda t: t["strength"] == 5,
            off("p_values._shrinkage", lambda *_: (1.0, np.copy)),
        ),
        "trend": (
            lambda t: t["outcome"] == "grades" and t["strength"],
            patch("fdaselect.families.Ordinal.forest_targets", lambda _: [None]),
        ),
        "stumps": (
            lambda t: t["outcome"] == "survival",
            forests(lambda spec: replace(spec, max_depth=3)),
        ),
        "stages": (
            lambda t: t["design"] == "life cycles" and t["strength"],
            patch("fdaselect.design.discovery._STAGE_RATIO", np.inf),
        ),
    }


def trial_without(seed, name):
    applies, switch = special_cases_off()[name]
    if not applies(draw(FIRST_SEED + seed).traits):
        return {}
    with switch:
        return trial(seed, "test")


def special_cases():
    """Shares with the special case, and without it."""
    default = repeat("shadow_studies", trial, N_SETS, "test")
    for name in special_cases_off():
        off = repeat(f"shadow_without_{name}", trial_without, N_SETS, name).dropna(how="all")
        columns = ["false", "found", "copies", "others", "CPU s"]
        for rows in (default.loc[off.index], off):
            show(name, len(off), *rows.reindex(columns=columns).astype(float).mean())


if __name__ == "__main__":
    main({part.__name__: part for part in (test, levels, large_levels, special_cases)})
