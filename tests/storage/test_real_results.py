"""Output of results that `analyze` made, now and in the first release."""

import re
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import fdaselect as fs

# Written by release 0.1.0 and never regenerated: every later release must open it.
VERSION_1 = Path(__file__).parent / "saved_version_1"


def test_a_result_in_format_version_1_opens_and_is_drawn_again(tmp_path):
    result = fs.load_result(VERSION_1)
    written = pd.read_csv(VERSION_1 / "variables.csv")
    pd.testing.assert_frame_equal(result.variables[list(written)], written, rtol=1e-12)
    assert result.selected == ["airspeed", "tailwind"]
    assert set(result.intervals["variable"]) == {"airspeed", "tailwind"}
    assert result.notes[0].kind == "caution"
    fs.save_result(result.at_alpha(0.1), tmp_path)
    drawn = {path.stem.split("-")[0] for path in (tmp_path / "figures").iterdir()}
    overviews = {"answer", "time_map", "importance", "error_curve", "shadows", "level_importance"}
    assert drawn == {"outcome_curves", *overviews}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "from 19 to 12 s before time 0 have higher" in page
    assert not re.search(r"\bnan\b|No region|[Dd]river", re.sub('src=".*?"', "", page))
    assert not (tmp_path / "regions.csv").exists()
    assert list(result.intervals) == list(fs.Result("y", "regression", 9).intervals)


@pytest.fixture(scope="module")
def flights():
    return fs.simulate.approaches(80)


def test_a_fresh_classification_is_saved_and_loaded_exactly(flights, tmp_path, assert_same):
    curves = flights.curves.select(["airspeed", "runway"])
    long_landing = flights.y > flights.y.median()
    result = fs.analyze(curves, long_landing, steps=["variables", "intervals"], random_state=0)
    assert_same(fs.load_result(fs.save_result(result, tmp_path)), result)
    assert "balanced accuracy" in result._repr_html_()


def test_a_fitted_shadow_test_is_drawn(flights):
    table = flights.curves.scalars.assign(copy=flights.y)
    test = fs.ShadowVIMP(random_state=0)
    with pytest.raises(fs.InputError, match="fit"):
        fs.plots.shadows(test)
    ax = fs.plots.shadows(test.fit(table, flights.y), ax=Figure().add_subplot())
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels[0] == "copy"
    assert set(labels) == set(table)
