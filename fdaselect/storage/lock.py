"""One run at a time in a folder of results."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.errors import InputError

_LOCK = ".fdaselect-lock"


@contextmanager
def sole_use_of(folder: Path) -> Iterator[None]:
    """Hold the folder, or refuse at once if another run does. One thread may nest this.

    The system frees the lock when its process ends, so a crash never blocks the next run.
    Folders that were made only to hold the lock are removed again.
    """
    folder = folder.resolve()
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is using {folder}. Wait for it to end, or choose another folder."
        ) from None
    try:
        yield
    finally:
        # Removed while it is still held, so that no other run can have locked this very file.
        # Windows refuses that, and filelock removes it there.
        if lock.lock_counter == 1:
            with suppress(OSError):
                (folder / _LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()
