"""Finished tasks on disk, so that a stopped run can go on where it was."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from uuid import uuid4

import joblib
import numpy as np

from ..core.aliases import Arrays, Folder

_PREFIX = "fdaselect-task-"
_CONTENTS = "_contents"


class Checkpoint:
    """A task's file is named by all that its result depends on, so none is ever stale."""

    def __init__(self, folder: Folder, data: object) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._digest = joblib.hash((_fields_only(data), _code_digest()), "sha1")

    def key(self, work: Callable[..., Arrays], task: object) -> str:
        return str(joblib.hash((self._digest, work.__qualname__, task)))

    def _path(self, key: str) -> Path:
        return self.folder / f"{_PREFIX}{key}.npz"

    def load(self, key: str) -> Arrays | None:
        """None if the task is not done, or its file does not load whole."""
        # Damage raises errors of many kinds, and doing the task again mends them all.
        with suppress(Exception), self._path(key).open("rb") as file:
            archive = np.lib.npyio.NpzFile(file)
            return {str(name): archive[name] for name in archive[_CONTENTS]}
        return None

    def save(self, key: str, arrays: Arrays) -> None:
        """The file gets its name only once it is complete."""
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self._path(f"draft-{uuid4().hex}")
        try:
            np.savez(draft, **arrays, **{_CONTENTS: np.array(list(arrays))})  # type: ignore[arg-type]
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


@cache
def _code_digest() -> str:
    sources = sorted(Path(str(files("fdaselect"))).rglob("*.py"))
    return str(joblib.hash(([path.read_bytes() for path in sources], np.__version__)))


def _fields_only(value: object) -> object:
    """Without cached properties, which a step that runs alongside may or may not have filled."""
    if is_dataclass(value):
        return [_fields_only(getattr(value, field.name)) for field in fields(value)]
    return list(map(_fields_only, value)) if isinstance(value, list | tuple) else value


def clear_checkpoint(folder: Folder) -> None:
    """Delete the work that `analyze(checkpoint=folder)` kept.

    Parameters
    ----------
    folder : str or path
        Other files in it are left alone. If there are none, the folder goes too.
    """
    for path in Path(folder).glob(f"{_PREFIX}*.npz"):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        Path(folder).rmdir()
