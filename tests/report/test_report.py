import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import fdaselect as fs
from fdaselect.report import assistant, assisted_drawing, figures

CHROMIUM = shutil.which("chromium")

# The report forbids scripts, so a page beside it measures it through a frame.
PROBE = """<iframe src="report.html" style="width: 600px" onload="
const page = this.contentDocument;
page.querySelectorAll('details').forEach(each => each.open = true);
document.body.textContent = JSON.stringify({
    text: page.body.innerText,
    scripts: page.scripts.length,
    imageWidths: [...page.images].map(image => image.naturalWidth),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    deadLinks: [...page.links].filter(link => !page.querySelector(link.hash)).length,
})"></iframe>"""


def seen_in_chromium(report, scratch):
    shutil.copy(report, scratch / "report.html")
    (scratch / "probe.html").write_text(PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    page = (scratch / "probe.html").as_uri()
    command = [CHROMIUM, *flags, f"--user-data-dir={scratch / 'profile'}", page]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=True)
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom.stdout, re.DOTALL)[1]))


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
@pytest.mark.parametrize("which", ["awkward", "crowded"])
def test_the_page_works_in_a_browser(which, request, awkward_folder, tmp_path):
    result = request.getfixturevalue(which)
    report = awkward_folder / "report.html"
    if which == "crowded":
        report = fs.write_report(result, tmp_path / "new" / "crowded.html")
    seen = seen_in_chromium(report, tmp_path)
    assert (seen["scripts"], seen["overflow"], seen["deadLinks"]) == (0, 0, 0)
    assert len(seen["imageWidths"]) > 10
    assert min(seen["imageWidths"]) > 1000
    assert fs.describe(result)[0] in seen["text"][:600]
    assert all(name in seen["text"] for name in result.variables["variable"])
    assert report.stat().st_size < 4_000_000


def test_the_page_is_one_file_with_names_as_text(awkward_folder):
    page = (awkward_folder / "report.html").read_text(encoding="utf-8")
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert not re.search("<script|<b>|<i>|@import|url\\(", page)
    assert page.index("&lt;script&gt; is odd.") < page.index("<img")
    for words in ("Selected or significant?", "0.990", "random_state", "0.1.0", "température"):
        assert words in page


def test_ids_are_shown_only_when_asked(result, tmp_path):
    notes = (*result.notes, fs.Note("caution", "These are odd.", ids=("N999ZZ-1",)))
    plain = fs.Result("y", "regression", 9, notes=notes)
    hidden = fs.write_report(plain, tmp_path / "report.html").read_text()
    shown = fs.write_report(plain, tmp_path / "report.html", show_ids=True).read_text()
    assert "Short gaps were filled." in hidden
    for flight in ("N123AB-4", "N999ZZ-1"):
        assert flight in shown
        assert flight not in hidden + plain._repr_html_()
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


@pytest.mark.parametrize("step", ["variables", "test", "levels", "intervals"])
def test_each_step_alone_gives_its_own_parts(step, make_result, tmp_path):
    path = fs.write_report(make_result(n_found=1, steps=[step]), tmp_path / "report.html")
    page = path.read_text(encoding="utf-8")
    parts = {
        "variables": 'alt="error curve"',
        "test": 'alt="shadows"',
        "levels": 'alt="level time: airspeed"',
        "intervals": 'alt="outcome curves: airspeed"',
    }
    assert [name for name, part in parts.items() if part in page] == [step]
    assert ">nan<" not in page


def test_an_empty_result_features_no_variable(make_result, tmp_path):
    page = fs.write_report(make_result(n_found=0), tmp_path / "r.html").read_text(encoding="utf-8")
    assert "No variable is selected" in page
    assert not re.search('alt="[^"]*airspeed', page)


def test_a_caution_on_a_found_variable_is_not_folded_away(result):
    notes = [fs.Note("caution", f"Caution {k}.", "roll") for k in range(30)]
    leak = fs.Note("caution", "It equals the target.", "airspeed")
    fragment = replace(result, notes=(*notes, leak))._repr_html_()
    assert fragment.index(leak.message) < fragment.index("<details") < fragment.index("Caution 29.")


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
    assert not re.search("<(script|style|html|img)", fragment)


def test_the_answer_and_its_figures_come_before_the_statistics(awkward_folder):
    page = (awkward_folder / "report.html").read_text(encoding="utf-8")
    parts = [
        "variables drive",
        "goes with 26",
        'alt="outcome curves',
        'alt="sizes',
        'alt="held out',
    ]
    parts += ["</section>", 'alt="dependence', 'alt="horizon', "false discovery", 'alt="importance']
    places = list(map(page.index, parts))
    assert places == sorted(places)


def test_no_label_of_a_figure_is_cut_off(crowded):
    huge = 1e9 * crowded.held_out
    pictures = figures.render_figures(replace(crowded, target="distance_" * 8, held_out=huge))
    assert len(pictures) > 20
    for entry, png in pictures.items():
        pixels = np.asarray(Image.open(BytesIO(png)))
        assert (pixels[[0, -1]] == 255).all() and (pixels[:, [0, -1]] == 255).all(), entry


def test_the_assistant_draws_the_same_figures_and_may_fail(make_result):
    result = make_result(n_found=1, steps=["test"])
    alone = figures.render_figures(result)
    with assisted_drawing():
        child = assistant.take_assistant()
        assert child.ask(result) == b""
        assert {entry: child.ask(entry) for entry in alone} == alone
        assert child.ask(replace(next(iter(alone)), plot="missing")) is None
        assistant._CURRENT.set(child)
        assert figures.render_figures(result) == alone
