"""Take the README's picture of the demo's report. It needs playwright, and Chromium on PATH."""

import shutil
import subprocess
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "first-screen.png"
WIDTH = 1180

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    subprocess.run(["fdaselect", "demo", "--out", folder], check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 800})
    page.goto(Path(folder, "report.html").as_uri())
    height = page.evaluate("document.querySelector('#answer').getBoundingClientRect().bottom")
    screenshot = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height + 16})
colours = Image.open(BytesIO(screenshot)).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
colours.save(PICTURE, optimize=True)
