"""A Result in one zip file: tables as Parquet, the model, and the rest as strict JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pandas as pd
import pyarrow.parquet

from ..core.notes import Note
from ..results import Result

_FIELDS = "fields.json"
_NON_FINITE = "$float"


def strict_json(value: Any, non_finite: Callable[[str], Any]) -> bytes:
    """JSON in which NaN and infinities, which it cannot express, become `non_finite(name)`."""
    finite = json.loads(json.dumps(value, default=_plain), parse_constant=non_finite)
    return (json.dumps(finite, indent=2, allow_nan=False) + "\n").encode()


def pack(result: Result, show_ids: bool = False) -> bytes:
    """The zip file. The tables that show single samples go in only with `show_ids`."""
    withheld = () if show_ids else result.identifying
    values = {name: value for name, value in result.stored().items() if name not in withheld}
    tables = [name for name, value in values.items() if isinstance(value, pd.DataFrame)]
    members = {f"{name}.parquet": values.pop(name).to_parquet() for name in tables}
    if (model := values.pop("model")) is not None:
        from .model_file import model_members  # Only a model needs scikit-learn and numba.

        members |= model_members(model)
    members[_FIELDS] = strict_json(values, lambda name: {_NON_FINITE: name})
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so equal results give equal files.
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return packed.getvalue()


def unpack(path: Path) -> Result:
    """The archived Result. Fields added since it was written take their defaults."""
    with ZipFile(path) as archive:
        values = json.loads(archive.read(_FIELDS), object_hook=_restore_non_finite)
        for name in archive.namelist():
            if name.endswith(".parquet"):
                values[name.removesuffix(".parquet")] = _read_table(archive.read(name))
        if any(name != _FIELDS and not name.endswith(".parquet") for name in archive.namelist()):
            from .model_file import read_model

            values["model"] = read_model(archive.read)
    values["notes"] = tuple(Note(**note | {"ids": tuple(note["ids"])}) for note in values["notes"])
    if "family" not in values:
        _upgrade(values)
    known = Result(values["target"], values["task"], values["n_samples"]).stored()
    return Result(**{name: values[name] for name in known if name in values})


def _upgrade(values: dict[str, Any]) -> None:
    """From formats 1 and 2, whose typical curves were those of a real sample."""
    values["identifying"] = ["samples", "denoised"]
    _complete_intervals(values)


def _complete_intervals(values: dict[str, Any]) -> None:
    """Version 1 had no sizes or partners, and spoke of the last class; version 2 had two scales."""
    intervals, labels = values["interval_candidates"], values["profiles"]["outcome"].unique()
    if "outcome_class" not in intervals:
        has_class = values["task"] == "classification" and len(labels)
        intervals[["effect", "effect_low", "effect_high", "effect_per"]] = np.nan
        intervals["outcome_class"] = str(labels[-1]) if has_class else ""
        intervals["with_variable"] = ""
    scale = "odds_ratio" if values["task"] == "classification" else "difference"
    for table in (intervals, values.get("scalar_effects")):
        if table is not None and "effect_scale" not in table:
            table["effect_scale"] = scale
    if "difference" not in intervals:
        intervals[["difference", "difference_low", "difference_high"]] = np.nan


def _read_table(content: bytes) -> pd.DataFrame:
    table = pyarrow.parquet.ParquetFile(BytesIO(content)).read(use_threads=False)
    frame: pd.DataFrame = table.to_pandas()
    # pandas 3 would turn columns of Python strings into its own string type.
    saved_types = {
        each["name"]: each["numpy_type"] for each in table.schema.pandas_metadata["columns"]
    }
    return frame.astype({name: object for name in frame if saved_types[name] == "object"})


def _restore_non_finite(mapping: dict[str, Any]) -> Any:
    return float(mapping[_NON_FINITE]) if list(mapping) == [_NON_FINITE] else mapping


def _plain(value: Any) -> Any:
    if isinstance(value, Note):
        return asdict(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"A {type(value).__name__} cannot be saved as JSON.")
