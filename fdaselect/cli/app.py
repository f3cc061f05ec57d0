"""The program: its commands, and how it ends."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from ..core.errors import InputError, options_as_flags
from . import display
from .commands.demo import demo
from .commands.events import events
from .commands.functions import functions
from .commands.inspect import inspect
from .commands.report import report
from .commands.run import run
from .commands.score import score
from .commands.screen import screen
from .interrupts import prompt_interrupts
from .startup import rare_garbage_collection

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (demo, inspect, events, screen, run, score, report, functions):
    app.command()(command)


def main() -> None:
    atexit.register(gc.freeze)  # A last collection would only delay the end.
    try:
        with prompt_interrupts(), rare_garbage_collection():
            app(prog_name="fdaselect")
    except (InputError, OSError) as error:
        display.error(str(error))
        sys.exit(1)
    except MemoryError:
        display.error("Out of memory. Use a shorter --window, fewer parameters or fewer --jobs.")
        sys.exit(1)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        display.say(f"fdaselect {version('fdaselect')}")
        raise typer.Exit


@app.callback()
def _program(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find which recorded curves predict an outcome, at which scale and when."""
    context.with_resource(options_as_flags())
