"""The reading options. Each field is a keyword, a key of the TOML file and a flag."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import pydantic

from ...core.errors import InputError, listed, option, unknown
from .decoding import decoded
from .names import find


@dataclass(frozen=True)
class Flag:
    """How the command line offers an option.

    Attributes:
        panel: The part of `--help` in which it stands.
        form: What is typed: one value, a list `A,B`, or repeated entries `NAME=...`.
        alias: Another name of the flag.
    """

    panel: str
    metavar: str
    help: str
    form: Literal["text", "number", "whole", "range", "list", "entries", "lists", "codes"] = "text"
    alias: str = ""


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def _by_parameter(codes: object) -> object:
    return codes if isinstance(codes, dict) else {"*": codes}


_Name = str | None
_Names = Annotated[tuple[str, ...], pydantic.BeforeValidator(_as_list)]
_Codes = Annotated[tuple[float, ...], pydantic.BeforeValidator(_as_list)]
_Length = Annotated[pydantic.FiniteFloat, pydantic.Field(ge=0)]
_Step = Annotated[pydantic.FiniteFloat, pydantic.Field(gt=0)]
_Window = tuple[pydantic.FiniteFloat, pydantic.FiniteFloat]
_COLUMNS, _OUTCOMES, _ALIGN = "Columns", "Outcomes", "Alignment"
_KINDS, _FORMULAS, _FORMAT = "Parameters", "Expressions", "File format"


class Options(pydantic.BaseModel, frozen=True, extra="forbid", ser_json_inf_nan="strings"):
    """Every reading option; docs/input-formats.md describes them."""

    is_version_1: ClassVar[bool] = False

    id: Annotated[_Name, Flag(_COLUMNS, "COLUMN", "Column that names the flight.")] = None
    time: Annotated[_Name, Flag(_COLUMNS, "COLUMN", "Column of times.")] = None
    parameter: Annotated[
        _Name, Flag(_COLUMNS, "COLUMN", "With one row per value: the column of parameter names.")
    ] = None
    value: Annotated[
        _Name, Flag(_COLUMNS, "COLUMN", "With one row per value: the column of values.")
    ] = None
    only: Annotated[
        _Names, Flag(_COLUMNS, "A,B", "Parameters to read; * is any text.", "list")
    ] = ()
    exclude: Annotated[_Names, Flag(_COLUMNS, "A,B", "Parameters to omit.", "list")] = ()
    aliases: Annotated[
        dict[str, _Names],
        Flag(_COLUMNS, "NAME=A,B", "Other names of one parameter.", "lists", "--alias"),
    ] = {}
    files: Annotated[
        _Names, Flag(_COLUMNS, "A,B", "Files of a folder to read; * is any text.", "list")
    ] = ()
    subfolders: Annotated[
        _Names, Flag(_COLUMNS, "A,B", "What each level of subfolders stands for.", "list")
    ] = ()

    target: Annotated[_Name, Flag(_OUTCOMES, "NAME", "Column or measure to predict.")] = None
    censored: Annotated[
        _Name, Flag(_OUTCOMES, "COLUMN", "True where the event had not come by the target's time.")
    ] = None
    positive: Annotated[
        bool | int | float | str | None, Flag(_OUTCOMES, "LABEL", "The class that is the event.")
    ] = None
    adjust_for: Annotated[
        _Names, Flag(_OUTCOMES, "A,B", "Known causes, which findings must go beyond.", "list")
    ] = ()
    cluster: Annotated[
        _Name, Flag(_OUTCOMES, "COLUMN", "Column that groups flights, such as the aircraft.")
    ] = None
    order: Annotated[_Name, Flag(_OUTCOMES, "COLUMN", "Column of dates or sequence numbers.")] = (
        None
    )
    scalars: Annotated[
        _Names, Flag(_OUTCOMES, "A,B", "Columns of the outcomes that are predictors.", "list")
    ] = ()
    outcomes_id: Annotated[_Name, Flag(_OUTCOMES, "COLUMN", "Id column of the outcomes.")] = None
    outcomes_sheet: Annotated[_Name, Flag(_OUTCOMES, "NAME", "Sheet of the outcomes.")] = None

    window: Annotated[
        _Window | None, Flag(_ALIGN, "START END", "Times to use, both included.", "range")
    ] = None
    event: Annotated[
        _Name, Flag(_ALIGN, "COLUMN", "Column of the outcomes, or measure, that is time zero.")
    ] = None
    align: Annotated[
        _Name, Flag(_ALIGN, "HOW", "start, end, stretch, 'RALT<50', 'every RALT<50', 'each 30'.")
    ] = None
    rearm: Annotated[
        _Name, Flag(_ALIGN, "CONDITION", "What must have held since the event before.")
    ] = None
    bounce: Annotated[
        _Length | None,
        Flag(_ALIGN, "TIME", "Join events with no longer a break than this.", "number"),
    ] = None
    held: Annotated[
        _Length | None, Flag(_ALIGN, "TIME", "How long an event's condition must last.", "number")
    ] = None
    until: Annotated[
        _Name, Flag(_ALIGN, "END", "Condition or measure that ends a phase, which runs 0 to 1.")
    ] = None
    split: Annotated[
        Annotated[float, pydantic.Field(gt=0)] | None,
        Flag(_ALIGN, "TIME", "A longer pause, or a restart, begins another flight.", "number"),
    ] = None
    time_zero: Annotated[
        _Name, Flag(_ALIGN, "NAME", "What the report calls time zero, such as touchdown.")
    ] = None
    axis: Annotated[
        _Name, Flag(_ALIGN, "COLUMN", "Parameter to use in place of time, such as height.")
    ] = None
    step: Annotated[
        _Step | None,
        Flag(
            _ALIGN, "TIME", "One step for all; without a time column, that of the rows.", "number"
        ),
    ] = None
    max_gap: Annotated[
        _Length | None, Flag(_ALIGN, "TIME", "Longest time between samples to bridge.", "number")
    ] = None

    derive: Annotated[
        dict[str, str], Flag(_FORMULAS, "NAME=FORMULA", "A parameter made of others.", "entries")
    ] = {}
    measure: Annotated[
        dict[str, str], Flag(_FORMULAS, "NAME=FORMULA", "One value for each sample.", "entries")
    ] = {}
    where: Annotated[_Name, Flag(_FORMULAS, "CONDITION", "The samples to keep.")] = None
    reuse: Annotated[
        _Names,
        Flag(_FORMULAS, "A,B", "Parameters or measures not to withhold.", "list"),
    ] = ()

    missing: Annotated[
        dict[str, _Codes],
        pydantic.BeforeValidator(_by_parameter),
        Flag(_KINDS, "NAME=CODE", "A dropout code; without a name, of every curve.", "codes"),
    ] = {}
    valid: Annotated[
        dict[str, tuple[float, float]],
        Flag(_KINDS, "NAME=LOW,HIGH", "Values outside this range are missing.", "lists"),
    ] = {}
    despike: Annotated[
        _Names, Flag(_KINDS, "A,B", "Parameters whose spikes are missing values.", "list")
    ] = ()
    angles: Annotated[_Names, Flag(_KINDS, "A,B", "Angles, to unwrap.", "list")] = ()
    angle_centres: Annotated[
        dict[str, pydantic.FiniteFloat],
        Flag(_KINDS, "NAME=ANGLE", "Keep an angle within half a turn of this.", "entries"),
    ] = {}
    discrete: Annotated[
        _Names, Flag(_KINDS, "A,B", "States, to hold; in the outcomes, classes.", "list")
    ] = ()
    continuous: Annotated[
        _Names, Flag(_KINDS, "A,B", "Numbers, neither to hold nor to unwrap.", "list")
    ] = ()
    codes: Annotated[
        dict[str, _Names],
        Flag(_KINDS, "NAME=A,B", "Labels to number from 0; for the target, its order.", "lists"),
    ] = {}
    bundles: Annotated[
        dict[str, _Names],
        Flag(_KINDS, "NAME=A,B", "Parameters to select together.", "lists", "--bundle"),
    ] = {}
    units: Annotated[
        dict[str, str],
        Flag(_KINDS, "NAME=UNIT", "Unit of a parameter, measure or outcome.", "entries", "--unit"),
    ] = {}

    names: Annotated[
        _Names, Flag(_FORMAT, "A,B", "Column names of a table without a header.", "list")
    ] = ()
    time_unit: Annotated[_Name, Flag(_FORMAT, "UNIT", "The unit to read the times in.")] = None
    encoding: Annotated[_Name, Flag(_FORMAT, "NAME", "Text encoding, such as cp1251.")] = None
    separator: Annotated[
        _Name, Flag(_FORMAT, "TEXT", "Between fields: a character, tab or space.")
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, Flag(_FORMAT, "MARK", "Decimal mark of numbers such as 1,234.")
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Flag(_FORMAT, "dmy|mdy", "Order in dates such as 03/04/2024.")
    ] = None
    header_row: Annotated[
        pydantic.PositiveInt | None, Flag(_FORMAT, "N", "Line of the names, from 1.", "whole")
    ] = None
    sheet: Annotated[_Name, Flag(_FORMAT, "NAME", "Sheet of the curves.")] = None

    def as_json(self) -> dict[str, object]:
        """The options that differ from their defaults."""
        settings: dict[str, object] = json.loads(self.model_dump_json(exclude_defaults=True))
        return settings

    def without_target(self) -> "Options":
        """These options without the target, and without what they say about its column."""
        update: dict[str, object] = dict.fromkeys(["target", "censored", "positive"])
        columns = [n for n in (self.target, self.censored) if n and not find(n, self.measure)]
        for key in ("discrete", "continuous"):
            update[key] = tuple(name for name in getattr(self, key) if not find(name, columns))
        for key in ("codes", "missing", "units"):
            update[key] = {n: v for n, v in getattr(self, key).items() if not find(n, columns)}
        return self.model_copy(update=update | {"adjust_for": ()})

    @property
    def stretches(self) -> bool:
        """Whether each sample is stretched to run from 0 to 1."""
        return self.align == "stretch" or self.until is not None


class Version1Options(Options, frozen=True):
    """Those of a reading plan of version 1, whose model knows only the values that it gave then.

    docs/input-formats.md lists the rules that differ.
    """

    is_version_1: ClassVar[bool] = True


SETTLED = (
    *("window", "step", "axis", "only", "exclude", "scalars", "adjust_for", "target", "reuse"),
    *("angles", "angle_centres", "discrete", "continuous", "codes", "bundles", "positive"),
    *("time_zero", "until"),
)
"""The options whose effect a reading plan has settled, so that they cannot change beside it."""


# TOML files every key under the table above it. These others could as well name a parameter.
_NEVER_ENTRIES = Options.model_fields.keys() - {
    *("id", "time", "value", "axis", "bounce", "held", "split", "valid", "despike", "files")
}


def flags() -> dict[str, Flag]:
    return {
        name: next(each for each in field.metadata if isinstance(each, Flag))
        for name, field in Options.model_fields.items()
    }


def manual() -> str:
    """The options as a Markdown table. A key that differs from its flag stands beside it."""
    rows = ["| Option | Meaning |", "|---|---|"]
    for name, flag in flags().items():
        typed = f"{flag.alias or '--' + name.replace('_', '-')} {flag.metavar}".replace("|", "/")
        key = f" (`{name}`)" if flag.alias else ""
        meaning = flag.help.rstrip(".").replace("*", "`*`")
        rows.append(f"| `{typed}`{key} | {meaning} |")
    return "\n".join(rows)


def merge_options(
    config: str | os.PathLike[str] | None, base: Mapping[str, object], /, **given: object
) -> Options:
    """The options `base`, overridden by those of the file `config`, and then by those given."""
    settings = dict(base)
    for name, value in [*(_read_toml(Path(config)) if config else {}).items(), *given.items()]:
        if name not in Options.model_fields:
            raise unknown("reading option", name, Options.model_fields)
        if isinstance(value, dict) and isinstance(entries := settings.get(name), dict):
            settings[name] = entries | value
        elif value is not None:
            settings[name] = value
    try:
        options = Options.model_validate(settings)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if name not in Options.model_fields:
            raise unknown("reading option", name, Options.model_fields) from None
        raise InputError(f"{option(name)} cannot be {settings[name]!r}. {fault['msg']}.") from None
    if options.window and options.window[0] >= options.window[1]:
        raise InputError(
            f"{option('window')} takes its start and then a later end, not {options.window}."
        )
    for name, (low, high) in options.valid.items():
        if not low < high:
            raise InputError(f"{option('valid')} takes a low and then a higher limit for {name!r}.")
    return options


def _read_toml(path: Path) -> dict[str, object]:
    """The options in a fleet file. One that has slipped under a [table] is refused."""
    try:
        settings = tomllib.loads(re.sub("\r\n?", "\n", decoded(path.read_bytes())))
    except ValueError as error:
        raise InputError(f"{path} is not TOML, saved as UTF-8, UTF-16 or cp1252: {error}") from None
    settings = {name.replace("-", "_"): value for name, value in settings.items()}
    for table in ("aliases", "derive", "measure"):  # The others name parameters, which must exist.
        keys = entries if isinstance(entries := settings.get(table), dict) else ()
        absent = _NEVER_ENTRIES - {name for name in settings if settings[name] == name}
        if misplaced := [key for key in keys if key.replace("-", "_") in absent]:
            raise InputError(
                f"In {path}, the option {listed(misplaced)} stands in [{table}]. Put it above "
                "the first [table] or, if it is meant as a name, write it with a capital."
            )
    return settings
