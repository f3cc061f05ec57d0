"""The reader's nouns: given, or taken from the names of columns."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.results.words import noun_in

EMPTY = fs.Result("y", "regression", 9)


@pytest.mark.parametrize(
    ("column", "noun"),
    [
        ("landing", "landing"),
        ("FlightID", "flight"),
        ("test_cycle_no", "test cycle"),
        ("tail_number", "aircraft"),
        ("id", None),
        ("x1", None),
        ("Unnamed: 0", None),
        (3, None),
    ],
)
def test_a_column_of_labels_names_what_it_counts(column, noun):
    assert noun_in(column) == noun


@pytest.mark.parametrize(
    "pair",
    [
        "landing landings",
        "approach approaches",
        "battery batteries",
        "aircraft aircraft",
        "class classes",
    ],
)
def test_a_noun_may_be_given_in_either_number(pair):
    for given in (*pair.split(), pair.replace(" ", "/")):
        words = EMPTY.with_words(given).words
        assert f"{words.sample} {words.samples}" == pair


@pytest.mark.parametrize(
    "words",
    [{"sample_name": " "}, {"cluster_name": 3}, {"outcome_words": "up"}, {"outcome_words": ["a"]}],
)
def test_what_is_no_word_is_refused(words):
    with pytest.raises(fs.InputError, match=next(iter(words))):
        EMPTY.with_words(**words)


def test_the_columns_give_the_defaults(rng):
    rows = pd.DataFrame({"landing_id": np.repeat(range(40), 4), "t": np.tile(range(4), 40)})
    facts = {"landing_id": range(40), "Pilot": np.arange(40) // 4, "roll_m": rng.normal(size=40)}
    rows["speed"] = rng.normal(size=len(rows))
    data = fs.read_dataset(rows, pd.DataFrame(facts), "roll_m", id="landing_id", cluster="Pilot")
    options = {"groups": data.groups, "steps": ["drivers"], "effort": 0.2, "n_jobs": 1}
    assert "40 landings from 10 pilots" in fs.analyze(data.curves, data.y, **options).answer.basis
    named = fs.analyze(data.curves, data.y, sample_name="approach", **options)
    assert "40 approaches from 10 pilots" in named.answer.basis
