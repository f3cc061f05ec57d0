"""Level, coverage and power on random studies. Usage: error_rates.py [PART ...]

FDASELECT_BASELINE names a folder with another version of the package, for the part `power`.
"""

import os
import subprocess
import sys

import pandas as pd
import random_studies
from common import HERE, main, percent, repeat, show, source_key

import fdaselect as fs

FIRST_SEED = 100_000  # the engine was tuned on seeds below 2,000
SETS = {"random": (1000, {}), "plain": (400, random_studies.PLAIN)}
FALSE = ["false driver", "false interval", "false region"]


def trial(seed, name):
    study = random_studies.draw(FIRST_SEED * (1 + (name == "plain")) + seed, **SETS[name][1])
    if "censored" in study.options and not hasattr(fs.Result, "predict_survival"):
        return study.traits
    # The effort sizes forests, which have no part in these verdicts.
    options = study.options | {"effort": 0.01, "n_jobs": 1, "random_state": seed}
    result = fs.analyze(study.data, study.y, steps=["drivers", "intervals"], **options)
    told = {"told": random_studies.told_t_test(study)} if study.causes else {}
    return study.traits | random_studies.judge(study, result) | told


def studies(name):
    return repeat(f"studies_{name}", trial, SETS[name][0], name)


def simulate():
    for name in SETS:
        studies(name)


def level():
    table = studies("random")
    show("trait", "studies", *FALSE, "sizes", "covered")
    show("all", len(table), *(percent(table[each]) for each in FALSE), percent(table["covered"]))
    for trait in random_studies.TRAITS:
        for value, rows in table.groupby(trait):
            rates = (round(100 * rows[each].mean(), 1) for each in FALSE)
            show(
                f"{trait}: {value}",
                len(rows),
                *rates,
                rows["covered"].count(),
                percent(rows["covered"]),
            )
    echoes = table.query("echo != 'none'")
    show(
        "the echo drives, with or without the cause as its stand-in", percent(echoes["echo drives"])
    )


def power():
    """On the studies that both versions can analyse."""
    baseline = os.environ["FDASELECT_BASELINE"]
    environment = os.environ | {"PYTHONPATH": baseline}
    subprocess.run([sys.executable, __file__, "simulate"], env=environment, check=True)
    for name in SETS:
        path = HERE / "results" / source_key(f"{baseline}/fdaselect") / f"studies_{name}.jsonl"
        theirs = pd.read_json(path, lines=True).dropna(subset="false driver")
        ours = studies(name).loc[theirs.index]
        show(name, "strength", "studies", "found", "by the baseline", "by the told t-test")
        for strength, rows in ours.query("strength > 0").groupby("strength"):
            found = rows["found"], theirs.loc[rows.index, "found"], rows["told"]
            show(name, strength, len(rows), *(round(100 * each.mean()) for each in found))
        for column in [*FALSE, "found", "second found", "overlap"]:
            show(name, column, percent(ours[column]), percent(theirs[column]))


if __name__ == "__main__":
    main({part.__name__: part for part in (simulate, level, power)})
