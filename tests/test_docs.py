"""The examples, and the snippets in the docs, run as they stand."""

import re
import runpy
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import matplotlib
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.cli.app import app

pytestmark = [
    pytest.mark.usefixtures("few_trees"),
    pytest.mark.filterwarnings("error:The figure .* could not be drawn"),
]

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def in_a_copy_of_the_sample_data(tmp_path, monkeypatch):
    matplotlib.use("agg")
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def little_effort(monkeypatch):
    monkeypatch.setattr(fs, "analyze", partial(fs.analyze, effort=0.2))


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
        if blocks(page, "python")
    ],
    ids=lambda page: page.name,
)
def test_python_snippets(page, capsys):
    code = "\n".join(blocks(page, "python"))
    if "skfda" in code:
        pytest.importorskip("skfda")
    names = {}
    exec(compile(code, page.name, "exec"), names)
    assert "fs" in names
    assert bool(capsys.readouterr().out) == ("print(" in code)


@pytest.mark.usefixtures("little_effort")
def test_the_flight_tutorial_finds_what_it_says():
    script = "".join(blocks(ROOT / "docs" / "tutorial-flight-data.md", "sh"))
    for command in script.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(command)
        assert program == "fdaselect"
        assert not app(arguments, standalone_mode=False)
    result = fs.load_result("results")
    assert set(result.selected) == set(result.drivers) == {"airspeed", "tailwind", "weight_t"}
    intervals = pd.read_csv("results/intervals.csv").set_index("variable")
    assert intervals["effect"].to_dict() == pytest.approx({"airspeed": 26, "tailwind": 28}, abs=3)
    intervals = intervals[["start", "end"]]
    assert intervals.loc["airspeed"].tolist() == pytest.approx([-20, -12], abs=3)
    assert intervals.loc["tailwind"].tolist() == pytest.approx([-6, 0], abs=3)
    landings, scores = pd.read_csv("landings.csv"), pd.read_csv("scores.csv")
    assert landings["distance_m"].agg(["size", "min", "max"]).round().tolist() == [150, 1033, 1910]
    assert len(scores) == 20
    assert scores["predicted"].corr(scores["observed"]) > 0.8
    assert "day16#1" in Path("new.html").read_text(encoding="utf-8")
    assert len(pd.read_csv("odd/samples.csv")) == 150


@pytest.mark.parametrize(
    ("name", "variable", "stretch"),
    [
        ("long_landings", "airspeed", (-20, -12)),
        ("rare_event", "tailwind", (-6, 0)),
        ("paired_study", "knee", (60, 80)),
    ],
)
@pytest.mark.usefixtures("little_effort")
def test_the_gallery_finds_the_stretch_that_was_planted(name, variable, stretch):
    result = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["result"]
    found = result.intervals.set_index("variable").loc[[variable], ["start", "end"]].iloc[0]
    assert found.tolist() == pytest.approx(stretch, abs=0.6 * (stretch[1] - stretch[0]))
    assert Path(f"{name}.png").stat().st_size > 5_000


@pytest.mark.usefixtures("little_effort")
def test_the_gallery_finds_the_band_that_was_planted():
    result = runpy.run_path(str(ROOT / "examples" / "vibration_band.py"))["result"]
    band = result.levels.iloc[0]
    assert band["period_min"] < 1 / 1350 < band["period_max"]
    assert result.bands.iloc[0]["frequency_min"] < 1350 < result.bands.iloc[0]["frequency_max"]
    assert Path("vibration_band.png").stat().st_size > 5_000


def test_the_gallery_shows_the_script_of_each_figure():
    scripts = [block.split("--8<--")[1] for block in blocks(ROOT / "docs" / "gallery.md", "py")]
    figures = ROOT.glob("docs/gallery/*.png")
    assert sorted(map(str.strip, scripts)) == sorted(f"examples/{f.stem}.py" for f in figures)


def test_the_readme_lists_every_page_in_the_order_of_the_site():
    site = re.findall(r"[\w-]+\.md", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"))
    assert sorted(site) == sorted(page.name for page in ROOT.glob("docs/*.md"))
    table = (ROOT / "README.md").read_text(encoding="utf-8").split("## Documentation")[1]
    assert ["index.md", *re.findall(r"docs/([\w-]+\.md)", table)] == site


def test_the_manual_names_every_public_name_and_every_folder():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in fs.__all__ if f"::: fdaselect.{name}\n" not in reference] == []
    architecture = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    folders = [path.parent.name for path in ROOT.glob("fdaselect/*/**/__init__.py")]
    assert [name for name in folders if f"`{name}`" not in architecture] == []


@pytest.mark.parametrize("name", ["experiment_1", "experiment_2", "experiment_3", "time_map"])
def test_an_example_draws_its_figure(name, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, "30"])
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    (figure,) = Path().glob("*.png")
    assert figure.stat().st_size > 10_000
