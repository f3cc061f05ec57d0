"""The three experiments of Gregorutti, Michel and Saint-Pierre (2015).

As in the paper, db4 coefficients are drawn with a spread that falls with the level, some of them
get a function of the outcome added, and the inverse transform gives the curves. Experiment 1 has
the paper's size and sensor noise. The other constants are this project's own.
"""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from ..core.aliases import Doubles, Mask
from ..core.errors import unknown
from ..features.filterbank import FilterBank
from ..inputs.curves import Curves
from .simulation import Simulation

_N_TIMES = 256
_SENSOR_NOISE = 0.01
_INTERVAL = (96, 135)
_BANK = FilterBank(_N_TIMES, "db4", "paper")


def _background(rng: np.random.Generator, n_samples: int) -> tuple[Doubles, Doubles]:
    """Draw wavelet coefficients around a curve that all samples share; and each one's spread."""
    spread = 0.7 ** (_BANK.depth - _BANK.table["depth"].to_numpy())
    return spread * (rng.normal(size=_N_TIMES) + rng.normal(size=(n_samples, _N_TIMES))), spread


def _curves(rng: np.random.Generator, coefficients: Doubles) -> Doubles:
    """Invert the wavelet transform, and add sensor noise."""
    basis = _BANK.transform(np.eye(_N_TIMES))  # orthonormal, so its transpose inverts it
    return coefficients @ basis.T + _SENSOR_NOISE * rng.normal(size=coefficients.shape)


def _details(depth: int) -> Mask:
    """A mask of the detail coefficients at this depth."""
    return ((_BANK.table["kind"] == "detail") & (_BANK.table["depth"] == depth)).to_numpy()


def experiment_1(
    design: Literal["coefficients", "oscillation"] = "coefficients",
    *,
    n_samples: int = 1000,
    random_state: int = 0,
) -> Simulation:
    """One variable, whose samples 96 to 135 carry the outcome.

    Parameters
    ----------
    design : {"coefficients", "oscillation"}, default="coefficients"
        With "coefficients", the outcome is added to the coefficients whose support lies inside
        that interval. With "oscillation", it is the mean absolute step of the curve there.
    n_samples : int, default=1000
        Curves per variable.
    random_state : int, default=0
        The seed.

    Returns
    -------
    Simulation
        The curves, the outcome, and what was planted.
    """
    rng = np.random.default_rng(random_state)
    coefficients, spread = _background(rng, n_samples)
    start, end = _INTERVAL
    if design == "coefficients":
        first, last = _BANK.table["first"], _BANK.table["last"]
        inside = ((start <= first) & (first <= last) & (last <= end)).to_numpy()
        y = rng.normal(size=n_samples)
        values = _curves(rng, coefficients + y[:, None] * spread * inside)
    elif design == "oscillation":
        values = _curves(rng, coefficients)
        y = np.abs(np.diff(values[:, start : end + 1])).mean(axis=1)
    else:
        raise unknown("design", design, ["coefficients", "oscillation"])
    truth = (("X", start, end),)
    return Simulation(Curves({"X": values}), pd.Series(y, name="y"), None, ("X",), truth)


def experiment_2(
    link: Literal["linear", "logistic"] = "linear", *, n_samples: int = 1000, random_state: int = 0
) -> Simulation:
    """One variable, whose levels d6 and d5 each carry the outcome under their own noise.

    Parameters
    ----------
    link : {"linear", "logistic"}, default="linear"
        How the coefficients depend on the outcome.
    n_samples : int, default=1000
        Curves per variable.
    random_state : int, default=0
        The seed.

    Returns
    -------
    Simulation
        The curves, the outcome, and what was planted.
    """
    if link not in ("linear", "logistic"):
        raise unknown("link", link, ["linear", "logistic"])
    rng = np.random.default_rng(random_state)
    coefficients, spread = _background(rng, n_samples)
    y = rng.normal(size=n_samples)
    effect = y if link == "linear" else 3 * (expit(2 * y) - 0.5)
    for depth in (6, 5):
        planted = _details(depth)
        coefficients += effect[:, None] * spread * planted * 1.2 / np.sqrt(planted.sum())
    curves = Curves({"X": _curves(rng, coefficients)})
    return Simulation(curves, pd.Series(y, name="y"), causes=("X",), levels=("d6", "d5"))


def experiment_3(*, n_samples: int = 500, n_copies: int = 10, random_state: int = 0) -> Simulation:
    """X1 to X4 each carry one part of the outcome, and N1 to N6 none.

    X1 and X2 have near-copies (X1_1, ...), which crowd one ranking.

    Parameters
    ----------
    n_samples : int, default=500
        Curves per variable.
    n_copies : int, default=10
        Near-copies of X1, and of X2.
    random_state : int, default=0
        The seed.

    Returns
    -------
    Simulation
        The curves, the outcome, and what was planted.
    """
    rng = np.random.default_rng(random_state)
    parts = rng.normal(size=(4, n_samples))
    y = np.array([3.3, 2.8, 3, 3]) @ parts + 0.3 * rng.normal(size=n_samples)
    data = {}
    for k, part in enumerate(parts, start=1):
        coefficients, spread = _background(rng, n_samples)
        coefficients += 4 * part[:, None] * spread * _details(6)
        data[f"X{k}"] = _curves(rng, coefficients)
        for copy in range(1, n_copies + 1 if k <= 2 else 0):
            jitter = 0.05 * spread * rng.normal(size=coefficients.shape)
            data[f"X{k}_{copy}"] = _curves(rng, coefficients + jitter)
    causes = tuple(data)
    data |= {f"N{k}": _curves(rng, _background(rng, n_samples)[0]) for k in range(1, 7)}
    return Simulation(Curves(data), pd.Series(y, name="y"), causes=causes)
