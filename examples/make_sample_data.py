"""Write the sample input files: python examples/make_sample_data.py [FOLDER]"""

import sys
from pathlib import Path

import pandas as pd

from fdaselect.simulate import approaches

N_FLIGHTS = 150


def write_sample_data(folder: Path) -> None:
    simulation = approaches(N_FLIGHTS, random_state=0)
    curves = simulation.curves
    flights = pd.Index(curves.ids, name="flight")
    columns = {
        name: pd.DataFrame(curve.values, flights, pd.Index(curve.times, name="time")).stack()
        for name, curve in curves.variables.items()
    }
    outcomes = pd.DataFrame({"flight": curves.ids, "aircraft": simulation.groups})
    tables = {
        # Joining on (flight, time) leaves blank cells where a slower variable has no sample.
        "approaches.csv": pd.DataFrame(columns).sort_index().reset_index(),
        "outcomes.csv": outcomes.join(curves.scalars).join(simulation.y),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / name, index=False, float_format="%g", lineterminator="\n")


if __name__ == "__main__":
    write_sample_data(
        Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "data"
    )
