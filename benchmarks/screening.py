"""The figures of docs/screening.md. Settings were chosen on seeds from 1,000; these start at 0."""

import resource
import time
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from common import landings, main, percent, repeat, show, validation_data
from engines import AXES, engines, life_left
from scipy.ndimage import gaussian_filter1d
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

import fdaselect as fs
from fdaselect.design import Design

WAYS = ("level", "shape", "burst", "frozen", "parting")
WINDOW = 128


@cache
def landing_windows():
    """Four windows of 128 s from each real landing, and their flights."""
    options = {"id": "landing", "time": "t", "window": (-511, 0), "cluster": "flight"}
    data = validation_data("landings", "gndspd_t0_kt", **options)
    windows = {n: c.values.reshape(-1, WINDOW) for n, c in data.curves.variables.items()}
    return fs.Curves(windows), np.repeat(np.asarray(data.groups), 4)


@cache
def last_windows():
    data = landings("gndspd_t0_kt")
    return data.curves, np.asarray(data.groups)


def simulated(n, seed):
    """Approaches, with a ground speed and a second engine so that some curves move together."""
    rng, made = np.random.default_rng(seed), fs.simulate.approaches(n, random_state=seed)
    data = {name: made.curves.part(name) for name in made.curves.names}
    sums = {"ground_speed": ["airspeed", "tailwind"], "engine_2_n1": ["engine_n1"]}
    for name, terms in sums.items():
        values = sum(data[term].values for term in terms) + rng.normal(0, 0.4, (n, WINDOW))
        data[name] = replace(data[terms[0]], values=values.round(1))
    return made.curves.with_data(data), made.groups


def fleet(name, seed):
    if name == "simulated":
        return simulated(2000, seed)
    return landing_windows() if name == "windows" else last_windows()


def alterable(curves, way):
    """Complete curves that move; to part, their changes must go with another's (r over 0.7)."""
    steps = {n: np.diff(c.values) for n, c in curves.variables.items() if len(c.times) == WINDOW}
    names = [n for n, each in steps.items() if np.isfinite(each).all() and (each != 0).mean() > 0.5]
    if way != "parting":
        return names
    changes = [np.diff(curves.values_of(n)[:, ::4]) for n in names]
    correlations = np.corrcoef([(each - each.mean(axis=0)).ravel() for each in changes])
    return [n for n, row in zip(names, correlations, strict=True) if np.sort(abs(row))[-2] > 0.7]


def alter(values, row, way, rng):
    """In place, over a fifth of the curve. Sizes are in the fleet's standard deviations."""
    width = values.shape[1] // (2 if way == "parting" else 5)
    start = rng.integers(values.shape[1] - width + 1)
    at, phase = slice(start, start + width), np.linspace(0, np.pi, width)
    size = values[:, at].std(axis=0).mean() * rng.choice([-1, 1])
    if way == "level":
        values[row, at] += 4 * size * np.minimum(3 * np.sin(phase), 1)
    elif way == "shape":
        values[row, at] += 3 * size * np.sin(2 * phase)
    elif way == "burst":
        values[row, at] += 4 * np.diff(values[:, at]).std() * rng.normal(size=width)
    elif way == "frozen":
        values[row, at] = values[row, start]
    else:
        # Another sample's course, joined at both ends, is ordinary by itself.
        other = values[rng.integers(len(values)), at]
        gap = values[row, at] - other
        values[row, at] = other + np.linspace(gap[0], gap[-1], width)


def altered(curves, rng):
    """The curves with 1% of the samples altered in each way, and by row the way and variable."""
    data = {n: replace(c, values=c.values.copy()) for n, c in curves.variables.items()}
    n_each = round(len(curves) / 100)
    rows = rng.choice(len(curves), (len(WAYS), n_each), replace=False)
    truth = []
    for way, own in zip(WAYS, rows, strict=True):
        for row, name in zip(own, rng.choice(alterable(curves, way), n_each), strict=True):
            alter(data[name].values, row, way, rng)
            truth.append((row, way, name))
    table = pd.DataFrame(truth, columns=["row", "way", "variable"]).set_index("row")
    return curves.with_data(data | dict(curves.scalars.items())), table


def peer_scores(curves):
    """scikit-fda's detectors take one curve at a time; a sample gets its largest score."""
    from skfda import FDataGrid
    from skfda.exploratory.depth import ModifiedBandDepth
    from skfda.exploratory.outliers import MSPlotOutlierDetector, OutliergramOutlierDetector

    found, columns = {"functional boxplot": [], "MS-plot": [], "outliergram": []}, []
    for curve in curves.variables.values():
        values = np.where(np.isnan(curve.values), np.nanmedian(curve.values, 0), curve.values)
        columns.append(values)
        grid = FDataGrid(values.astype(float), curve.times)
        found["functional boxplot"].append(-ModifiedBandDepth()(grid))
        outliergram = OutliergramOutlierDetector().fit(grid)
        found["outliergram"].append(outliergram.distances_)
        # Its outlyingness divides by the median absolute deviation at each time.
        if np.median(np.abs(values - np.median(values, 0)), 0).all():
            plot = MSPlotOutlierDetector(random_state=0)
            plot.fit_predict(grid)
            found["MS-plot"].append(plot.cov_.mahalanobis(plot.points_))
    X = np.hstack(columns)
    forest = -IsolationForest(n_estimators=300, random_state=0).fit(X).score_samples(X)
    return {name: np.max(each, axis=0) for name, each in found.items()} | {"forest": forest}


def fault_trial(seed, name):
    curves, groups = fleet(name, seed)
    curves, truth = altered(curves, np.random.default_rng(seed))
    samples = fs.screen(curves, groups=groups).samples
    with warnings.catch_warnings(action="ignore"):
        scores = {"screen": samples["score"].to_numpy()} | peer_scores(curves)
    ordinary, found = np.setdiff1d(np.arange(len(curves)), truth.index), {}
    for way, own in truth.groupby("way"):
        rows, is_altered = (
            np.r_[own.index, ordinary],
            np.arange(len(own) + len(ordinary)) < len(own),
        )
        found |= {f"{way} {n}": roc_auc_score(is_altered, s[rows]) for n, s in scores.items()}
        named = samples.loc[own.index]
        is_named = named["variable"] == own["variable"]
        found[f"{way} named"] = is_named.mean()
        found[f"{way} either"] = (is_named | (named["other"] == own["variable"])).mean()
    return found


def faults():
    """AUC against the unaltered samples, and how often the variable is named."""
    columns = "screen", "functional boxplot", "MS-plot", "outliergram", "forest", "named", "either"
    for name, n_seeds in (("landings", 12), ("windows", 5), ("simulated", 3)):
        show(name, *columns)
        means = repeat(f"faults_{name}", fault_trial, n_seeds, name).mean()
        for way in WAYS:
            show(way, *(means[f"{way} {column}"] for column in columns))


def random_fleet(rng, noise, n):
    """Two to eight curves of random lengths and smoothness, a flag, a number and a category."""
    n_clusters = rng.choice([n, n, n // 5, n // 10])
    groups, data = rng.permutation(n) % n_clusters, {}
    for k in range(rng.integers(2, 9)):
        shape = n, rng.choice([20, 64, 200])
        white = rng.standard_t(4, shape) if noise == "t4" else rng.normal(size=shape)
        values = gaussian_filter1d(white, rng.uniform(0.3, 5))
        values = values / values.std() + 0.1 * rng.normal(size=shape)
        if noise == "lognormal":
            values *= rng.lognormal(0, 0.5, (n, 1))
        values += rng.uniform(0, 2) * rng.normal(size=(n_clusters, 1))[groups]
        data[f"v{k}"] = values.round(rng.choice([0, 1, 6])) if noise == "rounded" else values
    data["flag"] = 1.0 * (np.arange(50) > rng.uniform(10, 40, (n, 1)))
    data |= {
        "mass": rng.normal(size=n),
        "runway": rng.choice(["a", "b", "c"], n, p=[0.8, 0.15, 0.05]),
    }
    return fs.Curves(data), groups


def level_trial(seed, noise, n):
    """Within a set of n, and for as many of other clusters against it."""
    curves, groups = random_fleet(np.random.default_rng(seed), noise, 2 * n)
    is_new = groups % 2 == 1
    within = fs.screen(curves[~is_new], groups=groups[~is_new]).samples
    against = fs.screen(curves[is_new], curves[~is_new], groups[~is_new]).samples
    found = {}
    for name, samples in (("within", within), ("against", against)):
        found |= {f"{name} {level}": (samples["p_value"] <= level).mean() for level in (0.05, 0.01)}
        found[f"{name} any"] = bool(samples["unusual"].any())
    return found


def level():
    """The percentage of ordinary samples at or below 0.05 and 0.01, and of sets with any marked."""
    cases = [("normal", 20), ("normal", 200), ("rounded", 200), ("lognormal", 200), ("t4", 200)]
    for noise, n in cases:
        table = repeat(f"level_{noise}_{n}", level_trial, 100, noise, n)
        show(noise, n, *(f"{name}: {percent(values)}" for name, values in table.items()))


def landing_trial(seed, name):
    """A fifth of the flights against the others, as they are and with a fault in the last 25 s."""
    rng, (curves, groups) = np.random.default_rng(seed), fleet(name, seed)
    is_new = np.isin(groups, rng.permutation(np.unique(groups))[::5])
    new, reference = curves[is_new], (curves[~is_new], groups[~is_new])
    p_values = fs.screen(new, *reference).samples["p_value"]
    found = {"0.05": (p_values <= 0.05).mean(), "0.01": (p_values <= 0.01).mean()}
    for way in ("frozen", "blank"):
        faulty = with_fault(new, "GndSpd", way)
        found[way] = (fs.screen(faulty, *reference).samples["p_value"] <= 0.01).mean()
    return found


def with_fault(curves, name, way):
    curve = curves.variables[name]
    values = curve.values.copy()
    values[:, -25:] = values[:, [-25]] if way == "frozen" else np.nan
    data = {each: curves.part(each) for each in curves.names}
    return curves.with_data(data | {name: replace(curve, values=values)})


def real_level():
    for name in ("landings", "windows"):
        curves, groups = fleet(name, 0)
        for given in (groups, None):
            samples = fs.screen(curves, groups=given).samples
            shares = (samples["p_value"] <= 0.05).mean(), samples["unusual"].mean()
            show(name, "within", "clusters" if given is not None else "no clusters", *shares)
        table = repeat(f"against_{name}", landing_trial, 20, name)
        show(name, "against", *(f"{key}: {percent(values)}" for key, values in table.items()))


def masking_trial(seed, n_odd, size):
    made = fs.simulate.approaches(200, random_state=seed)
    airspeed = made.curves.values_of("airspeed")
    hump = np.sin(np.linspace(0, np.pi, 40)) ** 2
    airspeed[:n_odd, 50:90] += size * airspeed[:, 50:90].std(axis=0).mean() * hump
    unusual = fs.screen(made.curves, groups=made.groups).samples["unusual"]
    return {"found": unusual[:n_odd].mean(), "others": unusual[n_odd:].mean()}


def masking():
    """Of 200 approaches, some share a smooth hump in the airspeed, so many deviations high."""
    for n_odd, size in ((1, 6), (1, 10), (10, 6), (10, 10), (18, 10)):
        table = repeat(f"masking_{n_odd}_{size}", masking_trial, 30, n_odd, size)
        show(n_odd, size, percent(table["found"]), percent(table["others"]))


def unfamiliar():
    """The percentage that a model flags."""
    made, new = (fs.simulate.approaches(n, random_state=seed) for seed, n in enumerate((300, 1000)))
    result = fs.analyze(made.curves, made.y, groups=made.groups, steps=["variables"], n_jobs=1)
    show("approaches", percent(result.unfamiliar(new.curves)["unfamiliar"]))
    for name in ("airspeed", "tailwind"):
        for way in ("frozen", "blank"):
            flags = result.unfamiliar(with_fault(new.curves, name, way))
            show(name, way, percent(flags["variable"] == name))
    X, y, groups, *_ = life_left("FD001", 31, 5)
    result = fs.analyze(X, y, groups=groups, steps=["variables"], n_jobs=1)
    for name in ("FD001", "FD003"):
        last = fs.Curves(np.array([run[-31:] for run in engines(name, "test")]), axes=AXES)
        show(name, percent(result.unfamiliar(last)["unfamiliar"]))


def cost():
    """CPU seconds and the growth of the peak memory, in single precision."""
    rng = np.random.default_rng(0)

    def walks(n, n_variables, n_times):
        steps = (rng.standard_normal((n, n_times), np.float32) for _ in range(n_variables))
        return fs.Curves({f"v{k}": each.cumsum(axis=1) for k, each in enumerate(steps)})

    def measure(label, work):
        before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
        work()
        grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
        show(label, f"{time.process_time() - start:.2f} s", f"{grown / 1e3:.0f} MB")

    curves, rows = walks(1868, 23, 512), np.arange(1868)
    model = fs.FunctionalRegressor(n_jobs=1).fit(curves[:20].select(["v0"]), rows[:20]).model_
    measure(
        "a model's reference", lambda: model.with_reference(curves, rows, Design.of_units(rows))
    )
    measure("1,868 x 23 x 512", lambda: fs.screen(curves))
    curves = walks(100_000, 20, 160)
    measure("100,000 x 20 x 160", lambda: fs.screen(curves))


if __name__ == "__main__":
    main({part.__name__: part for part in (level, real_level, masking, faults, unfamiliar, cost)})
