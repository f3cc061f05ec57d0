"""A scikit-learn transformer that separates the timing of curves from their amplitude."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..core.errors import InputError, listed, unknown
from ..core.notes import Note
from ..inputs.curves import Curve, Curves, CurvesLike, Variable
from ..inputs.estimator_input import CurveInputMixin, check_count
from ..inputs.layout import AxisLayout
from ..inputs.weights import refuses_sample_weight
from .cleaning import refuse_infinities
from .warping import Warper

_MIN_TIMES = 3  # a warp holds both ends in place
_MIN_POINTS = 10  # the longest step of the search is seven points


class Registration(CurveInputMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Splits each curve into two variables: the curve aligned to a template, and its timing.

    The aligned curve keeps the variable's name and unit. The other, `<name>_shift`, says at each
    time of the template how much later the sample gets there, in the unit of the axis. Where the
    axis falls, later is lower. Both ends of the axis stay in place.

    Parameters
    ----------
    variables : iterable of str, optional
        The curves to register, each to its own template; by default all. The others, and
        scalars, pass through.
    penalty : float, default=0
        Holds the warps towards no shift. Any penalty leaves some timing in the aligned curves.
    n_points : int, default=101
        The warps are found on so many even points, after smoothing over two of them. Raise it
        for features or shifts narrower than a fiftieth of the axis; the time goes with its square.

    Attributes
    ----------
    templates_ : dict of Curve
        The common shape of each registered variable, with mean 0 and standard deviation 1.
    variables_in_ : list of str
        The variables and scalars seen in `fit`.
    grids_ : dict of ndarray
        The times of each curve, on which new curves are put.

    References
    ----------
    Srivastava, Wu, Kurtek, Klassen and Marron (2011). Registration of functional data using
    Fisher-Rao metric.

    Examples
    --------
    >>> import numpy as np
    >>> times, peaks = np.arange(100.0), np.array([[40], [45], [50]])
    >>> curves = Curves({"force": np.exp(-(((times - peaks) / 8) ** 2))}, times, time_unit="ms")
    >>> parted = Registration().fit_transform(curves)
    >>> parted.values_of("force_shift")[:, 45].round().astype(int)
    array([-5,  0,  5])
    """

    def __init__(
        self, variables: Iterable[str] | None = None, *, penalty: float = 0.0, n_points: int = 101
    ) -> None:
        self.variables = variables
        self.penalty = penalty
        self.n_points = n_points

    @refuses_sample_weight
    def fit(self, X: CurvesLike, y: ArrayLike | None = None) -> Self:
        """Learn a template for each variable.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            A 2-D table is one variable, with a column per time.
        y : array, optional
            Not used, but a `Dataset` that holds it loses that variable.

        Returns
        -------
        self
        """
        n_points = check_count("n_points", self.n_points, auto=False, least=_MIN_POINTS)
        if not (isinstance(self.penalty, Real) and 0 <= float(self.penalty) < np.inf):
            raise InputError(f"The penalty must be a number of at least 0, not {self.penalty!r}.")
        curves = self._read(X, y)
        refuse_infinities(curves)
        self._warpers: dict[str, Warper] = {
            name: Warper.learn(curves.variables[name], n_points, float(self.penalty))
            for name in self._names_to_register(curves)
        }
        self.templates_ = {
            name: Curve(each.template[None], each.points) for name, each in self._warpers.items()
        }
        return self

    def _names_to_register(self, curves: Curves) -> list[str]:
        """The curves that `variables` asks for. One that cannot be registered is refused."""
        asked = [self.variables] if isinstance(self.variables, str) else self.variables
        names = list(curves.variables) if asked is None else curves.members_of(asked)
        if not names:
            raise InputError("There is no curve to register.")
        for name in names:
            if name not in curves.variables:
                raise unknown("curve", name, curves.variables)
            values = curves.values_of(name)
            if values.shape[1] < _MIN_TIMES or np.isnan(values).all():
                raise InputError(
                    f"{name!r} is empty or has under {_MIN_TIMES} times, so it cannot be "
                    "registered. Name the other curves in `variables`."
                )
        if taken := [_shift_name(name) for name in names if _shift_name(name) in curves.names]:
            raise InputError(f"Rename {listed(taken)}: registration gives a variable that name.")
        return names

    def transform(self, X: CurvesLike) -> Curves:
        """Align curves to the templates of `fit`.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.

        Returns
        -------
        Curves
            Each registered variable, aligned, with its shift after it; and all else as it was.
        """
        check_is_fitted(self)
        curves = self._read_new(X)
        refuse_infinities(curves)
        later = -1 if curves.axis_falls else 1
        data: dict[str, Variable] = {}
        for name in curves.names:
            data[name] = curve = curves.part(name)
            if warper := self._warpers.get(name):
                warps = warper.warps(curve.values)
                data[name] = replace(curve, values=warper.aligned(curve.values, warps))
                shifts = later * (warps - curve.times)
                data[_shift_name(name)] = Curve(shifts, curve.times, curves.time_unit)
        shift_names = ", ".join(map(_shift_name, self._warpers))
        message = (
            f"{', '.join(self._warpers)}: each curve was aligned to a common template. "
            f"{shift_names}: how much later it ran than the template."
        )
        note = Note("changed", message, variables=tuple(self._warpers))
        parted = curves.with_data(data, notes=[note])
        # Neither the files nor the array that the curves came from can stand in for these.
        parted.reading_plan, parted.bridged, parted.lookahead = None, {}, {}
        columns = tuple((name, AxisLayout()) for name in parted.variables)
        own = tuple(parted.variables)
        parted.layout = replace(parted.layout, names=own, is_named=True, axes=None, curves=columns)
        return parted

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Name the variables of `transform`.

        Parameters
        ----------
        input_features : array of str, optional
            The names seen in `fit`, which are checked.

        Returns
        -------
        ndarray of str
        """
        self._check_input_features(input_features)
        scalars = [name for name in self.variables_in_ if name not in self.grids_]
        pairs = ([n, _shift_name(n)] if n in self._warpers else [n] for n in self.grids_)
        return np.array([*(name for pair in pairs for name in pair), *scalars], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let a pipeline choose its output. This step gives `Curves` whatever is chosen.

        Parameters
        ----------
        transform : str, optional
            Not used.

        Returns
        -------
        self
        """
        return self


def _shift_name(name: str) -> str:
    return f"{name}_shift"
