"""Reading the selected terms as drivers, by variable, and as intervals, by stretch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..results import MAX_ALPHA
from .refining import group_into_intervals
from .scanner import Scanner
from .stepwise import ENTRY_LEVEL, Stepwise
from .terms import Term, Terms, terms_without, terms_without_variable, variables_of

_MORE_TERMS = 2  # that a stand-in may add to its best one, to match a driver with several


class DetectedInterval(NamedTuple):
    """An interval that the search has detected.

    Attributes
    ----------
    term : Term
        The term that names it.
    others : sequence of Term
        The terms given which it was tested.
    p_value : float
        Family-wise, given those.
    critical : float
        The squared z that selection needed, divided by the observed one; 0 if it was not selected.
    stands_in_for : str
        The driver that it could replace, if it is not in the model itself.
    with_variable : str
        The other variable, if it acts through an interaction.
    """

    term: Term
    others: Terms
    p_value: float
    critical: float = 0.0
    stands_in_for: str = ""
    with_variable: str = ""


@dataclass(eq=False)
class SelectedEffects:
    """What the stepwise search found. Each dict is by variable.

    Attributes
    ----------
    terms : sequence of Term
        The final model.
    findings : list of DetectedInterval
        The intervals, up to a p-value of `MAX_ALPHA`.
    p_values : dict of float
        Family-wise, for what the variable adds to the other variables' terms.
    shares : dict of float
        For a variable in the model, the R² that it adds, divided by the model's R².
    critical : dict of float
        For a variable in the model, as in `DetectedInterval`.
    stands_in_for : dict of str
        The driver that the variable could replace.
    resembles : dict of str
        The driver of whose fit the variable explains most.
    """

    terms: Terms
    findings: list[DetectedInterval] = field(default_factory=list)
    p_values: dict[str, float] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)
    critical: dict[str, float] = field(default_factory=dict)
    stands_in_for: dict[str, str] = field(default_factory=dict)
    resembles: dict[str, str] = field(default_factory=dict)


def select_effects(scanner: Scanner) -> SelectedEffects:
    """Run the stepwise search, and test each variable and interval given the final model."""
    search = Stepwise(scanner)
    found = SelectedEffects(terms := search.select())
    further = list(_relate_to_drivers(search, found))
    evidence = scanner.scan(terms, scanner.names)
    found.p_values = scanner.p_values(evidence)
    for name in sorted(scanner.curves.variables):
        if ENTRY_LEVEL < found.p_values[name] <= MAX_ALPHA:
            term = scanner.best_term(name, terms, evidence[name])
            further.append(_detected_interval(scanner, term, terms, found.p_values[name]))
    for name in variables_of(terms):
        found.p_values[name] = search.p_driver(terms, name)
        found.critical[name] = scanner.threshold_ratio(
            name, terms_without_variable(terms, name), ENTRY_LEVEL
        )
        for interval in group_into_intervals(scanner, terms, name):
            others = terms_without(terms, *interval)
            p_value = search.p_value(interval[0], others)
            found.findings.append(_detected_interval(scanner, interval[0], others, p_value))
    _add_pairs(search, found)
    for each in further:
        if each.term.is_stretch and not any(each.term.touches(f.term) for f in found.findings):
            found.findings.append(each)
    return found


def _detected_interval(
    scanner: Scanner, term: Term, others: Terms, p_value: float
) -> DetectedInterval:
    """The interval of a term, with how narrowly its variable passed selection given `others`."""
    return DetectedInterval(
        term, others, p_value, scanner.threshold_ratio(term.variable, others, ENTRY_LEVEL)
    )


def _relate_to_drivers(search: Stepwise, found: SelectedEffects) -> Iterator[DetectedInterval]:
    """Fill in `shares`, `resembles` and `stands_in_for`, and yield the stand-ins' intervals."""
    scanner, terms, nearest = search.scanner, found.terms, dict[str, float]()
    for driver in variables_of(terms):
        others = terms_without_variable(terms, driver)
        explained = scanner.model(others).unexplained - scanner.model(terms).unexplained
        found.shares[driver] = explained / (1 - scanner.model(terms).unexplained or 1)
        for name, share in search.proxy_r2(terms, driver).items():
            if share * explained > nearest.get(name, 0):
                nearest[name], found.resembles[name] = share * explained, driver
        for name in (
            n for n in search.possible_proxies(terms, driver) if n not in found.stands_in_for
        ):
            term = search.replacement_term(driver, terms, name)
            if search.is_redundant(
                driver, terms, search.forward([*others, term], [name], (), _MORE_TERMS)
            ):
                found.stands_in_for[name] = driver
                p_value = scanner.p_values(scanner.scan(others, [name], [driver]))[name]
                if p_value <= MAX_ALPHA and driver in scanner.curves.variables:
                    yield _detected_interval(scanner, term, others, p_value)._replace(
                        stands_in_for=driver
                    )


def _add_pairs(search: Stepwise, found: SelectedEffects) -> None:
    """Mark or add the intervals that act through an interaction.

    One whose factors both matter by themselves is not reported: it only bends their sum.
    """
    singles = [term for term in found.terms if not term.sides]

    def matters(side: Term) -> bool:
        own = [term for term in singles if term.variable == side.variable]
        return any(map(side.touches, own)) if side.is_stretch else bool(own)

    for pair in (term for term in found.terms if not all(map(matters, term.sides))):
        others = terms_without(found.terms, pair)
        for side, partner in (pair.sides, pair.sides[::-1]):
            met = [k for k, each in enumerate(found.findings) if side.touches(each.term)]
            for k in met:
                found.findings[k] = found.findings[k]._replace(with_variable=partner.variable)
            if side.is_stretch and not met:
                p_value = search.p_value(pair, others)
                found.findings.append(
                    DetectedInterval(side, others, p_value, 0, "", partner.variable)
                )
