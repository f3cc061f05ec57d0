"""How much memory is free, for a process that may run in a container or a batch job."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from ..core.errors import InputError

_MEMBERSHIP = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")
# By controller, which is unnamed in cgroup v2: the limit, the use, and the cache within that use.
_ACCOUNTS = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def check_memory(needed: int) -> None:
    """Refuse work that needs more bytes than are free, before the system kills the process."""
    if needed > (available := available_memory()):
        raise InputError(
            f"This analysis needs about {needed / 1e9:.1f} GB more memory, and "
            f"{available / 1e9:.1f} GB are free. Use fewer jobs, fewer variables or flights, or a "
            "shorter window."
        )


def available_memory() -> int:
    """The free bytes of the machine, or what a Linux control group still allows if that is less."""
    return max(min([int(psutil.virtual_memory().available), *_allowances()]), 0)


def _allowances() -> Iterator[int]:
    """The room in this process's groups and in those above them, whose limits bind it too."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _ACCOUNTS:
            group = PurePosixPath(path.lstrip("/"))
            for each in (group, *group.parents):
                # A container sees only some of these folders, and "max" means no limit.
                with suppress(OSError, ValueError):
                    yield _room(_CONTROL_GROUPS / controller / each, *_ACCOUNTS[controller])


def _room(group: Path, limit: str, used: str, cache: str) -> int:
    room = int((group / limit).read_text()) - int((group / used).read_text())
    with suppress(OSError, KeyError):
        counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        room += int(counts[cache])
    return room
