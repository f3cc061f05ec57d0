"""The discrete wavelet transform (Mallat, 1989), and where in time each coefficient lies."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import log2
from typing import Literal

import numpy as np
import pandas as pd
import pywt
from numpy.typing import ArrayLike, NDArray
from scipy.fft import dct, next_fast_len
from scipy.sparse import csr_array

from ..core.aliases import Doubles, Floats, Mask
from ..core.errors import InputError, unknown
from .projection import ROUND_OFF

Recipe = Literal["default", "paper"]

_ENERGY_WIDTHS = (4, 16)  # coefficients: a short burst of any phase, and a longer stretch
_MIN_PACKET_SIZE = 8  # coefficients at least: the energy of fewer depends on the phase
_MAX_PACKETS = 16  # to an octave, which is finer than a semitone


@dataclass(frozen=True)
class FilterBank:
    """Turns curves of `length` samples into every column that a recipe may use.

    The paper's columns are the details of each level and the last approximation. The default
    recipe adds the approximations of every level, the local and total energy of the details, the
    energy of each level's packets, and the curve's mean.
    """

    length: int
    wavelet: str
    recipe: Recipe

    def __post_init__(self) -> None:
        if self.recipe not in ("default", "paper"):
            raise unknown("recipe", self.recipe, ["default", "paper"])
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise unknown("wavelet", self.wavelet, ["haar", "db2", "db4", "db8", "sym4", "coif2"])
        if not pywt.Wavelet(self.wavelet).orthogonal:
            raise InputError(f"{self.wavelet!r} is not orthogonal. Use db4, sym4, coif2 or haar.")

    @property
    def mode(self) -> str:
        """How PyWavelets extends a curve beyond its ends."""
        return "periodization" if self.recipe == "paper" else "symmetric"

    @property
    def depth(self) -> int:
        """The number of levels."""
        # Deeper mirrored levels would hold little but the boundary.
        return max(int(log2(self.length)) - (0 if self.recipe == "paper" else 2), 1)

    @cached_property
    def _paddings(self) -> list[int]:
        """How many samples, 0 or 1, are repeated before the input of each level.

        PyWavelets' modes keep different halves of the filtered samples. With this padding, both
        recipes have the same coefficients away from the ends.
        """
        paddings, offset = [], 0
        for _ in range(self.depth):
            offset += pywt.Wavelet(self.wavelet).dec_len // 2 - 1
            paddings.append(offset % 2 if self.recipe == "default" else 0)
            offset = (offset + 1) // 2
        return paddings

    def _decompose(self, values: Floats) -> list[tuple[Doubles, Doubles]]:
        """The approximation and the detail coefficients of each level, finest first."""
        levels, smooth = [], np.array(values, dtype=np.float64)
        # Round-off in a flat stretch must not turn into ranks.
        floor = ROUND_OFF * np.abs(smooth).max(axis=1, keepdims=True)
        for padding in self._paddings:
            smooth = np.hstack([smooth[:, :padding], smooth]) if padding else smooth
            smooth, details = pywt.dwt(smooth, self.wavelet, self.mode, axis=1)
            details[np.abs(details) <= floor] = 0
            levels.append((smooth, details))
        return levels

    def transform(self, values: Floats) -> Doubles:
        """All columns (samples, columns) of these curves, in the order of `table`."""
        blocks = []
        for level, (smooth, details) in enumerate(self._decompose(values), start=1):
            blocks.append(details)
            if self.recipe == "default":
                blocks += [_window_energies(details), _packet_energies(details)]
            if self.recipe == "default" or level == self.depth:
                blocks.append(smooth)
        if self.recipe == "default":
            blocks.append(np.mean(values, axis=1, keepdims=True, dtype=np.float64))
        return np.hstack(blocks)

    def denoise(self, values: Floats, kept: Mask) -> Doubles:
        """Rebuild the curves without the details that are not `kept`, a mask over `table`."""
        levels = self._decompose(values)
        lengths = [self.length, *(details.shape[1] for _, details in levels)]
        smooth = levels[-1][0]
        for level in range(self.depth, 0, -1):
            columns = (self.table["kind"] == "detail") & (self.table["depth"] == level)
            details = levels[level - 1][1] * kept[columns.to_numpy()]
            smooth = pywt.idwt(smooth, details, self.wavelet, self.mode, axis=1)
            smooth = smooth[:, self._paddings[level - 1] :][:, : lengths[level - 1]]
        return smooth

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each column of `transform`, which says what it measures and where.

        - `kind`: detail, energy, packet, approximation or mean.
        - `depth` and `position`: its level, and its number among those of its kind there.
        - `spacing`: the samples between it and the next; infinite for a mean or a level's energy.
        - `first`, `last` and `centre`: the samples of its support, which wraps from the end of the
          curve to its start if first > last.
        - `low` and `high`: its frequencies, as shares of its level's highest.
        """
        wavelet, n = pywt.Wavelet(self.wavelet), self.length
        low, high = np.square(wavelet.dec_lo), np.square(wavelet.dec_hi)
        first = last = centre = np.arange(n, dtype=float)
        parts: list[dict[str, ArrayLike]] = []

        def add(kind: str, depth: int, spacing: ArrayLike, *support: ArrayLike) -> None:
            named = dict(zip(("first", "last", "centre"), support, strict=True))
            position = np.arange(np.size(support[0]))
            parts.append({"kind": kind, "depth": depth, "position": position, "spacing": spacing})
            parts[-1] |= named | {"low": 0.5, "high": 1.0}

        for depth, padding in enumerate(self._paddings, start=1):
            sources, turns = self._tap_sources(len(first) + padding, wavelet.dec_len)
            sources = np.maximum(sources - padding, 0)
            first = (first[sources] + n * turns).min(axis=1)
            last = (last[sources] + n * turns).max(axis=1)
            centres = centre[sources] + n * turns
            centre, detail_centre = centres @ low, centres @ high
            add("detail", depth, 2.0**depth, first, last, detail_centre)
            if self.recipe == "default":
                windows = _window_averaging_matrix(len(first))
                add(
                    "energy",
                    depth,
                    np.append(2.0**depth * np.diff(windows.indptr[:-1]) / 2, np.inf),
                    np.minimum.reduceat(first[windows.indices], windows.indptr[:-1]),
                    np.maximum.reduceat(last[windows.indices], windows.indptr[:-1]),
                    windows @ detail_centre,
                )
                if count := _count_packets(len(first)):
                    ones, edges = np.ones(count), np.linspace(1, 0.5, count + 1)
                    add("packet", depth, float(n), 0 * ones, (n - 1) * ones, (n - 1) / 2 * ones)
                    parts[-1] |= {"low": edges[1:], "high": edges[:-1]}
            if self.recipe == "default" or depth == self.depth:
                add("approximation", depth, 2.0**depth, first, last, centre)
        if self.recipe == "default":
            add("mean", self.depth, np.inf, [0], [n - 1], [(n - 1) / 2])
        columns = zip(*(np.broadcast_arrays(*part.values()) for part in parts), strict=True)
        table = dict(zip(parts[0], map(np.concatenate, columns), strict=True))
        whole = table["last"] - table["first"] >= n - 1
        table["first"] = np.where(whole, 0, table["first"] % n).astype(int)
        table["last"] = np.where(whole, n - 1, table["last"] % n).astype(int)
        table["centre"] = (table["centre"] + 0.5) % n - 0.5
        return pd.DataFrame(table)

    def _tap_sources(self, length: int, n_taps: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The input sample that each tap of each coefficient reads, in a level of this length.

        Also returns how often the tap wrapped round the curve. Both are (coefficients, taps).
        """
        outputs = np.arange(pywt.dwt_coeff_len(length, n_taps, self.mode))[:, None]
        if self.recipe == "paper":
            turns, index = np.divmod(
                2 * outputs + n_taps // 2 - np.arange(n_taps), 2 * len(outputs)
            )
            return np.minimum(index, length - 1), turns
        index = (2 * outputs + 1 - np.arange(n_taps)) % (2 * length)
        return np.minimum(index, 2 * length - 1 - index), np.zeros_like(index)


def _count_packets(length: int) -> int:
    """The narrow bands in a level of `length` coefficients: a power of two, or 0 if too short."""
    count: int = min(2 ** (length // _MIN_PACKET_SIZE).bit_length() // 2, _MAX_PACKETS)
    return count if count > 1 else 0


def _packet_energies(details: Doubles) -> Doubles:
    """The root mean square of a level's packets, highest frequency first.

    The level is split by ideal filters, through the cosine transform. Splitting it further with
    the wavelet's own short filters would show one tone in several packets.
    """
    if not (count := _count_packets(details.shape[1])):
        return details[:, :0]
    size = next_fast_len(-(-details.shape[1] // count), real=True)
    power = np.square(dct(details, n=count * size, norm="ortho", axis=1))
    sums = np.add.reduceat(power, size * np.arange(count), axis=1)
    return np.asarray(np.sqrt(sums * (count / details.shape[1])))


def _window_energies(details: Doubles) -> Doubles:
    """The root mean square of a level's details in each of its windows."""
    return np.asarray(
        np.sqrt(_window_averaging_matrix(details.shape[1]) @ np.square(details.T, order="C")).T
    )


@lru_cache(maxsize=256)
def _window_averaging_matrix(length: int) -> csr_array:
    """A matrix (windows, coefficients) that averages half-overlapping windows, then the level."""
    windows = [
        np.append(np.arange(0, length - width, max(width // 2, 1)), length - width)[:, None]
        + np.arange(width)
        for width in (*(each for each in _ENERGY_WIDTHS if each < length), length)
    ]
    sizes = np.concatenate([np.full(*each.shape) for each in windows])
    members = np.concatenate(windows, axis=None)
    return csr_array((np.repeat(1 / sizes, sizes), members, np.r_[0, sizes.cumsum()]))
