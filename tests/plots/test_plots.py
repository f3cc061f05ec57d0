import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text

import fdaselect as fs
from fdaselect.plots import style
from fdaselect.results import palette

pytestmark = pytest.mark.filterwarnings("error")
every_plot = pytest.mark.parametrize("name", sorted({*fs.plots.__all__} - {"sample_over_fleet"}))


def draw(name, *args, **options):
    figure = Figure(figsize=style.figure_size(25), layout="constrained")
    ax = figure.add_subplot()
    assert getattr(fs.plots, name)(*args, ax=ax, **options) is ax
    return ax


def row_labels(ax):
    return [label.get_text().replace("\n", "") for label in ax.get_yticklabels()]


def texts(ax):
    return [text for text in ax.figure.findobj(Text) if text.get_visible() and text.get_text()]


@every_plot
def test_awkward_names_are_drawn_as_text_and_settings_stay_as_they_were(name, awkward):
    before = dict(mpl.rcParams.copy())
    ax = draw(name, awkward)
    FigureCanvasAgg(ax.figure).draw()
    assert not any(text.get_parse_math() for text in texts(ax) if "$" in text.get_text())
    assert not any(text.get_text() in ("d1", "d2", "d3") for text in texts(ax))
    assert ax.has_data()
    assert dict(mpl.rcParams.copy()) == before


@every_plot
def test_long_names_stay_inside_the_figure(name, crowded):
    ax = draw(name, crowded)
    FigureCanvasAgg(ax.figure).draw()
    drawn = ax.figure.get_tightbbox()
    assert ax.figure.bbox_inches.padded(0.02).count_contains(drawn.corners()) == 4
    assert ax.get_position().width > 0.35


@every_plot
def test_a_result_without_the_step_says_so(name):
    ax = draw(name, fs.Result("y", "regression", 10))
    assert "did not run" in ax.texts[0].get_text()


def test_many_variables_are_cut_and_counted(crowded):
    names = list(crowded.variables["variable"])
    ax = draw("importance", crowded)
    assert row_labels(ax) == names[:25]
    assert "25 of 186" in ax.get_title("left")
    assert row_labels(draw("importance", crowded, top=None)) == names


def test_very_long_names_that_differ_only_in_the_middle_are_told_apart(make_result):
    names = [f"{'a' * 50}{k}{'z' * 50}" for k in range(3)]
    assert row_labels(draw("importance", make_result(names))) == names


def test_bars_show_the_measure_and_the_verdict(result):
    ax = draw("importance", result, measure="rescaled")
    assert [bar.get_width() for bar in ax.patches] == list(result.variables["rescaled"])
    assert [bar.get_facecolor() for bar in ax.patches] == [
        to_rgba(colour) for colour in (palette.BLUE, palette.BLUE, palette.PALE)
    ]
    for alpha, verdict in ((0.05, "selected and significant"), (1e-5, "selected")):
        legend = draw("importance", result.at_alpha(alpha)).get_legend()
        assert [text.get_text() for text in legend.get_texts()] == [verdict]


@pytest.mark.parametrize("name", ["level_importance", "level_time"])
def test_levels_are_named_by_band_finest_first(name, result):
    assert row_labels(draw(name, result)) == ["2 to 4 s", "4 to 8 s", "8 to 16 s", "over 16 s"]


def test_the_error_curve_marks_the_choice(result):
    _, threshold, choice = draw("error_curve", result).lines
    assert (threshold.get_ydata()[0], choice.get_xdata()[0]) == (1.1, 2)
    assert "levels of airspeed" in draw("error_curve", result, "airspeed").get_xlabel()


def test_the_map_outlines_the_intervals_that_pass_alpha(result):
    def outlines(alpha):
        paths = draw("time_map", result.at_alpha(alpha)).collections[-1].get_paths()
        return [(*path.get_extents().intervalx, round(path.get_extents().y1)) for path in paths]

    assert outlines(0.05) == [(-20.5, -11.5, 0), (-29.5, -20.5, 1)]
    assert len(outlines(0.2)) == 3
    assert outlines(1e-4) == []


def test_curves_by_outcome_have_units_shading_and_importance_beneath(result):
    ax = draw("outcome_curves", replace(result, time_name="height", time_unit="m"))
    beneath = ax.figure.axes[1]
    assert (ax.get_ylabel(), beneath.get_xlabel()) == ("airspeed (kt)", "height (m)")
    assert [(span.get_x(), span.get_width()) for span in ax.patches] == [(-20.5, 9)]
    assert len({line.get_linestyle() for line in ax.lines}) == 3


def test_the_importance_beneath_stays_within_axes_placed_by_hand(result):
    figure = Figure()
    fs.plots.outcome_curves(result, ax=figure.add_axes((0.2, 0.5, 0.4, 0.4)))
    upper, lower = (ax.get_position() for ax in figure.axes)
    assert (lower.y0, upper.y1) == pytest.approx((0.5, 0.9))
    assert lower.y1 < upper.y0


def test_a_steep_shared_course_is_subtracted_so_that_the_effect_shows(result):
    profiles = result.profiles.copy()
    for column in ("lower", "median", "upper"):
        profiles[column] -= 12 * profiles["time"]
    steep = replace(result, profiles=profiles)
    assert draw("outcome_curves", steep).lines[2].get_ydata().max() == pytest.approx(5)
    assert draw("outcome_curves", steep, centred=False).lines[2].get_ydata().max() > 1500


def test_shadows_of_a_fitted_test_use_the_last_stage_and_the_strictest_level():
    table = pd.DataFrame(
        {"p_value": [0.5, 0.04, 0.01, 0.001], "p_fdr": [0.5, 0.06, 0.02, 0.004]},
    ).assign(p_fwer=[0.5, 0.08, 0.06, 0.004])
    rows = [(0, i, group, 50.0 + i, 0.0) for i in range(5) for group in range(4)]
    rows += [(1, i, group, 10.0 * group + i, 0.0) for i in range(5) for group in (1, 2, 3)]
    history = pd.DataFrame(rows, columns=["stage", "iteration", "group", "original", "shadow"])
    ax = draw("shadows", SimpleNamespace(table_=table, history_=history, alpha=0.05))
    assert row_labels(ax) == ["3", "2", "1", "0"]
    assert [box.get_x() for box in ax.patches[:4]] == [31, 21, 11, 51]
    expected = [to_rgba(colour) for colour in (palette.BLUE, palette.SKY, palette.ORANGE, "white")]
    assert np.allclose([box.get_facecolor() for box in ax.patches[:4]], expected)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("denoised", {"variable": "airsped"}, "Did you mean 'airspeed'"),
        ("importance", {"top": 0}, "top must be"),
        ("importance", {"measure": "z"}, "Unknown measure"),
    ],
)
def test_bad_options_name_the_mend(name, options, message, result):
    with pytest.raises(fs.InputError, match=message):
        draw(name, result, **options)


def test_saving_leaves_pyplot_alone_and_plotting_opens_a_figure(awkward_folder, tmp_path):
    script = """
import sys, dataclasses, fdaselect as fs
result = fs.load_result(sys.argv[1])
fs.save_result(fs.Result("y", "regression", 9, variables=result.variables), sys.argv[2])
assert not {"matplotlib.pyplot", "numba", "sklearn"} & set(sys.modules)
import matplotlib
matplotlib.use("agg")
assert fs.plots.importance(result).figure.number == 1
"""
    subprocess.run([sys.executable, "-c", script, awkward_folder, tmp_path], check=True)


def test_sizes_are_drawn_from_a_low_to_a_high_value_in_the_outcomes_unit(answered):
    ax = draw("sizes", answered)
    labels = ["airspeed", "+260 m (230 to 290)", "-20 to -12 s, mean 132 → 142 kt"]
    assert [text.get_text() for text in ax.texts[:3]] == labels
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([260, -260])
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([230, 290])
    assert ax.get_xlabel() == "Change in distance (m)"


def test_the_dependence_has_units_and_refuses_an_interval_that_is_not_there(answered):
    ax = draw("dependence", answered)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("mean airspeed (kt)", "distance (m)")
    with pytest.raises(fs.InputError, match="which must be"):
        draw("dependence", answered, "airspeed", 1)


def test_regions_stand_beside_the_intervals(answered):
    def edges(collection):
        return [
            (box[0, 0], box[1, 0]) for box in collection.get_paths()[0].vertices.reshape(-1, 5, 2)
        ]

    regions = [(-60.5, -54.5), (-22.5, -15.5), (-13.5, -9.5)]
    assert edges(draw("outcome_curves", answered).collections[-1]) == regions
    assert edges(draw("time_map", answered).collections[-2]) == regions


@pytest.mark.parametrize("name", ["outcome_curves", "time_map", "level_time", "horizon"])
def test_the_flight_runs_from_left_to_right_and_time_zero_is_named(name, answered):
    assert draw(name, replace(answered, axis_falls=True)).xaxis_inverted()
    ax = draw(name, answered)
    assert not ax.xaxis_inverted()
    assert "time (s); 0 is touchdown" in [each.get_xlabel() for each in ax.figure.axes]
