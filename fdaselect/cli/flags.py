"""The reading options as flags. One that is not given is not passed on."""

from collections.abc import Callable, Collection, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import InputError
from ..reading.base.options import Flag, flags

Command = Callable[..., None]

_CONFIG = Flag("Columns", "FILE", "The fleet file: any of these options, as TOML.")
_TYPES = {"text": str, "number": float, "whole": int, "range": tuple[float, float]}


def with_reading_flags(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Put the reading options in place of a command's last parameter, `**reading`."""
    parameters = [_parameter("config", _CONFIG, Path)]
    for name, flag in flags().items():
        if name not in without:
            parameters.append(_parameter(name, flag, _TYPES.get(flag.form, list[str])))

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        command.__signature__ = Signature([*own, *parameters])  # type: ignore[attr-defined]
        return command

    return decorate


def _parameter(name: str, flag: Flag, kind: type) -> Parameter:
    names = filter(None, [flag.alias, f"--{name.replace('_', '-')}"])
    option = typer.Option(*names, help=flag.help, metavar=flag.metavar, rich_help_panel=flag.panel)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def reading_options(values: Mapping[str, Any]) -> dict[str, Any]:
    """The flags as arguments of the readers."""
    options = given(**values)
    for name, flag in flags().items():
        if name in options and flag.form not in _TYPES:
            options[name] = _parsed(options[name], flag.alias or f"--{name}", flag)
    return options


def _parsed(texts: list[str], typed: str, flag: Flag) -> object:
    if flag.form == "list":
        return split(texts)
    if flag.form == "codes":
        codes: dict[str, list[str]] = {}
        for name, _, code in (text.rpartition("=") for text in texts):
            codes.setdefault(name or "*", []).append(code)
        return codes
    pairs = (_pair(typed.replace("_", "-"), text) for text in texts)
    return {name: split([value]) if flag.form == "lists" else value for name, value in pairs}


def given(**options: Any) -> dict[str, Any]:
    """The options that were typed, so that the others keep the defaults of the Python API."""
    return {name: value for name, value in options.items() if value is not None and value != []}


def split(lists: list[str] | None) -> list[str]:
    """The names in options such as `--keep A,B --keep C`."""
    return [name.strip() for text in lists or () for name in text.split(",") if name.strip()]


def _pair(flag: str, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise InputError(f"{flag} takes a name, = and a value, not {text!r}.")
    return name.strip(), value.strip()
