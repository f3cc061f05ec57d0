"""Each variable's one role in the answer."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..families.regression import Z_95
from .record import ALL_VARIABLES, Record
from .steps import leads_with_differences, steps_run

DRIVES, DIFFERS, STANDS_IN, KNOWN = "drives", "differs", "stands in", "allowed for"
RELATED, NOT_ASSESSABLE, NOTHING = "related", "not assessable", "shows nothing"

ROLES = {
    DRIVES: "It adds to what all the other variables say.",
    DIFFERS: "It differs between the conditions.",
    STANDS_IN: "It could take a driver's place, and the data cannot tell which of the two matters.",
    KNOWN: "It was named as known, so every other finding is beyond it.",
    RELATED: "It goes with the outcome, but is not shown to add anything to the other variables.",
    NOT_ASSESSABLE: "Nothing was found, but too much is missing or untested for that to count.",
    NOTHING: "Nothing was found, which does not rule out a weak effect.",
}
"""What each role means, in the order in which variables are listed."""

_MUCH_FILLED = 0.2  # of the values; a correlation may then lose a fifth, and a test much power


class Role(NamedTuple):
    """One of `ROLES`, the words that show it, and the driver that these name."""

    name: str
    label: str
    driver: str = ""


def adjusted_for(result: Record) -> list[str]:
    return list(result.settings.get("adjust_for") or ())


def forced(result: Record) -> list[str]:
    """The variables that the user kept or adjusted for, which are always selected."""
    return list(dict.fromkeys([*(result.settings.get("keep") or ()), *adjusted_for(result)]))


def row_of(result: Record, name: str) -> str:
    """The name under which a variable stands in `variables`: its bundle's, or its own."""
    return result.bundle_of.get(name, name)


def found_variables(result: Record) -> list[str]:
    """The variables that any step found, the drivers first. A member brings its bundle."""
    levels = result.levels
    found = [
        *result.drivers,
        *result.intervals["variable"],
        *(name for name in result.selected if name not in forced(result)),
        *result.significant,
        *result.regions.sort_values("p_value", kind="stable")["variable"],
        *levels.loc[levels["p_fdr"] <= result.alpha, "variable"],
        *_clear_scalars(result),
    ]
    named = (
        each for name in found if name != ALL_VARIABLES for each in (name, row_of(result, name))
    )
    return list(dict.fromkeys(named))


def filled_shares(result: Record) -> pd.Series[float]:
    """The share of the values that were filled, by variable or bundle; empty without gaps."""
    return result.gaps["filled"].astype(float).groupby(result.gaps["group"]).mean()


def much_filled(result: Record) -> list[str]:
    shares = filled_shares(result)
    return list(shares.index[shares >= _MUCH_FILLED])


def not_assessable(result: Record) -> list[str]:
    """The variables that no step found, and that are too much filled for that to mean anything."""
    settled = {*found_variables(result), *adjusted_for(result)}
    return [name for name in much_filled(result) if name not in settled]


def roles_of(result: Record) -> dict[str, Role]:
    """The role of each row of `variables`, in the order of `ROLES` and then of rank."""
    known, drivers, found = adjusted_for(result), result.drivers, set(found_variables(result))
    filled, assigned = not_assessable(result), leads_with_differences(result)
    related = "related, adds nothing" if "p_driver" in result.variables else RELATED
    not_found = _role_if_not_found(result)

    def role_of(name: str, replaced: str, goes_with: str) -> Role:
        if name in known:
            return Role(KNOWN, KNOWN)
        if assigned and name in found:
            return Role(DIFFERS, DIFFERS)
        if name in drivers:
            return Role(DRIVES, DRIVES)
        if replaced in drivers:
            return Role(STANDS_IN, f"stands in for {replaced}", replaced)
        if name not in found:
            return Role(NOT_ASSESSABLE, NOT_ASSESSABLE) if name in filled else not_found
        if (driver := goes_with or result.resembles.get(name, "")) in drivers:
            return Role(RELATED, f"goes along with {driver}", driver)
        return Role(RELATED, related)

    table = result.variables.reindex(
        columns=["variable", "stands_in_for", "goes_with"], fill_value=""
    )
    roles = {row[0]: role_of(*row) for row in table.to_numpy()}
    return dict(sorted(roles.items(), key=lambda item: list(ROLES).index(item[1].name)))


def roles_in_words(result: Record) -> dict[str, str]:
    """The label of each variable's role; empty without the step `drivers`."""
    roles = roles_of(result) if "p_driver" in result.variables else {}
    return {name: role.label for name, role in roles.items()}


def _clear_scalars(result: Record) -> list[str]:
    """The scalars whose size passes `alpha` after Bonferroni's correction for all sizes."""
    table = result.scalar_effects
    if table.empty:
        return []
    sizes = table[["effect", "effect_low", "effect_high"]].to_numpy(float).T
    with np.errstate(divide="ignore", invalid="ignore"):
        size, low, high = sizes if (table["effect_scale"] == "difference").all() else np.log(sizes)
    standard_error = np.where(size > 0, size - low, high - size) / Z_95
    n_tests = max(len(table), len(result.variables))
    is_clear = np.abs(size) > -ndtri(result.alpha / 2 / n_tests) * standard_error
    return [name for name in table["variable"][is_clear] if name not in adjusted_for(result)]


def _role_if_not_found(result: Record) -> Role:
    steps = set(steps_run(result))
    if steps & {"test", "drivers", "intervals"}:
        return Role(NOTHING, NOTHING)
    if "variables" in steps:
        return Role(NOTHING, "not needed to predict")
    return Role(NOT_ASSESSABLE, "not tested")
