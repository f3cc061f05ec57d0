"""Smooth curves with an effect planted on a known interval."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from ..core.aliases import Doubles
from ..core.errors import unknown
from ..inputs.curves import Curves
from .simulation import Simulation

EffectKind = Literal["level", "slope", "burst", "none"]

_SENSOR_NOISE = 0.1  # of the curves' spread, so that the finest levels are not empty


def smooth_curves(
    rng: np.random.Generator, n_samples: int, n_times: int, smoothness: float = 4.0
) -> Doubles:
    """Stationary curves of variance about 1: blurred noise, plus a little sensor noise.

    Parameters
    ----------
    rng : Generator
        The source of random numbers.
    n_samples, n_times : int
        The number of curves, and the length of each.
    smoothness : float, default=4.0
        The standard deviation of the blur, in samples.

    Returns
    -------
    ndarray of shape (n_samples, n_times)
    """
    margin = int(4 * smoothness) + 1
    blurred = gaussian_filter1d(rng.normal(size=(n_samples, n_times + 2 * margin)), smoothness)
    blurred = blurred[:, margin:-margin]
    return np.asarray(blurred / blurred.std() + _SENSOR_NOISE * rng.normal(size=blurred.shape))


def planted_interval(
    effect: EffectKind = "level",
    interval: tuple[int, int] = (70, 89),
    *,
    n_samples: int = 300,
    n_times: int = 128,
    n_noise: int = 3,
    noise: float = 0.5,
    smoothness: float = 4.0,
    random_state: int = 0,
) -> Simulation:
    """One variable, `signal`, that carries the outcome on `interval`, beside noise variables.

    Parameters
    ----------
    effect : {"level", "slope", "burst", "none"}, default="level"
        The outcome is the curve's mean "level" or its "slope" there, or the size of a "burst" of
        random phase that is added there; with "none" it is noise.
    interval : (int, int), default=(70, 89)
        The first and last sample.
    n_samples : int, default=300
        Curves per variable.
    n_times : int, default=128
        Samples per curve.
    n_noise : int, default=3
        Variables that have nothing to do with the outcome.
    noise : float, default=0.5
        The standard deviation of the outcome's noise; that of its signal is 1.
    smoothness : float, default=4.0
        As in `smooth_curves`.
    random_state : int, default=0
        The seed.

    Returns
    -------
    Simulation
        The curves, the outcome, and what was planted.

    Examples
    --------
    >>> planted_interval("slope", (20, 31), n_times=48).intervals
    (('signal', 20, 31),)
    """
    rng = np.random.default_rng(random_state)
    names = ["signal", *(f"noise{k + 1}" for k in range(n_noise))]
    data = {name: smooth_curves(rng, n_samples, n_times, smoothness) for name in names}
    stretch = data["signal"][:, interval[0] : interval[1] + 1]
    times = np.arange(stretch.shape[1])
    if effect == "level":
        signal = stretch.mean(axis=1)
    elif effect == "slope":
        signal = stretch @ (times - times.mean())
    elif effect == "burst":
        signal = rng.uniform(0, 1, n_samples)
        phases = rng.uniform(0, 2 * np.pi, (n_samples, 1))
        stretch += signal[:, None] * np.sin(2 * np.pi * times / rng.uniform(3, 10) + phases)
    elif effect == "none":
        return Simulation(Curves(data), pd.Series(rng.normal(size=n_samples), name="y"))
    else:
        raise unknown("effect", effect, ["level", "slope", "burst", "none"])
    y = (signal - signal.mean()) / signal.std() + noise * rng.normal(size=n_samples)
    return Simulation(
        Curves(data), pd.Series(y, name="y"), causes=("signal",), intervals=(("signal", *interval),)
    )
