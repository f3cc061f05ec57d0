"""Bring a file's names and units to those that the options and the fleet give."""

from __future__ import annotations

import numpy as np

from ..core.errors import InputError, option
from ..core.notes import NoteKind
from ..core.units import Conversion, conversion, is_known, unit_in, without_unit
from .base.names import find
from .base.note_collector import NoteCollector
from .base.options import Options
from .base.recordings import ClockOffset, Recordings, usable_decimals
from .base.value_types import converted
from .gridding.fleet_types import FleetTypes
from .tables.cells import as_decimals


def harmonise_names(recordings: Recordings, options: Options, fleet: FleetTypes) -> dict[str, str]:
    """Name the parameters as they will be once converted. Gives the units declared for them."""
    if not (options.units or fleet.units):
        return {}
    parameters = recordings.parameters
    declared = {find(name, parameters): unit for name, unit in options.units.items()}
    taken, result = set(parameters), {}
    for name in parameters:
        unit, written = declared.get(name, ""), unit_in(name)
        new = fleet.name_for(name, unit.removesuffix("!") or recordings.units.get(name, ""))
        is_outdated = unit and written and conversion(written, unit) not in (None, Conversion())
        if is_outdated and new not in fleet.units and name not in options.units:
            new = name.replace(written, unit) if unit_in(f"[{unit}]") else without_unit(name)
        if new in taken:
            new = name
        else:
            recordings.rename(name, new)
            taken.add(new)
        if unit := unit or options.units.get(new, ""):
            result[new] = unit
    return result


def convert_units(recordings: Recordings, declared: dict[str, str], fleet: FleetTypes) -> None:
    """Convert each parameter to its declared unit or the fleet's, in place.

    A declared unit says what a file without one means; a file's own unit is converted.
    """
    for name, block in recordings.parameters.items() if declared or fleet.units else ():
        own = recordings.units.get(name, "")
        units = own, declared.get(name, ""), fleet.units.get(name, "")
        way, unit = unit_conversion(recordings.notes, name, *units, fleet.origin)
        recordings.units[name] = unit
        if way != Conversion() and isinstance(values := block.columns[name], np.ndarray):
            block.columns[name] = converted(as_decimals(values), way)


def convert_times(recordings: Recordings, options: Options, fleet: FleetTypes) -> None:
    """Convert the times to the unit of the fleet, or else to the declared one."""
    is_number = recordings.time_kind == "number"
    declared = options.time_unit if is_number and ":" not in (options.time_unit or "") else ""
    units = recordings.time_unit, declared or "", fleet.time_unit
    way, unit = unit_conversion(
        recordings.notes, recordings.time_name, *units, fleet.origin, "time_unit"
    )
    recordings.time_unit = unit
    if way != Conversion():
        for block in recordings.blocks:
            block.times = (scaled := block.times * way.scale).round(usable_decimals(scaled))
        for settings in recordings.clocks.values():
            settings[:] = [
                ClockOffset._make([*np.multiply(s[:3], way.scale), s.zoned]) for s in settings
            ]


def unit_conversion(
    notes: NoteCollector,
    name: str,
    own: str,
    declared: str,
    wanted: str,
    origin: str,
    setting: str = "units",
) -> tuple[Conversion, str]:
    """The conversion from a file's `own` unit, and the unit that it leads to.

    That is the one `wanted` by the `origin` (other files, or a plan), or else the `declared` one.
    """
    what = repr(without_unit(name))
    overrules, declared = declared.endswith("!"), declared.removesuffix("!").strip()
    if declared and own and (overrules or conversion(own, declared) is None):
        if not overrules and is_known(own) and is_known(declared):
            remedy = (
                f"{declared}!" if setting == "time_unit" else {without_unit(name): f"{declared}!"}
            )
            raise InputError(
                f"{what} is in {own!r}, which cannot be converted to {declared!r}. If the file "
                f"names the wrong unit, overrule it with {option(setting, remedy)}."
            )
        if conversion(own, declared) != Conversion():
            message = "A declared unit was taken in place of the file's, and no value was converted"
            kind: NoteKind = "changed" if overrules else "caution"
            notes.add(kind, message, name, detail=f"{declared} for {own}")
        own = declared
    own, wanted = own or declared, wanted or declared
    if not (own and wanted):
        return Conversion(), own or wanted
    if (way := conversion(own, wanted)) is None:
        raise InputError(
            f"{what} is in {own!r} here, and in {wanted!r} in {origin}. If these are one "
            f"unit, name it with {option(setting)}; otherwise convert it, or leave it out."
        )
    if way != Conversion():
        notes.add("changed", "Values were converted", name, detail=f"{own} to {wanted}")
    return way, wanted
