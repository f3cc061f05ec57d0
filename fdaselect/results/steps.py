"""Which steps a result holds."""

from .record import Record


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
    return [step for step, found in has_output.items() if found or step in asked]


def sought_regions(result: Record) -> bool:
    """Results of format version 1, which state no design, ran `intervals` without regions."""
    return "intervals" in steps_run(result) and bool(result.design or len(result.region_pieces))


def leads_with_differences(result: Record) -> bool:
    return result.assigned and not result.difference_estimates.empty
