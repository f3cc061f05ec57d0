"""`fdaselect demo`."""

from pathlib import Path
from typing import Annotated

import fdaselect as fs

from .. import display
from ..analysing import analyze_and_save, starting_run
from ..arguments import Jobs, OutFolder, Seed, Steps, analysis_option
from ..flags import given, split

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
    with starting_run(out, True, jobs) as run:
        data = fs.simulate.approaches(**simulation)
        display.say(f"The data is simulated. The causes planted in it: {', '.join(data.causes)}.")
        origin = {"curves": "simulated approaches", **simulation}
        analyze_and_save(run, data, origin, arguments | _WORDS)
