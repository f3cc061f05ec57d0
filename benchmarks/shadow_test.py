"""Error rates and power of the shadow test. Usage: shadow_test.py [PART ...]"""

from time import process_time

import designs
import numpy as np
import pandas as pd
from common import DATA, N_THREADS, main, percent, repeat, show, timed
from shadow_studies import verdicts_only

import fdaselect as fs
from fdaselect.selection.p_values import P_VALUES, holm
from fdaselect.simulate import smooth_curves

ALPHA = 0.05
LENGTHS = {"t8": 8, "t32": 32, "t64": 64, "t320": 320}


def alzheimer_trial(seed, recipe, n_jobs=1):
    reference = pd.read_csv(DATA / "alzheimer" / "published_p_values.csv", index_col=0)
    data = pd.read_csv(DATA / "alzheimer" / "data.csv")
    test = fs.ShadowVIMP(recipe=recipe, correction="fwer", n_jobs=n_jobs, random_state=seed)
    start = process_time()
    test.fit(data.drop(columns="diagnosis"), data["diagnosis"])
    sixteen = reference.index[reference["p_pooled_fwer"] <= ALPHA]
    return (test.table_[P_VALUES] <= ALPHA).sum().to_dict() | {
        "of the 16": sixteen.isin(test.selected_).sum(),
        "CPU s": process_time() - start,
    }


def published():
    history = pd.read_parquet(DATA / "alzheimer" / "published_history.parquet")
    reference = pd.read_csv(DATA / "alzheimer" / "published_p_values.csv", index_col=0)
    found = fs.shadow_p_values(history.iloc[:, :81], history.iloc[:, 81:], n_hypotheses=130)
    show("passing", (found <= ALPHA).sum().to_dict())
    show("largest difference", (found["p_value"] - reference["p_pooled"]).abs().max())
    print(repeat("alzheimer", alzheimer_trial, 2, "default"))


def permuted_trial(seed):
    """The Alzheimer data with its diagnoses shuffled. The test was tuned on seeds below 1,000."""
    data, seed = pd.read_csv(DATA / "alzheimer" / "data.csv"), 1000 + seed
    y = np.random.default_rng(seed).permutation(data.pop("diagnosis").to_numpy())
    return {"p": fs.ShadowVIMP(n_jobs=1, random_state=seed).fit(data, y).table_["p_fwer"].min()}


def permuted():
    p_values = repeat("alzheimer_permuted", permuted_trial, 400)["p"]
    for level in (0.05, 0.01, 0.001):
        show("family-wise error at", level, percent(p_values <= level))


def papers_settings():
    show(alzheimer_trial(0, "paper", N_THREADS))


def design_trial(seed, name, *size):
    X, y, matters = getattr(designs, name)(np.random.default_rng(seed), *size)
    start = process_time()
    table = fs.ShadowVIMP(n_jobs=1, random_state=seed).fit(X, y).table_
    passes = {
        column: table[column].to_numpy() <= ALPHA for column in ("p_value", "p_fdr", "p_fwer")
    }
    found = {k: p[matters].mean() if matters.any() else None for k, p in passes.items()}
    return {
        "found": found["p_value"],
        "type_1": passes["p_value"][~matters].mean(),
        "found_fdr": found["p_fdr"],
        "fdr": passes["p_fdr"][~matters].sum() / max(passes["p_fdr"].sum(), 1),
        "found_fwer": found["p_fwer"],
        "fwer": passes["p_fwer"][~matters].any(),
        "first_four": passes["p_value"][:4].mean(),
        "others": passes["p_value"][4:].mean(),
        "seconds": process_time() - start,
    }


def table_row(name, n, *size):
    trials = repeat("_".join(map(str, [name, *size])), design_trial, n, name, *size)
    show(name, *size, n, *(percent(trials[column]) for column in trials.columns[:6]))
    show("CPU seconds", trials["seconds"].mean())
    return trials


def table_2():
    for name in ("friedman", "strobl"):
        table_row(name, 50)
    trials = table_row("nicodemus", 50)
    show("correlated", percent(trials["first_four"]), "others", percent(trials["others"]))


def degenhardt():
    for size, n_sets in ((50, 4), (10, 16)):
        table_row("degenhardt", n_sets, size)


def biomarkers():
    table_row("biomarkers", 4)


def null_data(seed, case):
    """Curves, an outcome that has nothing to do with them, and clusters."""
    rng, varies_within = np.random.default_rng(seed), seed % 2
    n, groups = 500 if case == "rare" else 120, None
    if case == "clusters":
        groups = np.repeat(np.arange(14), rng.integers(2, 17, 14))
        n = len(groups)
    lengths = LENGTHS if case == "sizes" else {f"c{k}": 32 for k in range(5)}
    data = {name: smooth_curves(rng, n, length) for name, length in lengths.items()}
    data |= {"scalar": rng.normal(size=n)} if case != "plain" else {}
    y = rng.permutation(n) < 0.02 * n if case == "rare" else rng.normal(size=n)
    if groups is not None:
        y = rng.normal(size=14)[groups] + (y if varies_within else 0)
        for name, scale in zip(data, (3, 3, 1, 1, 0, 3), strict=True):
            data[name] = (data[name].T + scale * rng.normal(size=14)[groups]).T
    return data, y, groups


def null_trial(seed, case):
    data, y, groups = null_data(seed, case)
    with verdicts_only():
        result = fs.analyze(data, y, groups=groups, steps=["test"], n_jobs=1, random_state=seed)
    table = result.variables.set_index("variable")
    row = {"fwer": (table["p_fwer"] <= ALPHA).any(), "type_1": (table["p_value"] <= ALPHA).mean()}
    return row | (table["p_value"] <= ALPHA).to_dict() | {"best": table["p_value"].idxmin()}


def curves_without_effect():
    for case in ("plain", "sizes", "clusters", "rare"):
        trials = repeat(f"null_{case}", null_trial, 600 if case == "clusters" else 200, case)
        show(case, percent(trials["fwer"]), percent(trials["type_1"]))
        if case == "clusters":
            show("between", percent(trials["fwer"][::2]), "within", percent(trials["fwer"][1::2]))
        if case == "sizes":
            data = null_data(0, case)[0]
            for name, columns in fs.WaveletFeatures().fit(data).feature_groups().items():
                show(name, len(columns), percent(trials[name]), percent(trials["best"] == name))


def power_trial(seed, rare):
    from hidimstat import PFICV
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import KFold

    rng, n = np.random.default_rng(seed), 1000 if rare else 120
    data = {f"c{k}": smooth_curves(rng, n, 32) for k in range(6)}
    data |= {f"s{k}": rng.normal(size=n) for k in range(2)}
    signal = data["c0"][:, 8:16].mean(axis=1) + data["c1"][:, 20:26].mean(axis=1)
    y = (0.7 if rare else 0.45) * signal + rng.normal(size=n)
    y = y > np.quantile(y, 0.98) if rare else y
    features = fs.WaveletFeatures().fit(data)
    X, groups = features.transform(data), features.feature_groups()
    fs.group_importance(X, y, n_trees=2)  # loads the compiled kernel
    seconds, test = timed(lambda: fs.ShadowVIMP(groups, n_jobs=1, random_state=seed).fit(X, y))
    row = {"ours": (test.table_["p_fwer"].iloc[:2] <= ALPHA).mean(), "our_seconds": seconds}
    if rare:
        return row
    forest = RandomForestRegressor(100, max_features=1 / 3, min_samples_split=6, random_state=seed)
    peer = PFICV(
        forest,
        KFold(5, shuffle=True, random_state=seed),
        features_groups=groups,
        n_permutations=20,
        random_state=seed,
    )
    seconds, _ = timed(lambda: peer.fit_importance(X, y))
    corrected = holm(np.nan_to_num(np.ravel(peer.pvalues_), nan=1))
    return row | {
        "peer": (corrected[:2] <= ALPHA).mean(),
        "peer_seconds": seconds,
        "ours_unadjusted": (test.table_["p_value"].iloc[:2] <= ALPHA).mean(),
        "peer_unadjusted": (np.ravel(peer.pvalues_)[:2] <= ALPHA).mean(),
    }


def power():
    trials = repeat("power", power_trial, 30, False)
    for who, seconds in (("ours", "our_seconds"), ("peer", "peer_seconds")):
        show(
            who, percent(trials[f"{who}_unadjusted"]), percent(trials[who]), trials[seconds].mean()
        )
    show("2% events", percent(repeat("power_rare", power_trial, 20, True)["ours"]))


if __name__ == "__main__":
    main(
        {
            part.__name__: part
            for part in (
                table_2,
                permuted,
                degenhardt,
                biomarkers,
                curves_without_effect,
                power,
                published,
                papers_settings,
            )
        }
    )
