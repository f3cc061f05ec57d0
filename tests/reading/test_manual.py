"""The manual's table of options is the one that the code gives."""

from pathlib import Path

from fdaselect.reading.base.options import manual


def test_the_table_of_options_is_current():
    page = (Path(__file__).parents[2] / "docs" / "input-formats.md").read_text(encoding="utf-8")
    assert f"\n\n{manual()}\n\n" in page, f"Paste this in:\n{manual()}"
