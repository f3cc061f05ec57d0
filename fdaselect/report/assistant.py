"""A second process that draws figures, since matplotlib gains nothing from threads.

It is a plain child on a pipe: unlike a worker of a pool, it ends when its parent does, however
that happens, and it never imports the parent's main script.
"""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import IO


@dataclass(frozen=True)
class Assistant:
    """The two ends of the child's pipes."""

    requests: IO[bytes]
    answers: IO[bytes]

    def ask(self, request: object) -> bytes | None:
        """Give it a result, and then entries to draw. None if it has failed."""
        try:
            pickle.dump(request, self.requests)
            self.requests.flush()
            return bytes(pickle.load(self.answers))
        except (OSError, EOFError, ValueError, pickle.PickleError):
            return None


_CURRENT = ContextVar[Assistant | None]("assistant", default=None)


def take_assistant() -> Assistant | None:
    """The one that `assisted_drawing` started. It serves one result."""
    assistant = _CURRENT.get()
    _CURRENT.set(None)
    return assistant


@contextmanager
def assisted_drawing() -> Iterator[None]:
    """Start the assistant now, so that it has loaded its libraries when the figures are due."""
    program = f"import gc; gc.disable(); from {__name__} import serve; serve()"
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
        )
    except OSError:
        yield
        return
    assert child.stdin and child.stdout
    token = _CURRENT.set(Assistant(child.stdin, child.stdout))
    try:
        yield
    finally:
        _CURRENT.reset(token)
        with suppress(OSError), child:
            child.kill()


def serve() -> None:
    """A warning ends the child, so that the parent draws that figure and the user sees it."""
    from .contents import Entry
    from .drawing import draw

    gc.freeze()
    gc.enable()
    warnings.simplefilter("error", UserWarning)
    while True:
        request = pickle.load(sys.stdin.buffer)
        if not isinstance(request, Entry):
            result = request
        pickle.dump(draw(result, request) if isinstance(request, Entry) else b"", sys.stdout.buffer)
        sys.stdout.buffer.flush()
