"""Data on which a least-squares search with shuffled residuals gives wrong answers."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit

import fdaselect as fs
from fdaselect.core.linear import standardised
from fdaselect.stretches.summaries import SUMMARIES


def rough(rng, n, n_times=64):
    return lfilter([0.6], [1, -0.8], rng.normal(size=(n, n_times + 30)))[:, 30:]


def study(rng, n, names="a b c"):
    """Curves, and the standardised mean of a stretch of `a`."""
    data = {name: rough(rng, n) for name in names.split()}
    return data, standardised(data["a"][:, 20:32].mean(axis=1))


def run(data, y, **options):
    return fs.analyze(data, y, steps=["drivers", "intervals"], effort=0.01, **options)


def answer(result):
    return " ".join(fs.describe(result, evidence=True))


def gusts(rng):
    (data, f), scale = study(rng, 150), np.exp(0.6 * rng.normal(size=150))
    data |= {name: data[name] * scale[:, None] for name in "bc"}
    return data, f + scale * rng.normal(size=150), {"a"}


def product_echo(rng, as_scalar=False):
    (data, f), weight = study(rng, 250, "a"), rng.normal(1, 0.2, 250)
    product = standardised(weight * (3 + f) ** 2)
    brake = product[:, None] + 0.3 * rough(rng, 250)
    data |= {"weight": weight, "brake": brake[:, 0] if as_scalar else brake}
    return data, product + 0.3 * rng.normal(size=250), {"a", "weight"}


def scalar_echo(rng):
    return product_echo(rng, as_scalar=True)


def square_echo(rng):
    data, _ = study(rng, 250, "a")
    y = standardised(np.square(data["a"][:, 20:32]).mean(axis=1)) + 0.3 * rng.normal(size=250)
    return data | {"b": data["a"] ** 2 + 0.5 * rough(rng, 250)}, y, {"a"}


def wave_echo(rng):
    data, _ = study(rng, 250, "a")
    y = standardised(data["a"] @ np.sin(np.arange(64) / 4.5)) + 0.3 * rng.normal(size=250)
    return data | {"b": data["a"] + 0.5 * rough(rng, 250)}, y, {"a"}


@pytest.mark.parametrize("case", [gusts, product_echo, scalar_echo, square_echo, wave_echo])
def test_unequal_spread_and_echoes_invent_no_driver(case):
    cases = [case(np.random.default_rng(seed)) for seed in range(6)]
    found = [(set(run(data, y).drivers), causes) for data, y, causes in cases]
    assert all(drivers >= causes for drivers, causes in found)
    assert sum(drivers != causes for drivers, causes in found) <= 1


def test_a_mean_square_is_named_and_sized_and_a_wave_is_called_spread(rng):
    data, y, _ = square_echo(rng)
    row, truth = run(data, y).intervals.iloc[0], 1 / np.square(data["a"][:, 20:32]).mean(1).std()
    assert row[["variable", "start", "end", "kind"]].tolist() == ["a", 20, 31, "energy"]
    assert row["effect_low"] < truth < row["effect_high"]
    result = run(*wave_echo(rng)[:2])
    assert result.intervals.query("variable == 'a'")["kind"].tolist() == ["waveform"]
    assert "spread over" in answer(result)


def test_a_small_but_certain_cause_drives_and_is_called_small(rng):
    big, small, noise = rng.normal(size=(3, 300))
    result = run({"big": big, "small": small}, 10 * big + 0.8 * small + 0.2 * noise)
    assert result.at_alpha(0.001).roles == {"big": "drives", "small": "drives"}
    assert result.scalar_effects["effect"].tolist() == pytest.approx([10, 0.8], abs=0.04)
    assert "small beside all that the drivers explain: small (0." in answer(result)


def test_strong_findings_survive_the_strictest_cut(rng):
    flights = fs.simulate.approaches(2000)
    curves = flights.curves.select(["airspeed", "tailwind", "weight_t", "roll"])
    result = run(curves, flights.y, groups=flights.groups).at_alpha(0.001)
    assert set(result.drivers) == set(flights.causes)
    assert set(result.intervals["variable"]) == {"airspeed", "tailwind"}
    assert "airspeed" in set(result.regions["variable"])
    data, f = study(rng, 300)
    y = f * standardised(data["b"][:, 40:52].mean(axis=1)) + 0.3 * rng.normal(size=300)
    assert set(run(data, y).at_alpha(0.001).intervals["with_variable"]) == {"a", "b"}


def test_a_skewed_outcome_gets_ratios_and_stays_positive(rng):
    data, _ = study(rng, 400)
    y = 100 * np.exp(1.5 * data["a"][:, 20:32].mean(axis=1) + 0.4 * rng.normal(size=400))
    result = run(data, y)
    row = result.intervals.iloc[0]
    assert row["effect_scale"] == "ratio"
    assert row["effect_low"] < np.exp(1.5) < row["effect_high"] < 1.3 * row["effect_low"]
    assert result.dependence["lower"].min() > y.min()
    assert " times as much " in answer(result)
    row = run(data, y, task="regression").intervals.iloc[0]
    slope = np.polyfit(data["a"][:, int(row["start"]) : int(row["end"]) + 1].mean(axis=1), y, 1)[0]
    assert (row["effect_scale"], row["effect"]) == ("difference", pytest.approx(slope))


def test_the_risk_of_a_rare_event_and_the_rule_count_all_rows(rng):
    values = rough(rng, 24_000, 16)
    event = rng.random(24_000) < expit(1.2 * standardised(values[:, 4:10].mean(axis=1)) - 5.3)
    result = run({"a": values}, event)
    first, last = result.intervals.loc[0, ["start", "end"]].astype(int)
    means = values[:, first : last + 1].mean(axis=1)
    risk = event[means > np.quantile(means, 7 / 8)].mean()
    assert result.dependence["outcome"].iloc[-1] == pytest.approx(risk)
    assert result.rule.loc[0, ["n_events", "n_others"]].tolist() == [event.sum(), (~event).sum()]


def test_ordered_grades_keep_the_power_of_a_trend():
    results = []
    for rng in map(np.random.default_rng, range(8)):
        data, f = study(rng, 120)
        ranks = np.argsort(np.argsort(0.45 * f + 0.89 * rng.normal(size=120)))
        results.append(run(data, 1 + ranks * 5 // 120))
    found = [each for each in results if "a" in each.drivers]
    assert len(found) >= 6
    assert all("times the odds" in answer(each) for each in found)
    assert "read as 5 ordered classes" in answer(found[0])


def test_whole_numbers_that_are_mere_codes_lose_no_class(rng):
    (data, _), y = study(rng, 120), np.arange(120) % 3
    data["a"][y == 1, 20:32] += 1.5
    assert run(data, y).intervals[["variable", "outcome_class"]].iloc[0].tolist() == ["a", "1"]


def test_a_count_gets_a_ratio_and_no_negative_bound(rng):
    data, _ = study(rng, 400)
    result = run(data, rng.poisson(np.exp(0.9 * data["a"][:, 20:32].mean(axis=1) - 0.5)))
    row = result.intervals.iloc[0]
    assert row["effect_scale"] == "ratio"
    assert row["effect_low"] < np.exp(0.9) < row["effect_high"]
    assert result.dependence["lower"].min() > 0
    assert "read as a count" in answer(result)


def test_censoring_that_follows_a_curve_does_not_make_it_a_driver():
    results = []
    for rng in map(np.random.default_rng, range(6)):
        data, _ = study(rng, 300)
        times = rng.exponential(np.exp(-data["a"][:, 20:32].mean(axis=1)))
        lost = rng.exponential(np.exp(-2 * data["b"][:, 40:52].mean(axis=1)))
        results.append(run(data, np.minimum(times, lost), censored=lost < times))
    assert sum(each.drivers != ["a"] for each in results) <= 1
    rows = [each.intervals.query("variable == 'a'").iloc[0] for each in results]
    assert sum(row["effect_low"] < np.e < row["effect_high"] for row in rows) >= 5
    assert rows[0]["effect_scale"] == "hazard_ratio"
    assert "times the risk" in answer(results[0])


@pytest.fixture(scope="module")
def rainfall(validation_data):
    """The first interval, and the outcome's correlation with it and with the year's mean."""
    file = np.load(validation_data / "studies" / "canadian.npz")
    row = run(fs.Curves(file["X"]), file["y"]).intervals.iloc[0]
    curve = fs.Curves(file["X"]).variables["x0"]
    named = SUMMARIES[row["kind"]].of(curve, int(row["start"]), int(row["end"]) + 1)
    return row, *np.corrcoef([file["y"], named, curve.values.mean(axis=1)])[0, 1:]


def test_the_number_that_is_named_is_the_one_that_matters(rainfall):
    row, by_named, by_year = rainfall
    assert by_named > by_year > 0
    assert 260 < (row["start"] + row["end"]) / 2 < 350
    assert row["effect_low"] > 0


def test_the_number_that_is_named_says_about_as_much_as_novembers_mean(rainfall):
    assert rainfall[1] > 0.8


def test_a_stand_in_is_drawn_over_its_own_range(rng):
    data, f = study(rng, 200, "a")
    data["twin"] = 0.001 * (data["a"] + 0.01 * rough(rng, 200))
    result = run(data, 100 * f + 50 * rng.normal(size=200))
    assert (result.intervals["stands_in_for"] != "").sum() == 1
    for row in result.intervals.itertuples():
        values = result.dependence.query("variable == @row.variable")["value"]
        assert 200 < abs(row.effect) * np.ptp(values) < 450


@pytest.mark.parametrize("labels", [[0, 1], ["control", "treated"]])
def test_a_group_may_be_one_side_of_a_pair(labels):
    subjects, time = np.arange(48) // 2, np.arange(48) % 2
    found = []
    for rng in map(np.random.default_rng, range(4)):
        data, _ = study(rng, 48, "a b")
        data["a"][:, 20:32] += (1.8 * time * (2 * (subjects % 2) - 1))[:, None]
        result = run(data | {"group": np.array(labels)[subjects % 2]}, time, groups=subjects)
        found.append("group" in set(result.intervals["with_variable"]) & set(result.drivers))
    assert sum(found) >= 3


def test_a_bin_without_an_event_has_a_band(rng):
    data, f = study(rng, 152, "a")
    first = run(data, f + 0.3 * rng.normal(size=152) > 0.8).dependence.iloc[0]
    assert (first["outcome"], first["lower"]) == pytest.approx((0, 0))
    assert first["upper"] == pytest.approx(0.168, abs=0.001), "Wilson's bound for 0 of 19"


def test_a_peak_that_comes_later_is_called_later(rng):
    times, y = np.arange(100) / 10, np.arange(80) % 2
    peaks = 5 + 0.8 * y + 0.2 * rng.normal(size=80)
    values = np.exp(-np.square(times - peaks[:, None])) + 0.05 * rough(rng, 80, 100)
    result = run(fs.Curves({"knee": values}, times, time_unit="s"), y)
    ((_, row),) = result.intervals.iterrows()
    assert row["kind"] == "timing"
    assert row["difference_low"] < 0.8 < row["difference_high"] < row["difference_low"] + 0.25
    assert " s later in samples of class 1" in answer(result)
