"""NumPy archives."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.errors import InputError
from ...inputs.curves import Curves
from ..base import limits
from ..base.names import ID, TIME, find, names_like, require
from ..base.recordings import Recordings, block_of_matrices
from ..tables.cell_table import CellTable, as_text
from ..tables.header import TableHints
from .containers import File, Unreadable
from .excel import unzipped_bytes
from .frames import read_frame


def read_npz(file: File, hints: TableHints) -> CellTable | Recordings:
    """Columns of a table, or arrays (samples, times) or (samples, times, variables)."""
    options = hints.options
    with file.open() as stream:
        limits.check(unzipped_bytes(stream), limits.ARRAY_BYTES, "bytes once unzipped", "Split it.")
        try:
            with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
                arrays = {name: np.asarray(archive[name]) for name in archive.files}
        except ValueError as error:
            raise Unreadable(
                "It is damaged or holds Python objects, which are never unpickled. "
                "Save numbers and text only, such as np.array(ids, dtype=str)."
            ) from error
    if all(array.ndim == 1 for array in arrays.values()):
        if len({len(array) for array in arrays.values()}) != 1:
            raise InputError("Its arrays must be equally long to be the columns of a table.")
        return read_frame(pd.DataFrame(arrays))

    def axis(given: str | None, usual: list[str]) -> NDArray[np.generic] | None:
        name = require("array", given, arrays) if given else next(iter(usual), None)
        return None if name is None else arrays.pop(name).ravel()

    vectors = [name for name, array in arrays.items() if array.ndim == 1]
    ids = axis(find(options.id, vectors), names_like(ID, vectors) + ["ids"] * ("ids" in vectors))
    times = axis(options.time, names_like(TIME, vectors))
    names = axis(None, [name for name in vectors if name in ("names", "variables")])
    data = {name: array for name, array in arrays.items() if array.ndim == 2}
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
        block_of_matrices(np.arange(len(curves)), curve.times, {name: curve.values}, name)
        for name, curve in curves.variables.items()
    ]
    recordings = Recordings(list(curves.ids), blocks, "arrays", numbered=ids is None)
    for name in (name for name, array in arrays.items() if array.ndim < 2):
        recordings.notes.add("dropped", "Entries that are no curves were left out", name)
    return recordings
