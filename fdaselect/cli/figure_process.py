"""Drawing the report's figures in a second process, while the first writes the flights' page.

matplotlib holds the GIL, so a thread would not help.
"""

from __future__ import annotations

import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..report.figures import Picture
    from ..results import Result

    StartDrawing = Callable[[Result], Callable[[], list[Picture]]]
    """Begins to draw a result, and returns a function that waits for the pictures."""


@contextmanager
def drawing_aside(is_wanted: bool) -> Iterator[StartDrawing]:
    """Start the process now, so that both do their imports at the same time.

    If it is not wanted, or fails, the figures are drawn here when they are waited for.
    """
    if not is_wanted:
        yield lambda result: partial(_draw, result)
        return
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:

        def start(result: Result) -> Callable[[], list[Picture]]:
            assert process.stdin
            with suppress(OSError):  # It has failed already.
                pickle.dump(result, process.stdin)
                process.stdin.flush()
            return partial(wait, result)

        def wait(result: Result) -> list[Picture]:
            assert process.stdout
            with suppress(EOFError, pickle.UnpicklingError):
                return list(pickle.load(process.stdout))
            return _draw(result)

        try:
            yield start
        finally:
            process.kill()
            process.communicate()  # Unlike leaving the block, this allows for a broken pipe.


def _draw(result: Result) -> list[Picture]:
    from ..report.figures import draw_figures

    return draw_figures(result)


def serve() -> None:
    """The second process's program: from a result on its input to pictures on its output."""
    gc.disable()
    for module in ("..storage", "..report.drawing"):
        import_module(module, __package__)
    pickle.dump(_draw(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.flush()
