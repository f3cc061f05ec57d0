"""Each variable's part in the answer: it drives, goes along with a driver, or shows nothing."""

from __future__ import annotations

import pandas as pd

from .record import Record

KNOWN, DRIVES, STANDS_IN = "allowed for", "drives", "stands in for"
GOES_ALONG, RELATED, NOTHING = "goes along with", "related, adds nothing", "shows nothing"
NOT_ASSESSABLE = "not assessable"

_MUCH_FILLED = 0.2  # of the values; a correlation may then lose a fifth, and a test much power


def adjusted_for(result: Record) -> list[str]:
    return list(result.settings.get("adjust_for") or ())


def forced(result: Record) -> list[str]:
    """Selected because the user said so."""
    return list(dict.fromkeys([*(result.settings.get("keep") or ()), *adjusted_for(result)]))


def found_variables(result: Record) -> list[str]:
    """The variables that any step found, the drivers first."""
    levels = result.levels.loc[result.levels["p_fdr"] <= result.alpha, "variable"]
    found = [
        *result.drivers,
        *result.intervals["variable"],
        *(name for name in result.selected if name not in forced(result)),
        *result.significant,
        *result.regions.sort_values("p_value", kind="stable")["variable"],
        *levels,
    ]
    return list(dict.fromkeys(found))


def filled_shares(result: Record) -> pd.Series[float]:
    """By variable or bundle. Empty if nothing was missing."""
    return result.gaps["filled"].astype(float).groupby(result.gaps["group"]).mean()


def much_filled(result: Record) -> list[str]:
    shares = filled_shares(result)
    return list(shares.index[shares >= _MUCH_FILLED])


def not_assessable(result: Record) -> list[str]:
    """The variables that no step found, and that are too much filled for that to mean anything."""
    settled = {*found_variables(result), *adjusted_for(result)}
    return [name for name in much_filled(result) if name not in settled]


def roles_of(result: Record) -> pd.DataFrame:
    """By variable, its `role` and the `driver` to which that refers. Empty without that step."""
    rows = {}
    if "p_driver" in result.variables:
        known, drivers, found = adjusted_for(result), result.drivers, found_variables(result)
        filled = not_assessable(result)
        table = result.variables[["variable", "stands_in_for", "goes_with"]]
        for name, replaced, goes_with in table.to_numpy():
            resembled = goes_with or result.resembles.get(name)
            if name in known or name in drivers:
                rows[name] = KNOWN if name in known else DRIVES, ""
            elif replaced in drivers:
                rows[name] = STANDS_IN, replaced
            elif name in found:
                rows[name] = (GOES_ALONG, resembled) if resembled in drivers else (RELATED, "")
            else:
                rows[name] = NOT_ASSESSABLE if name in filled else NOTHING, ""
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=["role", "driver"])


def roles_in_words(result: Record) -> dict[str, str]:
    """The drivers first, and last those that show nothing."""
    order = [DRIVES, STANDS_IN, KNOWN, GOES_ALONG, RELATED, NOT_ASSESSABLE, NOTHING]
    rows = sorted(roles_of(result).itertuples(), key=lambda row: order.index(str(row.role)))
    return {str(name): f"{role} {driver}".rstrip() for name, role, driver in rows}
