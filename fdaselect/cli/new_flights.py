"""Reading flights as earlier ones were read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import fdaselect as fs


def read_by_plan(
    plan: Mapping[str, Any], source: Path, outcomes: Path | None, **options: Any
) -> fs.Dataset:
    """Scalars that are blank only for want of their table are left out, since no flight is odd."""
    data = fs.read_dataset(source, outcomes, plan=plan, **options)
    if outcomes is not None:
        return data
    measures = data.settings.get("measure", {})
    assert isinstance(measures, dict)
    scalars = data.curves.scalars
    lacking = {name for name in scalars if name not in measures and scalars[name].isna().all()}
    kept = {name: data.curves.part(name) for name in data.curves.names if name not in lacking}
    return replace(data, curves=data.curves.with_data(kept))
