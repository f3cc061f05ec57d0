"""Replace a file without ever leaving it half written."""

import secrets
from pathlib import Path

from .errors import InputError


def replace_file(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves an earlier one whole.

    No temporary folder is used: on Windows, a file that is moved out of one stays private.
    """
    path = path.resolve()
    draft = path.with_name(f".fdaselect-{secrets.token_hex(4)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. An earlier file is as it was. "
            "Free some space, close it in other programs, or choose another place."
        ) from error
