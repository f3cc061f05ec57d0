"""Concordance on held-out samples, beside scikit-survival. Usage: survival.py [PART ...]

All three models get the same folds. Times are CPU seconds of one thread for one fit.
"""

import time

import numpy as np
import pandas as pd
from common import DATA, main, show
from engines import engines, simple_summaries, windows
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import fdaselect as fs

LANDMARK = 3 * 365  # days


def compare(curves, summaries, times, events, groups=None, n_repeats=3):
    y, units = Surv.from_arrays(events, times), np.arange(len(times)) if groups is None else groups

    def ours(train, test):
        own = None if groups is None else groups[train]
        result = fs.analyze(curves[train], y[train], groups=own, steps=["variables"], n_jobs=1)
        return -result.predict(curves[test])

    def peer(model):
        return lambda train, test: model.fit(summaries[train], y[train]).predict(summaries[test])

    models = {
        "fdaselect": ours,
        "Cox": peer(make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(alpha=1))),
        "forest": peer(RandomSurvivalForest(random_state=0)),
    }
    folds = [
        fold
        for seed in range(n_repeats)
        for fold in GroupKFold(5, shuffle=True, random_state=seed).split(units, groups=units)
    ]
    ours(*folds[0])
    show(f"{len(y)} samples, {events.sum()} events", "concordance", "CPU s")
    for name, risks in models.items():
        start = time.process_time()
        scores = [
            concordance_index_censored(events[test], times[test], risks(train, test))[0]
            for train, test in folds
        ]
        show(name, np.mean(scores), (time.process_time() - start) / len(folds))


def pbcseq():
    """The visits of the first three years, on a half-yearly grid, and survival after them."""
    data = np.load(DATA / "studies" / "pbcseq.npz")
    visits = pd.DataFrame({name: data[name] for name in data if data[name].ndim})
    patients = visits.query(f"futime > {LANDMARK} and day <= {LANDMARK}").groupby("id")
    grid, first = np.linspace(0, LANDMARK, 7), patients.first()
    labs = {
        name: np.array([np.interp(grid, own["day"], own[name]) for _, own in patients])
        for name in ("bili", "albumin", "protime", "ast", "stage")
    }
    curves = fs.Curves(labs | {"age": first["age"].to_numpy()}, grid)
    summaries = np.c_[simple_summaries(np.stack(list(labs.values()), axis=2)), first["age"]]
    times, events = first["futime"].to_numpy() - LANDMARK, first["status"].to_numpy() == 2
    compare(curves, summaries, times, events)


def cmapss(every=30):
    """Windows of 30 cycles of FD001. The test engines were stopped, so their times are censored."""
    failed = engines("FD001", "train")
    X, times, groups = windows(failed + engines("FD001", "test"), 30, every)
    related = groups if len(groups) > groups.max() + 1 else None
    n_repeats = 3 if related is None else 1
    events = groups < len(failed)
    compare(fs.Curves(X), simple_summaries(X), times + 1.0, events, related, n_repeats)


def cmapss_first_window():
    cmapss(every=1000)


if __name__ == "__main__":
    main({part.__name__: part for part in (pbcseq, cmapss, cmapss_first_window)})
