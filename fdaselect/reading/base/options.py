"""The reading options, from keywords and from a TOML file."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from ...errors import InputError, unknown


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _by_parameter(codes: Any) -> Any:
    return codes if isinstance(codes, dict) else {"*": codes}


_Names = Annotated[tuple[str, ...], pydantic.BeforeValidator(_as_list)]
_Codes = Annotated[tuple[float, ...], pydantic.BeforeValidator(_as_list)]
_Length = Annotated[pydantic.FiniteFloat, pydantic.Field(ge=0)]


class Options(pydantic.BaseModel, frozen=True, extra="forbid"):
    """Every reading option; docs/input-formats.md describes them."""

    id: str | None = None
    time: str | None = None
    parameter: str | None = None
    value: str | None = None
    only: _Names = ()
    exclude: _Names = ()

    outcomes_id: str | None = None
    outcomes_sheet: str | None = None
    cluster: str | None = None
    order: str | None = None
    scalars: _Names = ()

    window: tuple[pydantic.FiniteFloat, pydantic.FiniteFloat] | None = None
    event: str | None = None
    align: str | None = None
    bounce: _Length | None = None
    axis: str | None = None
    step: Annotated[pydantic.FiniteFloat, pydantic.Field(gt=0)] | None = None
    max_gap: _Length | None = None

    missing: Annotated[dict[str, _Codes], pydantic.BeforeValidator(_by_parameter)] = {}
    angles: _Names = ()
    angle_centres: dict[str, pydantic.FiniteFloat] = {}
    discrete: _Names = ()
    continuous: _Names = ()
    units: dict[str, str] = {}
    time_unit: str | None = None
    bundles: dict[str, _Names] = {}

    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    header_row: pydantic.PositiveInt | None = None
    sheet: str | None = None


def gather(config: str | os.PathLike[str] | None, **given: Any) -> Options:
    """The options of the file `config`, overridden by those given."""
    settings = {} if config is None else _read_toml(Path(config))
    for name, value in given.items():
        if name not in Options.model_fields:
            raise unknown("reading option", name, Options.model_fields)
        if isinstance(value, dict) and isinstance(settings.get(name), dict):
            settings[name] |= value
        elif value is not None:
            settings[name] = value
    try:
        options = Options(**settings)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            raise unknown("reading option", name, Options.model_fields) from None
        raise InputError(
            f"The option {name} cannot be {settings[name]!r}. {fault['msg']}."
        ) from None
    if options.window and options.window[0] >= options.window[1]:
        raise InputError(f"--window takes its start and then a later end, not {options.window}.")
    if options.event and options.align:
        raise InputError("--event and --align both set time zero. Give one of them.")
    return options


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not TOML saved as UTF-8: {error}") from None
    return {name.replace("-", "_"): value for name, value in settings.items()}
