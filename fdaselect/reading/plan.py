"""The reading plan: all that was decided about some flights, so that others are read alike."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import pydantic

from ..core.errors import InputError, option
from ..core.units import Conversion, conversion, unit_in
from .base.names import find
from .base.options import SETTLED, Options, Version1Options, merge_options
from .base.value_types import ValueType
from .gridding.fleet_types import FleetTypes
from .gridding.plan import ParameterPlan


class ScalarPlan(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """Whether a scalar or the target is a number, and if not, how its labels were spelled."""

    kind: Literal["number", "category"]
    labels: tuple[bool | str, ...] = ()
    unit: str = ""


class ReadingPlan(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """It holds no path, no id and no recorded value.

    Attributes:
        id_name: The column that the ids came from, which tells what a sample is called.
        file_per_flight: Whether the flights were named after their files.
        parameters: Those that became curves, in order.
        operands: The units of the parameters that expressions need.
        types: The types that expressions gave them.
        aligned_on: The curves whose values set time zero.
        scalars: Those that became predictors, in order.
        outcome: The kind of the target, if it was read.
    """

    version: Literal[1, 2] = 2
    options: dict[str, object]
    window: tuple[pydantic.FiniteFloat, pydantic.FiniteFloat]
    time_name: str
    time_unit: str
    id_name: str | None = None
    axis_falls: bool = False
    file_per_flight: bool
    parameters: tuple[ParameterPlan, ...]
    operands: dict[str, str]
    types: dict[str, ValueType] = {}
    aligned_on: tuple[str, ...] = ()
    scalars: dict[str, ScalarPlan]
    target: str | None
    outcome: ScalarPlan | None

    def as_json(self) -> dict[str, object]:
        plan: dict[str, object] = json.loads(self.model_dump_json())
        return plan

    @cached_property
    def by_name(self) -> dict[str, ParameterPlan]:
        return {each.name: each for each in self.parameters}

    @cached_property
    def fleet(self) -> FleetTypes:
        """The units and kinds in which the plan's flights were read."""
        units = self.operands | {each.name: each.unit for each in self.parameters}
        types = self.types
        if self.version == 1:  # It settled the kinds of its curves only.
            types = {
                each.name: ValueType(each.unit, each.kind, each.turn * (each.kind == "angle"))
                for each in self.parameters
            }
        options = merge_options(None, self.options)
        time_unit = "" if options.axis or options.stretches else self.time_unit
        if axis := find(options.axis, [self.time_name]):
            units = {axis: self.time_unit} | units
        return FleetTypes(units, types, time_unit, "the reading plan")


def options_and_plan(
    config: str | os.PathLike[str] | None, plan: object, /, **given: object
) -> tuple[Options, ReadingPlan | None]:
    """The options of the plan, overridden by the file `config` and by those given."""
    if plan is None:
        return merge_options(config, {}, **given), None
    if not isinstance(plan, Mapping):
        raise InputError(
            f"{option('plan')} takes the `reading_plan` of curves or of a result, not "
            f"{type(plan).__name__}."
        )
    try:
        planned = ReadingPlan.model_validate(dict(plan))
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            "The reading plan is damaged, or comes from a later fdaselect: "
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."
        ) from None
    before, options = (
        merge_options(None, planned.options),
        merge_options(config, planned.options, **given),
    )
    same = {"window": options.window == planned.window}
    same["target"] = bool(find(options.target, [planned.target or ""])) or not planned.target
    for name in SETTLED:
        if getattr(options, name) != getattr(before, name) and not same.get(name):
            raise InputError(f"The reading plan has settled {option(name)}. Leave it out.")
    codes = {each.name: each.labels for each in planned.parameters if each.labels}
    options = options.model_copy(update={"window": planned.window, "codes": codes})
    return (_of_version_1(options, planned) if planned.version == 1 else options), planned


def _of_version_1(options: Options, plan: ReadingPlan) -> Options:
    """The options as version 1 applied them.

    Where the plan's names show that a declared unit overruled that of the files, it still does.
    """
    units = dict(options.units)
    for key, unit in options.units.items():
        written = unit_in(find(key, plan.fleet.units) or "")
        if written and conversion(written, unit) != Conversion():
            units[key] = f"{unit}!"
    return Version1Options.model_validate(dict(options) | {"units": units})
