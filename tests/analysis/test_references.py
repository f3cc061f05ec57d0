"""Results of other programs, and real data with known answers."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


def test_the_published_history_gives_the_published_p_values(validation_data):
    history = pd.read_parquet(validation_data / "alzheimer" / "published_history.parquet")
    published = pd.read_csv(validation_data / "alzheimer" / "published_p_values.csv", index_col=0)
    found = fs.shadow_p_values(history.iloc[:, :81], history.iloc[:, 81:], n_hypotheses=130)
    expected = published.loc[found.index, ["p_pooled", "p_pooled_fdr", "p_pooled_fwer"]]
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    assert (found <= 0.05).sum().tolist() == [60, 46, 16]


def test_the_valve_shows_in_one_second_of_one_pressure(validation_data):
    files = (validation_data / "hydraulic" / name for name in ("curves.parquet", "outcomes.csv"))
    data = fs.read_dataset(*files, "valve_pct", id="cycle", time="t", cluster="run")
    result = fs.analyze(data.curves, data.y, groups=data.groups, steps=["variables", "intervals"])
    strongest = result.intervals.iloc[0]
    assert result.variables["variable"][0] == strongest["variable"] == "PS2"
    assert strongest["end"] - 3 <= strongest["start"] <= 9 <= strongest["end"]
    assert result.selected == ["PS2"]
    assert result.variables["importance"].max() < 2, "no Brier score is larger"
    # The slowest valve has let through the least by then.
    assert (result.family, strongest["direction"]) == ("ordinal", 1)


@pytest.mark.parametrize(("task", "tolerance"), [("regression", 0.03), ("classification", 0.01)])
def test_grouped_importance_matches_rfgroove(validation_data, task, tolerance):
    table = pd.read_csv(validation_data / "toy_tabular" / f"{task}.csv")
    reference = pd.read_csv(validation_data / "toy_tabular" / "rfgroove_importance.csv")
    expected = reference[reference["task"] == task].set_index("columns")["importance"]
    groups, y = {name: name.split() for name in expected.index}, table.pop("y")
    found = fs.group_importance(table, y, groups, n_trees=4000, max_features=3).table
    assert found["importance"].tolist() == pytest.approx(expected.tolist(), 0.05, tolerance)
