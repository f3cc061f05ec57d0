"""`fdaselect functions`."""

from .. import display


def functions() -> None:
    """List the functions that the expressions of a fleet file can use."""
    from ...reading.expressions.functions import manual

    display.say(manual())
