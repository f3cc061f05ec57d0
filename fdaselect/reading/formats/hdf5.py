"""The HDF5 files of Flight Data Services: one flight, with a group for each parameter."""

import numpy as np

from ...core.errors import InputError
from ..base import limits
from ..base.recordings import Recordings, same_times
from ..tables.cell_table import as_text
from ..tables.header import Wanted
from .containers import File, Unreadable


def read_hdf5(file: File, wanted: Wanted) -> Recordings:
    """Only numbers and the units are read: other attributes of this format are pickles."""
    try:
        import h5py
    except ImportError:
        raise Unreadable("HDF5 files need an extra: pip install 'fdaselect[hdf5]'.") from None

    def inside(group: h5py.Group, name: str, kind: type) -> h5py.HLObject | None:
        """A member that is stored in this very file."""
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            return None
        member = group[name]
        elsewhere = isinstance(member, h5py.Dataset) and (member.is_virtual or member.external)
        return member if isinstance(member, kind) and not elsewhere else None

    recordings = Recordings([""], [], "Flight Data Services flight", time_unit="s")
    with file.open() as stream, h5py.File(stream) as root:
        series, n_values = inside(root, "series", h5py.Group), 0
        for name in series or ():
            group = inside(series, name, h5py.Group)
            data = inside(group, "data", h5py.Dataset) if group else None
            if group is None or data is None or data.ndim != 1 or data.dtype.kind not in "biuf":
                recordings.log.add("dropped", "Entries that are no curves were left out", name)
                continue
            limits.check_values(n_values := n_values + data.size)
            rate = float(group.attrs.get("frequency", np.nan))
            if not 0 < rate < np.inf:
                raise InputError(f"{name!r} must have a positive `frequency`.")
            values = data[:].astype(np.result_type(data.dtype, np.float32))
            if (mask := inside(group, "mask", h5py.Dataset)) is not None and mask.size:
                values[np.broadcast_to(np.asarray(mask[()], bool), values.shape)] = np.nan
            times = float(group.attrs.get("supf_offset", 0)) + np.arange(len(values)) / rate
            recordings.blocks.append(same_times(np.arange(1), times, {name: values}, name))
            recordings.units[name] = as_text(group.attrs.get("units", "")).strip()
        recordings.start = float(root.attrs.get("start_timestamp", 0))
    if not recordings.blocks:
        raise InputError("It is no Flight Data Services file: it has no `series/NAME/data`.")
    return recordings
