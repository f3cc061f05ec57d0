"""Replacing a set of files in a folder, all of them or none."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from uuid import uuid4


def swap_files(folder: Path, old: Sequence[str], new: Mapping[str, bytes]) -> None:
    """Remove `old` and then add `new`, each in its order. Names are relative to `folder`.

    Everything is written before anything is moved, and a failed or interrupted move is undone.
    """
    folder.mkdir(parents=True, exist_ok=True)
    drafts = _new_folder(folder, "new")
    try:
        arrivals = [(Path(drafts, Path(name).name), folder / name) for name in new]
        for (draft, place), content in zip(arrivals, new.values(), strict=True):
            draft.write_bytes(content)
            place.parent.mkdir(exist_ok=True)
        # Apart from the drafts: if the undoing fails too, the earlier files must outlive those.
        backups = _new_folder(folder, "earlier")
        departures = [(folder / name, Path(backups, Path(name).name)) for name in old]
        begun = []
        try:
            for source, destination in [*departures, *arrivals]:
                begun.append((source, destination))
                source.replace(destination)
        except BaseException:
            for source, destination in reversed(begun):
                if not os.path.lexists(source):
                    destination.replace(source)
            backups.rmdir()
            raise
        shutil.rmtree(backups)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _new_folder(parent: Path, purpose: str) -> Path:
    """Not from tempfile: on Windows, files made in its folders stay readable by one user alone."""
    folder = parent / f".fdaselect-{purpose}-{uuid4().hex[:8]}"
    folder.mkdir()
    return folder
