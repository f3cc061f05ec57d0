"""Gaps that go with the outcome, beside values that do or do not. Usage: gaps.py [PART ...]"""

import numpy as np
from common import DATA, main, percent, repeat, show
from scipy.signal import butter, filtfilt
from scipy.stats import rankdata

import fdaselect as fs

N_ROWS, N_TIMES = 120, 64
STEPS = ["variables", "test", "drivers", "intervals"]


def scattered(rng, y):
    """Up to 5% of the points, the more the higher the outcome."""
    return rng.random((N_ROWS, N_TIMES)) < 0.05 * _rising(y)[:, None]


def faint(rng, y):
    """A difference in the blanks that is as often missed as found."""
    return rng.random((N_ROWS, N_TIMES)) < 0.05 + 0.01 * _rising(y)[:, None]


def padded(rng, y):
    lengths = N_TIMES - _rising(y) * rng.uniform(10, 30, N_ROWS)
    return np.arange(N_TIMES) >= lengths[:, None]


def absent(rng, y):
    return np.tile(rng.random((N_ROWS, 1)) < 0.6 * _rising(y)[:, None], N_TIMES)


def _rising(y):
    ranks = rankdata(y)
    return (ranks - ranks.min()) / np.ptp(ranks)


GAPS = {each.__name__: each for each in (scattered, faint, padded, absent)}


def simulate(seed, gaps, effect, classes):
    """Band-limited noise, in which any filler shows. `gappy` has a twin without gaps if absent."""
    rng = np.random.default_rng([seed, *gaps.encode()])
    white = rng.normal(size=(3, N_ROWS, N_TIMES + 80))
    gappy, other, noise = filtfilt(*butter(6, 0.15), white)[..., 40:-40] / 0.37
    level = gappy[:, 8:20].mean(axis=1)
    y = effect * level / level.std() + rng.normal(size=N_ROWS)
    y = y > 0 if classes else y
    if gaps == "absent" and not effect:
        other = gappy + 0.2 * noise
    return {"gappy": np.where(GAPS[gaps](rng, y), np.nan, gappy), "other": other}, y


def trial(seed, gaps, effect):
    data, y = simulate(seed, gaps, effect, classes=seed % 2)
    result = fs.analyze(data, y, steps=STEPS, n_jobs=1, random_state=seed)
    return {
        "significant": (result.variables["p_fwer"] <= 0.05).any(),
        "driver": bool(result.drivers),
        "interval": len(result.intervals) > 0,
        "said": any("gaps or lengths" in each for each in fs.describe(result)),
        "score": result.cv_score - result.chance_score,
    }


def simulated():
    for effect, n_sets in ((0, 10), (0.6, 6)):
        for gaps in GAPS:
            trials = repeat(f"gaps_{gaps}_{effect}", trial, n_sets, gaps, effect)
            shares = (percent(trials[column]) for column in trials.columns[:-1])
            show(gaps, effect, n_sets, *shares, trials["score"].mean())


def sofa():
    file = np.load(DATA / "studies" / "sofa.npz")
    result = fs.analyze({"sofa": file["X"], "age": file["age"]}, file["y"], steps=STEPS)
    show("AUC", result.auc, result.gaps.to_dict("records"))


if __name__ == "__main__":
    main({part.__name__: part for part in (simulated, sofa)})
