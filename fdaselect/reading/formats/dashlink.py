"""The MATLAB files of NASA's DASHlink."""

import numpy as np

from ...core.errors import InputError
from ..base import limits
from ..base.recordings import Block, Recordings, block_of_matrices
from ..tables.header import TableHints
from .containers import File, Unreadable


def read_dashlink(file: File, hints: TableHints) -> Recordings:
    """One flight: a struct for each parameter, with `data`, `Rate` and `Units`."""
    from scipy.io.matlab import MatReadError, loadmat  # slow to import, and seldom needed

    limits.check(file.size, limits.TEXT_BYTES, "bytes", "Split it.")
    try:
        with file.open() as stream:
            structs = loadmat(stream, simplify_cells=True)
    except (MatReadError, NotImplementedError) as error:
        raise Unreadable(f"It is no MATLAB file up to -v7 ({error}). Save it again.") from None
    recordings = Recordings([""], [], "DASHlink flight", time_unit="s")
    blocks: dict[tuple[float, int], Block] = {}
    for name, struct in structs.items():
        if name.startswith("__"):
            continue
        if not (isinstance(struct, dict) and {"data", "Rate"} <= struct.keys()):
            recordings.notes.add("dropped", "Entries that are no curves were left out", name)
            continue
        values, rate = np.atleast_1d(struct["data"]), float(struct["Rate"])
        if values.ndim != 1 or not 0 < rate < np.inf:
            raise InputError(f"{name!r} must have one row of `data` and a positive `Rate`.")
        if (rate, len(values)) not in blocks:
            times = np.arange(len(values)) / rate
            blocks[rate, len(values)] = block_of_matrices(np.arange(1), times, {}, rate)
        blocks[rate, len(values)].columns[name] = values.astype(np.result_type(values, np.float32))
        unit = struct.get("Units")
        recordings.units[name] = unit.strip() if isinstance(unit, str) and unit != "<units>" else ""
    if not blocks:
        raise InputError("It is not a DASHlink file: no struct in it has `data` and `Rate`.")
    recordings.blocks = list(blocks.values())
    return recordings
