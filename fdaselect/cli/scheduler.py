"""Send the work to a dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import InputError

_PATIENCE_SECONDS = 10


@contextmanager
def workers_at(address: str | None) -> Iterator[None]:
    """Within this context joblib uses the scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    import joblib

    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs dask: pip install 'fdaselect[cluster]'") from None
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {address!r} ({error}). Start one with "
            "`dask scheduler`, or leave out --scheduler to run on this machine."
        ) from None
    with client, joblib.parallel_config(backend="dask"):
        yield
