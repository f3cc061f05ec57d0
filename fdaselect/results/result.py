"""The answer of an analysis."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.errors import InputError
from ..inputs.curves import CurvesLike
from .answer import Answer, answer_of
from .html import notebook_html
from .model import By, Model, is_by_time
from .record import Record
from .roles import roles_in_words


class Result(Record):
    """What `analyze` found. `answer` says it in words; a table of a step that did not run is empty.

    | Question | Start with |
    |---|---|
    | What was analysed? | `target`, `n_samples`, `design`, `notes`, `gaps` |
    | Which variables matter? | `roles`, `drivers`, `selected`, `significant`, `variables` |
    | At which scale? | `levels`, `bands` |
    | When, and by how much? | `intervals`, `regions`, `differences`, `coefficients`, `rule` |
    | How well, and how early? | `cv_score`, `held_out`, `confusion`, `horizon` |
    | And for new samples? | `predict`, `predict_interval`, `explain`, `unfamiliar` |
    | How can it be repeated? | `settings`, `versions`, `reading_plan` |

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=100)
    >>> result = fs.analyze(data.curves, data.y, steps=["intervals"])
    >>> result.at_alpha(0.01).intervals["variable"].tolist()
    ['signal']
    """

    @cached_property
    def answer(self) -> Answer:
        """The result in words: a few sentences, a verdict on each variable, and the evidence."""
        return answer_of(self)

    @property
    def roles(self) -> dict[str, str]:
        """Each variable's part in words, such as "drives" or "goes along with airspeed"."""
        return roles_in_words(self)

    def predict(self, curves: CurvesLike) -> NDArray[np.generic]:
        """Predict new samples from the selected variables.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            On the grids that were analysed. Only the selected variables are needed. Missing
            values are filled from the training samples' medians.

        Returns
        -------
        ndarray of shape (samples,)
            Numbers in the outcome's units, median times to the event, or classes. As in `cv_score`
            and `confusion`, all classes count equally, so a rare one is predicted before its
            probability is a half.
        """
        return self.require_model().predict(curves)

    def predict_proba(self, curves: CurvesLike) -> pd.DataFrame:
        """Calibrated probabilities, where the classes are as common as in the training samples.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.

        Returns
        -------
        DataFrame of shape (samples, classes)
            Indexed by id.
        """
        return self.require_model().predict_proba(curves)

    def predict_interval(self, curves: CurvesLike, level: float = 0.9) -> pd.DataFrame:
        """An interval for the outcome of each new sample, from cross-validated residuals.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.
        level : float, default=0.9
            The share of outcomes that the intervals should hold.

        Returns
        -------
        DataFrame
            `lower` and `upper`, indexed by id.
        """
        return self.require_model().predict_interval(curves, level)

    def predict_survival(self, curves: CurvesLike, times: ArrayLike) -> pd.DataFrame:
        """The probability that the event has not come by each time.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.
        times : array of shape (times,)
            In the outcome's unit. Beyond the last event that was seen, the hazard stays as it was.

        Returns
        -------
        DataFrame of shape (samples, times)
            Indexed by id.
        """
        return self.require_model().predict_survival(curves, times)

    def explain(
        self, curves: CurvesLike, outcome_class: Hashable | None = None, *, by: By = "variable"
    ) -> pd.DataFrame:
        """Each selected variable's share of each prediction, as a whole or by stretch of time.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.
        outcome_class : label, optional
            The class whose probability is explained. By default the last of two classes, or each
            sample's predicted one of more.
        by : {"variable", "time"}, default="variable"
            "time" also shares each curve's part among its stretches.

        Returns
        -------
        DataFrame
            Indexed by id, with a column for each selected variable and a last one, "(base)", for
            the prediction of an average sample. A row adds up to the prediction or probability.
            By time, it has the columns `sample`, `variable`, `start`, `end` (both included; NaN for
            a scalar) and `share`. A variable's shares add up to its share as a whole.
        """
        if is_by_time(by):
            return self.require_model().explain_by_time(curves, outcome_class)
        return self.require_model().explain(curves, outcome_class)

    def unfamiliar(self, curves: CurvesLike) -> pd.DataFrame:
        """Which new samples are unlike the training samples, in any variable that they have.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.

        Returns
        -------
        DataFrame
            Indexed by id: the flag `unfamiliar` (`p_value` at most 0.01), its `variable`, and the
            other columns of `Screening.samples`. A model saved in format 2 gives the first two.
        """
        return self.require_model().unfamiliar(curves)

    def require_model(self) -> Model:
        """`model`, or an error that says why there is none."""
        if self.model is None:
            raise InputError(
                "This result holds no model: it was made without the step `variables`, or saved "
                "in format version 1. Analyse again with that step."
            )
        return self.model

    def _repr_html_(self) -> str:
        return notebook_html(self.answer)
