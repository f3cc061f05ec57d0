"""The options that several commands share. One that is not given is not passed on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError


def _option(panel: str, help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


def _text(panel: str, help: str, metavar: str = "COLUMN") -> Any:
    return _option(panel, help, metavar)


def reading_flags(
    config: Annotated[
        Path | None, _text("Columns", "TOML file of reading options for a fleet.", "FILE")
    ] = None,
    id: Annotated[str | None, _text("Columns", "Column that names the flight.")] = None,
    time: Annotated[str | None, _text("Columns", "Column of times.")] = None,
    parameter: Annotated[
        str | None, _text("Columns", "With one row per value: the column of parameter names.")
    ] = None,
    value: Annotated[str | None, _text("Columns", "And the column of values.")] = None,
    only: Annotated[list[str] | None, _text("Columns", "Parameters to read.", "A,B")] = None,
    exclude: Annotated[list[str] | None, _text("Columns", "Parameters to omit.", "A,B")] = None,
    cluster: Annotated[
        str | None, _text("Outcomes", "Column that groups flights, such as the aircraft.")
    ] = None,
    scalars: Annotated[
        list[str] | None, _text("Outcomes", "Columns that are predictors.", "A,B")
    ] = None,
    outcomes_id: Annotated[
        str | None, _text("Outcomes", "Id column, if it has another name than --id.")
    ] = None,
    outcomes_sheet: Annotated[str | None, _text("Outcomes", "Sheet to read.", "NAME")] = None,
    window: Annotated[
        tuple[float, float] | None, _text("Alignment", "Times to use, both included.", "START END")
    ] = None,
    event: Annotated[
        str | None, _text("Alignment", "Column of the outcomes with each flight's time zero.")
    ] = None,
    align: Annotated[
        str | None,
        _text("Alignment", "start, end, stretch, or a condition such as 'RALT<50'.", "HOW"),
    ] = None,
    bounce: Annotated[
        float | None, _text("Alignment", "A state no longer than this is a bounce.", "TIME")
    ] = None,
    axis: Annotated[
        str | None, _text("Alignment", "Parameter to use in place of time, such as height.")
    ] = None,
    step: Annotated[
        float | None, _text("Alignment", "One step for all, in place of their own rates.", "TIME")
    ] = None,
    max_gap: Annotated[
        float | None, _text("Alignment", "Longest time between samples to bridge.", "TIME")
    ] = None,
    missing: Annotated[
        list[str] | None, _text("Parameters", "A dropout code, of one or of all.", "NAME=CODE|CODE")
    ] = None,
    angles: Annotated[list[str] | None, _text("Parameters", "Unwrap these.", "A,B")] = None,
    discrete: Annotated[
        list[str] | None, _text("Parameters", "Hold these; in the outcomes, classes.", "A,B")
    ] = None,
    continuous: Annotated[
        list[str] | None, _text("Parameters", "Neither hold nor unwrap these.", "A,B")
    ] = None,
    bundles: Annotated[
        list[str] | None, _option("Parameters", "Select these together.", "NAME=A,B", "--bundle")
    ] = None,
    units: Annotated[
        list[str] | None, _option("Parameters", "A unit for the plots.", "NAME=UNIT", "--unit")
    ] = None,
    time_unit: Annotated[str | None, _text("File format", "Unit of the times.", "UNIT")] = None,
    encoding: Annotated[str | None, _text("File format", "Such as cp1251.", "NAME")] = None,
    separator: Annotated[
        str | None, _text("File format", "A character, tab or space.", "TEXT")
    ] = None,
    decimal: Annotated[
        str | None, _text("File format", "Decimal mark of numbers such as 1,234.", "MARK")
    ] = None,
    date_order: Annotated[
        str | None, _text("File format", "Order in dates such as 03/04/2024.", "dmy|mdy")
    ] = None,
    header_row: Annotated[
        int | None, _text("File format", "Line of the column names, from 1.", "N")
    ] = None,
    sheet: Annotated[str | None, _text("File format", "Sheet of the curves.", "NAME")] = None,
) -> None:
    """Only the signature counts: `run` and `inspect` both take it over."""


def reading_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags as arguments of the readers."""
    options = given(**flags)
    for name in options.keys() & {"only", "exclude", "scalars", "angles", "discrete", "continuous"}:
        options[name] = split(options[name])
    if "units" in options:
        options["units"] = dict(_pair("--unit", text) for text in options["units"])
    if "bundles" in options:
        pairs = (_pair("--bundle", text) for text in options["bundles"])
        options["bundles"] = {name: split([members]) for name, members in pairs}
    if "missing" in options:
        codes: dict[str, list[str]] = {}
        for name, _, code in (text.rpartition("=") for text in options["missing"]):
            codes.setdefault(name or "*", []).append(code)
        options["missing"] = codes
    return options


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != []}


def split(lists: list[str] | None) -> list[str]:
    """The names in options such as `--keep A,B --keep C`."""
    return [name.strip() for text in lists or () for name in text.split(",") if name.strip()]


def _pair(flag: str, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise InputError(f"{flag} takes a name, = and a value, not {text!r}.")
    return name.strip(), value.strip()
