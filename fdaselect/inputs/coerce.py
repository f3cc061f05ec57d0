"""Curves from the other forms in which scripts hold them."""

from .curves import Curves, CurvesLike
from .scalars import refuse_numbers_as_text


def as_curves(data: CurvesLike) -> Curves:
    """Curves to learn from. Those that the user or a reader has built are taken as they are."""
    if isinstance(data, Curves):
        return data
    curves = Curves(data)
    for name in curves.scalars.columns:
        refuse_numbers_as_text(curves.scalars[name])
    return curves
