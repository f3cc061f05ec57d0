"""PX4 ULog files: one flight, with a clock for each topic."""

import io
import re
import struct

import numpy as np

from ..base import limits
from ..base.recordings import Block, Recordings
from ..tables.cell_table import NoRows, as_text
from ..tables.header import TableHints
from ..tables.times import ticks_per_second
from .containers import File, Unreadable

_RADIANS = re.compile(r"(roll|pitch|yaw)_body|yaw|heading|cog_rad")  # The file names no units.


def read_ulog(file: File, hints: TableHints) -> Recordings:
    """Read one flight from a PX4 ULog file.

    A parameter is called `topic.field` or, from a topic's second instance, `topic_1.field`.
    """
    try:
        from pyulog import ULog
    except ImportError:
        raise Unreadable("ULog files need an extra: pip install 'fdaselect[ulog]'.") from None

    limits.check(file.size, limits.TEXT_BYTES, "bytes", "Split it.")
    try:
        log = ULog(io.BytesIO(file.read()))
    except struct.error as error:
        raise Unreadable(f"It cannot be read as a ULog file ({error}). Copy it again.") from None
    recordings = Recordings([""], [], "PX4 ULog flight", time_unit="s")
    if log.file_corruption:
        recordings.notes.add("caution", "Corrupt parts of a ULog file were skipped")
    topics = [topic for topic in log.data_list if "timestamp" in topic.data]
    for topic in topics:
        name = f"{topic.name}_{topic.multi_id}" if topic.multi_id else topic.name
        times = (topic.data["timestamp"].astype(float) - log.start_timestamp) / ticks_per_second(
            "us"
        )
        if len(times) < 2:  # Such a topic is a setting, often stamped long before the flight.
            recordings.notes.add("dropped", "Topics with a single message were left out", name)
            continue
        block = Block(np.zeros(len(times), np.int32), times, {}, name)
        for field, values in topic.data.items():
            if "timestamp" not in field and "_padding" not in field:
                numbers = values.astype(np.result_type(values, np.float32))
                # PX4 writes an infinity, like NaN, for "not set".
                block.columns[f"{name}.{field}"] = np.where(np.isinf(numbers), np.nan, numbers)
            if _RADIANS.fullmatch(field) and "rates" not in name:
                recordings.units[f"{name}.{field}"] = "rad"
        block.sort()
        recordings.blocks.append(block)
    recordings.fields = {key: as_text(value) for key, value in log.msg_info_dict.items()}
    for topic in (topic for topic in topics if "time_utc_usec" in topic.data):
        if len(fixes := np.flatnonzero(topic.data["time_utc_usec"])):
            utc, own = (int(topic.data[each][fixes[0]]) for each in ("time_utc_usec", "timestamp"))
            recordings.start = (utc - own + log.start_timestamp) / ticks_per_second("us")
    if not recordings.blocks:
        raise NoRows("It holds no topic with several messages.")
    return recordings
