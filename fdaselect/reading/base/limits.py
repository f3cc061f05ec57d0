"""Sizes past which input is refused, before the memory is taken.

Each lies far above any recording met so far, and near what a large workstation can hold.
"""

from ...core.errors import InputError, option

VALUES = 2_000_000_000  # 8 GB in single precision
TEXT_BYTES = 4_000_000_000  # Parsing takes several times as much.
WORKBOOK_BYTES = TEXT_BYTES // 2  # unzipped
WORKBOOK_CELLS = WORKBOOK_BYTES // 40  # A cell takes 40 bytes once it is opened,
EMPTY_CELLS = 4_000_000  # and so does each empty one up to a stray cell: 160 MB for nothing.
ARRAY_BYTES = 8 * VALUES  # unzipped
COLUMNS = 100_000  # six times as many as a spreadsheet has
TITLE_LINES = 280  # Recorders write a few, and laboratory instruments up to about a hundred.
POINTS_PER_CURVE = 1_000_000  # 17 hours at 16 Hz
SAMPLES = 10_000_000  # of one file: one a second for over 100 days
EXPRESSION = 2_000  # characters: half a page
NESTING = 100  # operations within each other, of a few calls each: Python's stack holds 1,000
ARCHIVES = 4  # within each other: by fleet, year, month and flight
EXPANSION = 100  # Tables of numbers compress 3 to 20 times.
FREE_EXPANSION_BYTES = 64_000_000  # Up to this size any expansion is harmless.
BLOCK_BYTES = 1 << 22  # read at once, and between two checks: a sixteenth of the above


class TooLarge(InputError):
    """Input past a limit."""


def check(size: float, limit: int, what: str, remedy: str) -> None:
    if not size <= limit:
        raise TooLarge(f"Too many {what}: {size:,.0f}, where the limit is {limit:,}. {remedy}")


def check_columns(count: int) -> None:
    check(count, COLUMNS, "columns", "Save the curves as a long table.")


def check_values(count: float) -> None:
    remedy = f"Use a shorter {option('window')}, fewer parameters or fewer flights."
    check(count, VALUES, "values", remedy)


def check_unpacked(size: int, packed: int) -> None:
    check(size, TEXT_BYTES, "bytes once unpacked", "Split it.")
    if size > FREE_EXPANSION_BYTES:
        check(size / max(packed, 1), EXPANSION, "bytes for each packed byte", "Unpack it first.")


def too_many_titles() -> TooLarge:
    return TooLarge(
        f"Too many lines above the column names, where the limit is {TITLE_LINES}. "
        f"Remove them, or give the line of the names with {option('header_row')}."
    )
