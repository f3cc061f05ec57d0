"""Make Ctrl-C end the program soon, whatever it is doing."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from . import display

_GRACE_SECONDS = 2
_INTERRUPTED = 130


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Give the clean-up a moment, but do not wait for a thread that is compiling the forest."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(_signal: int, _frame: FrameType | None) -> None:
    deadline = threading.Timer(_GRACE_SECONDS, _leave)
    deadline.daemon = True
    deadline.start()
    # Raised within a finalizer, the interrupt would only be printed; the deadline then ends it.
    sys.unraisablehook = lambda _: None
    raise KeyboardInterrupt


def _leave() -> None:
    display.restore_cursor()
    os._exit(_INTERRUPTED)
