"""The error that users can mend, and helpers for the wording of its messages."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_AS_FLAGS = ContextVar("as_flags", default=False)


class InputError(ValueError):
    """Input or settings that cannot be used. The message names the cause and the mend."""


def option(name: str, value: object = None) -> str:
    """Spell an option for a message: a keyword in Python, a flag on the command line."""
    if not _AS_FLAGS.get():
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    if isinstance(value, Mapping):
        value = ",".join(f"{key}={each}" for key, each in value.items())
    flag = f"--{name.replace('_', '-')}"
    return flag if value is None else f"{flag} {shlex.quote(str(value))}"


@contextmanager
def options_as_flags() -> Iterator[None]:
    """Within this, messages and notes name options as the command line does."""
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


def options_are_flags() -> bool:
    """Whether this code runs within `options_as_flags`, which another process must be told."""
    return _AS_FLAGS.get()


def listed(names: Iterable[object], limit: int = 8) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """Build the error for a name that is not among the `known` ones, with the nearest match."""
    names = [str(each) for each in known]
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {listed(names, 30)}."
    return InputError(f"Unknown {what} {str(name)!r}. {hint}")
