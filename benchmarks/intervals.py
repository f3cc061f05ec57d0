"""How well intervals are placed, and how rarely invented. Usage: intervals.py [PART ...]"""

import numpy as np
import pandas as pd
from common import landings, main, percent, repeat, show
from shadow_test import null_data

import fdaselect as fs

N_TIMES = 256


def covered(times, stretches):
    return np.any(
        [(start <= times) & (times <= end) for start, end in stretches] or [times < times], axis=0
    )


def overlap(found, truth):
    return (found & truth).sum() / (found | truth).sum()


def detected_overlap(result, data_truth, times):
    """Intersection over union, over all variables together. Other variables' stand-ins aside."""
    found = result.intervals
    is_planted = found["variable"].isin([name for name, *_ in data_truth])
    found = found[is_planted | (found["stands_in_for"] == "")]
    rows = list(found[["variable", "start", "end"]].itertuples(index=False))
    names = sorted({row[0] for row in [*rows, *data_truth]})
    masks = (
        np.array([covered(times, [row[1:] for row in table if row[0] == name]) for name in names])
        for table in (rows, data_truth)
    )
    return overlap(*masks)


def paper_overlap(data, seed):
    """Where the time-support curve of the paper's features exceeds half its peak."""
    name, start, end = data.intervals[0]
    features = fs.WaveletFeatures(recipe="paper").fit(data.curves)
    groups = features.feature_groups("time", variable=name)
    X, times = features.transform(data.curves), data.curves.variables[name].times
    found = fs.group_importance(X, data.y, groups, n_trees=200, n_jobs=1, random_state=seed)
    curve = np.interp(times, list(groups), found.table["rescaled"])
    return overlap(curve > curve.max() / 2, covered(times, [(start, end)]))


def planted_trial(seed, effect, classify):
    rng = np.random.default_rng(seed)
    width = round(N_TIMES * rng.uniform(0.03, 0.2))
    start = {0: 0, 1: N_TIMES - width}.get(seed % 5, int(rng.integers(N_TIMES - width)))
    data = fs.simulate.planted_interval(
        effect,
        (start, start + width - 1),
        n_times=N_TIMES,
        smoothness=rng.uniform(2, 8),
        random_state=seed,
    )
    y = data.y > 0 if classify else data.y
    result = fs.analyze(data.curves, y, steps=["intervals"], n_jobs=1, random_state=seed)
    return {
        "ours": detected_overlap(result, data.intervals, np.arange(N_TIMES)),
        "paper": None if classify else paper_overlap(data, seed),
        "false": (result.intervals["variable"] != "signal").any(),
    }


def planted():
    for classify in (False, True):
        for effect in ("level", "slope", "burst"):
            trials = repeat(
                f"planted_{effect}_{classify}",
                planted_trial,
                15 if classify else 30,
                effect,
                classify,
            )
            task = "two classes" if classify else "regression"
            show(
                task, effect, len(trials), *(percent(trials[c]) for c in ("ours", "paper", "false"))
            )


def null_trial(seed, case):
    data, y, groups = null_data(seed, case)
    result = fs.analyze(data, y, groups=groups, steps=["intervals"], n_jobs=1, random_state=seed)
    return {"any": len(result.intervals) > 0}


def no_effect():
    for case in ("sizes", "clusters", "rare"):
        show(case, percent(repeat(f"no_interval_{case}", null_trial, 200, case)["any"]))


def landing_trial(seed):
    rng, data = np.random.default_rng(seed), landings("gndspd_t0_kt")
    y, truth = 0.5 * rng.normal(size=len(data.y)), []
    for name in rng.choice(["IAS", "Pitch", "VSpd", "E1 RPM", "Roll"], 2, replace=False):
        curve, width = data.curves.variables[name], int(rng.integers(8, 26))
        first = int(rng.integers(128 - width))
        level = curve.values[:, first : first + width].mean(axis=1)
        y += (level - level.mean()) / level.std()
        truth.append((name, curve.times[first], curve.times[first + width - 1]))
    result = fs.analyze(data.curves, y, groups=data.groups, steps=["intervals"], n_jobs=1)
    times, found = np.arange(-127, 1), result.intervals
    own = [
        overlap(
            covered(times, found.loc[found["variable"] == name, ["start", "end"]].to_numpy()),
            covered(times, [bounds]),
        )
        for name, *bounds in truth
    ]
    return {
        "planted channels": np.mean(own),
        "all channels": detected_overlap(result, truth, times),
    }


def in_landings():
    for name, values in repeat("planted_landings", landing_trial, 30).items():
        show(name, percent(values))


def experiment_trial(seed):
    row = {}
    for design in ("coefficients", "oscillation"):
        data = fs.simulate.experiment_1(design, random_state=seed)
        result = fs.analyze(data.curves, data.y, steps=["intervals"], n_jobs=1)
        row[f"1, {design}: overlap"] = detected_overlap(result, data.intervals, np.arange(256))
    for link in ("linear", "logistic"):
        data = fs.simulate.experiment_2(link, random_state=seed)
        levels = fs.analyze(data.curves, data.y, steps=["levels"], n_jobs=1).levels
        selected = levels.loc[levels["selected"], "level"]
        row[f"2, {link}: planted levels selected"] = selected.isin(data.levels).sum()
        row[f"2, {link}: others selected"] = (~selected.isin(data.levels)).sum()
    data = fs.simulate.experiment_3(random_state=seed)
    features = fs.WaveletFeatures(max_coefficients=64).fit(data.curves)
    X, groups = features.transform(data.curves), features.feature_groups()
    curves = {
        name: fs.GroupRFE(groups, recursive=name == "recursive", n_repeats=1, n_jobs=1)
        .fit(X, data.y)
        .error_curve_
        for name in ("recursive", "one ranking")
    }
    goal = 1.1 * max(curve["error"].min() for curve in curves.values())
    for name, curve in curves.items():
        row[f"3, {name}: variables needed"] = curve.loc[curve["error"] <= goal, "n_groups"].min()
    return row


def experiments():
    for name, values in pd.DataFrame(repeat("experiments", experiment_trial, 3)).items():
        show(name, values.mean(), f"{values.min():.3g} to {values.max():.3g}")


if __name__ == "__main__":
    main({part.__name__: part for part in (planted, no_effect, in_landings, experiments)})
