"""Spend less time around an analysis: on imports and on figures."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

_RARE_COLLECTION = 50_000  # new objects between collections, in place of 700


@contextmanager
def quick_start(jobs: int | None) -> Iterator[None]:
    """The libraries' many objects are never garbage, and a second core can draw figures."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_RARE_COLLECTION)
    try:
        from ..execution.threads import count_threads
        from ..report import assisted_drawing

        has_room = count_threads(-1 if jobs is None else jobs) > 1
        with assisted_drawing() if has_room else nullcontext():
            yield
    finally:
        gc.set_threshold(*thresholds)
