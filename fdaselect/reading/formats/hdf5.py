"""The HDF5 files of Flight Data Services: one flight, with a group for each parameter.

Only numbers, text and JSON are read: other attributes of this format are pickles.
"""

import json
from typing import Any

import numpy as np

from ...core.errors import InputError
from ..base import limits
from ..base.aliases import Floats
from ..base.recordings import Recordings, block_of_matrices
from ..base.value_types import ValueType
from ..tables.cell_table import as_text
from ..tables.header import TableHints
from .containers import File, Unreadable


def read_hdf5(file: File, hints: TableHints) -> Recordings:
    """Read one flight in the format of Flight Data Services.

    Up to version 2 the parameters lie in `series`; from version 3 on, at the root.
    """
    try:
        import h5py
    except ImportError:
        raise Unreadable("HDF5 files need an extra: pip install 'fdaselect[hdf5]'.") from None

    recordings = Recordings([""], [], "Flight Data Services flight", time_unit="s")
    heeds_flags, n_values = not hints.options.is_version_1, 0
    with file.open() as stream, h5py.File(stream) as root:
        series = _inside(root, "series", h5py.Group) or root
        for name in series:
            group = _inside(series, name, h5py.Group)
            data = _inside(group, "data", h5py.Dataset) if group else None
            if data is None or data.ndim != 1 or data.dtype.kind not in "biuf":
                recordings.notes.add("dropped", "Entries that are no curves were left out", name)
                continue
            if heeds_flags and group.attrs.get("invalid", False):
                message = "Parameters that the file marks as invalid were left out"
                recordings.notes.add("dropped", message, name)
                recordings.seen[name] = None
                continue
            limits.check_values(n_values := n_values + data.size)
            rate = float(group.attrs.get("frequency", np.nan))
            if not 0 < rate < np.inf:
                raise InputError(f"{name!r} must have a positive `frequency`.")
            values = _unmasked(group, data, ["mask", "submasks"] if heeds_flags else ["mask"])
            offset = float(_attribute(group, "supf_offset", "offset") or 0)
            times = offset + np.arange(len(values)) / rate
            recordings.blocks.append(block_of_matrices(np.arange(1), times, {name: values}, name))
            recordings.units[name] = as_text(_attribute(group, "units", "unit")).strip()
            if heeds_flags and (states := _states(as_text(group.attrs.get("values_mapping")))):
                recordings.types[name] = ValueType(kind="discrete", states=states)
        recordings.start = float(_attribute(root, "start_timestamp", "timestamp") or 0)
        if tail := as_text(_attribute(root, "tailmark", "tail_number")):
            recordings.fields["tail"] = tail
    if not recordings.blocks:
        raise InputError("It is no Flight Data Services file: no group in it has valid `data`.")
    return recordings


def _inside(group: Any, name: str, kind: type) -> Any:
    """A member that is stored in this very file, or None."""
    import h5py

    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        return None
    member = group[name]
    elsewhere = isinstance(member, h5py.Dataset) and (member.is_virtual or member.external)
    return member if isinstance(member, kind) and not elsewhere else None


def _attribute(holder: Any, *names: str) -> Any:
    return next((holder.attrs[name] for name in names if name in holder.attrs), None)


def _unmasked(group: Any, data: Any, masks: list[str]) -> Floats:
    """The values, with NaN where any of the `masks` is set.

    `submasks` has a column for each reason to mask a value.
    """
    values: Floats = data[:].astype(np.result_type(data.dtype, np.float32))
    for name in masks:
        if (mask := _inside(group, name, type(data))) is not None and mask.size:
            limits.check_values(mask.size)
            flags = np.asarray(mask[()], bool)
            is_masked = flags.any(axis=1) if flags.ndim > 1 else flags
            values[np.broadcast_to(is_masked, values.shape)] = np.nan
    return values


def _states(mapping: str) -> tuple[tuple[float, str], ...]:
    """The codes and labels of a discrete, if they are JSON: older files hold a pickle."""
    try:
        return tuple(
            sorted((float(code), str(label)) for code, label in json.loads(mapping).items())
        )
    except (ValueError, AttributeError):
        return ()
