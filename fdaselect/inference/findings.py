"""Drivers and intervals: two groupings of the terms that one search selects."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..results import MAX_ALPHA
from .refining import as_intervals
from .scanner import Scanner
from .stepwise import ENTRY_LEVEL, Stepwise
from .terms import Term, Terms, apart_from, variables_of, without

_MORE_TERMS = 2  # that a stand-in may need beside its best


class Finding(NamedTuple):
    """An interval's main term, the terms beside it, and its family-wise p-value given them.

    `critical` is the squared z that it needed, over the one that it has.
    """

    term: Term
    others: Terms
    p_value: float
    critical: float = 0.0
    stands_in_for: str = ""
    with_variable: str = ""


@dataclass(eq=False)
class Selection:
    """The selected terms, and their intervals up to `MAX_ALPHA`. The rest is by variable.

    Attributes
    ----------
    p_values : dict
        Family-wise, for what it adds to the other variables' terms.
    shares : dict
        For those in the model: what each adds, over what all explain together.
    critical : dict
        As in `Finding`, for those in the model.
    stands_in_for, resembles : dict
        The driver that it could replace, and the one that it tells most of.
    """

    terms: Terms
    findings: list[Finding] = field(default_factory=list)
    p_values: dict[str, float] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)
    critical: dict[str, float] = field(default_factory=dict)
    stands_in_for: dict[str, str] = field(default_factory=dict)
    resembles: dict[str, str] = field(default_factory=dict)


def select(scanner: Scanner) -> Selection:
    search = Stepwise(scanner)
    found = Selection(terms := search.select())
    further = list(_relate_to_drivers(search, found))
    evidence = scanner.scan(terms, scanner.names)
    found.p_values = scanner.p_values(evidence)
    for name in sorted(scanner.curves.variables):
        if ENTRY_LEVEL < found.p_values[name] <= MAX_ALPHA:
            term = scanner.best_term(name, terms, evidence[name])
            further.append(_finding(scanner, term, terms, found.p_values[name]))
    for name in variables_of(terms):
        found.p_values[name] = search.p_driver(terms, name)
        found.critical[name] = scanner.critical_share(name, apart_from(terms, name), ENTRY_LEVEL)
        for interval in as_intervals(scanner, terms, name):
            others = without(terms, *interval)
            p_value = search.p_value(interval[0], others)
            found.findings.append(_finding(scanner, interval[0], others, p_value))
    _add_pairs(search, found)
    for each in further:
        if each.term.is_stretch and not any(each.term.touches(f.term) for f in found.findings):
            found.findings.append(each)
    return found


def _finding(scanner: Scanner, term: Term, others: Terms, p_value: float) -> Finding:
    return Finding(
        term, others, p_value, scanner.critical_share(term.variable, others, ENTRY_LEVEL)
    )


def _relate_to_drivers(search: Stepwise, found: Selection) -> Iterator[Finding]:
    """Fills `resembles` and `stands_in_for`, and gives the stand-ins for curves' intervals."""
    scanner, terms, nearest = search.scanner, found.terms, dict[str, float]()
    for driver in variables_of(terms):
        others = apart_from(terms, driver)
        explained = scanner.model(others).error - scanner.model(terms).error
        found.shares[driver] = explained / (1 - scanner.model(terms).error or 1)
        for name, share in search.shares(terms, driver).items():
            if share * explained > nearest.get(name, 0):
                nearest[name], found.resembles[name] = share * explained, driver
        for name in (n for n in search.rivals(terms, driver) if n not in found.stands_in_for):
            term = search.in_place_of(driver, terms, name)
            if search.is_redundant(
                driver, terms, search.forward([*others, term], [name], (), _MORE_TERMS)
            ):
                found.stands_in_for[name] = driver
                p_value = scanner.p_values(scanner.scan(others, [name], [driver]))[name]
                if p_value <= MAX_ALPHA and driver in scanner.curves.variables:
                    yield _finding(scanner, term, others, p_value)._replace(stands_in_for=driver)


def _add_pairs(search: Stepwise, found: Selection) -> None:
    """A pair is told unless both its sides matter by themselves: then it only bends their sum."""
    singles = [term for term in found.terms if not term.sides]

    def matters(side: Term) -> bool:
        own = [term for term in singles if term.variable == side.variable]
        return any(map(side.touches, own)) if side.is_stretch else bool(own)

    for pair in (term for term in found.terms if not all(map(matters, term.sides))):
        others = without(found.terms, pair)
        for side, partner in (pair.sides, pair.sides[::-1]):
            met = [k for k, each in enumerate(found.findings) if side.touches(each.term)]
            for k in met:
                found.findings[k] = found.findings[k]._replace(with_variable=partner.variable)
            if side.is_stretch and not met:
                p_value = search.p_value(pair, others)
                found.findings.append(Finding(side, others, p_value, 0, "", partner.variable))
