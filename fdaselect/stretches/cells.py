"""A long curve as the means of a limited number of runs of samples."""

import numpy as np

from ..core.aliases import Columns, Doubles, Floats

MAX_CELLS = 512
"""Marks and waveforms weigh every pair of cells, and a figure shows no more."""


def as_cells(values: Floats, n_most: int = MAX_CELLS) -> tuple[Doubles, Columns]:
    """Means (rows, cells), and the edges of the cells in samples."""
    n_times = values.shape[1]
    edges = np.r_[np.arange(0, n_times, -(-n_times // n_most)), n_times]
    if len(edges) > n_times:
        return np.asarray(values, float), edges
    return np.add.reduceat(values, edges[:-1], axis=1, dtype=float) / np.diff(edges), edges


def cosines(n_cells: int, n_terms: int) -> Doubles:
    """(cells, terms): the slowest terms of the discrete cosine transform, from the constant."""
    places = (np.arange(n_cells) + 0.5) / n_cells
    return np.asarray(np.cos(np.pi * np.outer(places, np.arange(min(n_terms, n_cells)))))
