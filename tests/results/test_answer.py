"""The answer: drivers, sizes, regions, the rule and the horizon."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.results.units import unit_of

EMPTY = fs.Result("y", "regression", 9)
N_CLASSES = {"binary": 2, "ordinal": 3, "multiclass": 3}
ODDS = {"effect": 1.2, "effect_low": 1.15, "effect_high": 1.3}


def answer(result, **changes):
    return "\n".join(fs.describe(replace(result, **changes), evidence=True))


def with_intervals(result, **columns):
    return replace(result, interval_candidates=result.interval_candidates.assign(**columns))


def scalar_effects(*rows):
    return pd.DataFrame(
        [[*row, 1, "difference"] for row in rows], columns=EMPTY.scalar_effects.columns
    )


def test_it_is_a_few_sentences_in_the_readers_words(answered):
    result = answered.with_words("landing", "aircraft", ("shorter", "longer"))
    assert result.answer.question == "What makes landings longer?"
    assert fs.describe(result) == [
        "2 of 4 variables drive distance: airspeed and tailwind.",
        "Other things equal, landings with higher airspeed from 20 to 12 s before touchdown are "
        "longer: 260 m between a typical low and a typical high value (132 and 142 kt).",
        "Landings with higher tailwind from 29 to 21 s before touchdown are shorter: 260 m between "
        "132 and 142.",
        "For landings from new aircraft, the predictions account for 82% of the variation in "
        "distance.",
        "By 12 s before touchdown, predictions are about as good as they get; at 21 s before "
        "touchdown, the curves do not yet clearly help.",
        "This rests on 300 landings from 30 aircraft.",
    ]
    assert repr(result.answer).splitlines() == fs.describe(result)


def test_each_variable_has_one_role_and_a_driver_its_size(answered):
    verdicts = answered.answer.verdicts
    assert {name: (each.label, each.size) for name, each in verdicts.items()} == {
        "airspeed": ("drives", "+260 m"),
        "tailwind": ("drives", "-260 m"),
        "pitch": ("goes along with airspeed", ""),
        "roll": ("shows nothing", ""),
    }
    assert answered.roles == {name: each.label for name, each in verdicts.items()}
    assert (
        "(95% interval 230 to 290), or 26 m for each kt" in verdicts["airspeed"].sentences[1].text
    )


def test_a_bundle_has_the_size_of_its_member(answered):
    variables = answered.variables.replace({"airspeed": "speeds"})
    verdict = replace(
        answered, variables=variables, bundle_of={"airspeed": "speeds"}
    ).answer.verdicts["speeds"]
    assert (verdict.role, verdict.size) == ("drives", "+260 m")


@pytest.mark.parametrize(
    ("family", "target", "label", "words", "expected"),
    [
        ("number", "life", "", ("fail sooner", "last longer"), "touchdown last longer: "),
        ("survival", "life", "", ("fail sooner", "last longer"), "touchdown fail sooner: "),
        ("survival", "life", "", None, "have the event sooner: "),
        ("binary", "x > 3", "True", None, "more often have x > 3: "),
        ("binary", "x > 3", "False", None, "more often have x ≤ 3: "),
        ("binary", "x > 3", "True", ("normal", "long"), "are more often long: "),
        ("binary", "unstable", "True", None, "are more often marked unstable: "),
        ("ordinal", "grade", "4", ("milder", "worse"), "more often have grade = 4: "),
        ("ordinal", "grade", "", ("milder", "worse"), "touchdown are worse: "),
        ("multiclass", "fault", "B", ("low", "high"), "more often have fault = B: "),
    ],
)
def test_each_outcome_has_its_words(family, target, label, words, expected, answered):
    result = replace(
        with_intervals(answered, **ODDS, outcome_class=label),
        family=family,
        target=target,
        positive=label,
        class_counts=dict.fromkeys([label, *"ab"][: N_CLASSES.get(family, 0)], 100),
    )
    sentences = fs.describe(result.with_words(outcome_words=words))
    assert expected in sentences[1]
    assert not re.search("cluster|held.out|scalar|shuffle|class True", " ".join(sentences))


def test_a_stand_in_is_named_with_its_driver_for_as_long_as_that_is_one(answered):
    variables = answered.variables.assign(stands_in_for=["", "", "airspeed", ""])
    result = replace(answered, variables=variables)
    assert "airspeed (or, in its place, pitch) and tailwind" in answer(result)
    assert result.roles["pitch"] == "stands in for airspeed"
    strict = result.at_alpha(0.0005)
    assert strict.roles["pitch"] == "related, adds nothing"
    assert answer(strict).startswith("3 of 4 variables are related to distance, but not shown to")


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
    ("kind", "words"),
    [
        ("peak", "with a higher peak in airspeed"),
        ("trough", "with a higher minimum in airspeed"),
        ("range", "with a wider range in airspeed"),
        ("slope", "whose airspeed rises faster"),
    ],
)
def test_each_kind_has_its_words(kind, words, answered):
    claim = f"{words} from 20 to 12 s before touchdown have higher distance"
    assert f"{claim}: 260 m" in answer(with_intervals(answered, kind=kind))
    assert f"{claim}." in answer(with_intervals(answered, kind=kind, effect=np.nan))


def test_a_slope_that_is_always_negative_is_told_as_a_fall(answered):
    bins = answered.dependence.assign(value=answered.dependence["value"] - 200)
    assert "airspeed falls more slowly" in answer(
        with_intervals(answered, kind="slope"), dependence=bins
    )


@pytest.mark.parametrize(("factor", "step"), [(100, "100 kt"), (0.01, "0.01 kt")])
def test_the_step_suits_the_spread_of_the_values(factor, step, answered):
    sizes = answered.interval_candidates[["effect", "effect_low", "effect_high"]] / factor
    bins = answered.dependence.assign(value=factor * answered.dependence["value"])
    text = answer(with_intervals(answered, **sizes), dependence=bins)
    assert f"(95% interval 230 to 290), or 26 m for each {step}" in text


def test_a_rule_is_told_for_as_long_as_its_stretch_is_found(answered):
    rule = [["airspeed", -20, -12, "peak", 1, 143.5, 25, 32, 1, 268, 22, 3]]
    result = replace(
        with_intervals(answered, **ODDS, outcome_class="long"),
        family="binary",
        positive="long",
        auc=0.97,
        rule=pd.DataFrame(rule, columns=EMPTY.rule.columns),
    )
    text = answer(result)
    assert "6.2 times the odds at 142 kt as at 132 kt (95% interval 4 to 14)" in text
    assert "20 to 12 s before touchdown, ends included, is at least 143.5 kt" in text
    assert "25 of the 32 samples with distance = long, with 1 false alarm among the 268" in text
    assert "22 are flagged rightly and 3 wrongly" in text
    assert "ROC curve is 0.97" in text
    assert not result.at_alpha(0.0005).answer.about("rule")


def test_scalars_and_categories_have_sizes(answered):
    effects = scalar_effects(
        ["pitch", "", "", "", 22, 20, 24],
        ["roll", "damp", "dry", "", 5, -9, 19],
        ["roll", "wet", "dry", "", 90, 60, 120],
    )
    variables = answered.variables.assign(p_driver=0.001)
    text = answer(answered, variables=variables, scalar_effects=effects, units={"pitch": "deg"})
    assert "higher pitch have higher distance: 22 m for each deg (95% interval 20 to 24)" in text
    assert "roll wet have higher distance than those with dry: 90 m (95% interval 60 to" in text
    assert "damp" not in text


def test_a_scalar_of_zeros_and_ones_is_there_or_not(answered):
    bins = pd.DataFrame({"variable": "roll", "value": [0.0, 1.0]})
    text = answer(
        answered,
        variables=answered.variables.assign(p_driver=0.001),
        scalar_effects=scalar_effects(["roll", "", "", "", 90, 60, 120]),
        dependence=pd.concat([answered.dependence, bins]),
    )
    assert "Samples with roll have higher distance than those without: 90 m." in text


def test_a_scalar_that_drives_in_both_directions_is_given_no_size(answered):
    text = answer(answered, scalar_effects=scalar_effects(["tailwind", "", "", "", 1, -4, 6]))
    assert "tailwind: it matters, but not in one direction" in text


def test_a_large_size_beside_no_role_is_explained(answered):
    effects = scalar_effects(["pitch", "twin", "single", "", -230, -300, -160])
    found = replace(answered, scalar_effects=effects).answer
    assert found.verdicts["pitch"].size == ""
    (reason,) = found.about("sizes", "pitch")
    assert reason.is_disagreement and "-230 m for twin against single, yet is no" in reason.text


@pytest.mark.parametrize(("low", "role"), [(60, "related"), (5, "shows nothing")])
def test_a_size_counts_for_the_role_only_if_it_allows_for_all_variables(low, role, answered):
    effects = scalar_effects(["roll", "", "", "", 90, low, 180 - low])
    found = replace(answered, scalar_effects=effects).answer
    assert found.verdicts["roll"].role == role
    assert ("by chance" in found.about("sizes", "roll")[0].text) == (role == "shows nothing")


def test_a_size_that_points_against_the_curves_is_explained(answered):
    """Both curves lie higher where the outcome is high, and tailwind's effect is negative."""
    (reason,) = [each for each in answered.answer.disagreements if each.topic == "curves"]
    assert reason.variables == ("tailwind",)
    assert "tailwind is higher from 29 to 21 s before touchdown, yet" in reason.text
    assert reason.text.endswith("with equal airspeed.")


def test_a_pair_is_told_once(answered):
    pair = with_intervals(answered, with_variable=["tailwind", "airspeed", ""], effect=np.nan)
    assert "yet prediction is poor" in answer(pair, cv_score=0.0)
    (sentence,) = [each for each in fs.describe(pair) if "only together" in each]
    assert "airspeed, from 20 to 12 s" in sentence and "tailwind, from 29 to 21 s" in sentence


def test_time_zero_is_named_and_what_lies_after_it_is_marked(answered):
    late = with_intervals(answered, start=[2.0, -3, -9], end=[5.0, 1, -8])
    text = answer(late, time_zero="the moment AltAGL < 8 comes to hold")
    assert "from 2 to 5 s (after time 0)" in text and "(partly after time 0)" in text
    assert "Time 0 is the moment AltAGL < 8 comes to hold.\nCaution: What lies after time 0" in text
    assert "Time 0 is where time is 0 in the data" in answer(answered, time_zero="")
    assert "after" not in answer(late, time_zero="the start of the recording")


def test_regions_follow_alpha(answered):
    def edges(alpha):
        return answered.at_alpha(alpha).regions[["start", "end", "p_value"]].to_numpy().tolist()

    assert edges(0.2) == [[-60, -55, 0.03], [-24, -10, 0.001]]
    assert edges(0.05) == [[-60, -55, 0.03], [-22, -16, 0.001], [-13, -10, 0.01]]
    assert edges(0.0001) == []
    assert "airspeed is higher from 22 to 16 s before touchdown" in answer(answered)
    assert (
        " ".join(EMPTY.regions)
        == "variable start end p_value direction outcome_class effect low high"
    )


def test_the_horizon_says_when_the_score_leaves_chance_and_when_it_is_full(answered):
    assert (
        "not yet clearly above guessing at 21 s before touchdown, is 0.50 at 16 s before touchdown "
        "and reaches about its full height (0.81) at 12 s before touchdown."
    ) in answer(answered, horizon=answered.horizon.assign(score=[0.1, 0.02, 0.5, 0.81, 0.82]))
    assert "At no point do the curves" in answer(answered, scalar_score=0.8)
    assert "lie below the 0.30" in answer(answered, scalar_score=0.3)
    assert "lie below" not in answer(answered, scalar_score=0.0)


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
    assert "tailwind has an interval, yet is no driver" in text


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
    sentence = fs.describe(result)[1]
    assert "as h falls from 3" in sentence
    assert "whose pitch rises more" in sentence and "have lower sink_fpm" in sentence
