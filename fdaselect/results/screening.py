"""The answer of a screening: which samples are unlike the rest, and why."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from ..core.aliases import Doubles
from ..core.notes import Note
from ..inputs.curves import Curves, CurvesLike
from .axis import stretch
from .wording import number
from .words import Words, word_settings

UNFAMILIAR_LEVEL = 0.01
"""A flag on each new sample, whatever else is in its batch, must be rare in ordinary ones."""

_PHRASES = {
    ("level", "high"): "is {amount}higher than usual",
    ("level", "low"): "is {amount}lower than usual",
    ("shape", "rising"): "rises more, or falls less, than usual",
    ("shape", "falling"): "falls more, or rises less, than usual",
    ("burst", "rough"): "jumps or fluctuates more than usual",
    ("frozen", "flat"): "is frozen or unusually steady",
    ("blank", "missing"): "has missing values",
    ("category", "rare"): "has a category that is rare or new",
    ("relation", "high"): "is {amount}higher than {other} would suggest",
    ("relation", "low"): "is {amount}lower than {other} would suggest",
    ("relation", "rising"): "rises more, or falls less, than {other} would suggest",
    ("relation", "falling"): "falls more, or rises less, than {other} would suggest",
}


@dataclass(frozen=True, eq=False)
class Labels:
    """The names and units in which findings are told. `dates` are scalars that count seconds."""

    time_name: str
    time_unit: str
    time_zero: str
    axis_falls: bool
    units: Mapping[str, str]
    dates: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Labels):
    """What `screen` found. It holds no sample's curve.

    Attributes
    ----------
    samples : DataFrame
        A row for each sample, in the input's order.

        - `id`
        - `p_value`: the chance that an ordinary sample is as unusual, in anything.
        - `p_fdr`: adjusted for the number of samples (Benjamini and Hochberg).
        - `variable`, `start`, `end`: where it is most unusual. Both ends are included, and are
          NaN for a scalar.
        - `kind` and `direction`: "level" ("high", "low"), "shape" ("rising", "falling"), "burst"
          ("rough"), "frozen" ("flat"), "blank" ("missing"), "category" ("rare"), or "relation"
          (as a level or a shape, given the `other` variable).
        - `effect`: the departure in the variable's units, where there is one.
        - `score`: larger is more unusual. Sort by it, since p-values tie.
        - `unusual`: whether `p_fdr` is at most `alpha`.
        - `reason`: all that in a sentence.
    alpha : float
    variables : tuple of str
        The curves and scalars that were tested.
    has_reference : bool
        False if the samples were compared with each other.
    n_reference : int
        The samples that they were compared with.
    n_clusters : int or None
        The clusters among those, if any were given.
    bands : DataFrame
        By `variable` and `time`, their quantiles `q05`, `q25`, `q50`, `q75` and `q95`.
    match : callable
        From curves to `Curves` on the grids and in the units of `bands`.
    notes : tuple of Note
    time_name, time_unit, time_zero, axis_falls, units
        As in `Curves`.
    """

    samples: pd.DataFrame
    alpha: float
    variables: tuple[str, ...]
    has_reference: bool
    n_reference: int
    n_clusters: int | None
    bands: pd.DataFrame
    match: Callable[[CurvesLike], Curves] = field(compare=False)
    notes: tuple[Note, ...]

    def describe(self, sample_name: str = "sample") -> str:
        """Say what was found, in a few sentences that name no sample.

        Parameters
        ----------
        sample_name : str, default="sample"
            A noun, such as "landing" or "person/people".

        Returns
        -------
        str
        """
        words = Words.of(word_settings(sample_name, None, None))
        unusual, n = self.samples[self.samples["unusual"]], len(self.samples)
        others = f"the {self.n_reference:,} of the reference" if self.has_reference else "the rest"
        if n == 1:
            row = self.samples.iloc[0]
            verdict = "unlike" if row["unusual"] else "not clearly unlike"
            found = f"The {words.sample} is {verdict} {others} (p = {number(row['p_value'], 2)})."
            return f"{found} {row['reason']}" if row["unusual"] else found
        if unusual.empty:
            return f"None of the {words.n_samples(n)} is clearly unlike {others}."
        counts = Counter(unusual["variable"]).most_common()
        return (
            f"{len(unusual):,} of the {words.n_samples(n)} {'is' if len(unusual) == 1 else 'are'} "
            f"unlike {others}, at a false discovery rate of {100 * self.alpha:g}%: "
            f"{', '.join(f'{count:,} in {name}' for name, count in counts[:5])}"
            f"{', and others' if counts[5:] else ''}."
        )

    def __repr__(self) -> str:
        return f"Screening({self.samples['unusual'].sum()} of {len(self.samples)} samples unusual)"


def screening_table(
    ids: NDArray[np.object_], findings: pd.DataFrame, p_values: Doubles, labels: Labels
) -> pd.DataFrame:
    """`Screening.samples`, but for `unusual`."""
    first = pd.DataFrame(
        {"id": ids, "p_value": p_values, "p_fdr": false_discovery_control(p_values)}
    )
    place = cache(partial(stretch, labels))
    reasons = [_reason(row, labels, place) for row in findings.itertuples()]
    return first.join(findings.reset_index(drop=True)).assign(reason=reasons)


def unfamiliar_table(samples: pd.DataFrame) -> pd.DataFrame:
    """The table of `Result.unfamiliar`, in which an ordinary sample has no finding."""
    table = samples.set_index("id")
    flags = table["p_value"] <= UNFAMILIAR_LEVEL
    table.loc[~flags, ["variable", "direction", "kind", "other", "reason"]] = ""
    table.loc[~flags, ["start", "end", "effect"]] = np.nan
    table.insert(0, "variable", table.pop("variable"))
    table.insert(0, "unfamiliar", flags)
    return table


def _reason(row: Any, labels: Labels, place: Callable[[float, float], str]) -> str:
    amount = f"{number(abs(row.effect), 2)} {labels.units.get(row.variable, '')}".rstrip()
    phrase = _PHRASES[row.kind, row.direction].format(
        amount="" if row.variable in labels.dates else f"{amount} ", other=row.other
    )
    if math.isnan(row.start):
        return f"{row.variable} {'is missing' if row.kind == 'blank' else phrase}."
    return f"{row.variable} {phrase} {place(row.start, row.end)}."
