"""Fixed numbers that a recorder writes in place of a missing value."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..base.aliases import Floats
from ..base.names import find
from ..base.recordings import Recordings

_USUAL_CODES = (-999.0, -999.9, -999.25, -9999.0, -99999.0, 9999.0, 99999.0)


def blank_codes(recordings: Recordings, codes: Mapping[str, Sequence[float]]) -> None:
    """Make the declared codes missing. Those under "*" hold for every parameter."""
    parameters = recordings.parameters
    for key, each in codes.items():
        for name in parameters if key == "*" else filter(None, [find(key, parameters)]):
            block = parameters[name]
            values = block.columns[name]
            if not isinstance(values, np.ndarray):
                continue
            for code in each:
                # -1.0833 as it is printed stands for -1.08329999 as it is stored.
                hits = np.isclose(values, code, rtol=0 if code.is_integer() else 5e-5, atol=0)
                if hits.any():
                    values = block.columns[name] = np.where(hits, np.nan, values)
                    message = f"The dropout code {code:g} was read as missing"
                    ids = recordings.named(block.flights[hits])
                    recordings.notes.add("dropped", message, name, count=hits.sum(), ids=ids)


def suspected_code(known: Floats, is_discrete: bool) -> float | None:
    """An extreme value that recurs in brief spikes, far from all others, or is a usual code."""
    for extreme in (known.min(), known.max()):
        hits = known == extreme
        count = np.count_nonzero(hits)
        usual = any(abs(extreme - code) < 1e-3 for code in _USUAL_CODES)
        spikes = np.count_nonzero(hits[1:] & ~hits[:-1]) if count > 1 else count
        is_brief = spikes > 1 and count <= 3 * spikes and count < len(known) / 4 and not is_discrete
        if count < len(known) and (usual or is_brief):
            others = known[~hits]
            low, high = float(others.min()), float(others.max())
            distance = max(low - extreme, extreme - high)
            jumps = np.abs(np.diff(known)[hits[1:] != hits[:-1]])
            usual_step = np.abs(np.diff(others[:100_000])).mean() if len(others) > 1 else 0
            # A quantity in coarse steps also has rare extremes, but reaches them step by step.
            if distance > (high - low) / 4 and np.median(jumps) > 5 * usual_step:
                return float(f"{extreme:.6g}")
    return None
