"""From bytes to text."""

from ...core.errors import InputError, option

# Among all code pages, a few accents in a file of numbers are too little to go by.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]


def decoded(data: bytes, encoding: str | None = None) -> str:
    """Text in the given encoding, or in the one that chardet finds."""
    if encoding is None and data.isascii() and b"\0" not in data:
        encoding = "ascii"  # The call below would cost a tenth of the time of a small file.
    elif encoding is None:
        import chardet

        written = data.rstrip(b"\0")  # Recorders pad their last block.
        found = chardet.detect(written, max_bytes=len(data), include_encodings=_ENCODINGS)
        if (encoding := found["encoding"]) is None:
            raise InputError("It is a binary file of an unknown format. Export it as CSV.")
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It cannot be read as text ({error}). Name its {option('encoding')}."
        ) from None
