"""The report as a file. What needs a browser is in test_report_in_browser.py."""

import html
import re
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.report.links import Linker
from fdaselect.results.answer import Sentence


def page_of(result, tmp_path, **options):
    return fs.write_report(result, tmp_path / "report.html", **options).read_text(encoding="utf-8")


def figures_in(page):
    return {name.split("-")[0] for name in re.findall('<figure id="figure-(.*?)"', page)}


def test_each_figure_of_the_page_is_also_a_file_with_its_text(awkward_folder):
    page = (awkward_folder / "report.html").read_text(encoding="utf-8")
    files = {path.stem: path for path in (awkward_folder / "figures").iterdir()}
    assert set(files) == set(re.findall('<figure id="figure-(.*?)"', page))
    for path in files.values():
        svg = ElementTree.parse(path).getroot()
        assert len(svg.get("aria-label").split()) > 6
        assert len(svg.findall(".//{*}text")) > 3
        assert svg.find(".//{*}image") is None
    assert "<script>" in "".join(ElementTree.parse(files["answer"]).getroot().itertext())
    assert "../report.html#variable-%3Cscript%3E" in files["answer"].read_text(encoding="utf-8")


def test_ids_are_shown_only_when_asked(tmp_path):
    notes = (
        fs.Note("filled", "Short gaps were filled.", ids=("N123AB-4",)),
        fs.Note("caution", "These are odd.", ids=("N999ZZ-1",)),
    )
    plain = fs.Result("y", "regression", 9, notes=notes)
    hidden, shown = page_of(plain, tmp_path), page_of(plain, tmp_path, show_ids=True)
    assert "Short gaps were filled." in hidden
    for flight in ("N123AB-4", "N999ZZ-1"):
        assert flight in shown
        assert flight not in hidden + plain._repr_html_()
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


@pytest.mark.parametrize(
    ("step", "figure"),
    [
        ("variables", "error_curve"),
        ("test", "shadows"),
        ("levels", "level_importance"),
        ("intervals", "time_map"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_each_step_alone_gives_its_own_parts(step, figure, make_result, tmp_path):
    page = page_of(make_result(n_found=1, steps=[step]), tmp_path)
    assert figures_in(page) & {"error_curve", "shadows", "level_importance", "time_map"} == {figure}
    assert not re.search(r"\bnan\b", page)


def test_a_failed_figure_is_named_and_loses_nothing_else(make_result, tmp_path, monkeypatch):
    monkeypatch.setattr(fs.plots, "shadows", lambda *_, **__: 1 / 0)
    with pytest.warns(UserWarning, match="shadows could not be drawn"):
        fs.save_result(make_result(steps=["test"]), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "shadows could not be drawn" in page
    assert "p (FDR)" in page
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["importance.svg"]
    assert (tmp_path / "variables.csv").is_file()


def test_the_users_matplotlib_settings_change_nothing_and_stay(make_result, tmp_path):
    result = make_result(steps=["test"])
    plain = page_of(result, tmp_path)
    theirs = {"text.usetex": True, "font.size": 30, "axes.grid": True, "svg.fonttype": "path"}
    with mpl.rc_context(theirs):
        assert page_of(result, tmp_path) == plain
        assert {name: mpl.rcParams[name] for name in theirs} == theirs


@pytest.mark.filterwarnings("error")
def test_names_that_xml_or_the_font_lacks_are_drawn(make_result, tmp_path):
    page = page_of(make_result(["空速", "a\x1b\x00b", "]]>"], steps=[]), tmp_path)
    drawn = [html.unescape(text) for text in re.findall("<text .*?>(.*?)</text>", page)]
    assert {"空速", "a  b", "]]>"} <= set(drawn)


def test_thousands_of_regions_leave_the_page_small(make_result, tmp_path):
    times = np.linspace(-127, 0, 3000)
    places = {"variable": "airspeed", "start": times, "end": times, "touches": False}
    pieces = pd.DataFrame(places).assign(p_value=0.01, direction=1, outcome_class="")
    result = make_result(["airspeed"], n_found=1, steps=["intervals"], region_pieces=pieces)
    page = page_of(result, tmp_path)
    assert "the 200 clearest of 3000 regions" in page
    assert len(page) < 1_000_000


def test_only_whole_names_are_linked():
    link = Linker(frozenset({"m", "speed", "speed 2", "<b>"}), target="speed > 3")
    text = link(Sentence("speed 2, airspeed and <b> go with 5 m more speed > 3, as speed does."))
    assert re.findall(">([^<>]*)</a>", text) == ["speed 2", "&lt;b&gt;", "speed"]
    assert (
        link(Sentence("m adds 5 m.", variables=("m",))) == '<a href="#variable-m">m</a> adds 5 m.'
    )


def test_the_page_of_flights_is_linked_only_while_it_is_there(make_result, tmp_path):
    result = make_result(["a b"], n_found=1, steps=["intervals"])
    report = fs.save_result(result, tmp_path, flights_page="<p>flights") / "report.html"
    link = 'href="flights.html#variable=a%20b&amp;start=-20.0&amp;end=-12.0"'
    assert link in report.read_text(encoding="utf-8")
    fs.save_result(make_result(steps=[]), tmp_path)
    assert "flights.html" not in report.read_text(encoding="utf-8")
    assert not (tmp_path / "flights.html").exists()


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    plain = fs.Result("y", "regression", 9)
    (tmp_path / "file").touch()
    with pytest.raises(fs.InputError, match="is a folder"):
        fs.write_report(plain, tmp_path)
    with pytest.raises(fs.InputError, match="Cannot write"):
        fs.write_report(plain, tmp_path / "file" / "report.html")


def test_the_notebook_view_is_a_light_escaped_fragment(awkward):
    fragment = replace(awkward, cv_score=0.99949)._repr_html_()
    assert "&lt;script&gt;" in fragment
    assert "0.9995" in fragment
    assert not re.search("<(script|style|html|img|svg|a )", fragment)
    assert fragment.index("is odd.") < fragment.index("<details")
