"""Sizes past which input is refused, before the memory is taken.

Each lies far above any recording met so far, and near what a large workstation can hold.
"""

from ...core.errors import InputError, option

TEXT_BYTES = 4_000_000_000
WORKBOOK_BYTES = 2_000_000_000  # unzipped
WORKBOOK_CELLS = 50_000_000
EMPTY_CELLS = 4_000_000  # around a sheet's values; each takes 40 bytes when it is opened
ARRAY_BYTES = 16_000_000_000  # unzipped
COLUMNS = 100_000
TITLE_LINES = 280
POINTS_PER_CURVE = 1_000_000
EXPRESSION = 2_000  # characters
ARCHIVES = 4  # within each other
NESTING = 100  # operations within each other
SAMPLES = 10_000_000  # of one file
VALUES = 2_000_000_000
EXPANSION = 100  # Tables of numbers compress 3 to 20 times.
FREE_EXPANSION_BYTES = 64_000_000  # Up to this size any expansion is harmless.
BLOCK_BYTES = 1 << 22  # read between two checks: a sixteenth of the smallest limit on bytes


class TooLarge(InputError):
    """Input past a limit."""


def check(size: float, limit: int, what: str, mend: str) -> None:
    if not size <= limit:
        raise TooLarge(f"Too many {what}: {size:,.0f}, where the limit is {limit:,}. {mend}")


def check_columns(count: int) -> None:
    check(count, COLUMNS, "columns", "Save the curves as a long table.")


def check_values(count: float) -> None:
    mend = f"Use a shorter {option('window')}, fewer parameters or fewer flights."
    check(count, VALUES, "values", mend)


def check_unpacked(size: int, packed: int) -> None:
    check(size, TEXT_BYTES, "bytes once unpacked", "Split it.")
    if size > FREE_EXPANSION_BYTES:
        check(size / max(packed, 1), EXPANSION, "bytes for each packed byte", "Unpack it first.")


def too_many_titles() -> TooLarge:
    return TooLarge(
        f"Too many lines above the column names, where the limit is {TITLE_LINES}. "
        f"Remove them, or give the line of the names with {option('header_row')}."
    )
