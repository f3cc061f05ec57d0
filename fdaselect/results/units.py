"""The unit of a variable or of the target: as it was given, or as its name shows it."""

import re

from .record import Record

# Endings such as _a, _n, _min or _in are more often something else.
_ENDINGS: dict[str, str] = {
    **{
        unit.lower(): unit
        for unit in re.findall(
            r"\S+", "m km cm mm ft kt s ms kg g t lb deg rad Hz Wh kWh kW psi hPa bar rpm fpm mph"
        )
    },
    "kts": "kt",
    "lbs": "lb",
    "pct": "%",
    "mps": "m/s",
    "kmh": "km/h",
}
_ENDING = re.compile(r"(?P<stem>.+)_(?P<unit>[A-Za-z]+)")
# In speed_m_s or cost_per_kg, the ending is only a part of the unit.
_LEADS_ON = {*_ENDINGS, "per", "at"}


def unit_of(result: Record, name: str) -> str:
    """The unit, or "" if neither the data nor a name such as `weight_kg` gives one."""
    return result.units.get(name) or _unit_in(name)


def target_unit(result: Record) -> str:
    return result.target_unit or _unit_in(result.target)


def _unit_in(name: str) -> str:
    match = _ENDING.fullmatch(name)
    if not match or match["stem"].rpartition("_")[2].lower() in _LEADS_ON:
        return ""
    return _ENDINGS.get(str(match["unit"]).lower(), "")
