"""The reading plan: all that was decided about some flights, so that others are read alike."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import pydantic

from ..core.errors import InputError, option
from .base.names import find
from .base.options import SETTLED, Options, gather
from .base.recordings import Recordings
from .base.units import name_key, unit_key, without_unit
from .gridding.plan import Plan


class ScalarPlan(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """Whether a scalar or the target is a number, and if not, how its labels were spelled."""

    kind: Literal["number", "category"]
    labels: tuple[bool | str, ...] = ()


class ReadingPlan(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    """It holds no path, no id and no recorded value.

    Attributes:
        file_per_flight: Whether the flights were named after their files.
        parameters: Those that became curves, in order.
        operands: The units of the parameters that expressions need.
        scalars: Those that became predictors, in order.
        outcome: The kind of the target, if it was read.
    """

    version: Literal[1] = 1
    options: dict[str, object]
    window: tuple[pydantic.FiniteFloat, pydantic.FiniteFloat]
    time_name: str
    time_unit: str
    axis_falls: bool = False
    file_per_flight: bool
    parameters: tuple[Plan, ...]
    operands: dict[str, str]
    scalars: dict[str, ScalarPlan]
    target: str | None
    outcome: ScalarPlan | None

    def as_json(self) -> dict[str, object]:
        plan: dict[str, object] = json.loads(self.model_dump_json())
        return plan

    @cached_property
    def by_name(self) -> dict[str, Plan]:
        return {each.name: each for each in self.parameters}

    def adopt(self, recordings: Recordings) -> None:
        """Spell the parameters of a file as the plan does, and refuse other units."""
        for name in list(recordings.parameters):
            alike = [] if name in self.by_name else self._by_key.get(name_key(name), [])
            unit = recordings.units.get(name, "")
            alike = [p for p in alike if unit_key(p.unit) == unit_key(unit)] or alike
            if len(alike) == 1 and alike[0].name not in recordings.parameters:
                recordings.rename(name, name := alike[0].name)
            known = [self.by_name[name].unit] if name in self.by_name else []
            known = known or [u for n, u in self.operands.items() if name_key(n) == name_key(name)]
            if len(known) == 1:
                _check_unit(repr(without_unit(name)), unit, known[0], "units")
        if not (self.options.get("axis") or self.options.get("align") == "stretch"):
            _check_unit("The time", recordings.time_unit, self.time_unit, "time_unit")

    @cached_property
    def _by_key(self) -> dict[str, list[Plan]]:
        plans: dict[str, list[Plan]] = {}
        for each in self.parameters:
            plans.setdefault(name_key(each.name), []).append(each)
        return plans


def _check_unit(what: str, unit: str, planned: str, setting: str) -> None:
    if unit and planned and unit_key(unit) != unit_key(planned):
        raise InputError(
            f"{what} is in {unit!r} here, and in {planned!r} in the reading plan. Convert it or, "
            f"if these are one unit, name it with {option(setting)}."
        )


def options_and_plan(
    config: str | os.PathLike[str] | None, plan: object, /, **given: object
) -> tuple[Options, ReadingPlan | None]:
    """The options of the plan, overridden by the file `config` and by those given."""
    if plan is None:
        return gather(config, {}, **given), None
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
    before, options = gather(None, planned.options), gather(config, planned.options, **given)
    same = {"window": options.window == planned.window}
    same["target"] = bool(find(options.target, [planned.target or ""])) or not planned.target
    for name in SETTLED:
        if getattr(options, name) != getattr(before, name) and not same.get(name):
            raise InputError(f"The reading plan has settled {option(name)}. Leave it out.")
    codes = {each.name: each.labels for each in planned.parameters if each.labels}
    return options.model_copy(update={"window": planned.window, "codes": codes}), planned
