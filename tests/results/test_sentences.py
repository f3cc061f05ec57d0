from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.results.axis import stretch
from fdaselect.results.wording import number

OPENINGS = {"variables": "R²", "test": "false discovery", "levels": "periods", "intervals": "20 to"}


def answer(result):
    return " ".join(fs.describe(result, evidence=True))


def test_the_answer_says_which_how_well_how_sure_when_and_at_which_scale(result):
    text = answer(result)
    assert text.startswith("2 of 3 variables are related to distance: airspeed and tailwind.")
    assert "R² is 0.82" in text
    assert "at least 90% of the validation splits" in text
    assert "higher airspeed from 20 to 12 s before time 0 have higher distance" in text
    assert "higher tailwind from 29 to 21 s before time 0 have lower distance" in text
    assert "periods of over 8 s" in text
    assert "Shows nothing: roll." in text
    assert "with higher roll" in answer(result.at_alpha(0.2))


@pytest.mark.parametrize("steps", [c for n in (1, 2, 3) for c in combinations(OPENINGS, n)])
def test_only_the_steps_that_ran_are_described(steps, make_result):
    text = answer(make_result(steps=steps))
    assert {step for step, words in OPENINGS.items() if words in text} == set(steps)


def test_an_empty_result_says_why(make_result):
    text = answer(make_result(n_found=0))
    for words in ("better than guessing", "too weak", "shuffled copies", "No interval", "No scale"):
        assert words in text


def test_doubts_are_voiced(result):
    variables = result.variables.assign(frequency=[1, 0.4, 0], p_fdr=[0.01, 0.3, 1])
    unplaced = result.interval_candidates[:1]
    text = answer(replace(result, variables=variables, cv_score=0.03, interval_candidates=unplaced))
    assert "tailwind in 40%" in text
    assert "Selected but not significant, so less certain: tailwind" in text
    assert "little or no better than guessing" in text


def test_a_cut_below_the_planned_alpha_warns_of_coarse_p_values(result):
    planned = replace(result, settings={"alpha": 0.05})
    assert "too coarse" in answer(planned.at_alpha(0.01))
    assert "too coarse" not in answer(planned) + answer(planned.at_alpha(0.1))


def test_a_step_with_no_curves_to_work_on_says_so():
    text = answer(fs.Result("y", "regression", 9, settings={"steps": ["levels", "intervals"]}))
    assert "no curve to search" in text
    assert "Scales were not compared" in text


def test_steps_that_disagree_are_reconciled(result):
    assert not any(each.is_disagreement for each in result.answer.sentences)
    untested = result.variables.assign(p_fdr=0.4, p_fwer=0.6)
    text = answer(replace(result, variables=untested))
    assert "yet no variable passes its test" in text
    assert "an interval, but not significant" in text
    text = answer(replace(result, variables=result.variables.assign(selected=False), cv_score=0.0))
    assert "yet prediction is poor" in text
    assert "nothing to find" not in text


def test_classes_are_named(result):
    named = result.interval_candidates.assign(outcome_class="high")
    classes = {"task": "classification", "family": "binary", "class_counts": {"low": 30, "high": 7}}
    text = answer(replace(result, chance_score=1 / 3, interval_candidates=named, **classes))
    assert "30 samples with distance = low and 7 samples with distance = high" in text
    assert "With only 7 samples with distance = high" in text
    assert "balanced accuracy is 0.82, where guessing gives 0.33" in text
    assert "more often have distance = high" in text


def test_twins_stand_ins_and_cautions_are_told_without_ids(result):
    text = answer(
        replace(
            result,
            twins=pd.DataFrame({"first": ["airspeed"], "second": ["roll"], "correlation": [0.99]}),
            interval_candidates=result.interval_candidates.assign(
                stands_in_for=["", "airspeed", ""]
            ),
            notes=(fs.Note("caution", "It equals the target.", "airspeed", ("N123AB",)),),
        )
    )
    assert "airspeed and roll are nearly copies" in text
    assert "with higher tailwind" not in text
    assert "Caution: It equals the target." in text
    assert "N123AB" not in text


def test_the_gravest_caution_is_one_on_a_driver(answered):
    notes = [fs.Note("caution", name, name) for name in ("roll", "pitch", "tailwind")]
    result = replace(answered, notes=(*notes, fs.Note("caution", "all")))
    assert [each.text for each in result.answer.cautions] == ["tailwind", "all", "pitch", "roll"]
    assert fs.describe(result)[-1] == "Caution (the gravest of 4): tailwind"


def test_the_answer_stays_short_when_everything_is_found(make_result):
    sentences = fs.describe(make_result([f"v{k}" for k in range(100)], n_found=100))
    assert len(sentences) <= 8
    assert max(map(len, sentences)) < 300


@pytest.mark.parametrize(
    ("axis", "start", "end", "expected"),
    [
        (("time", "s"), -6, 0, "in the last 6 s before time 0"),
        (("time", "s"), -3, -3, "3 s before time 0"),
        (("time", "s"), -2, 3, "from -2 to 3 s"),
        (("time", "s"), 100000.25, 100000.5, "from 100000.25 to 100000.5 s"),
        (("time", "s"), 0.0001, 0.00035, "from 0.0001 to 0.00035 s"),
        (("t", ""), 9, 9, "at t = 9"),
        (("height", "ft"), -20, -12, "for height from -20 to -12 ft"),
        (("wavelength", "nm"), 920.70707, 940.9091, "for wavelength from 920.71 to 940.91 nm"),
    ],
)
def test_stretches_are_in_the_users_terms(axis, start, end, expected):
    result = fs.Result("y", "regression", 9, time_name=axis[0], time_unit=axis[1])
    assert stretch(result, start, end) == expected


def test_numbers_keep_their_size():
    values = (0, -0.0, 12345.6, 0.012345, 1.5e-7, float("nan"))
    assert [number(value) for value in values] == ["0", "0", "12346", "0.0123", "1.5e-07", "nan"]
