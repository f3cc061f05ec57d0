"""NumPy archives, and the MATLAB files of NASA's DASHlink."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...curves import Curves
from ...errors import InputError
from ..base import limits
from ..base.names import ID, TIME, called, clean, find, require
from ..base.options import Options
from ..base.recordings import Block, Recordings, same_times
from ..tables.cell_table import CellTable, as_text
from .excel import unzipped_bytes
from .frames import read_frame


def read_npz(path: Path, options: Options) -> CellTable | Recordings:
    """Columns of a table, or arrays (samples, times) or (samples, times, variables)."""
    limits.check(unzipped_bytes(path), limits.ARRAY_BYTES, "bytes once unzipped", "Split it.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except ValueError as error:
        raise InputError(
            "It is damaged or holds Python objects, which are never unpickled. "
            "Save numbers and text only, such as np.array(ids, dtype=str)."
        ) from error
    if all(array.ndim == 1 for array in arrays.values()):
        if len({len(array) for array in arrays.values()}) != 1:
            raise InputError("Its arrays must be equally long to be the columns of a table.")
        return read_frame(pd.DataFrame(arrays))

    def axis(given: str | None, usual: list[str]) -> NDArray[Any] | None:
        name = require("array", given, arrays) if given else next(iter(usual), None)
        return None if name is None else arrays.pop(name).ravel()

    vectors = [name for name, array in arrays.items() if array.ndim == 1]
    ids = axis(find(options.id, vectors), called(ID, vectors) + ["ids"] * ("ids" in vectors))
    times = axis(options.time, called(TIME, vectors))
    names = axis(None, [name for name in vectors if name in ("names", "variables")])
    data: dict[str, Any] = {name: array for name, array in arrays.items() if array.ndim == 2}
    for cube in (array for array in arrays.values() if array.ndim > 2):
        labels = None if names is None else [as_text(name) for name in names.tolist()]
        variables = Curves(cube, times, names=labels).variables
        if data.keys() & variables.keys():
            raise InputError("Several of its arrays hold the same variables. Save one of them.")
        data |= {name: curve.values for name, curve in variables.items()}
    curves = Curves(data, times, ids=None if ids is None else map(as_text, ids.tolist()))
    if len(set(curves.ids)) < len(curves):
        raise InputError("Some of its ids are repeated. Give each sample its own.")
    blocks = [
        same_times(np.arange(len(curves)), curve.times, {name: curve.values}, name)
        for name, curve in curves.variables.items()
    ]
    recordings = Recordings(list(curves.ids), blocks, "arrays", numbered=ids is None)
    for name in (name for name, array in arrays.items() if array.ndim < 2):
        recordings.log.add("dropped", f"{name!r} was left out because it is no curve", name)
    return recordings


def read_dashlink(path: Path) -> Recordings:
    """One flight: a struct for each parameter, with `data`, `Rate` and `Units`."""
    from scipy.io.matlab import MatReadError, loadmat  # slow to import, and seldom needed

    limits.check(path.stat().st_size, limits.TEXT_BYTES, "bytes", "Split it.")
    try:
        with path.open("rb") as file:
            structs = loadmat(file, simplify_cells=True)
    except (MatReadError, NotImplementedError) as error:
        raise InputError(f"It is no MATLAB file up to -v7 ({error}). Save it again.") from None
    recordings = Recordings([clean(path.stem)], [], "DASHlink flight", time_unit="s")
    blocks: dict[tuple[float, int], Block] = {}
    for name, struct in structs.items():
        if name.startswith("__"):
            continue
        if not (isinstance(struct, dict) and {"data", "Rate"} <= struct.keys()):
            recordings.log.add("dropped", f"{name!r} was left out because it has no rate", name)
            continue
        values, rate = np.atleast_1d(struct["data"]), float(struct["Rate"])
        if values.ndim != 1 or not 0 < rate < np.inf:
            raise InputError(f"{name!r} must have one row of `data` and a positive `Rate`.")
        if (rate, len(values)) not in blocks:
            times = np.arange(len(values)) / rate
            blocks[rate, len(values)] = same_times(np.arange(1), times, {}, rate)
        blocks[rate, len(values)].columns[name] = values.astype(np.result_type(values, np.float32))
        unit = struct.get("Units")
        recordings.units[name] = unit.strip() if isinstance(unit, str) and unit != "<units>" else ""
    if not blocks:
        raise InputError("It is not a DASHlink file: no struct in it has `data` and `Rate`.")
    recordings.blocks = list(blocks.values())
    return recordings
