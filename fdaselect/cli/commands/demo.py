"""`fdaselect demo`."""

from pathlib import Path
from typing import Annotated

import fdaselect as fs

from .. import display
from ..analysing import analyze_and_save, holding_folder
from ..arguments import Jobs, OutFolder, Seed, Steps, analysis_option
from ..flags import given, split
from ..startup import compiling_ahead

_WORDS = {
    "sample_name": "landing",
    "cluster_name": "aircraft",
    "outcome_words": ("shorter", "longer"),
}


def demo(
    out: OutFolder = Path("fdaselect-demo"),
    flights: Annotated[int | None, analysis_option("N", "Flights to simulate.")] = None,
    steps: Steps = None,
    seed: Seed = None,
    jobs: Jobs = None,
) -> None:
    """Run the analysis on simulated approaches with a known cause of long landings."""
    simulation = given(n_flights=flights, random_state=seed)
    arguments = given(steps=split(steps), random_state=seed, n_jobs=jobs)
    with compiling_ahead(jobs) as wait_for_compiler, holding_folder(out):
        data = fs.simulate.approaches(**simulation)
        display.say(f"The data is simulated. The causes planted in it: {', '.join(data.causes)}.")
        origin = {"curves": "simulated approaches", **simulation}
        analyze_and_save(data, origin, out, True, arguments | _WORDS, wait_for_compiler)
