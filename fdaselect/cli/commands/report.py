"""`fdaselect report`."""

from typing import Annotated

import typer

import fdaselect as fs

from ..analysing import save_and_show
from ..arguments import Alpha, ResultFolder


def report(
    folder: ResultFolder,
    alpha: Alpha = None,
    ids: Annotated[bool, typer.Option("--ids", help="Show flight ids in the report.")] = False,
) -> None:
    """Draw saved results again, or cut them at another alpha, without refitting."""
    result = fs.load_result(folder)
    save_and_show(result if alpha is None else result.at_alpha(alpha), folder, ids)
