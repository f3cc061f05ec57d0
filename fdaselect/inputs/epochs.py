"""MNE's `Epochs`. MNE is imported only where one of its objects has been given."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.notes import Note
from .arrays import as_floats, comes_from
from .axis_labels import AxisLabels
from .raw_variable import ParsedInput, RawVariable


def is_mne(data: object) -> bool:
    return comes_from("mne", data)


def read_epochs(epochs: Any) -> ParsedInput:
    """Read each channel, in the SI units of `get_data`. The ids are those of the `metadata`."""
    import mne

    if not isinstance(epochs, mne.BaseEpochs):
        raise InputError(
            f"Of MNE's objects only Epochs hold a curve for each sample, and this is "
            f"{type(epochs).__name__}."
        )
    # Loading may reject epochs, so it comes before their ids are read.
    values = as_floats(epochs.get_data(), "the Epochs")
    axis = AxisLabels(np.array(epochs.times, float), "labels", "time", "s")
    index, units = pd.Index(epochs.selection), mne.defaults.DEFAULTS["si_units"]
    kinds = dict(zip(epochs.ch_names, epochs.get_channel_types(), strict=True))
    parts = {
        name: RawVariable(values[:, k], axis, index, units.get(kind, "").removeprefix("AU"))
        for k, (name, kind) in enumerate(kinds.items())
    }
    unfit = {
        "Channels that are marked as bad": [name for name in kinds if name in epochs.info["bads"]],
        "Trigger channels, which spell out the condition,": [
            name for name, kind in kinds.items() if kind == "stim"
        ],
    }
    notes = tuple(
        Note("dropped", f"{what} were left out: {', '.join(names)}.", variables=tuple(names))
        for what, names in unfit.items()
        if names
    )
    return ParsedInput(parts, axes=("samples", "variables", "times"), notes=notes)


def epochs_subset(epochs: Any, names: Collection[str]) -> Any:
    """A copy of the epochs with only these channels."""
    return epochs.copy().load_data().pick([name for name in epochs.ch_names if name in names])
