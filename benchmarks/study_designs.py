"""Small simulated studies of the designs that people have, each with and without a true effect.

Each has four curves. With an effect, `cause` carries the outcome on a known stretch; `a` and `b`
never do, and `echo` is `cause` with noise of its own.
The tests run a few seeds of the same designs.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.signal import lfilter

from fdaselect.simulate import smooth_curves

N_ROWS, N_TIMES = 120, 32
NAMES = ("cause", "a", "b")
FIRST, LAST = 9, 17


@dataclass
class Study:
    """`related` variables may be significant without an effect of their own."""

    data: dict
    y: np.ndarray
    options: dict = field(default_factory=dict)
    stretches: tuple = ((FIRST, LAST),)
    related: tuple = ()


def curves(rng, n=N_ROWS):
    return {name: smooth_curves(rng, n, N_TIMES, 2) for name in NAMES}


def level(values):
    mean = values[:, FIRST : LAST + 1].mean(axis=1)
    return (mean - mean.mean()) / mean.std()


def outcome(rng, data, effect, noise=None):
    """Half of its variance is the effect's."""
    return effect * level(data["cause"]) + (
        rng.normal(size=len(data["a"])) if noise is None else noise
    )


def mark(data, size):
    data["cause"][:, FIRST : LAST + 1] += size[:, None]


def add_offsets(rng, data, groups, size):
    for values in data.values():
        values += size * smooth_curves(rng, groups.max() + 1, N_TIMES, 4)[groups]


def drifting(values, memory):
    """Autoregressive along the first axis, with variance 1, from a start that is thrown away."""
    return np.sqrt(1 - memory**2) * lfilter([1], [1, -memory], values, axis=0)[50:]


def serial_curves(rng, sizes, memory):
    return {
        name: np.vstack([drifting(smooth_curves(rng, m + 50, N_TIMES, 2), memory) for m in sizes])
        for name in NAMES
    }


def scrambled(rng, study):
    rows = rng.permutation(len(study.y))
    data = {name: values[rows] for name, values in study.data.items()}
    options = {name: values[rows] for name, values in study.options.items()}
    return Study(data, study.y[rows], options, study.stretches, study.related)


def plain(rng, effect):
    data = curves(rng)
    return Study(data, outcome(rng, data, effect))


def paired(rng, effect):
    """20 subjects, each stored as A and then B, who differ more than the conditions do."""
    groups, y, data = np.repeat(np.arange(20), 2), np.tile([0, 1], 20), curves(rng, 40)
    add_offsets(rng, data, groups, 3)
    mark(data, 2.5 * effect * y)
    return Study(data, y, {"groups": groups})


def repeated(rng, effect):
    """12 subjects with 6 to 14 trials, each trial of a random class."""
    groups = np.repeat(np.arange(12), rng.integers(6, 15, 12))
    y, data = rng.random(len(groups)) < 0.5, curves(rng, len(groups))
    add_offsets(rng, data, groups, 3)
    mark(data, 1.5 * effect * y)
    return Study(data, y, {"groups": groups})


def between(rng, effect):
    """30 clusters of four, with one outcome each."""
    groups, data, y = np.repeat(np.arange(30), 4), curves(rng), rng.normal(size=30)
    add_offsets(rng, data, groups, 1)
    mark(data, 1.5 * effect * y[groups])
    return Study(data, y[groups], {"groups": groups})


def size_goes_with_class(rng, effect):
    """20 controls with one visit, and 20 patients with two to eight."""
    groups = np.repeat(np.arange(40), np.r_[np.ones(20, int), rng.integers(2, 9, 20)])
    y, data = groups >= 20, curves(rng, len(groups))
    add_offsets(rng, data, groups, 1)
    mark(data, 2.5 * effect * y)
    return Study(data, y, {"groups": groups})


def remaining_life(rng, effect):
    """12 engines in time order, whose sensors wander."""
    sizes = rng.integers(8, 17, 12)
    data, y = serial_curves(rng, sizes, 0.8), np.concatenate([np.arange(m, 0.5, -1) for m in sizes])
    mark(data, -0.3 * effect * y)
    return Study(data, y, {"groups": np.repeat(np.arange(12), sizes), "task": "regression"})


def serial_within(rng, effect):
    """14 clusters of 12 in time order, in which the curves and the outcome wander."""
    data = serial_curves(rng, [12] * 14, 0.8)
    noise = drifting(rng.normal(size=(62, 14)), 0.8).T.ravel()
    return Study(data, outcome(rng, data, 1.5 * effect, noise), {"groups": np.arange(168) // 12})


def serial_scrambled(rng, effect):
    """The same, stored in a random order."""
    return scrambled(rng, serial_within(rng, effect))


def four_aircraft(rng, effect):
    """The outcome and the curve `a` have offsets by aircraft."""
    groups, data = np.repeat(np.arange(4), 30), curves(rng)
    data["a"] += 3 * rng.normal(size=(4, 1))[groups]
    y = outcome(rng, data, effect) + 3 * rng.normal(size=4)[groups]
    return Study(data, y, {"groups": groups})


def ordered_classes(rng, effect, n_classes):
    """Classes cut from samples 16 to 23 of white noise, with no noise of their own."""
    data = {name: rng.normal(size=(200, 64)) for name in NAMES}
    score = data["cause"][:, 16:24].mean(axis=1) if effect else rng.normal(size=200)
    return Study(data, np.argsort(np.argsort(score)) * n_classes // 200, stretches=((16, 23),))


def three_classes(rng, effect):
    return ordered_classes(rng, effect, 3)


def five_classes(rng, effect):
    return ordered_classes(rng, effect, 5)


def curved_scalar(rng, effect):
    """The weight acts through exp(0.8 w), and shifts the curve `b`."""
    data, weight = curves(rng), rng.normal(size=N_ROWS)
    data["b"] += 2 * weight[:, None]
    y = np.exp(0.8 * weight) + 0.5 * outcome(rng, data, effect)
    return Study(data | {"weight": weight}, y, related=("weight", "b"))


def sites(rng, effect, n_sites, n_rows):
    """The site shifts the outcome and the curve `b` alike."""
    data, site, shift = (
        curves(rng, n_rows),
        rng.permutation(n_rows) % n_sites,
        rng.normal(size=n_sites),
    )
    data["b"] += 2 * shift[site, None]
    y = shift[site] + 0.7 * outcome(rng, data, 1.5 * effect)
    return Study(data | {"site": np.char.add("S", site.astype(str))}, y, related=("site", "b"))


def eight_sites(rng, effect):
    return sites(rng, effect, 8, 80)


def fifteen_airports(rng, effect):
    return sites(rng, effect, 15, 150)


def skewed_outcome(rng, effect):
    data = curves(rng)
    return Study(data, np.exp(2 * (level(data["cause"]) if effect else rng.normal(size=N_ROWS))))


def heavy_tails(rng, effect):
    data = curves(rng)
    return Study(data, outcome(rng, data, effect, 0.5 * rng.standard_t(1.5, N_ROWS)))


def wild_outcome(rng, effect):
    """One outcome is -9999, or has an extra digit."""
    study = plain(rng, effect)
    study.y += 15
    study.y[0] = rng.choice([-9999, 10 * study.y[0]])
    return study


def wild_sample(rng, effect):
    study = plain(rng, effect)
    study.data["cause"][0, 13] = rng.choice([-9999, 1e30])
    return study


def stray_class(rng, effect):
    study = plain(rng, effect * 2)
    study.y = np.where(np.arange(N_ROWS) < 3, "?!", np.where(study.y > 0, "long", "short"))
    return study


def rare_extremes(rng, effect):
    """Ten outcomes of 400 lie far out: with an effect, where the stretch is highest."""
    data = curves(rng, 400)
    risk = level(data["cause"]) if effect else rng.normal(size=400)
    return Study(data, rng.normal(size=400) + 15 * (risk >= np.sort(risk)[-10]))


def copies(rng, effect):
    """Every sample is there twice."""
    study = plain(rng, effect)
    return Study({k: np.vstack([v, v]) for k, v in study.data.items()}, np.tile(study.y, 2))


def overlapping_windows(rng, effect):
    """160 windows of one series, each four samples after the last, with their order."""
    starts = 4 * np.arange(160)[:, None] + np.arange(N_TIMES)
    data = {name: smooth_curves(rng, 1, starts.max() + 1, 2)[0][starts] for name in NAMES}
    noise = level(smooth_curves(rng, 1, starts.max() + 1, 6)[0][starts])
    return Study(data, outcome(rng, data, effect, noise), {"order": np.arange(160)})


def drift_and_seasons(rng, effect):
    """Three years, whose trend and seasons the outcome and `a` share, stored in a random order."""
    data, day = curves(rng, 150), np.sort(rng.uniform(0, 3 * 365, 150))
    course = day / 365 + 2 * np.sin(2 * np.pi * day / 365)
    data["a"] += course[:, None]
    return scrambled(rng, Study(data, outcome(rng, data, effect) + course, {"order": day}))


def fleet_over_time(rng, effect):
    """The same drift and seasons, in 15 aircraft that have offsets of their own."""
    study, groups = drift_and_seasons(rng, effect), np.arange(150) % 15
    add_offsets(rng, study.data, groups, 0.5)
    return Study(
        study.data, study.y + rng.normal(size=15)[groups], study.options | {"groups": groups}
    )


def strong_marks(rng, effect):
    """Two classes, 8 standard deviations apart on two stretches."""
    data, y = {name: smooth_curves(rng, 60, 100) for name in NAMES}, np.arange(60) % 2
    for first, last in (stretches := ((15, 29), (65, 84))):
        data["cause"][y == 1, first : last + 1] += 8 * effect
    return Study(data, y, stretches=stretches)


def one_class_raised(rng, effect):
    data, y = {name: smooth_curves(rng, 90, 100) for name in NAMES}, np.arange(90) % 3
    data["cause"][y == 1, 40:61] += 8 * effect
    return Study(data, y, stretches=((40, 60),))


DESIGNS = {
    design.__name__: design
    for design in (
        *(plain, paired, repeated, between, size_goes_with_class, remaining_life, serial_within),
        *(serial_scrambled, four_aircraft, three_classes, five_classes, curved_scalar),
        *(eight_sites, fifteen_airports, skewed_outcome, heavy_tails, wild_outcome, wild_sample),
        *(stray_class, rare_extremes, copies, overlapping_windows, drift_and_seasons),
        *(fleet_over_time, strong_marks, one_class_raised),
    )
}


def simulate(design, seed, effect):
    """Each design has random numbers of its own, so that the rows of a table are independent."""
    rng = np.random.default_rng([seed, int(effect), *design.encode()])
    study = DESIGNS[design](rng, effect)
    cause = study.data["cause"]
    copy_of = np.unique(cause, axis=0, return_inverse=True)[1]
    study.data["echo"] = cause + smooth_curves(rng, *cause.shape, 2)[copy_of]
    return study


def judge(study, result, effect):
    """What a result got right and wrong. An interval must meet a true stretch, or be named
    as a stand-in for one.
    """
    verdict = {}
    if "p_fwer" in result.variables:
        passed = set(result.variables.query("p_fwer <= 0.05")["variable"]) - set(study.related)
        verdict["test_false"] = bool(passed - ({"cause", "echo"} if effect else set()))
        verdict["test_found"] = "cause" in passed
    # Where both tell the classes apart perfectly, either may be named as the other's stand-in.
    alike = {"cause", "echo"} if effect else set()
    if "p_driver" in result.variables:
        stand_ins = result.variables.set_index("variable")["stands_in_for"]
        true = "echo" if stand_ins["cause"] == "echo" else "cause"
        scalars = {name for name in study.related if study.data[name].ndim == 1}
        verdict["driver_false"] = bool(set(result.drivers) - scalars - ({true} & alike))
        verdict["driver_found"] = true in result.drivers
    if "intervals" in result.settings["steps"]:
        found = result.intervals
        pairs = set(zip(found["variable"], found["stands_in_for"], strict=True))
        if effect and pairs & {("echo", "cause"), ("cause", "echo")}:
            found = found[found["variable"] != "echo"]
        overlaps = [
            max(
                (min(row.end, last) - max(row.start, first) + 1)
                / (max(row.end, last) - min(row.start, first) + 1)
                for first, last in study.stretches
            )
            * (effect and row.variable == "cause")
            for row in found.itertuples()
        ]
        verdict["interval_false"] = bool(min(overlaps, default=1) <= 0)
        verdict["overlap"] = max([0.0, *overlaps])
        verdict["interval_found"] = verdict["overlap"] > 0
    return verdict
