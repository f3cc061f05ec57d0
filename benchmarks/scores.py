"""Whether `cv_score` can be trusted. Usage: scores.py [PART ...]

SCORES_FIRST_SEED and SCORES_STUDIES choose the random studies.
"""

import os

import numpy as np
import pandas as pd
from common import DATA, main, repeat, show
from random_studies import TRAITS, draw
from sklearn.metrics import balanced_accuracy_score, r2_score
from sksurv.metrics import concordance_index_censored

import fdaselect as fs

FIRST = int(os.environ.get("SCORES_FIRST_SEED", 10_000))
N_STUDIES = int(os.environ.get("SCORES_STUDIES", 200))
N_NEW = 1000
SHOWN = ["outcome", "rows", "design", "unequal spread", "rounding", "wild values", "gaps"]


def select(study, rows):
    data = {name: each[rows] for name, each in study.data.items()}
    options = {name: each[rows] for name, each in study.options.items() if name != "positive"}
    return fs.analyze(data, study.y[rows], steps=["variables"], n_jobs=1, **options)


def by_trait(table, columns):
    show("trait", "studies", *columns, f"standard error of {columns[0]}")
    groups = [("all", table)]
    groups += [(f"{t}: {value}", rows) for t in SHOWN for value, rows in table.groupby(t) if value]
    for name, rows in groups:
        means = (f"{each:.3f}" for each in rows[columns].astype(float).mean())
        show(name, len(rows), *means, f"{rows[columns[0]].sem():.3f}")


def null_trial(seed):
    study = draw(FIRST + seed, shape="none", rows=(60, 120, 250)[seed % 3])
    result = select(study, slice(None))
    within = np.nan if result.within_score is None else result.within_score
    found = {"cv_score": result.cv_score, "within_score": within}
    found = {name: score - result.chance_score for name, score in found.items()}
    return study.traits | found | {"selects": bool(result.selected)}


def null():
    """Above chance, with the outcome unrelated to the curves."""
    table = repeat(f"null-{FIRST}", null_trial, N_STUDIES)
    by_trait(table, ["cv_score", "within_score", "selects"])


def effect_trial(seed):
    """New samples are of other clusters, of the same few clusters, or spread over the same time."""
    rng, n = np.random.default_rng(seed), (60, 120, 250)[seed % 3]
    shape = str(rng.choice([each for each in TRAITS["shape"] if each != "none"]))
    traits = draw(FIRST + seed, shape=shape, rows=n).traits
    n = max(n, traits["rows"])
    curves = traits["curves"].replace("real", "smooth")
    strength = traits["strength"] * np.sqrt(1 + N_NEW / n)
    study = draw(FIRST + seed, shape=shape, rows=n + N_NEW, strength=strength, curves=curves)
    is_new, groups = np.zeros(n + N_NEW, bool), study.options.get("groups")
    if traits["design"] == "clusters":
        is_new = groups > max(groups.max() // 2, 7) if groups.max() > 9 else is_new
    known = np.sort(rng.choice(np.flatnonzero(~is_new), n, replace=False))
    new = np.flatnonzero(is_new) if is_new.any() else np.setdiff1d(range(n + N_NEW), known)
    new = new[study.y[new] != -9999] if study.y.dtype.kind == "f" else new
    result = select(study, known)
    predicted, y = result.predict({k: each[new] for k, each in study.data.items()}), study.y[new]
    if result.family == "survival":
        score = concordance_index_censored(~study.options["censored"][new], y, -predicted)[0]
    elif result.class_counts:
        score = balanced_accuracy_score(y, predicted)
    else:
        scale = np.log if result.family == "positive" else np.asarray
        score = r2_score(scale(y), scale(predicted))
    found = {"cv_score less new": result.cv_score - score, "new": score - result.chance_score}
    found["others selected"] = len({*result.selected} - {*study.causes, "echo"})
    return traits | found | {"rows": n, "cause selected": "cause" in result.selected}


def effect():
    table = repeat(f"effect-{FIRST}", effect_trial, N_STUDIES)
    by_trait(table, ["cv_score less new", "new", "cause selected", "others selected"])


def cd4():
    data = np.load(DATA / "studies" / "cd4.npz")
    results = (
        fs.analyze({"cd4": data["X"]}, data["y"], steps=["variables"], random_state=seed, n_jobs=1)
        for seed in range(8)
    )
    scores = pd.Series([result.cv_score for result in results])
    show(*scores, "range", scores.max() - scores.min())


if __name__ == "__main__":
    main({part.__name__: part for part in (null, effect, cd4)})
