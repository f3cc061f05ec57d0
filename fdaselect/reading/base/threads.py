"""Two files, or two columns, at a time. Results and notes come in the order of the items."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import TypeVar

from .log import Log

_THREADS = 2  # Arrow or numpy works in one while Python runs in the other; more would only queue.

Item = TypeVar("Item")
Done = TypeVar("Done")


def in_threads(work: Callable[[Item], Done], items: Iterable[Item]) -> Generator[Done, None, None]:
    pool, context = ThreadPoolExecutor(_THREADS), copy_context()
    try:
        yield from pool.map(lambda item: context.copy().run(work, item), items)
    finally:
        pool.shutdown(cancel_futures=True)


def noting_in_threads(
    work: Callable[[Item, Log], Done], items: Iterable[Item], log: Log
) -> list[Done]:
    def with_own_log(item: Item) -> tuple[Done, Log]:
        return work(item, own := Log()), own

    with closing(in_threads(with_own_log, items)) as results:
        pairs = list(results)
    for _, own in pairs:
        log.extend(own)
    return [done for done, _ in pairs]
