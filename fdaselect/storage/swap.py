"""Replacing a set of files in a folder, all of them or none."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp


def swap_files(folder: Path, old: Sequence[str], new: Mapping[str, bytes]) -> None:
    """Remove `old` and then add `new`, each in its order. Names are relative to `folder`.

    Everything is written before anything is moved, and a failed or interrupted move is undone.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".fdaselect-new-", dir=folder) as drafts:
        arrivals = [(Path(drafts, Path(name).name), folder / name) for name in new]
        for (draft, place), content in zip(arrivals, new.values(), strict=True):
            draft.write_bytes(content)
            place.parent.mkdir(exist_ok=True)
        # Not a TemporaryDirectory: if the undoing fails too, the earlier files must outlive it.
        backups = mkdtemp(prefix=".fdaselect-earlier-", dir=folder)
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
            Path(backups).rmdir()
            raise
        shutil.rmtree(backups)
