"""From the variables as they were given to curves on one axis: the checks behind `Curves`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..core.errors import InputError, listed, unknown
from ..core.units import conversion
from .curve import Curve
from .layout import AxisLayout
from .raw_variable import RawVariable


def to_one_time_unit(
    parts: Mapping[str, RawVariable], stated: str
) -> tuple[dict[str, RawVariable], str]:
    """Convert all times to the `stated` unit, or else to the first unit that a variable has.

    Returns the variables and that unit.
    """
    unit = stated or next((part.axis.unit for part in parts.values() if part.axis.unit), "")
    converted = dict(parts)
    for name, part in parts.items():
        if part.axis.unit not in ("", unit) and part.axis.times is not None:
            if (change := conversion(part.axis.unit, unit)) is None:
                raise InputError(
                    f"The axis of {name!r} is labelled in {part.axis.unit}, which cannot be "
                    f"converted to {unit}. Give its positions in {unit} with `times`."
                )
            times = part.axis.times * change.scale + change.offset
            converted[name] = replace(part, axis=replace(part.axis, times=times))
    return converted, unit


def build_curves(
    parts: Mapping[str, RawVariable], units: Mapping[str, str], time_name: str | None
) -> tuple[dict[str, Curve], dict[str, AxisLayout]]:
    """Give each curve increasing times, and record how its columns were laid out.

    A curve without times is spread over the length of the longest one.
    """
    arrays = {name: np.asarray(part.values) for name, part in parts.items() if part.is_curve}
    longest = max((values.shape[1] for values in arrays.values()), default=0)
    curves, layouts = {}, {}
    for name, values in arrays.items():
        axis, length = parts[name].axis, values.shape[1]
        times = np.arange(length) * (longest / max(length, 1)) if axis.times is None else axis.times
        if times.shape != (length,) or not length:
            raise InputError(
                f"{name!r} has shape {values.shape} and {times.size} times. "
                "Its axes must be in the order (samples, times)."
            )
        order, labels = None, axis.labels
        if not (np.diff(times) > 0).all():
            order = np.argsort(times)
            values, times = values[:, order], times[order]
            labels = labels and tuple(labels[k] for k in order)
        if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
            raise InputError(f"The times of {name!r} must be finite, and none may be repeated.")
        curves[name] = Curve(values, times, units.get(name, ""))
        layouts[name] = AxisLayout(axis.source, labels, order, time_name or axis.name or "time")
    return curves, layouts


def check_bundles(bundles: Mapping[str, Sequence[str]], names: Sequence[str]) -> None:
    """Refuse unknown members, members of two bundles, and bundles named like another variable."""
    members = Counter(member for each in bundles.values() for member in each)
    for member, count in members.items():
        if member not in names:
            raise unknown("bundled variable", member, names)
        if count > 1:
            raise InputError(f"{member!r} is in more than one bundle; keep it in one.")
    if taken := [name for name in bundles if name in names and name not in bundles[name]]:
        raise InputError(f"Rename the bundle {listed(taken)}: a variable has that name.")
