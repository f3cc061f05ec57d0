import sys

import pytest

import fdaselect as fs
from fdaselect.cli import figure_process
from fdaselect.report.figures import draw_figures


@pytest.fixture(scope="module")
def result():
    data = fs.simulate.planted_interval("level", n_samples=60)
    return fs.analyze(data.curves, data.y, steps=["variables"], effort=0.2)


def test_the_second_process_draws_what_the_first_would(result, monkeypatch):
    monkeypatch.setattr(figure_process, "_draw", lambda _: pytest.fail("drawn here"))
    with figure_process.drawing_aside(True) as start:
        pictures = start(result)()
    assert pictures == draw_figures(result)
    assert pictures and all(each.svg for each in pictures)


def test_if_it_fails_the_figures_are_still_drawn(result, monkeypatch):
    start_process = figure_process.subprocess.Popen

    def start_and_fail(_command, **options):
        process = start_process([sys.executable, "-c", "raise SystemExit(1)"], **options)
        process.wait()
        return process

    monkeypatch.setattr(figure_process.subprocess, "Popen", start_and_fail)
    with figure_process.drawing_aside(True) as start:
        assert start(result)() == draw_figures(result)
