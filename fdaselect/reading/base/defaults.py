"""The numbers that several stages of the reader go by, each with its reason."""

from datetime import UTC, datetime

THREADS = 2  # Arrow or NumPy works in one while Python runs in the other; more would only queue.

PREVIEW = 20
"""Rows, cells or files that are looked at to tell what all of them are like. If nine in ten are
alike, most of a random 20 are, except in 1 case of 100,000 (binomial)."""

BODY_ROWS = 6
"""Rows that show what a table's values look like: most are whole even beside a row of totals and
one that is cut off, and a table of a dozen rows has them below its header."""

SAMPLED_FLIGHTS = 50
"""Flights that stand for a fleet. Their median lies between the fleet's terciles in 98% of random
draws (binomial)."""

LEAST_CASES = 10
"""Rows or flights below which a pattern is not judged. Ten signs agree by chance 1 time in 512."""

MANY_COLUMNS = 7
"""Numbered columns from which they are times. An engine has up to six cylinders with a sensor."""

STEP_TOLERANCE = 1e-3
"""The share of a sampling step that is put down to rounding: times are written to milliseconds."""

ONE_LOST = 1.5
"""Sampling steps between two samples from which one is taken to be lost: halfway from 1 to 2."""

MAX_MISSING_SAMPLES = 5
"""Lost samples in a row that are interpolated. A straight line across more would invent a shape."""

SEAM_SECONDS = 60.0
"""The longest break that a recording runs on across, into another file or past midnight: longer
than a recorder takes to open a file, and shorter than any stop between two flights."""

PAUSE_STEPS = 200
"""Sampling steps that a pause must also last to end a flight. A week of hourly records has 168."""

UNIX_TIMES = 1e9, datetime(2100, 1, 1, tzinfo=UTC).timestamp()
"""Numbers of seconds that are dates: those of ten digits, from September 2001, up to 2100."""
