"""The refusal of `sample_weight`."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from ..core.errors import InputError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def refuses_sample_weight(fit: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Decorate `fit` so that `sample_weight` gets an error that says why it is not taken.

    It stays out of the signature, from which scikit-learn's meta-estimators tell support.
    """

    @wraps(fit)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if kwargs.pop("sample_weight", None) is not None:
            raise InputError(
                "sample_weight is not supported: the tests, folds and intervals count each sample "
                "once. Rare classes are balanced without it. For samples that are related or "
                "repeated, give `groups`; to leave samples out, drop them."
            )
        return fit(*args, **kwargs)

    return checked
