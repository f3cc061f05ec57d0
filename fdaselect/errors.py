"""The error that users can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input or settings that cannot be used. The message names the cause and the mend."""


def listed(names: Iterable[object], limit: int = 8) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest match."""
    names = [str(each) for each in known]
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {listed(names, 30)}."
    return InputError(f"Unknown {what} {str(name)!r}. {hint}")
