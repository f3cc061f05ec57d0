"""How well the model predicts. Usage: prediction.py [PART ...]

The parts `classifiers` and `classifiers_wall` need aeon and torch. Times are CPU seconds of one
thread, after a warm-up; `classifiers_wall` gives wall time with two threads each.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
from common import DATA, N_THREADS, landings, main, show, timed, validation_data
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

import fdaselect as fs
from fdaselect.simulate import smooth_curves

LARGE = "5,000 simulated"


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


def study(name):
    if name == LARGE:
        rng = np.random.default_rng(0)
        X, y = smooth_curves(rng, 6000, 128), rng.integers(3, size=6000)
        place = np.arange(128) - rng.integers(20, 108, size=(6000, 1))
        X += np.exp(-np.square(place / 4)) * np.choose(y[:, None], [0, 1, np.sign(place)]) * 0.8
        return X[:, :, None], y, np.arange(6000) < 5000
    data = np.load(DATA / "studies" / f"{name}.npz")
    return data["X"], data["y"], data["load"] <= 1 if name == "cwru" else data["train"].astype(bool)


def accuracy(model, X, y, train):
    return float(np.mean(model.fit(X[train], y[train]).predict(X[~train]) == y[~train]))


def compare(names, n_threads, clock, n_runs):
    """Accuracy, and the median seconds to fit and predict, of each classifier on each set."""
    import torch
    from aeon.classification.convolution_based import MiniRocketClassifier
    from aeon.classification.interval_based import QUANTClassifier

    torch.set_num_threads(n_threads)
    # QUANT's own forest, which it would grow in one thread.
    trees = ExtraTreesClassifier(200, criterion="entropy", max_features=0.1, n_jobs=n_threads)
    models = {
        "fdaselect": (fs.FunctionalClassifier(n_jobs=n_threads), (0, 1, 2)),
        "MiniRocket": (MiniRocketClassifier(n_jobs=n_threads, random_state=0), (0, 2, 1)),
        "QUANT": (QUANTClassifier(estimator=trees, random_state=0), (0, 2, 1)),
    }
    show("set", *(f"{name}{what}" for name in models for what in ("", ", s")), "over the faster")
    rows = []
    for name in names:
        X, y, train = study(name)
        few, row = slice(None, None, 1 + len(y) // 60), []
        for model, axes in models.values():
            warm, whole = (np.array(x.transpose(axes), float, order="C") for x in (X[few, :20], X))
            with threadpool_limits(n_threads):
                accuracy(model, warm, y[few], train[few])
                work = partial(accuracy, model, whole, y, train)
                seconds, scores = zip(*(clock(work) for _ in range(n_runs)), strict=True)
            row += [scores[0], np.median(seconds)]
        show(name, *row, row[1] / min(row[3::2]))
        rows.append(row[::2])
    return rows


def classifiers():
    rows = compare(("osuleaf", "cwru", "gunpoint", "vowels", "phoneme", LARGE), 1, cpu, 1)
    show("mean accuracy on the five studies", *np.mean(rows[:5], axis=0))


def classifiers_wall():
    compare(("osuleaf", "cwru", LARGE), N_THREADS, timed, 3)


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
    for n_flights in (1, 100_000):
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
    accuracies = (scores, effects, weak_causes, classifiers, tones, later_flights)
    parts = (*accuracies, coverage, designs, many_classes, scoring, classifiers_wall)
    main({part.__name__: part for part in parts})
