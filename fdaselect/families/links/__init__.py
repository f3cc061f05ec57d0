"""From a model's linear predictor to numbers, probabilities or survival curves."""

from .classes import ClassLink
from .link import HeldOut, Link
from .number import LogLink, NumberLink
from .survival import SurvivalLink

__all__ = ["ClassLink", "HeldOut", "Link", "LogLink", "NumberLink", "SurvivalLink"]
