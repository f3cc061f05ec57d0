"""One thread for BLAS, while any fit of this process runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_lock, _limit, _users = Lock(), ExitStack(), list[None]()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is the process's, so the first fit sets it and the last one to end lifts it."""
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()
