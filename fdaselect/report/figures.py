"""The figures of a report, each rendered once, by this process and its assistant if it has one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from threading import Thread

from ..results import Result
from .assistant import Assistant, take_assistant
from .contents import Entry, contents


def render_figures(result: Result) -> dict[Entry, bytes]:
    """The PNG file of each figure."""
    return start_figures(result)()


def start_figures(result: Result) -> Callable[[], dict[Entry, bytes]]:
    """Set the assistant to work, if there is one. The function returned draws what is left."""
    entries, drawn = contents(result), dict[Entry, bytes]()
    waiting = deque(entries)
    helping = None
    if assistant := take_assistant():
        arguments = assistant, replace(result, model=None), waiting, drawn
        helping = Thread(target=_hand_over, args=arguments, daemon=True)
        helping.start()

    def finish() -> dict[Entry, bytes]:
        # matplotlib loads only now, while the assistant is already at work.
        from .drawing import draw

        while entry := _next_of(waiting):
            drawn[entry] = draw(result, entry)
        # One that is still starting has taken nothing, and is not waited for.
        if helping and len(drawn) < len(entries):
            helping.join()
        return {entry: drawn.get(entry) or draw(result, entry) for entry in entries}

    return finish


def _hand_over(
    assistant: Assistant, result: Result, waiting: deque[Entry], drawn: dict[Entry, bytes]
) -> None:
    """If the assistant fails, its figure stays missing, and is drawn here in the end."""
    if assistant.ask(result) is None:
        return
    while (entry := _next_of(waiting)) and (png := assistant.ask(entry)):
        drawn[entry] = png


def _next_of(waiting: deque[Entry]) -> Entry | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
