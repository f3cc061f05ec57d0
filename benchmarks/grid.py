"""False findings and power on every study design. Usage: grid.py [PART ...]"""

import numpy as np
import pandas as pd
import pywt
import study_designs
from common import main, percent, repeat, show

import fdaselect as fs

N_SETS = 100


def trial(seed, design, effect, steps):
    study = study_designs.simulate(design, seed, effect)
    # The effort sizes forests, which have no part in the verdict on drivers and intervals.
    options = study.options | {"effort": 1 if "test" in steps else 0.01}
    result = fs.analyze(study.data, study.y, steps=steps, n_jobs=1, random_state=seed, **options)
    return study_designs.judge(study, result, effect)


def table(steps, judged):
    """For each of `judged`: false findings without an effect and beside one, and the power."""
    rows = []
    for design in study_designs.DESIGNS:
        without, beside = (
            repeat(f"grid_{steps[0]}_{design}_{effect}", trial, N_SETS, design, effect, steps)
            for effect in (False, True)
        )
        row = {}
        for name in judged:
            row[f"{name}, no effect"] = without[f"{name}_false"]
            row[f"{name}, beside one"] = beside[f"{name}_false"]
            row[f"{name}, power"] = beside[f"{name}_found"]
        rows.append(
            pd.DataFrame(row | ({"overlap": beside["overlap"]} if "overlap" in beside else {}))
        )
        show(design, *(round(100 * values.mean()) for _, values in rows[-1].items()))
    show("all", *(percent(values) for _, values in pd.concat(rows).items()))


def test():
    table(["test"], ["test"])


def intervals():
    table(["intervals", "drivers"], ["interval", "driver"])


def levels_trial(seed, effect, size=1):
    """In white noise, the outcome is one d2 coefficient of `cause`, `size` times the others'."""
    rng = np.random.default_rng([seed, effect])
    data = {name: rng.normal(size=(120, 64)) for name in ("cause", "a")}
    bands = pywt.wavedec(data["cause"], "db4", "periodization", level=2)
    y = effect * bands[1][:, 8] + rng.normal(size=120)
    bands[1][:, 8] *= size
    data["cause"] = pywt.waverec(bands, "db4", "periodization")
    levels = fs.analyze(data, y, steps=["levels"], n_jobs=1, random_state=seed).levels
    passed = levels.query("p_fwer <= 0.05 and variable != '(all)'")
    is_true = (passed["variable"] == "cause") & (passed["level"] == "d2") & bool(effect)
    return {"false": (~is_true).any(), "found": is_true.any()}


def levels():
    without, beside = (repeat(f"grid_levels_{k}", levels_trial, N_SETS, k) for k in (0, 1))
    show("levels", percent(without["false"]), percent(beside["false"]), percent(beside["found"]))
    above = repeat("grid_levels_above_noise", levels_trial, N_SETS, 1, 3)
    show("above the noise", "", percent(above["false"]), percent(above["found"]))


if __name__ == "__main__":
    main({part.__name__: part for part in (intervals, test, levels)})
