"""Spend less time before an analysis begins."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from . import display

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # in place of 700
_FOREST = Path(__file__).parents[1] / "forest"


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Imports and the compiler make many objects, of which hardly any is garbage."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def compiling_ahead(jobs: int | None) -> Iterator[Callable[[], None]]:
    """On the first run, compile the forest while modules are imported and files are read.

    Yields a function that waits for that. It takes a process, since numba's compiler holds the
    GIL for much of its time and cannot be stopped. If it fails, the analysis compiles as usual.
    """
    if jobs == 1 or not _would_fill_the_cache():
        yield lambda: None
        return
    command = [sys.executable, "-P", "-m", "fdaselect.forest.precompile"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as compiler:

        def wait() -> None:
            with display.progress("compiling, for the first run only"):
                _prepare_the_rest()
                compiler.wait()

        try:
            yield wait
        finally:
            compiler.kill()


def _prepare_the_rest() -> None:
    """Compile the small kernels and import the report, while the forest is compiled."""
    import numpy as np

    from ..features.patterns import Patterns
    from ..forest import rank_codes

    values = np.zeros((1, 32))
    rank_codes(values)
    Patterns.draw({"": values}, 1, np.random.default_rng(0))({"": values}, values)
    import_module("..storage", __package__)
    import_module("..report.drawing", __package__)


def _would_fill_the_cache() -> bool:
    """Judged by numba's index files, since asking numba would take the time that is to be won."""
    cache = Path(os.environ.get("NUMBA_CACHE_DIR") or _FOREST)
    return not cache.exists() or (os.access(cache, os.W_OK) and not any(cache.rglob("*.nbi")))
