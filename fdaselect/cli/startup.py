"""Spend less time before an analysis begins."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # in place of 700


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Imports and the compiler make many objects, of which hardly any is garbage."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
