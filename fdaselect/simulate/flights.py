"""Simulated approaches of an airliner, with known causes of long landings."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from ..core.aliases import Doubles
from ..core.errors import InputError
from ..core.notes import Note
from ..inputs.curves import Curve, Curves
from .simulation import Simulation

_TIMES = np.arange(-127.0, 1.0)
_EVERY_FOURTH_SECOND = slice(3, None, 4)
_N_AIRCRAFT = 30
_TYPICAL_WEIGHT_T = 60.0
_TYPICAL_AIRSPEED_KT = 138.0
_FEET_PER_SECOND_PER_KNOT = 1.688  # 1,852 m an hour
_GLIDE_SLOPE = np.tan(np.radians(3.0))
_PLANTED_INTERVALS = (("airspeed", -20.0, -12.0), ("tailwind", -6.0, 0.0))


def approaches(n_flights: int = 300, *, random_state: int | None = 0) -> Simulation:
    """Simulate the last 128 s before touchdown, and the landing distance that follows.

    The distance has three causes: the airspeed from 20 to 12 s before touchdown, the tailwind
    in the last 6 s, and the weight. Pitch, engine speed, altitude and vertical speed react to
    these as they would in flight but have no effect of their own. Crosswind, roll, air
    temperature, flaps and the runway have nothing to do with the outcome. The constants are
    plausible, not measured.

    Parameters
    ----------
    n_flights : int, default=300
        The number of approaches, shared among 30 aircraft.
    random_state : int, default=0
        The seed.

    Returns
    -------
    Simulation
        The curves, the outcome, and what was planted.

    Examples
    --------
    >>> approaches(50).causes
    ('airspeed', 'tailwind', 'weight_t')
    """
    if n_flights < 1:
        raise InputError(f"n_flights must be at least 1, not {n_flights}.")
    rng = np.random.default_rng(random_state)
    aircraft = rng.permutation(n_flights) % _N_AIRCRAFT
    weight = rng.normal(_TYPICAL_WEIGHT_T, 4.0, n_flights).round(1)
    recorded = _fly(rng, weight)
    airspeed, tailwind = (
        recorded[name].values[:, (start <= _TIMES) & (end >= _TIMES)].mean(axis=1)
        for name, start, end in _PLANTED_INTERVALS
    )
    brake_wear = rng.normal(0.0, 15.0, _N_AIRCRAFT)[aircraft]
    distance = (
        1600.0
        + 26.0 * (airspeed - _TYPICAL_AIRSPEED_KT)
        + 28.0 * tailwind
        + 22.0 * (weight - _TYPICAL_WEIGHT_T)
        + brake_wear
        + rng.normal(0.0, 35.0, n_flights)
    )
    curves = Curves(
        {**recorded, "weight_t": weight, "runway": rng.choice(["09L", "27R", "33"], n_flights)},
        ids=[f"F{number:03d}" for number in range(1, n_flights + 1)],
        time_unit="s",
        time_zero="touchdown",
        notes=[Note("caution", "These approaches are simulated; they are not real flights.")],
    )
    return Simulation(
        curves,
        pd.Series(distance.round(), name="landing_distance_m"),
        groups=np.array([f"A{number + 1:02d}" for number in aircraft]),
        causes=("airspeed", "tailwind", "weight_t"),
        intervals=_PLANTED_INTERVALS,
    )


def _fly(rng: np.random.Generator, weight: Doubles) -> dict[str, Curve]:
    """Simulate the recorded curves of flights with these weights, at a recorder's resolution."""
    n_flights = len(weight)

    def steady(sd: float) -> Doubles:
        return rng.normal(0.0, sd, (n_flights, 1))

    def varying(sd: float, seconds: float) -> Doubles:
        white = rng.normal(size=(n_flights, 2 * len(_TIMES)))
        smooth: Doubles = gaussian_filter1d(white, seconds, mode="wrap")[:, : len(_TIMES)]
        unit_variance = float(np.sqrt(2 * np.sqrt(np.pi) * seconds))
        return smooth * (sd * unit_variance)

    extra_weight = weight[:, None] - _TYPICAL_WEIGHT_T
    flare = np.exp(_TIMES / 3.0)
    still_to_go = _TIMES / _TIMES[0]

    gusts = varying(3.0, 3.0)
    tailwind = -4.0 + steady(2.5) + gusts + varying(0.5, 0.7)
    crosswind = steady(5.0) + varying(2.5, 3.0)
    speed_error = steady(1.5) + varying(4.0, 3.5) - 0.3 * gusts
    airspeed = (
        _TYPICAL_AIRSPEED_KT + 0.2 * extra_weight + 25 * still_to_go**3 - 6 * flare + speed_error
    )

    descent = _GLIDE_SLOPE * _FEET_PER_SECOND_PER_KNOT * (airspeed + tailwind) + varying(1.8, 3.0)
    descent *= 1 - 0.8 * flare
    altitude = np.cumsum(descent[:, ::-1], axis=1)[:, ::-1] - descent[:, -1:]
    pitch = 2.5 + 3 * flare - 0.06 * speed_error - 0.1 * (descent - 12) + varying(0.6, 2.0)
    engine = 55 + 0.2 * extra_weight - 0.3 * speed_error + steady(2.0) + varying(3.0, 4.0)
    roll = 0.8 * np.gradient(crosswind, axis=1) + varying(1.2, 1.5)
    temperature = 14 + steady(8.0) - 0.002 * altitude + varying(0.2, 8.0)
    flaps = np.where(rng.uniform(-115, -70, (n_flights, 1)) < _TIMES, 35.0, 20.0)

    slow = _EVERY_FOURTH_SECOND
    return {
        "altitude": Curve(altitude.round(), _TIMES, "ft"),
        "airspeed": Curve((airspeed + varying(0.4, 0.7)).round(1), _TIMES, "kt"),
        "vertical_speed": Curve((-60 * descent).round(-1), _TIMES, "ft/min"),
        "tailwind": Curve(tailwind.round(1), _TIMES, "kt"),
        "crosswind": Curve(crosswind.round(1), _TIMES, "kt"),
        "pitch": Curve(pitch.round(1), _TIMES, "deg"),
        "roll": Curve(roll.round(1), _TIMES, "deg"),
        "engine_n1": Curve((engine - 25 * flare).round(1), _TIMES, "%"),
        "air_temperature": Curve(temperature[:, slow].round(1), _TIMES[slow], "°C"),
        "flaps": Curve(flaps[:, slow], _TIMES[slow], "deg"),
    }
