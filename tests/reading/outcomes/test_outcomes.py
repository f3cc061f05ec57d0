import json

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


@pytest.fixture
def outcomes():
    return pd.DataFrame(
        {
            "flight": ["NA", "007", "Zürich 3", "F4"],
            "distance": [1234.5, 800.25, 950, 1020.5],
            "runway": ["09", "27L", "09", "27"],
            "weight": [52_000, 61_000, 58_500, 49_000],
            "tail": ["A", "A", "B", "B"],
        }
    )


@pytest.mark.parametrize("form", ["csv", "french", "parquet", "xlsx"])
def test_outcomes_are_matched_by_id(form, table, outcomes, tmp_path):
    path = tmp_path / f"outcomes.{form.replace('french', 'csv')}"
    if form == "french":
        text = outcomes.to_csv(sep=";", decimal=",", index=False)
        path.write_bytes(f"Résultats\n\n{text}".encode("cp1252"))
    else:
        getattr(outcomes, "to_excel" if form == "xlsx" else f"to_{form}")(path, index=False)
    data = fs.read_dataset(table, path, "Distance", cluster="tail", scalars=["runway", "weight"])
    assert list(data.curves.ids) == ["007", "F4", "NA", "Zürich 3"]
    assert (data.y.name, data.y.tolist()) == ("distance", [800.25, 1020.5, 1234.5, 950])
    assert data.groups.tolist() == ["A", "B", "A", "B"]
    assert data.curves.scalars["runway"].tolist() == ["27L", "27", "09", "09"]
    assert data.curves.scalars["weight"].tolist() == [61_000, 49_000, 52_000, 58_500]
    assert str(tmp_path) not in json.dumps(data.settings)


def test_target_and_cluster_are_never_predictors(table, outcomes, note_on):
    curves = table.assign(DISTANCE=np.arange(48.0), tail=np.arange(48.0))
    data = fs.read_dataset(curves, outcomes, "distance", cluster="tail")
    assert data.curves.names == ["alt", "g", "température"]
    assert note_on(data.curves, "it is the target").variable == "DISTANCE"
    with pytest.raises(fs.InputError, match="never predictors"):
        fs.read_dataset(curves, outcomes, "distance", scalars=["distance"])


def test_one_table_for_curves_and_outcomes(table, outcomes):
    both = table.merge(outcomes[["flight", "distance"]])
    data = fs.read_dataset(both, both, "distance")
    assert data.y.tolist() == [800.25, 1020.5, 1234.5, 950]
    assert "distance" not in data.curves.names
    spectra = pd.DataFrame(np.arange(48.0).reshape(12, 4), columns=["fat", 850, 852, 854])
    data = fs.read_dataset(spectra, spectra, "fat")
    np.testing.assert_array_equal(data.curves.variables["value"].values[:, 0], data.y + 1)


def test_flights_that_are_left_out_are_named_in_ids_only(table, outcomes, note_on):
    outcomes["flight"] = ["NA", "7", "other", "f4"]
    outcomes.loc[0, "distance"] = np.nan
    curves = fs.read_dataset(table, outcomes, "distance").curves
    assert list(curves.ids) == ["007", "F4"]
    assert note_on(curves, "blank").ids == ("NA",)
    assert note_on(curves, "without a row").ids == ("Zürich 3",)
    assert note_on(curves, "without curves").ids == ("other",)
    assert note_on(curves, "leading zeros").ids == ("007", "F4")
    assert not any(flight in note.message for note in curves.notes for flight in note.ids)


def test_row_numbers_are_not_taken_for_ids():
    spectra = pd.DataFrame(np.arange(30.0).reshape(10, 3), columns=[850, 852, 854])
    outcomes = pd.DataFrame({"sample": range(1, 11), "y": range(10)})
    with pytest.raises(fs.InputError, match="no ids"):
        fs.read_dataset(spectra, outcomes, "y")
    spectra.insert(0, "spectrum", range(1, 11))
    data = fs.read_dataset(spectra, outcomes, "y")
    np.testing.assert_array_equal(data.curves.variables["value"].values[:, 0], 3 * data.y)


def test_an_id_is_not_matched_twice(table, outcomes):
    data = fs.read_dataset(table.replace({"F4": "7"}), outcomes.replace({"007": "7"}), "distance")
    assert list(data.curves.ids) == ["7", "NA", "Zürich 3"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Long", "long", "long", "ok"], ["long", "ok", "long", "long"]),
        (["TRUE", "false", "true", "False"], [False, False, True, True]),
    ],
)
def test_classes(labels, expected, table, outcomes):
    assert fs.read_dataset(table, outcomes.assign(y=labels), "y").y.tolist() == expected


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"flight": list("abcd")}, "ids do not match"),
        ({"flight": ["NA", "NA", "007", "F4"]}, "several rows"),
        ({"distance": [1, 2, np.inf, 4]}, "infinite"),
        ({"distance": ["1.5", "2", "about 3", "4"]}, "'about 3'"),
        ({"distance": np.nan}, "blank for every flight"),
        ({"tail": ["A", None, "B", "B"]}, "blank for '007'"),
    ],
)
def test_bad_outcomes(change, words, table, outcomes):
    with pytest.raises(fs.InputError, match=words):
        fs.read_dataset(table, outcomes.assign(**change), "distance", cluster="tail")


def test_unknown_target(table, outcomes):
    with pytest.raises(fs.InputError, match="Did you mean 'distance'"):
        fs.read_dataset(table, outcomes, "distanse")


def test_the_order_is_dates_or_numbers(table, outcomes):
    def order(values):
        return fs.read_dataset(table, outcomes.assign(n=values), "distance", order="n").order

    assert fs.read_dataset(table, outcomes, "distance").order is None
    assert order([3, 1, 4, 2]).tolist() == [1, 2, 3, 4]
    dates = order(["03.03.2024", "01.03.2024", "24.03.2024", "02.03.2024"])
    expected = np.array(["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-24"], "datetime64[D]")
    np.testing.assert_array_equal(dates, expected)
    with pytest.raises(fs.InputError, match="no date or number for '007'"):
        order([3, None, 4, 2])


def numbered(n):
    return pd.DataFrame({"unit": np.repeat(range(1, n + 1), 2), "t": [0, 1] * n, "x": range(2 * n)})


@pytest.mark.parametrize("name", ["flight", "unit", "movement"])
@pytest.mark.parametrize("saved", [False, True])
def test_the_index_is_the_id(name, saved, tmp_path):
    outcomes = pd.DataFrame({name: range(1, 7), "stand": [3, 1, 2, 6, 5, 4], "y": range(6)})
    source = outcomes.set_index(name)
    if saved:
        source.to_parquet(source := tmp_path / "outcomes.parquet")
    assert fs.read_dataset(numbered(6), source, "y", id="unit").y.tolist() == list(range(6))


def test_a_series_is_matched_by_its_index():
    y = pd.Series([30, 10, 20], index=[3, 1, 2])
    assert fs.read_dataset(numbered(3), y, "y", id="unit").y.tolist() == [10, 20, 30]


def test_two_columns_that_fit_the_ids_are_not_guessed_between():
    outcomes = pd.DataFrame({"stand": [3, 1, 2], "y": range(3)}, index=[1, 2, 3])
    with pytest.raises(fs.InputError, match="could be the id"):
        fs.read_dataset(numbered(3), outcomes, "y", id="unit")


def column_as_read(cells):
    outcomes = pd.DataFrame({"unit": range(1, len(cells) + 1), "y": range(len(cells)), "v": cells})
    data = fs.read_dataset(numbered(len(cells)), outcomes, "y", id="unit", scalars=["v"])
    return data.curves.scalars["v"]


WEIGHTS = [str(950 + 37 * k) for k in range(30)]


@pytest.mark.parametrize(
    "cells",
    [
        *([*WEIGHTS, cell] for cell in ("ND", ">3000", "60123 kg", "950m", "B2")),
        [*WEIGHTS, *["ND"] * 40],
        [*WEIGHTS, *[">3000"] * 15],
        [*(f"{weight} kg" for weight in WEIGHTS), "12 kt"],
        [*["1", "2", "3"] * 10, "2x"],
    ],
)
def test_text_among_numbers_makes_no_category(cells):
    with pytest.raises(fs.InputError, match="holds numbers, but also"):
        column_as_read(cells)


def test_padded_numbers_are_numbers_and_codes_are_categories():
    assert column_as_read([w.zfill(4) for w in WEIGHTS]).tolist() == list(map(int, WEIGHTS))
    for cells in (["09", "27"] * 9, ["0", "1", "2", "3+"] * 9, ["12", "A1", "B2", "14"]):
        assert column_as_read(cells).tolist() == cells


def test_answers_are_two_classes_and_dashes_are_missing(note_on):
    answers = ["Yes", "Y", "No", "N", "-", "Yes", "No", "?"]
    outcomes = pd.DataFrame({"unit": range(1, 9), "y": answers})
    data = fs.read_dataset(numbered(8), outcomes, "y", id="unit")
    assert data.y.tolist() == ["Yes", "Yes", "No", "No", "Yes", "No"]
    assert note_on(data.curves, "blank").ids == ("5", "8")
