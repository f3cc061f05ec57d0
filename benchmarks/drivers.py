"""Drivers, effect sizes, regions, pairs and the horizon. Usage: drivers.py [PART ...]"""

import numpy as np
from common import DATA, landings, main, percent, repeat, show, timed, validation_data
from intervals import detected_overlap

import fdaselect as fs
from fdaselect.simulate import approaches, smooth_curves

TRUE_EFFECTS = {"airspeed": 26, "tailwind": 28, "weight_t": 22}


def demo_trial(seed):
    data = approaches(random_state=seed)
    steps = ["drivers", "intervals"]
    seconds, result = timed(
        lambda: fs.analyze(data.curves, data.y, groups=data.groups, steps=steps, n_jobs=1)
    )
    row = {"exact": set(result.drivers) == set(TRUE_EFFECTS), "seconds": seconds}
    row |= verdicts(set(result.drivers))
    for name, truth in TRUE_EFFECTS.items():
        table = result.scalar_effects if name == "weight_t" else result.intervals
        own = table[table["variable"] == name][:1]
        row[name] = bool(((own["effect_low"] <= truth) & (truth <= own["effect_high"])).any())
    return row


def verdicts(found):
    return {"found": len(found & set(TRUE_EFFECTS)) / 3, "false": bool(found - set(TRUE_EFFECTS))}


def demo():
    trials = repeat("drivers_demo", demo_trial, 50)
    show(*(f"{name} {percent(trials[name])}" for name in trials.drop(columns="seconds")))
    show("seconds", trials["seconds"].mean())


def peer_trial(seed, name):
    """Ridge regression on the means of 16 windows of each curve, in five folds."""
    import hidimstat
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import KFold
    from statsmodels.stats.multitest import multipletests

    data, blocks = approaches(random_state=seed), {}
    for variable, curve in data.curves.variables.items():
        blocks[variable] = curve.values.reshape(len(data.y), 16, -1).mean(axis=2)
    blocks["weight_t"] = data.curves.scalars[["weight_t"]].to_numpy()
    blocks["runway"] = data.curves.values_of("runway")[:, None] == np.array(["27R", "33"])
    blocks = {key: each[:, each.std(axis=0) > 0].astype(float) for key, each in blocks.items()}
    X = np.hstack(list(blocks.values()))
    X, ends = (X - X.mean(axis=0)) / X.std(axis=0), np.cumsum([b.shape[1] for b in blocks.values()])
    groups = dict(zip(blocks, map(list, np.split(np.arange(X.shape[1]), ends[:-1])), strict=True))
    folds = KFold(5, shuffle=True, random_state=seed)
    options = {"feature_types": "continuous"} if name == "CFI" else {}
    peer = getattr(hidimstat, f"{name}CV")(
        RidgeCV(np.logspace(-1, 3, 9)), folds, features_groups=groups, **options
    )
    seconds, _ = timed(lambda: peer.fit_importance(X, data.y.to_numpy()))
    passed = multipletests(np.nan_to_num(np.ravel(peer.pvalues_), nan=1), method="holm")[0]
    return verdicts(set(np.array(list(blocks))[passed])) | {"seconds": seconds}


def peers():
    for name in ("CFI", "LOCO"):
        trials = repeat(f"drivers_{name}", peer_trial, 50, name)
        show(name, percent(trials["found"]), percent(trials["false"]), trials["seconds"].mean())


def real_data():
    data = landings("dist_50ft_to_t0_m")
    result = fs.analyze(data.curves, data.y, groups=data.groups, steps=["drivers"])
    show(
        "landings",
        result.drivers,
        dict(
            result.variables.query("stands_in_for != ''")[["variable", "stands_in_for"]].to_numpy()
        ),
    )
    data = validation_data(
        "drone",
        "energy_wh",
        id="flight",
        time="time",
        align="start",
        window=(0, 40),
        cluster="date",
        scalars=["speed", "altitude", "payload"],
        exclude=["battery_voltage", "battery_current"],
    )
    result = fs.analyze(data.curves, data.y, groups=data.groups, steps=["drivers", "intervals"])
    show(
        "drone",
        result.drivers,
        result.scalar_effects.drop(columns=["category", "reference"]).to_numpy().tolist(),
    )


def follower_trial(seed, link):
    """`follower` only follows the weight, beside a curve with an effect of its own."""
    rng = np.random.default_rng([seed, *link.encode()])
    data = {name: smooth_curves(rng, 150, 32, 2) for name in ("cause", "follower", "noise")}
    weight = rng.normal(size=150)
    data["follower"] += 2 * weight[:, None]
    effect = weight if link == "line" else np.exp(0.8 * weight)
    if link == "curve":  # The weight is known only as a curve, one stretch of which acts.
        weight = smooth_curves(rng, 150, 32, 2)
        data["follower"] = smooth_curves(rng, 150, 32, 2) + 2 * weight
        effect = 1.5 * weight[:, 20:27].mean(axis=1)
    y = effect + 0.7 * data["cause"][:, 9:18].mean(axis=1) + 0.5 * rng.normal(size=150)
    y = y > np.median(y) if link == "two classes" else y
    data["weight"] = weight
    result = fs.analyze(data, y, adjust_for=["weight"], steps=["test"], n_jobs=1)
    return {name: name in result.significant for name in ("follower", "cause")}


def adjusting():
    for link in ("line", "exponential", "curve", "two classes"):
        trials = repeat(f"follower_{link}", follower_trial, 100, link)
        show(link, percent(trials["follower"]), percent(trials["cause"]))


def bumps_trial(seed, size):
    rng = np.random.default_rng([seed, size])
    values, y, times = smooth_curves(rng, 30, 101), np.arange(30) % 2, np.arange(101)
    values[y == 1] += size * sum(np.exp(-0.5 * ((times - at) / 5) ** 2) for at in (25, 75))
    regions = fs.analyze(values, y, steps=["intervals"], n_jobs=1, random_state=seed).regions
    covers = [((regions["start"] <= at) & (at <= regions["end"])).any() for at in (25, 75)]
    return {"both": all(covers), "any": len(regions) > 0}


def regions():
    show("both bumps", percent(repeat("bumps", bumps_trial, 200, 3)["both"]))
    show("noise", percent(repeat("no_bumps", bumps_trial, 400, 0)["any"]))
    for name in ("nasa", "dti", "besier", "erp_attention"):
        file = np.load(DATA / "studies" / f"{name}.npz")
        curves = fs.Curves(file["X"], file.get("times"))
        found = fs.analyze(
            curves, file["y"], groups=file.get("groups"), steps=["intervals"]
        ).regions
        show(name, found[["variable", "start", "end", "p_value"]].round(3).to_numpy().tolist())


def product_trial(seed):
    rng = np.random.default_rng(seed)
    data = {name: smooth_curves(rng, 300, 128) for name in "abcd"}
    starts, widths = rng.integers(0, 100, 2), rng.integers(10, 28, 2)
    truth = [(name, a, a + w - 1) for name, a, w in zip("ab", starts, widths, strict=True)]
    product = np.prod([data[name][:, a : b + 1].mean(axis=1) for name, a, b in truth], axis=0)
    y = product / product.std() + 0.3 * rng.normal(size=300)
    result = fs.analyze(data, y, steps=["drivers", "intervals"], n_jobs=1)
    return {
        "both": set(result.intervals["variable"]) >= {"a", "b"},
        "overlap": detected_overlap(result, truth, np.arange(128)),
        "drivers": set(result.drivers) == {"a", "b"},
    }


def product():
    trials = repeat("product", product_trial, 20)
    show(*(f"{name} {percent(values)}" for name, values in trials.items()))


def horizon_trial(seed):
    rng, times = np.random.default_rng(seed), np.arange(-63.0, 1)
    data = {name: rng.normal(size=(300, 64)) for name in "abc"}
    y = 3 * data["a"][:, (times >= -20) & (times <= -12)].mean(axis=1) + 0.3 * rng.normal(size=300)
    table = fs.analyze(fs.Curves(data, times), y, steps=["horizon"], n_jobs=1).horizon
    before, after = table.query("time < -20")["score"], table.query("time >= -12")["score"]
    return {
        "highest before": before.max(),
        "lowest after": after.min(),
        "at the end": after.iloc[-1],
    }


def horizon():
    for name, values in repeat("horizon", horizon_trial, 5).items():
        show(name, values.mean(), f"{values.min():.3g} to {values.max():.3g}")


if __name__ == "__main__":
    main({p.__name__: p for p in (demo, peers, real_data, adjusting, regions, product, horizon)})
