"""Which steps a result holds, and which of its tables are saved as files."""

from dataclasses import fields

import pandas as pd

from .record import Record

_ON_FILE_IF_FILLED = ("differences", *(f.name for f in fields(Record) if f.metadata.get("csv")))
EXPORTED = ("variables", "levels", "intervals", "regions", "horizon", *_ON_FILE_IF_FILLED)


def steps_run(result: Record) -> list[str]:
    """The steps that ran, including any that found nothing to put in its tables."""
    has_output = {
        "variables": result.cv_score is not None,
        "test": "p_fdr" in result.variables,
        "drivers": "p_driver" in result.variables,
        "levels": len(result.levels) > 0,
        "intervals": len(result.time_importance) + len(result.interval_candidates) > 0,
        "horizon": len(result.horizon) > 0,
    }
    asked = result.settings.get("steps", ())
    return list(dict.fromkeys([*asked, *(step for step, found in has_output.items() if found)]))


def exported_tables(result: Record) -> dict[str, pd.DataFrame]:
    """The tables to save as CSV files, by name.

    What was not looked for has no file, so that an empty one always means "none found".
    """
    sought = {"variables", *steps_run(result), *["regions"] * sought_regions(result)}
    tables = {name: getattr(result, name) for name in EXPORTED}
    return {
        name: table
        for name, table in tables.items()
        if (len(table) if name in _ON_FILE_IF_FILLED else name in sought)
    }


def sought_regions(result: Record) -> bool:
    """Whether regions were looked for.

    Results of format version 1, which state no design, ran `intervals` without regions.
    """
    return "intervals" in steps_run(result) and bool(result.design or len(result.region_pieces))


def leads_with_differences(result: Record) -> bool:
    return result.assigned and not result.difference_estimates.empty
