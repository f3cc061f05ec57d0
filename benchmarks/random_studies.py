"""Studies whose traits are drawn at random, and the verdict on a result for one of them.

A study has the curves `cause`, `second`, `a` and `b`, perhaps an `echo` of the cause, and the
scalars `weight` and `site`. Only those in `causes` enter the outcome. Its noise is drawn through a
Gaussian copula, so that clusters and series leave the true size of the effect as it is.
"""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from scipy.special import expit, logit, ndtr

N_TIMES = 64
CURVES = ("cause", "second", "a", "b")
REAL_CHANNELS = ["IAS", "Pitch", "Roll", "VSpd", "E1 RPM", "GndSpd", "NormAc"]

# Each trait's values, with their weights. `strength` is about the t of the true summary.
TRAITS = {
    "outcome": {
        **{"number": 6, "skewed": 2, "binary": 3, "rare": 1},
        **{"classes": 1, "grades": 2, "count": 2, "survival": 2},
    },
    "rows": {60: 4, 120: 6, 250: 5, 500: 3, 1500: 1},
    "curves": {"smooth": 3, "rough": 3, "walk": 1, "real": 2},
    "shape": {
        **{"none": 5, "level": 6, "slope": 2, "peak": 2, "energy": 2},
        **{"bend": 1, "wave": 1, "scaled": 1, "product": 1},
    },
    "strength": {3.5: 1, 5: 1, 7: 1, 12: 1},
    "second": {"none": 2, "curve": 1, "scalar": 1},
    "echo": {"none": 3, "copy": 1, "square": 1, "reaction": 1},
    "design": {"independent": 5, "clusters": 3, "few clusters": 1, "order": 2},
    "unequal spread": {False: 3, True: 1},
    "rounding": {False: 4, True: 1},
    "wild values": {False: 6, True: 1},
    "gaps": {False: 5, True: 1},
}
PLAIN = {
    **{"design": "independent", "echo": "none"},
    **dict.fromkeys(["unequal spread", "rounding", "wild values", "gaps"], False),
}

# Of one row, on a predictor with variance 1.
_INFORMATION = {"skewed": 1 / 0.7**2, "binary": 0.25, "rare": 0.07, "classes": 0.22}
_INFORMATION |= {"grades": 0.32, "count": 1.3, "survival": 0.6}
_SCALES = {"number": "difference", "skewed": "ratio", "count": "ratio", "survival": "hazard_ratio"}
_SUMMARIES = {
    "level": lambda values: values.mean(axis=1),
    "slope": lambda values: np.polyfit(np.arange(values.shape[1]), values.T, 1)[0],
    "peak": lambda values: values.max(axis=1),
    "energy": lambda values: np.square(values).mean(axis=1),
}


@dataclass
class Study:
    """`stretches` are by causal curve. `size` is per unit of the summary, on the link's scale."""

    traits: dict
    data: dict
    y: np.ndarray
    options: dict = field(default_factory=dict)
    causes: tuple = ()
    stretches: dict = field(default_factory=dict)
    size: float = np.nan
    signal: np.ndarray | None = None
    response: np.ndarray | None = None


def draw(seed, **fixed):
    """The study of this seed. Without the validation data, real curves become smooth ones."""
    rng, traits = np.random.default_rng([seed, 21]), {}
    for name, values in TRAITS.items():
        weights = np.array(list(values.values()))
        traits[name] = list(values)[rng.choice(len(values), p=weights / weights.sum())]
    traits |= fixed
    if traits["curves"] == "real" and _landings() is None:
        traits["curves"] = "smooth"
    if traits["outcome"] == "rare":
        traits["rows"] = max(traits["rows"], 250)
    if traits["curves"] == "real":
        traits["rows"] = min(traits["rows"], len(_landings()["IAS"]))
    if traits["shape"] == "none":
        traits |= {"second": "none", "strength": 0}
    return _compose(rng, traits)


def _compose(rng, traits):
    n = traits["rows"]
    data = {name: _curves(rng, n, traits["curves"]) for name in CURVES}
    data |= {"weight": rng.normal(1, 0.2, n), "site": rng.choice(list("NESW"), n)}
    options, noise, nuisance = _relate(rng, data, traits["design"])
    gusts = np.exp(0.6 * rng.normal(size=n)) if traits["unequal spread"] else np.ones(n)
    for name in "ab":
        data[name] *= gusts[:, None]
    if traits["rounding"]:
        data |= {name: np.round(2 * data[name]) / 2 for name in CURVES}

    study = Study(traits, data, np.empty(n), options)
    summary, predictor = _summary(rng, study), nuisance
    per_t = 1 / np.sqrt(n * _INFORMATION.get(traits["outcome"], 1))
    study.signal = _standard(summary)
    if traits["shape"] != "none":
        predictor = predictor + traits["strength"] * per_t * study.signal
        study.size = traits["strength"] * per_t / summary.std()
    if traits["second"] == "scalar" and "weight" not in study.causes:
        study.causes += ("weight",)
        predictor = predictor + 5 * per_t * _standard(data["weight"])
    if traits["second"] == "curve" and "second" not in study.causes:
        predictor = predictor + 5 * per_t * _standard(_stretch(rng, study, "second").mean(axis=1))
    _observe(rng, study, predictor, noise, gusts / np.sqrt(np.mean(gusts**2)))
    _add_echo(rng, study)
    _spoil(rng, study)
    return study


@cache
def _landings():
    path = Path(os.environ.get("FDASELECT_DATA", "")) / "landings" / "curves.parquet"
    if not path.exists():
        return None
    table = pd.read_parquet(path).query(f"{-N_TIMES} < t <= 0")
    wide = (table.pivot(index="landing", columns="t", values=name) for name in REAL_CHANNELS)
    return {
        name: each.interpolate(axis=1, limit_direction="both").fillna(each.median()).to_numpy(float)
        for name, each in zip(REAL_CHANNELS, wide, strict=True)
    }


def _curves(rng, n, kind):
    """Of variance about 1. Each real channel takes other landings, so that none echoes another."""
    white = rng.normal(size=(n, N_TIMES + 40))
    if kind == "real":
        values = rng.permutation(_landings()[rng.choice(REAL_CHANNELS)])[:n]
        return (values - values.mean()) / np.sqrt(values.var(axis=0).mean())
    if kind == "smooth":
        values = gaussian_filter1d(white, rng.uniform(1.5, 5))[:, 20:-20]
        return values / values.std() + 0.1 * rng.normal(size=values.shape)
    values = lfilter([1], [1, -0.8 if kind == "rough" else -1], white)[:, 40:]
    return values / values.std()


def _relate(rng, data, design):
    """The options that state the design, the standard normal noise, and the nuisance."""
    n = len(data["a"])
    noise, nuisance = rng.normal(size=n), np.zeros(n)
    if design == "independent":
        return {}, noise, nuisance
    if design == "order":
        for name in CURVES:
            data[name] = _serial(data[name], 0.6)
        course = np.sin(2 * np.pi * rng.uniform(0.5, 2) * np.arange(n) / n)
        data["a"] += course[:, None]
        return {"order": np.arange(n)}, _serial(noise, 0.5), 0.5 * course
    n_clusters = 4 if design == "few clusters" else int(rng.integers(8, min(n // 3, 50) + 1))
    groups = rng.choice(n_clusters, n, p=rng.dirichlet(np.full(n_clusters, 8)))
    offsets = rng.normal(size=n_clusters)[groups]
    for name in CURVES:
        data[name] += 0.7 * _curves(rng, n_clusters, "smooth")[groups]
    if design == "few clusters":
        data["a"] += offsets[:, None]
        return {"groups": groups}, noise, 0.5 * offsets
    share = rng.uniform(0.1, 0.5)
    return {"groups": groups}, np.sqrt(share) * offsets + np.sqrt(1 - share) * noise, nuisance


def _serial(values, memory):
    steps = np.sqrt(1 - memory**2) * values
    steps[0] = values[0]
    return lfilter([1], [1, -memory], steps, axis=0)


def _standard(values):
    return (values - values.mean()) / values.std()


def _stretch(rng, study, name, widths=(6, 20)):
    width = int(rng.integers(*widths))
    first = int(rng.integers(N_TIMES - width + 1))
    if study.traits["shape"] != "none":
        study.causes += (name,)
        study.stretches[name] = first, first + width - 1
    return study.data[name][:, first : first + width]


def _summary(rng, study):
    shape = study.traits["shape"]
    values = _stretch(rng, study, "cause", (32, N_TIMES + 1) if shape == "wave" else (6, 20))
    level = _standard(values.mean(axis=1))
    if shape == "wave":
        return values @ np.sin(np.linspace(0, 2 * np.pi * rng.uniform(1.5, 3), values.shape[1]))
    if shape == "scaled":
        study.causes += ("weight",)
        return study.data["weight"] * (3 + level) ** 2
    if shape == "product":
        return level * _standard(_stretch(rng, study, "second").mean(axis=1))
    return np.abs(level) if shape == "bend" else _SUMMARIES.get(shape, _SUMMARIES["level"])(values)


def _observe(rng, study, predictor, noise, gusts):
    kind, shares, n = study.traits["outcome"], ndtr(noise), len(noise)
    if kind == "number":
        study.y = study.response = 50 + predictor + gusts * noise
    elif kind == "skewed":
        study.response = predictor + 0.7 * gusts * noise
        study.y = 100 * np.exp(study.response)
    elif kind == "count":
        means = 2 * np.exp(np.minimum(predictor, 5))
        study.y = study.response = stats.nbinom.ppf(shares, 4, 4 / (4 + means))
    elif kind == "grades":
        cuts = logit([0.2, 0.4, 0.6, 0.8])
        study.y = study.response = 1 + np.searchsorted(cuts, predictor + logit(shares))
    elif kind == "survival":
        # A curve that has no effect decides who is lost early.
        times = -np.log(shares) * np.exp(-predictor)
        lost = rng.exponential(2, n) * np.exp(-0.8 * _standard(study.data["b"].mean(axis=1)))
        study.y, study.options["censored"] = np.minimum(times, lost), lost < times
        at_risk = (study.y[:, None] <= study.y).sum(axis=1)
        hazard = (study.y[:, None] >= study.y) @ ((times <= lost) / at_risk)
        study.response = (times <= lost) - hazard
    else:
        base = {"binary": 0.5, "rare": 0.07, "classes": 1 / 3}[kind]
        study.response = shares < expit(logit(base) + predictor)
        others = rng.choice(["no", "other"] if kind == "classes" else ["no"], n)
        study.y, study.options["positive"] = np.where(study.response, "yes", others), "yes"
    if study.traits["rounding"] and kind in ("number", "skewed"):
        study.y = np.maximum(np.round(study.y, 1 if kind == "number" else 0), 1)


def _add_echo(rng, study):
    cause, kind = study.data["cause"], study.traits["echo"]
    if kind != "none":
        source = {"copy": cause, "square": cause**2, "reaction": study.signal[:, None]}[kind]
        study.data["echo"] = source + 0.7 * source.std() * _curves(rng, len(cause), "smooth")


def _spoil(rng, study):
    """An echo would truly tell what was lost of the cause, so then the cause stays whole."""
    n, names = len(study.y), CURVES["echo" in study.data :]
    if study.traits["wild values"]:
        study.data[rng.choice(names)][rng.integers(n), rng.integers(N_TIMES)] = -9999
        if study.traits["outcome"] in ("number", "skewed"):
            study.y = np.where(np.arange(n) == rng.integers(n), -9999, study.y)
    for name in names if study.traits["gaps"] else ():
        for row in rng.choice(n, n // 10, replace=False):
            first = rng.integers(N_TIMES)
            study.data[name][row, first : first + rng.integers(1, 8)] = np.nan


def told_t_test(study):
    """Whether a t-test that is told the true summary finds it."""
    return bool(stats.pearsonr(study.signal, study.response.astype(float)).pvalue <= 0.05)


def judge(study, result):
    """What a result of the steps `drivers` and `intervals` got right and wrong.

    The echo may take the cause's place only if the result names the cause as its stand-in.
    """
    stand_ins = result.variables.set_index("variable")["stands_in_for"]
    is_excused = "echo" in study.data and (stand_ins[list(study.causes)] == "echo").any()
    allowed = {*study.causes, *["echo"] * bool(is_excused)}
    related = {*study.causes, *["echo"] * bool(study.causes)}
    wrong = set(result.drivers) - allowed
    intervals = list(result.intervals.itertuples())
    verdict = {
        "false driver": bool(wrong),
        "echo drives": "echo" in result.drivers,
        "false interval": not all(_is_true(study, row, allowed, related) for row in intervals),
        "false region": bool(set(result.regions["variable"]) - related),
    }
    if study.causes:
        verdict["found"] = "cause" in result.drivers or bool(
            is_excused and "echo" in result.drivers
        )
    if study.traits["second"] != "none":
        name = "second" if study.traits["second"] == "curve" else "weight"
        verdict["second found"] = name in result.drivers
    own = [row for row in intervals if row.variable == "cause" and not row.stands_in_for]
    if study.causes and own:
        row = max(own, key=lambda row: _overlap(study, row))
        verdict["overlap"] = _overlap(study, row)
        if study.traits["shape"] in _SUMMARIES:
            verdict["named"] = row.kind == study.traits["shape"]
            verdict["covered"] = _covers(study, row) if verdict["named"] else None
    return verdict


def _overlap(study, row):
    first, last = study.stretches[row.variable]
    shared = min(row.end, last) - max(row.start, first) + 1
    return max(shared, 0) / (max(row.end, last) - min(row.start, first) + 1)


def _is_true(study, row, allowed, related):
    if row.stands_in_for:
        return row.variable in related
    return _overlap(study, row) > 0 if row.variable in study.stretches else row.variable in allowed


def _covers(study, row):
    """None where the size is on another scale than the truth, as for a count read as classes."""
    scale = _SCALES.get(study.traits["outcome"], "odds_ratio")
    named = "yes" if "positive" in study.options else ""
    if (getattr(row, "effect_scale", scale), row.outcome_class) != (scale, named):
        return None
    if np.isnan(row.effect):
        return None
    truth = study.size if scale == "difference" else np.exp(study.size * row.effect_per)
    return bool(row.effect_low <= truth <= row.effect_high)
