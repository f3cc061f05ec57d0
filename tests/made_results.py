"""Results built by hand, so that output is tested without fitting anything."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.storage.model_file import model_members

AWKWARD_NAMES = ["<script>", "=1+1", "$x_1$", "../a", "température", "NA", "007", "_x", "Aa", "aA"]
STEPS = ("variables", "test", "levels", "intervals")
TIMES = np.arange(-127.0, 1.0)
BANDS = [("d1", 2.0, 4.0), ("d2", 4.0, 8.0), ("d3", 8.0, 16.0), ("smooth", 16.0, np.inf)]


def stacked(names, make):
    tables = [pd.DataFrame({"variable": name, **make(k)}) for k, name in enumerate(names)]
    return pd.concat(tables, ignore_index=True)


def measures(importance, found):
    p_value = np.where(found, 1e-4, 0.6)
    return {
        "rank": np.arange(1, len(found) + 1),
        "importance": importance,
        "rescaled": importance / 30,
        "selected": found,
        "frequency": np.where(found, 0.9, 0.1),
        "p_value": p_value,
        "p_fdr": np.minimum(1, 2 * p_value),
        "p_fwer": np.minimum(1, 5 * p_value),
    }


def errors(n_groups, n_found):
    sizes = np.arange(n_groups + 1)
    return {"n_groups": sizes, "error": 1 + 0.5 * np.maximum(n_found - sizes, 0), "se": 0.1}


def level_rows(n_found):
    level, shortest, longest = map(np.array, zip(*reversed(BANDS), strict=True))
    return {
        "level": level,
        "band": ["over 16 s", "8 to 16 s", "4 to 8 s", "2 to 4 s"],
        "period_min": shortest,
        "period_max": longest,
        "frequency_min": 1 / longest,
        "frequency_max": 1 / shortest,
        **measures(np.array([3.0, 2.0, 0.1, -0.05]), np.arange(4) < 2 * bool(n_found)),
    }


def build_result(names=("airspeed", "tailwind", "roll"), n_found=2, steps=STEPS, **changes):
    """The first `n_found` variables matter, the first of them from -20 to -12."""
    rng = np.random.default_rng(0)
    names = list(names)
    found = np.arange(len(names)) < n_found
    leading = names[: max(n_found, 1)]
    importance = found * 9 / np.arange(1, len(names) + 1) + rng.normal(0, 0.05, len(names))

    def bump(k, times):
        return found[k] * np.exp(-(((times + 16 + 9 * k) / 6) ** 2))

    def windows(k, width):
        start = TIMES[::width]
        height = bump(k, start + width / 2) + rng.normal(0, 0.02, len(start))
        return {"start": start, "end": start + width - 1, "importance": height}

    def cells(k):
        levels = [
            pd.DataFrame(
                {"level": level, "period_min": low, "period_max": high} | windows(k, int(2 * low))
            )
            for level, low, high in BANDS
        ]
        return pd.concat(levels).to_dict("list")

    def profile(k):
        median = np.concatenate([140 - TIMES / 9 + shift * bump(k, TIMES) for shift in (-5, 0, 5)])
        outcome = np.repeat(["low", "middle", "high"], len(TIMES))
        quartiles = {"lower": median - 2, "median": median, "upper": median + 2}
        return {"outcome": outcome, "time": np.tile(TIMES, 3), **quartiles}

    def time_curve(k):
        height = bump(k, TIMES)
        return {"time": TIMES, "importance": height, "lower": 0.8 * height, "upper": 1.2 * height}

    def denoised(k):
        smooth = np.sin(TIMES / 9)
        return {"time": TIMES, "raw": rng.normal(smooth, 0.1), "thresholded": smooth}

    def estimates(k):
        places = dict.fromkeys(["time", "start", "end"], TIMES)
        return places | {"effect": bump(k, TIMES), "se": 0.1, "outcome_class": "", "p_value": 0.5}

    def coefficients(k):
        effect = bump(k, TIMES)
        band = {"effect": effect, "low": effect - 0.3, "high": effect + 0.3}
        return {"time": TIMES, **band, "outcome_class": ""}

    def candidate(k):
        return {
            "start": [-20.0 - 9 * k],
            "end": -12.0 - 9 * k,
            "importance": 1 / (k + 1),
            "p_value": 0.001 if found[k] else 0.15,
            "kind": "level",
            "direction": (-1) ** k,
            "outcome_class": "",
            "stands_in_for": "",
            "effect_scale": "difference",
            **dict.fromkeys(["difference", "difference_low", "difference_high"], np.nan),
        }

    history = pd.MultiIndex.from_product(
        [[0], range(20), names], names=["stage", "iteration", "group"]
    ).to_frame(index=False)
    history["original"] = rng.normal(np.tile(3 * importance, 20), 0.7)
    history["shadow"] = rng.normal(size=len(history))
    outputs = {
        "variables": {
            "cv_score": 0.82 if n_found else -0.01,
            "held_out": pd.DataFrame({"observed": np.sin(TIMES), "predicted": np.sin(TIMES + 0.4)}),
            "error_curve": pd.DataFrame(errors(len(names), n_found)),
        },
        "test": {"history": history},
        "levels": {
            "levels": stacked([*leading, "(all)"], lambda k: level_rows(n_found)),
            "level_error_curves": stacked([*leading, "(all)"], lambda k: errors(4, 2)),
            "level_time": stacked(leading, cells),
            "denoised": stacked(leading, denoised),
        },
        "intervals": {
            "interval_candidates": stacked(names[: n_found + 1], candidate),
            "time_importance": stacked(names, lambda k: windows(k, 8)),
            "time_curve": stacked(leading, time_curve),
            "difference_estimates": stacked(names, estimates),
            "critical_values": pd.DataFrame({"t": [0.0, 3, 9], "p_value": [1, 0.05, 1e-12]}),
            "coefficients": stacked(leading, coefficients),
            "profiles": stacked(leading, profile),
        },
    }
    variables = pd.DataFrame({"variable": names, **measures(importance, found)})
    if "variables" not in steps:
        variables = variables.drop(columns=["selected", "frequency"])
    if "test" not in steps:
        variables = variables.drop(columns=["p_value", "p_fdr", "p_fwer"])
    values = {
        "target": "distance",
        "task": "regression",
        "n_samples": 300,
        "n_clusters": 30,
        "time_unit": "s",
        "units": {names[0]: "kt"},
        "settings": {"steps": list(steps), "random_state": 7},
        "versions": {"fdaselect": "0.1.0"},
        "notes": (fs.Note("filled", "Short gaps were filled.", names[0], ("N123AB-4",)),),
        "variables": variables,
    }
    for step in steps:
        values |= outputs[step]
    return fs.Result(**values | changes)


def build_answer(names=("airspeed", "tailwind", "pitch", "roll"), n_found=3, **changes):
    """With drivers, sizes, regions and a horizon. The last that is found goes with the first."""
    result, names = build_result(names, n_found), list(names)
    places = np.arange(len(names))
    variables = result.variables.assign(
        selected=places < n_found - 1,
        added=0.3 * (places < n_found - 1),
        p_driver=np.where(places < n_found - 1, 0.001, 1.0),
        stands_in_for="",
        goes_with=np.where(places == n_found - 1, names[0], ""),
    )
    intervals = result.interval_candidates.drop(index=n_found - 1).reset_index(drop=True)
    effect = 26.0 * intervals["direction"]
    intervals = intervals.assign(
        effect=effect, effect_low=effect - 3, effect_high=effect + 3, with_variable=""
    )

    def bins(k):
        value = np.linspace(130, 144, 8)
        outcome = 1500 + effect[k] * (value - 137)
        edges = dict(intervals.loc[k, ["start", "end"]])
        band = {"lower": outcome - 20, "upper": outcome + 20}
        return {**edges, "value": value, "outcome": outcome, **band}

    pieces = {
        "start": [-60.0, -24, -22, -15, -13],
        "end": [-55.0, -23, -16, -14, -10],
        "p_value": [0.03, 0.1, 0.001, 0.08, 0.01],
        "touches": [False, False, True, True, True],
    }
    values = {
        "variables": variables,
        "interval_candidates": intervals,
        "dependence": stacked(names[: n_found - 1], bins),
        "region_pieces": stacked(names[:1], lambda k: pieces).assign(direction=1, outcome_class=""),
        "horizon": pd.DataFrame(
            {"time": [-60.0, -21, -16, -12, 0], "score": [0, 0.02, 0.5, 0.81, 0.82], "se": 0.03}
        ),
        "design": "The samples are taken to be independent.",
        "target_unit": "m",
        "time_zero": "touchdown",
    }
    return replace(result, **values | changes)


def assert_same_result(first, second):
    """But for the tables of single samples, which are saved only on request."""
    for name, ours in first.stored().items():
        theirs = getattr(second, name)
        if name in first.identifying:
            continue
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=name)
        elif name == "model" and ours is not None:
            assert model_members(ours) == model_members(theirs)
        else:
            assert ours == theirs, name


@pytest.fixture(scope="session")
def make_result():
    return build_result


@pytest.fixture(scope="session")
def answered():
    return build_answer()


@pytest.fixture(scope="session")
def assert_same():
    return assert_same_result


@pytest.fixture(scope="session")
def result():
    return build_result()


@pytest.fixture(scope="session")
def awkward():
    """A result with an awkward name wherever a name can stand."""
    return build_answer(
        AWKWARD_NAMES,
        n_found=6,
        target_unit="$u_$",
        time_zero="<b>$z_$",
        target=r"<b>$\bad$</b>",
        time_name="$t_$",
        units={"<script>": "$_$"},
        twins=pd.DataFrame({"first": ["<script>"], "second": ["=1+1"], "correlation": [0.99]}),
        notes=(fs.Note("caution", "<script> is odd.", "<script>", ("<i>",)),),
        settings={"random_state": 1, "keep": ["<script>"]},
    )


@pytest.fixture(scope="session")
def awkward_folder(awkward, tmp_path_factory):
    return fs.save_result(awkward, tmp_path_factory.mktemp("awkward") / "out")


@pytest.fixture(scope="session")
def crowded():
    names = [
        f"flight_data_recorder/engine_{k}/exhaust_gas_temperature_filtered" for k in range(186)
    ]
    return build_answer(names, n_found=4)
