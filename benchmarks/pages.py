"""The size of report.html and flights.html, and the time until flights.html shows a flight.

python pages.py [demo] [paper_size] [large]. It needs Chromium on PATH.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from common import N_THREADS, main, show, timed
from playwright.sync_api import sync_playwright
from speed import fleet

import fdaselect as fs

N_OPENINGS = 3


def browser_seconds(path):
    """The medians, from the request to the first curve, and from a click to the sorted list."""
    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(N_OPENINGS):
            page = browser.new_context().new_page()

            def open_page(page=page):
                page.goto(path.as_uri())
                page.locator("path.own").first.wait_for(state="attached")

            sort = page.get_by_role("button", name="Predicted").click
            seconds.append([timed(open_page)[0], timed(sort)[0]])
            page.context.close()
    return np.median(seconds, axis=0)


def measure(name, curves, y, groups=None):
    result = fs.analyze(curves, y, groups=groups, n_jobs=N_THREADS)
    with tempfile.TemporaryDirectory() as folder:
        report = fs.write_report(result, Path(folder) / "report.html")
        screening_seconds, screening = timed(lambda: fs.screen(curves, groups=groups))
        known = {"result": result, "screening": screening, "y": y, "groups": groups}
        seconds, flights = timed(lambda: fs.write_flights(curves, Path(folder) / "f.html", **known))
        n_drawn = flights.read_text(encoding="utf-8").count('id="row-')
        sizes = (path.stat().st_size / 1e6 for path in (report, flights))
        show("", "report MB", "flights MB", "drawn", "screen s", "write s", "open s", "sort s")
        show(name, *sizes, n_drawn, screening_seconds, seconds, *browser_seconds(flights))


def demo():
    flights = fs.simulate.approaches()
    measure("The demo", flights.curves, flights.y, flights.groups)


def paper_size():
    measure("1,868 x 23 x 512", *fleet(1868, 23, 512)[:2])


def large():
    measure("100,000 x 20 x 160", *fleet(100_000, 20, 160, 0.01)[:2])


if __name__ == "__main__":
    main({part.__name__: part for part in (demo, paper_size, large)})
