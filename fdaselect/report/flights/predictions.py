"""What a result's model says of each flight."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from ...core.aliases import Columns, Doubles, Mask, Rows
from ...inputs.curves import Curves
from ...results import Result
from ...results.checksums import sample_checksums
from ...results.model import BASE

N_REASONS = 3  # more would seldom be read
_MIN_REASON_SIZE = 0.1  # of the flight's largest share: a smaller one is hardly seen beside it
_INTERVAL_LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class Predictions:
    """Its tables have a row for each of the `curves`, by position."""

    result: Result
    curves: Curves
    n_jobs: int | None

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The flights' rows of `Result.samples`; NaN for those that were not analysed."""
        analysed = self.result.samples.reindex(
            columns=["checksum", "predicted", "probability"]
        ).drop_duplicates("checksum", keep=False)
        used = self.result.require_model().variables
        # Variables without names are taken in order, and then cannot be recognised.
        names = [name for name in used if name in self.curves.names]
        checksums = sample_checksums(self.curves, names).to_numpy()
        return analysed.set_index("checksum").reindex(checksums).reset_index(drop=True)

    @property
    def is_held_out(self) -> Mask:
        return self.held_out["predicted"].notna().to_numpy()

    @cached_property
    def _of_final_model(self) -> pd.DataFrame:
        model = self.result.require_model()
        return model.predict_table(self.curves, _INTERVAL_LEVEL, self.n_jobs).reset_index(drop=True)

    @cached_property
    def classes(self) -> list[str]:
        """Empty unless the outcome is a class."""
        return [name[2:] for name in self._of_final_model.columns if name.startswith("p_")]

    @property
    def event(self) -> str | None:
        """Of two classes, the one whose probability is shown and explained."""
        return (self.result.positive or self.classes[1]) if len(self.classes) == 2 else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """`predicted`, held out where it can be; then `lower` and `upper`, or `probability`.

        An interval is that of a new flight, so a held-out prediction has none.
        """
        final, is_held_out = self._of_final_model, self.is_held_out
        if not self.classes:
            table = final.mask(pd.Series(is_held_out), axis=0)
            return table.fillna({"predicted": self.held_out["predicted"].astype(float)})
        chances = final.drop(columns="predicted").to_numpy()
        shown = pd.Index(self.classes).get_indexer(pd.Index(self.explained_classes))
        held_out_chance = self.held_out["probability"].to_numpy(float)
        if self.event == self.classes[0]:  # `Result.samples` has that of the last class.
            held_out_chance = 1 - held_out_chance
        predicted = np.where(is_held_out, self.held_out["predicted"], final["predicted"].map(str))
        chance = np.where(is_held_out, held_out_chance, chances[np.arange(len(shown)), shown])
        return pd.DataFrame({"predicted": predicted, "probability": chance})

    @property
    def explained_classes(self) -> list[str]:
        """The class whose probability each flight's shares add up to."""
        return [self.event or str(label) for label in self._of_final_model["predicted"]]

    @cached_property
    def _explanation(self) -> pd.DataFrame:
        shares = self.result.require_model().explain(self.curves, self.event, self.n_jobs)
        return self._share_scale * shares.reset_index(drop=True)

    @property
    def _share_scale(self) -> int:
        """Shares of a probability are given in percentage points."""
        return 100 if self.classes else 1

    @property
    def shares(self) -> pd.DataFrame:
        """How far each selected variable moved the final model's prediction from `base`."""
        return self._explanation.drop(columns=BASE)

    @property
    def base(self) -> pd.Series:
        return self._explanation[BASE]

    @cached_property
    def reasons(self) -> Columns:
        """(flights, variables): the columns of `shares` that count, largest first, and then -1."""
        sizes = self.shares.abs().to_numpy()
        order = np.argsort(-sizes, axis=1, kind="stable")
        largest = np.take_along_axis(sizes, order, axis=1)
        return np.where(largest > _MIN_REASON_SIZE * largest[:, :1], order, -1)

    def reason_curves(self, row: int) -> list[str]:
        """The first curves behind a flight's reasons: themselves, or the members of a bundle."""
        reasons = self.reasons[row]
        curves = [self._curves_of_shares[k] for k in reasons[reasons >= 0]]
        return list(chain(*list(filter(None, curves))[:N_REASONS]))

    @cached_property
    def _curves_of_shares(self) -> list[list[str]]:
        used = {*self.result.require_model().variables} & {*self.curves.variables}
        members = (self.curves.members_of([name]) for name in self.shares.columns)
        return [[name for name in each if name in used] for each in members]

    def shares_by_time(self, name: str, rows: Rows) -> tuple[pd.DataFrame, Doubles]:
        """One curve's stretches (`start`, `end`), and their shares (rows, stretches)."""
        model = self.result.require_model()
        table = model.explain_by_time(self.curves[rows], self.event, name, self.n_jobs)
        table = table[table["variable"] == name]
        shares = table["share"].to_numpy().reshape(len(rows), -1) * self._share_scale
        return table[["start", "end"]].iloc[: shares.shape[1]], shares
