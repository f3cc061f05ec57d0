"""Write the sample input files: python examples/make_sample_data.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from fdaselect.simulate import approaches

N_FLIGHTS = 150
LOGS = {"logs": 15, "new_logs": 2}
CIRCUITS = 10  # in each log
FINAL_S, CLIMB_S = 70, 30
METRES_PER_SECOND_PER_KNOT = 0.5144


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


def circuit(simulation, k: int) -> pd.DataFrame:
    """A climb, the end of approach k, and a roll-out as long as its landing distance."""
    names = ["altitude", "airspeed", "tailwind", "vertical_speed", "pitch", "roll", "engine_n1"]
    final = pd.DataFrame({n: simulation.curves.values_of(n)[k, -FINAL_S:] for n in names})
    final.insert(2, "groundspeed", final["airspeed"] + final.pop("tailwind"))
    first, last = final.iloc[0], final.iloc[-1]
    seconds = 2 * simulation.y[k] / (last["groundspeed"] * METRES_PER_SECOND_PER_KNOT)
    left = (1 - np.arange(1, seconds + 4) / seconds).clip(0)
    roll_out = pd.DataFrame(np.outer(left, last), columns=final.columns).assign(vertical_speed=0)
    climb = pd.DataFrame(np.outer(np.arange(CLIMB_S) / CLIMB_S, first), columns=final.columns)
    climb["vertical_speed"] = 60 * first["altitude"] / CLIMB_S
    weight = simulation.curves.scalars["weight_t"][k]
    return pd.concat([climb, final, roll_out]).assign(weight=weight).round(1) + 0.0


def write_sample_logs(folder: Path) -> None:
    simulation = approaches(sum(LOGS.values()) * CIRCUITS, random_state=1)
    places = [place for place, count in LOGS.items() for _ in range(count)]
    for number, place in enumerate(places):
        circuits = [circuit(simulation, number * CIRCUITS + k) for k in range(CIRCUITS)]
        log = pd.concat(circuits, ignore_index=True).rename_axis("time (s)")
        (folder / place).mkdir(parents=True, exist_ok=True)
        log.to_csv(
            folder / place / f"day{number + 1:02d}.csv.gz",
            float_format="%g",
            lineterminator="\n",
            compression={"method": "gzip", "mtime": 0},
        )


if __name__ == "__main__":
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "data"
    write_sample_data(data)
    write_sample_logs(data)
