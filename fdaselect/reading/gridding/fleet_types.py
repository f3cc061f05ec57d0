"""One name, one unit and one kind for each parameter, in all the files of a fleet.

Files are cut as they are read, so each is first read by what it shows itself. Once the fleet is
known, those that went by something else are read again.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from ...core.units import name_key, unit_in, unit_key
from ..base.names import find
from ..base.options import Options
from ..base.recordings import Recordings
from ..base.value_counts import ValueCounts
from ..base.value_types import ValueType
from .plan import value_type


@dataclass(frozen=True)
class FleetTypes:
    """What is settled for a fleet, by its files or by a reading plan.

    Attributes:
        units: Those of all parameters, by the name that the fleet gives them.
        types: Those of the parameters that expressions use.
        origin: Where this comes from, for messages.
    """

    units: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, ValueType] = field(default_factory=dict)
    time_unit: str = ""
    origin: str = "other files"

    def name_for(self, name: str, unit: str) -> str:
        """The fleet's spelling of a name."""
        if name in self.units:
            return name
        alike = self._by_key.get(name_key(name), [])
        alike = [each for each in alike if unit_key(self.units[each]) == unit_key(unit)] or alike
        return alike[0] if len(alike) == 1 else name

    def differs_from(self, part: Recordings) -> bool:
        """Whether a file was read with another unit or type, or without a name that it needed."""
        for name, unit in part.units_read.items():
            wanted = self.units[self.name_for(name, unit)] if name else self.time_unit
            if unit and unit != wanted and unit_key(unit) != unit_key(wanted):
                return True
        for name, assumed in part.expressions.assumed.items():
            if assumed is None:
                if find(name, self.units):
                    return True
            elif not assumed.is_like(self.types.get(self.name_for(name, assumed.unit), assumed)):
                return True
        return False

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.units:
            names[name_key(name)].append(name)
        return dict(names)


def types_of_fleet(
    parts: Sequence[Recordings], options: Options, spelled_out: Collection[str]
) -> FleetTypes:
    """Settle each parameter's spelling, unit and type from all files.

    A unit is that of a name that expressions have `spelled_out`, or else the commonest.
    """
    headers = Counter(tuple(part.units_read.items()) for part in parts)
    usual = usual_spellings([[name for name, _ in header] for header in headers])
    met: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for (name, unit), count in Counter(chain.from_iterable(headers.elements())).items():
        met[usual[name]][name, unit] = count
    units = dict(_name_and_unit(each, spelled_out) for each in met.values())
    time_unit = units.pop("", "")
    return FleetTypes(units, _types(parts, FleetTypes(units), options), time_unit)


def usual_spellings(headers: Sequence[Sequence[str]]) -> dict[str, str]:
    """The first spelling met of each name, whatever its letter case and unit.

    Names that share a file, such as p and P, or IAS [kt] and IAS [m/s], stay apart.
    """
    keys = {name: name_key(name) for name in dict.fromkeys(chain(*headers))}
    are_distinct = len(set(keys.values())) == len(keys)
    counts = (Counter(map(keys.__getitem__, header)) for header in headers if not are_distinct)
    shared = {key for each in counts for key, count in each.items() if count > 1}
    first: dict[str, str] = {}
    return {
        name: name if key in shared else first.setdefault(key, name) for name, key in keys.items()
    }


def _name_and_unit(met: Counter[tuple[str, str]], spelled_out: Collection[str]) -> tuple[str, str]:
    """Choose the spelling that an expression names, or else that with the commonest unit."""
    if len(met) == 1:
        return next(iter(met))
    n_files: Counter[str] = Counter()
    for (_, unit), count in met.items():
        n_files[unit_key(unit)] += count * bool(unit)
    return max(
        met,
        key=lambda each: (
            bool(unit_in(each[0])) and each[0] in spelled_out,
            n_files[unit_key(each[1])],
        ),
    )


def _types(
    parts: Sequence[Recordings], named: FleetTypes, options: Options
) -> dict[str, ValueType]:
    """The type of each parameter that expressions use, from the values of all files together."""
    whole = Recordings([], [], "", units=dict(named.units), seen=dict.fromkeys(named.units))
    stated: dict[str, Counter[ValueType]] = defaultdict(Counter)
    for part in parts:
        for name in (name for name, assumed in part.expressions.assumed.items() if assumed):
            usual = named.name_for(name, part.units.get(name, ""))
            whole.value_counts.setdefault(usual, ValueCounts()).add(part.value_counts[name])
            if name in part.types:
                stated[usual][part.types[name]] += 1
    for name, counts in stated.items():
        whole.types[name], whole.seen[name] = counts.most_common(1)[0][0], None
        whole.units.setdefault(name, whole.types[name].unit)
    return {name: value_type(name, whole, options) for name in whole.value_counts}
