"""The lead of the answer: drivers, sizes, regions, the rule and the horizon."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.results.units import unit_of

EMPTY = fs.Result("y", "regression", 9)


def answer(result, **changes):
    return "\n".join(fs.describe(replace(result, **changes)))


def with_intervals(result, **columns):
    return replace(result, interval_candidates=result.interval_candidates.assign(**columns))


def test_it_leads_with_the_drivers_and_their_sizes_and_sorts_every_variable(answered):
    assert fs.describe(answered)[:5] == [
        "2 of 4 variables drive distance: airspeed and tailwind.",
        "airspeed, from 20 to 12 s before touchdown: each kt more on average goes with 26 m more "
        "(95% interval 23 to 29), at equal tailwind.",
        "tailwind, from 29 to 21 s before touchdown: each unit more on average goes with 26 m less "
        "(23 to 29), at equal airspeed.",
        "This only goes along, and adds nothing clear to the drivers: pitch (with airspeed).",
        "This shows nothing: roll.",
    ]


def test_a_stand_in_is_named_with_its_driver_for_as_long_as_that_is_one(answered):
    variables = answered.variables.assign(stands_in_for=["", "", "airspeed", ""])
    result = replace(answered, variables=variables)
    assert "airspeed (or, in its place, pitch) and tailwind" in answer(result)
    assert result.roles["pitch"] == "stands in for airspeed"
    strict = result.at_alpha(0.0005)
    assert strict.roles["pitch"] == "related, adds nothing"
    assert answer(strict).startswith("No driver of distance is found among 4 variables")


def test_a_variable_with_only_a_region_is_not_said_to_show_nothing(answered):
    result = replace(answered, region_pieces=answered.region_pieces.assign(variable="roll"))
    assert "shows nothing" not in answer(result)
    assert replace(result, resembles={"roll": "tailwind"}).roles["roll"].endswith("with tailwind")


def test_known_variables_are_allowed_for_and_never_called_stable(answered):
    variables = answered.variables.assign(p_driver=[0.001, np.nan, 1, 1], frequency=1.0)
    text = answer(answered, variables=variables, settings={"adjust_for": ["tailwind"]})
    assert text.startswith("Beyond tailwind, 1 of 3 other variables drives distance: airspeed.")
    assert "Kept on request, whatever the data say: tailwind." in text
    assert "all of the validation splits selected airspeed." in text


@pytest.mark.parametrize(
    ("kind", "sized", "plain"),
    [
        ("peak", "each kt more at its highest", "a higher peak"),
        ("trough", "each kt more at its lowest", "a higher minimum"),
        ("range", "each kt more between its lowest and highest", "a wider range"),
        ("slope", "each kt per s more rise", "more rise (or less fall)"),
    ],
)
def test_each_kind_has_its_words(kind, sized, plain, answered):
    assert sized in answer(with_intervals(answered, kind=kind))
    assert f"{plain} goes with higher" in answer(with_intervals(answered, kind=kind, effect=np.nan))


@pytest.mark.parametrize(("factor", "step"), [(100, "100 kt"), (0.01, "0.01 kt")])
def test_the_step_suits_the_spread_of_the_values(factor, step, answered):
    sizes = answered.interval_candidates[["effect", "effect_low", "effect_high"]] / factor
    bins = answered.dependence.assign(value=factor * answered.dependence["value"])
    text = answer(with_intervals(answered, **sizes), dependence=bins)
    assert f"each {step} more on average goes with 26 m more (95% interval 23 to 29)" in text


def test_classes_have_odds_ratios_and_a_rule(answered):
    odds = {"effect": 1.8, "effect_low": 1.31, "effect_high": 2.5, "outcome_class": "long"}
    rule = [["airspeed", -20, -12, "peak", 1, 143.5, 25, 32, 1, 368, 25, 1]]
    text = answer(
        with_intervals(answered, **odds),
        task="classification",
        family="binary",
        positive="long",
        auc=0.97,
        rule=pd.DataFrame(rule, columns=EMPTY.rule.columns),
    )
    assert "goes with 1.8 times the odds of the class long (95% interval 1.3 to 2.5)" in text
    assert "highest value of airspeed from 20 to 12 s before touchdown is at least 143.5 kt" in text
    assert "25 of the 32 events, with 1 false alarm among the 368 others" in text
    assert "ROC curve is 0.97" in text


def test_scalars_and_categories_have_sizes(answered):
    rows = [["pitch", "", "", "", 22, 20, 24, 1, "difference"]]
    rows += [["roll", "wet", "dry", "", 90, 60, 120, 1, "difference"]]
    rows += [["roll", "damp", "dry", "", 5, -9, 19, 1, "difference"]]
    text = answer(
        answered,
        variables=answered.variables.assign(p_driver=0.001),
        scalar_effects=pd.DataFrame(rows, columns=EMPTY.scalar_effects.columns),
        units={"pitch": "deg"},
    )
    assert "pitch: each deg more goes with 22 m more (20 to 24)" in text
    assert "roll: wet in place of dry goes with 90 m more (60 to 120)" in text
    assert "damp" not in text


def test_a_scalar_that_drives_in_both_directions_is_given_no_size(answered):
    effects = pd.DataFrame(
        [["tailwind", "", "", "", 1, -4, 6, 1, "difference"]], columns=EMPTY.scalar_effects.columns
    )
    assert "tailwind: it matters, but not in one direction" in answer(
        answered, scalar_effects=effects
    )


def test_a_pair_is_told_once(answered):
    pair = with_intervals(answered, with_variable=["tailwind", "airspeed", ""], effect=np.nan)
    assert "neither predicts by itself" in answer(pair, cv_score=0.0)
    (sentence,) = [each for each in fs.describe(pair) if "only together" in each]
    assert "airspeed, from 20 to 12 s" in sentence and "tailwind, from 29 to 21 s" in sentence


def test_time_zero_is_named_and_what_lies_after_it_is_marked(answered):
    late = with_intervals(answered, start=[2.0, -3, -9], end=[5.0, 1, -8])
    text = answer(late, time_zero="the moment AltAGL < 8 comes to hold")
    assert "from 2 to 5 s (after time 0)" in text and "(partly after time 0)" in text
    assert "Time 0 is the moment AltAGL < 8 comes to hold. What lies after time 0" in text
    assert "Time 0 is where time is 0 in the data" in answer(answered, time_zero="")
    assert "after" not in answer(late, time_zero="the start of the recording")


def test_regions_follow_alpha(answered):
    def edges(alpha):
        return answered.at_alpha(alpha).regions[["start", "end", "p_value"]].to_numpy().tolist()

    assert edges(0.2) == [[-60, -55, 0.03], [-24, -10, 0.001]]
    assert edges(0.05) == [[-60, -55, 0.03], [-22, -16, 0.001], [-13, -10, 0.01]]
    assert edges(0.0001) == []
    assert "airspeed, from 22 to 16 s before touchdown, is higher" in answer(answered)
    assert (
        " ".join(EMPTY.regions)
        == "variable start end p_value direction outcome_class effect low high"
    )


def test_the_horizon_says_when_the_score_leaves_chance_and_when_it_is_full(answered):
    assert (
        "not yet clearly above guessing at 21 s before touchdown, is 0.50 at 16 s before touchdown "
        "and reaches about its full height (0.81) at 12 s before touchdown."
    ) in answer(answered, horizon=answered.horizon.assign(score=[0.1, 0.02, 0.5, 0.81, 0.82]))
    assert "at no point do the curves" in answer(answered, scalar_score=0.8)


def test_rank_and_importance_do_not_disagree_without_a_word(answered):
    assert "higher rank" not in answer(answered)
    variables = answered.variables.assign(importance=[9, 1, 4, 0])
    assert "than a variable of higher rank: pitch." in answer(answered, variables=variables)


def test_drivers_and_the_selection_are_reconciled(answered):
    text = answer(
        answered, variables=answered.variables.assign(selected=[True, False, True, False])
    )
    assert "A driver, but not selected: tailwind" in text
    assert "Selected, but no driver: pitch" in text
    text = answer(answered, variables=answered.variables.assign(p_driver=[0.001, 1, 1, 1]))
    assert "An interval, yet no driver: tailwind" in text


def test_units_come_from_names_only_where_they_are_plain():
    names = ["energy_wh", "weight_t", "speed_m_s", "cost_per_kg", "sensor_a", "speed_at_t", "m"]
    assert [unit_of(EMPTY, name) for name in names] == ["Wh", "t", "", "", "", "", ""]


def test_on_a_height_axis_rises_and_falls_follow_the_flight():
    rng = np.random.default_rng(0)
    nose_down, height = rng.normal(size=80), np.arange(320.0, 0, -10)
    pitch = rng.normal(size=(80, 1)) - np.outer(nose_down, np.linspace(-1, 1, 32))
    rows = {"flight": np.repeat(range(80), 32), "t": np.tile(range(32), 80)}
    rows |= {"h (ft)": np.tile(height, 80), "pitch": (pitch + rng.normal(0, 0.2, (80, 32))).ravel()}
    curves = fs.read_curves(pd.DataFrame(rows), axis="h (ft)", window=(10, 320))
    y = pd.Series(50 * nose_down + rng.normal(0, 5, 80), name="sink_fpm")
    result = fs.analyze(curves, y.set_axis(curves.ids), steps=["intervals"], n_jobs=1)
    assert result.intervals.loc[0, ["kind", "direction"]].tolist() == ["slope", 1]
    sentence = fs.describe(result)[0]
    assert "as h falls from 3" in sentence
    assert "per ft more rise (or less fall) goes with" in sentence and "fpm less" in sentence
