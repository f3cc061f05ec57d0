"""Finished tasks on disk, so that a stopped run can go on where it was."""

from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np
from numpy.typing import NDArray

_PREFIX = "fdaselect-task-"


class Checkpoint:
    """A task's file is named by all that its result depends on, so none is ever stale."""

    def __init__(self, folder: str | PathLike[str], data: Any) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        code = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
        self._digest = joblib.hash((data, code, np.__version__))

    def key(self, work: Callable[..., Any], task: Any) -> str:
        return str(joblib.hash((self._digest, work.__qualname__, task)))

    def _path(self, key: str) -> Path:
        return self.folder / f"{_PREFIX}{key}.npz"

    def load(self, key: str) -> dict[str, NDArray[Any]] | None:
        """None if the task is not done, or was cut off while it was written."""
        with suppress(FileNotFoundError, BadZipFile), self._path(key).open("rb") as file:
            return dict(np.lib.npyio.NpzFile(file))
        return None

    def save(self, key: str, arrays: dict[str, Any]) -> None:
        np.savez(self._path(key), **arrays)


def clear_checkpoint(folder: str | PathLike[str]) -> None:
    """Delete the work that `analyze(checkpoint=folder)` kept, and the folder if that empties it."""
    for path in Path(folder).glob(f"{_PREFIX}*.npz"):
        path.unlink()
    with suppress(OSError):
        Path(folder).rmdir()
