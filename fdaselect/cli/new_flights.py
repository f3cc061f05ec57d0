"""Reading flights as earlier ones were read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import fdaselect as fs

from ..screening.reference import lacks


def read_by_plan(
    plan: Mapping[str, Any],
    source: Path,
    outcomes: Path | None,
    needed: Collection[str] = (),
    **options: Any,
) -> fs.Dataset:
    """What no flight has is left out, or all would be odd in it and their real faults hidden.

    What is `needed` stays, unless it is blank only for want of the table of outcomes.
    """
    data = fs.read_dataset(source, outcomes, plan=plan, **options)
    curves, measures = data.curves, data.settings.get("measure", {})
    assert isinstance(measures, dict)
    unread = set(curves.scalars) - set(measures) if outcomes is None else set()
    kept = [n for n in curves.names if n in set(needed) - unread or not lacks(curves, n).all()]
    return replace(data, curves=curves.select(kept)) if kept else data
