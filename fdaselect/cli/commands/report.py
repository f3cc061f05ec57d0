"""`fdaselect report`."""

from typing import Annotated

import typer

import fdaselect as fs

from ..analysing import save_and_show
from ..arguments import Alpha, ClusterName, OutcomeWords, ResultFolder, SampleName
from ..flags import given, split
from ..outputs import PAGE


def report(
    folder: ResultFolder,
    alpha: Alpha = None,
    ids: Annotated[
        bool, typer.Option("--ids", help="Keep flights.html, and show flight ids in the report.")
    ] = False,
    sample_name: SampleName = None,
    cluster_name: ClusterName = None,
    outcome_words: OutcomeWords = None,
) -> None:
    """Draw saved results again, or cut them at another alpha, without refitting."""
    words = given(
        sample_name=sample_name, cluster_name=cluster_name, outcome_words=split(outcome_words)
    )
    result = fs.load_result(folder).with_words(**words)
    # The results hold no curves to draw the page from again, and it does not depend on alpha.
    page = (
        (folder / PAGE).read_text(encoding="utf-8") if ids and (folder / PAGE).is_file() else None
    )
    save_and_show(result if alpha is None else result.at_alpha(alpha), folder, ids, page)
