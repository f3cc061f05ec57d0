"""What each variable adds, beyond the others and beyond what is known."""

import numpy as np
import pytest

import fdaselect as fs
from fdaselect.simulate import smooth_curves


def curves(rng, names, n=150):
    return {name: smooth_curves(rng, n, 32, 2) for name in names.split()}


def level(values, first=9, last=17):
    return values[:, first : last + 1].mean(axis=1)


def by_name(result, column):
    return result.variables.set_index("variable")[column]


def test_the_demo_is_driven_by_its_causes_and_the_rest_goes_along():
    data = fs.simulate.approaches()
    steps = ["test", "drivers"]
    result = fs.analyze(data.curves, data.y, groups=data.groups, steps=steps)
    assert set(result.drivers) == set(data.causes)
    assert by_name(result, "goes_with")[["pitch", "roll"]].tolist() == ["airspeed", ""]


@pytest.mark.parametrize("as_scalars", [False, True])
def test_twins_are_one_driver_with_a_stand_in(rng, as_scalars):
    data = curves(rng, "first noise")
    y = level(data["first"]) + 0.5 * rng.normal(size=150)
    data["first"] = level(data["first"]) if as_scalars else data["first"]
    data["second"] = 3 * data["first"] + 0.01 * rng.normal(size=data["first"].shape)
    result = fs.analyze(data, y, steps=["drivers"])
    (driver,) = result.drivers
    (other,) = {"first", "second"} - {driver}
    assert by_name(result, "stands_in_for")[[other, "noise"]].tolist() == [driver, ""]


def test_a_category_and_a_bundle_can_drive(rng):
    data, site = curves(rng, "left right noise"), rng.integers(6, size=150)
    y = level(data["left"]) + site % 2 + 0.4 * rng.normal(size=150)
    given = fs.Curves(
        data | {"site": ["abcdef"[k] for k in site]}, bundles={"engines": ["left", "right"]}
    )
    result = fs.analyze(given, y, effort=0.3)
    assert set(result.drivers) == set(result.selected) == {"engines", "site"}
    assert set(result.intervals["variable"]) == {"left"}
    assert set(result.levels["variable"]) >= {"engines"}


@pytest.mark.parametrize("known", ["number", "curve"])
@pytest.mark.parametrize("classify", [False, True])
def test_every_step_answers_beyond_what_is_known(known, classify):
    rng = np.random.default_rng([classify, *known.encode()])
    data = curves(rng, "cause follower weight", 200)
    load = level(data["weight"], 20, 27)
    data["follower"] += 2 * load[:, None]
    y = np.exp(0.8 * load) + level(data["cause"]) + 0.3 * rng.normal(size=200)
    y = y > np.median(y) if classify else y
    data["weight"] = load if known == "number" else data["weight"]
    result = fs.analyze(data, y, adjust_for=["weight"], effort=0.4)
    assert set(result.selected) == {"cause", "weight"}
    assert result.significant == result.drivers == ["cause"]
    assert set(result.intervals["variable"]) == set(result.regions["variable"]) == {"cause"}
    assert set(result.levels.query("p_fwer <= 0.05")["variable"]) <= {"cause", "(all)"}
    assert "follower" in fs.analyze(data, y, steps=["test"], effort=0.4).significant


def test_what_cannot_be_allowed_for_is_refused(rng):
    data = curves(rng, "a", 40) | {
        "pilot": list(map("p{}".format, np.arange(40) // 1.5)),
        "same": np.ones(40),
    }
    for name, cause in (("pilot", "more than half"), ("same", "constant"), ("pilto", "pilot")):
        with pytest.raises(fs.InputError, match=cause):
            fs.analyze(data, rng.normal(size=40), adjust_for=[name], steps=["intervals"])
    notes = fs.analyze(data, rng.normal(size=40), steps=["intervals"]).notes
    assert [note.variables for note in notes if "do not allow" in note.message] == [("pilot",)]


def test_added_is_what_a_variable_brings_to_the_score(rng):
    data = curves(rng, "large small noise", 300)
    parts = [level(data[name]) / level(data[name]).std() for name in ("large", "small")]
    y = np.sqrt(0.6) * parts[0] + np.sqrt(0.3) * parts[1] + np.sqrt(0.1) * rng.normal(size=300)
    data["echo"] = data["large"] + smooth_curves(rng, 300, 32, 2)
    added = by_name(fs.analyze(data, y, steps=["variables", "drivers"], effort=0.3), "added")
    assert added[["large", "small"]].tolist() == pytest.approx([0.6, 0.3], abs=0.1)
    assert added[["echo", "noise"]].abs().max() < 0.01
