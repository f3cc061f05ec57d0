"""From files and frames as analysts have them to aligned `Curves`.

file -> `CellTable` of cells -> `Recordings` on their own clocks -> aligned and cut to the window
-> one grid per parameter -> `Curves`
"""

from .dataset import Dataset, read_curves, read_dataset
from .inspection import Inspection, inspect_curves

__all__ = ["Dataset", "Inspection", "inspect_curves", "read_curves", "read_dataset"]
