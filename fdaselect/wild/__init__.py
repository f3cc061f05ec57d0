"""Keeping a few wild values from deciding the answer, unless they are the answer."""

from .outcomes import Tamed, tame_outcome
from .samples import blank_wild_samples

__all__ = ["Tamed", "blank_wild_samples", "tame_outcome"]
