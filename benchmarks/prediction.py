"""How well the model predicts. Usage: prediction.py [PART ...]

Times are CPU seconds of one thread, after a warm-up.
"""

import time

import engines
import numpy as np
import pandas as pd
from common import DATA, landings, main, show, validation_data
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict
from threadpoolctl import threadpool_limits

import fdaselect as fs
from fdaselect.simulate import smooth_curves


def cpu(work, *arguments, **options):
    start = time.process_time()
    value = work(*arguments, **options)
    return time.process_time() - start, value


def select(curves, y, groups=None):
    return fs.analyze(curves, y, groups=groups, steps=["variables"], n_jobs=1)


def drone():
    options = {"id": "flight", "time": "time", "cluster": "date", "align": "start"}
    scalars, battery = ["speed", "altitude", "payload"], ["battery_voltage", "battery_current"]
    return validation_data(
        "drone", "energy_wh", window=(0, 40), scalars=scalars, exclude=battery, **options
    )


def scores():
    select(*planted("peak", 0, 60))
    demo = fs.simulate.approaches()
    noise = np.random.default_rng(0).normal(size=len(demo.y))
    show("data", "cv_score", "scalars alone", "selected", "first four", "CPU s")
    for name, data, y in (
        ("demo", demo, None),
        ("landings", landings("dist_50ft_to_t0_m"), None),
        ("drone", drone(), None),
        ("demo's curves, random outcome", demo, noise),
    ):
        seconds, result = cpu(select, data.curves, data.y if y is None else y, data.groups)
        leading = list(result.variables["variable"][:4])
        show(name, result.cv_score, result.scalar_score, result.selected, leading, seconds)


EFFECTS = {
    "peak": lambda a, b: a[:, 55:135].max(axis=1),
    "range": lambda a, b: np.ptp(a[:, 55:135], axis=1),
    "time above a limit": lambda a, b: (a[:, 55:135] > 0.8).mean(axis=1),
    "difference": lambda a, b: (a - b)[:, 90:110].mean(axis=1),
    "product": lambda a, b: a[:, 40:60].mean(axis=1) * b[:, 120:140].mean(axis=1),
}


def planted(effect, seed, n_samples=400):
    """Six curves of 200 samples. The noise leaves an R² of at most 0.92."""
    rng = np.random.default_rng(seed)
    curves = {name: smooth_curves(rng, n_samples, 200) for name in "abcdef"}
    signal = EFFECTS[effect](curves["a"], curves["b"])
    return curves, signal / signal.std() + 0.3 * rng.normal(size=n_samples)


def effects():
    show("effect", "mean cv_score", "lowest", "R² on new samples", "selected")
    for effect in EFFECTS:
        found = []
        for seed in range(3):
            curves, y = planted(effect, seed, 1400)
            result = select({name: each[:400] for name, each in curves.items()}, y[:400])
            predicted = result.predict({name: each[400:] for name, each in curves.items()})
            names = "".join(sorted(result.selected))
            found.append((result.cv_score, r2_score(y[400:], predicted), names))
        cv, new, selected = zip(*found, strict=True)
        show(effect, np.mean(cv), min(cv), np.mean(new), selected)


def life_left():
    show("fleet", "RMSE", "lowest prediction", "CPU s")
    for fleet, length, every in (("FD001", 31, 5), ("FD002", 21, 10)):
        X, y, groups, last, lives = engines.life_left(fleet, length, every)
        seconds, model = cpu(fs.FunctionalRegressor(n_jobs=1).fit, X, y, groups)
        predicted = model.predict(last)
        show(fleet, f"{root_mean_squared_error(lives, predicted):.2f}", predicted.min(), seconds)


def yarn():
    data = np.load(DATA / "studies" / "yarn.npz")
    X, y = data["X"].reshape(len(data["y"]), -1), data["y"]
    show("folds", "RMSE", "ridge's")
    for seed in range(3):
        folds = KFold(5, shuffle=True, random_state=seed)
        models = fs.FunctionalRegressor(n_jobs=1), RidgeCV(np.logspace(-8, 2, 21))
        show(
            seed,
            *(root_mean_squared_error(y, cross_val_predict(m, X, y, cv=folds)) for m in models),
        )


def growing_noise():
    """The noise is five times as large in the highest fifth of the signal as in the lowest."""
    rows = []
    for seed in range(100, 112):
        rng = np.random.default_rng(seed)
        curves = fs.Curves({name: smooth_curves(rng, 2300, 16, 2) for name in "ab"})
        signal = curves.values_of("a")[:, 4:12].mean(axis=1)
        signal /= signal.std()
        y = 3 * signal + np.exp(0.6 * signal) * rng.normal(size=2300)
        result = select(curves[:300], y[:300])
        lower, upper = result.predict_interval(curves[300:]).to_numpy().T
        covered = pd.Series((lower <= y[300:]) & (y[300:] <= upper))
        fifths = pd.qcut(result.predict(curves[300:]), 5)
        rows.append([covered.mean(), *covered.groupby(fifths).mean()])
    show("", "all", *(f"fifth {k}" for k in range(1, 6)))
    for summary in (np.mean, np.min):
        show(summary.__name__, *summary(rows, axis=0))


def tones():
    rng, times = np.random.default_rng(0), np.arange(512) / 4000
    y = rng.choice([1350, 1500], 120)
    sound = np.sin(2 * np.pi * (y[:, None] * times + rng.random((120, 1))))
    data = {"sound": sound + rng.normal(size=sound.shape), "other": rng.normal(size=sound.shape)}
    result = select(fs.Curves(data, times, time_unit="s"), y)
    show(result.cv_score, result.selected, list(result.bands["band"]))


def later_flights():
    data = drone()
    dates = pd.to_datetime(pd.Series(data.groups)).to_numpy()
    early, y = dates <= np.sort(dates)[len(dates) * 2 // 3], np.asarray(data.y)
    result = select(data.curves[early], y[early], np.asarray(data.groups)[early])
    later = data.curves[~early]
    batch = result.predict(later)
    singly = [result.predict(later[k])[0] for k in range(len(later))]
    show("later flights", "R²", "largest difference, singly and in a batch")
    show(len(later), r2_score(y[~early], batch), np.abs(batch - singly).max())


def coverage():
    rows = []
    for seed in range(10):
        data = fs.simulate.approaches(random_state=seed)
        new = fs.simulate.approaches(2000, random_state=100 + seed)
        result = select(data.curves, data.y, data.groups)
        lower, upper = result.predict_interval(new.curves).to_numpy().T
        flagged = result.unfamiliar(new.curves)["unfamiliar"].mean()
        score = r2_score(new.y, result.predict(new.curves))
        rows.append((new.y.between(lower, upper).mean(), result.cv_score, score, flagged))
    show("", "covered", "cv_score", "R² on new aircraft", "flagged")
    for summary in (np.mean, np.min, np.max):
        show(summary.__name__, *summary(rows, axis=0))


def designed(design, seed):
    """Training samples with their options, and 2,000 samples of new aircraft or of later times."""
    rng = np.random.default_rng(seed)
    n, n_aircraft = DESIGNS[design]
    curves = {name: smooth_curves(rng, n + 2000, 16, 2) for name in "ab"}
    aircraft = np.r_[np.arange(n) % n_aircraft, n_aircraft + np.arange(2000) // 4]
    y, options = 0.3 * rng.normal(size=n + 2000), {}
    if n_aircraft < n:
        y += 0.3 * rng.normal(size=n + 500)[aircraft]
        curves["a"] += 0.5 * smooth_curves(rng, n + 500, 16, 2)[aircraft]
        options = {"groups": aircraft[:n]}
    y += 2.5 * curves["a"][:, 4:12].mean(axis=1)
    if design == "heavy-tailed":
        y = np.exp(y)
    if design == "paired":
        treated = np.r_[np.arange(n) // n_aircraft, np.arange(2000) % 4]
        curves["a"] += (treated - y)[:, None] / 2.5 + 0.15 * rng.normal(size=(n + 2000, 1))
        y, options = treated + 0.0, options | {"task": "regression"}
    if design == "drift in time":
        times = np.r_[np.arange(n), rng.integers(n, n + n // 5, 2000)]
        y += 0.04 * rng.normal(size=2 * n).cumsum()[times]
        options = {"order": times[:n]}
    if design == "a known variable":
        curves["mass"] = curves["a"].mean(axis=1) + rng.normal(size=n + 2000)
        y, options = y + curves["mass"], {"adjust_for": ["mass"]}
    earlier = {name: each[:n] for name, each in curves.items()}
    result = fs.analyze(earlier, y[:n], steps=["variables"], n_jobs=1, **options)
    return result, {name: each[n:] for name, each in curves.items()}, y[n:]


DESIGNS = {
    "200 samples": (200, 200),
    "40 samples": (40, 40),
    "heavy-tailed": (200, 200),
    "10 aircraft": (200, 10),
    "4 aircraft": (200, 4),
    "2 aircraft": (200, 2),
    "paired": (120, 30),
    "drift in time": (200, 200),
    "a known variable": (200, 200),
}


def designs(n_seeds=30):
    show("design", "covered", "standard error", "lowest", "highest", "median R²")
    for design in DESIGNS:
        covered, scores = [], []
        for seed in range(n_seeds):
            result, new, y = designed(design, seed)
            lower, upper = result.predict_interval(new).to_numpy().T
            covered.append(np.mean((lower <= y) & (y <= upper)))
            scores.append(r2_score(y, result.predict(new)))
        error = np.std(covered, ddof=1) / n_seeds**0.5
        show(design, np.mean(covered), error, min(covered), max(covered), np.median(scores))


def many_classes():
    rng = np.random.default_rng(0)
    select(*planted("peak", 0, 60))
    show("classes", "cv_score", "analysis, CPU s", "FunctionalClassifier, CPU s")
    for n_classes in (10, 30, 100):
        y = np.arange(300) % n_classes
        curves = {f"v{k}": smooth_curves(rng, 300, 64) for k in range(4)}
        curves["v0"] += smooth_curves(rng, n_classes, 64)[y]
        seconds, result = cpu(select, curves, y.astype(str))
        fitting = cpu(fs.FunctionalClassifier(n_jobs=1).fit, curves, y)[0]
        show(n_classes, result.cv_score, seconds, fitting)


def scoring():
    demo = fs.simulate.approaches()
    result = select(demo.curves, demo.y, demo.groups)
    new = fs.simulate.approaches(2000, random_state=1).curves
    show("flights", "predict, CPU s", "explain, CPU s", "unfamiliar, CPU s")
    for n_flights in (1, 10_000):
        data = {name: new.values_of(name)[np.arange(n_flights) % 2000] for name in result.selected}
        with threadpool_limits(1):
            calls = result.predict, result.explain, result.unfamiliar
            show(n_flights, *(cpu(call, data)[0] for call in calls))


def weak_causes():
    """Three causes of falling strength among 12 curves, two of which echo the first two."""
    show("outcome", "cv_score", "share of causes selected", "others selected")
    for task in ("number", "two classes"):
        rows = []
        for seed in range(100, 116):
            rng = np.random.default_rng(seed)
            data = {name: smooth_curves(rng, 300, 64) for name in "abcdefghijkl"}
            a, b, c = (data[name] for name in "abc")
            data |= {"d": 0.8 * a + 0.6 * data["d"], "e": 0.8 * b + 0.6 * data["e"]}
            terms = np.c_[a[:, 10:20].mean(axis=1), b[:, 30:50].max(axis=1), c[:, 60] - c[:, 50]]
            y = terms / terms.std(axis=0) @ [1, 0.6, 0.45] + 0.8 * rng.normal(size=300)
            result = select(data, y if task == "number" else y > np.median(y))
            n_true = len({*"abc"} & {*result.selected})
            rows.append((result.cv_score, n_true / 3, len(result.selected) - n_true))
        show(task, *np.mean(rows, axis=0))


if __name__ == "__main__":
    accuracies = (scores, effects, weak_causes, life_left, yarn, tones, later_flights)
    parts = (*accuracies, coverage, designs, growing_noise, many_classes, scoring)
    main({part.__name__: part for part in parts})
