"""Which variables drive the outcome, which only go along, and which show nothing."""

from collections.abc import Iterator

from ..record import Record
from ..roles import GOES_ALONG, KNOWN, NOTHING, RELATED, STANDS_IN, roles_of
from .phrases import beyond, capitalised, counted, names_of, percent

_MAX_GROUPS = 4


def headline(result: Record) -> Iterator[str]:
    roles, drivers = roles_of(result), result.drivers
    others = "other variable" if beyond(result) else "variable"
    tested = counted(int((roles["role"] != KNOWN).sum()), others)
    if not drivers:
        yield capitalised(
            f"{beyond(result)}no driver of {result.target} is found among {tested} at the "
            f"{percent(result.alpha)} level."
        )
        return
    stand_ins = roles[roles["role"] == STANDS_IN]
    names = []
    for name in drivers:
        its_own = list(stand_ins.index[stand_ins["driver"] == name])
        names.append(f"{name} (or, in its place, {names_of(its_own, 'or')})" if its_own else name)
    verb = "drives" if len(drivers) == 1 else "drive"
    if len(roles) == 1:
        yield f"{names[0]} drives {result.target}."
    else:
        count = f"{beyond(result)}{len(drivers)} of {tested}"
        yield capitalised(f"{count} {verb} {result.target}: {names_of(names)}.")


def others(result: Record) -> Iterator[str]:
    roles = roles_of(result)
    along = roles[roles["role"] == GOES_ALONG].groupby("driver", sort=False)
    groups = [f"{names_of(list(rows.index))} (with {driver})" for driver, rows in along]
    related = list(roles.index[roles["role"] == RELATED])
    if not result.drivers and related:
        yield (
            f"Related to {result.target}, but not shown to drive it: {names_of(related)}. A driver "
            "must pass a stricter test, of what it adds to all the others."
        )
    elif groups or related:
        if n_more := sum(len(rows) for _, rows in list(along)[_MAX_GROUPS:]):
            groups[_MAX_GROUPS:] = [f"{n_more} more"]
        groups += [f"{names_of(related)} (with no driver in particular)"] if related else []
        one = roles["role"].isin([GOES_ALONG, RELATED]).sum() == 1
        subject = "This only goes along, and adds" if one else "These only go along, and add"
        yield f"{subject} nothing clear to the drivers: {'; '.join(groups)}."
    silent = list(roles.index[roles["role"] == NOTHING])
    if silent and (result.drivers or related):
        untested = "" if "p_fdr" in result.variables else " beside the drivers"
        subject = "This shows" if len(silent) == 1 else "These show"
        yield f"{subject} nothing{untested}: {names_of(silent)}."
