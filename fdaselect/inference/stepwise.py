"""Stepwise selection of terms by the score test."""

from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
from scipy.special import logsumexp

from .pairs import Pairs
from .refining import add_stretch, as_intervals, backfit, join_as_waveform
from .scanner import PAIRS_SHARE, Scanner
from .score_test import DETECTABLE_Z, best_share
from .terms import Term, Terms, apart_from, variables_of, without
from .whitening import count_cases

ENTRY_LEVEL = 0.05
"""At which a term enters the model. Weaker ones are only listed."""

_MAX_TERMS = 20
_CASES_PER_TERM = 10
_MAX_ROUNDS = 3
_RIVAL_SHARE = 0.5  # of a driver's gain: a variable that takes less away does not replace it
_MAX_RIVALS = 8
_MAX_STARTS = 3


class Stepwise:
    """Adds, drops and exchanges terms, and tests them given each other."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self._pairs = scanner, dict[Term, Pairs]()
        self._shares = cache(self._measure_shares)
        n_cases = count_cases(scanner.baseline.design)
        self._max_terms = int(np.clip(n_cases // _CASES_PER_TERM, 1, _MAX_TERMS))

    def select(self) -> Terms:
        scanner, terms = self.scanner, list[Term]()
        for _ in range(_MAX_ROUNDS if scanner.names else 0):
            grown = terms = self.forward(terms, scanner.names, scanner.names)
            scanner.scan(terms, scanner.names)  # The reference of the tests that follow.
            terms = backfit(scanner, terms, terms[:-1])
            for name in variables_of(terms):
                terms = join_as_waveform(scanner, terms, name)
            terms = self._backward(terms)
            for name in variables_of(terms):
                terms = self._exchanged(terms, name) if name in variables_of(terms) else terms
            p_values = scanner.p_values(scanner.scan(terms, scanner.names))
            passing = {name for name in p_values if p_values[name] <= ENTRY_LEVEL}
            if terms == grown or passing <= {*variables_of(terms)} == {*variables_of(grown)}:
                break
        return terms

    def forward(
        self,
        terms: Terms,
        names: Collection[str],
        paired: Collection[str],
        n_most: int = _MAX_TERMS,
    ) -> list[Term]:
        """Add the best term of these variables, or else a pair of those, while one passes."""
        scanner, terms = self.scanner, list(terms)
        for _ in range(min(n_most, self._max_terms - len(terms))):
            ignored = set(scanner.names) - set(names)
            evidence = scanner.scan(terms, scanner.leading(terms, names), ignored)
            # The others matter only if none of these passes even after Bonferroni's correction.
            if min(scanner.p_values(evidence).values(), default=0) * len(names) > ENTRY_LEVEL:
                evidence = scanner.scan(terms, names, ignored)
            passing = (n for n, p in scanner.p_values(evidence).items() if p <= ENTRY_LEVEL)
            if name := next(passing, None):
                grown = add_stretch(scanner, terms, scanner.best_term(name, terms, evidence[name]))
            else:
                grown = self._with_pair(terms, paired)
            if scanner.model(grown).error >= scanner.model(terms).error:
                break
            terms = grown
        return terms

    def _with_pair(self, terms: Terms, names: Collection[str]) -> list[Term]:
        """A product is a difference of squares, so it may replace terms that are not linear."""
        scanner = self.scanner
        for given in dict.fromkeys([tuple(terms), tuple(term for term in terms if term.is_linear)]):
            pairs, model = scanner.pairs(given, names), scanner.model(given)
            # Flips are costly, and a weaker pair has no chance at its share of the level.
            if pairs and best_share(pairs.candidates, model) * model.n_free > DETECTABLE_Z**2:
                evidence, reference = scanner.test_pairs(pairs, given)
                if reference.p_value(evidence.observed) <= PAIRS_SHARE * ENTRY_LEVEL:
                    best = int(evidence.log_parts.argmax())
                    term = pairs.term(best, scanner.curves.variables, model)
                    self._pairs[term] = pairs
                    return [*given, term]
        return list(terms)

    def p_value(self, term: Term, others: Terms) -> float:
        """Of the term's variable, or of its pair of variables, given the others; family-wise."""
        scanner = self.scanner
        if not term.sides:
            return scanner.p_values(scanner.scan(others, [term.variable]))[term.variable]
        evidence, reference = scanner.test_pairs(self._pairs[term], others)
        own = logsumexp(evidence.log_parts[self._pairs[term].between(term.variables)])
        return min(float(reference.p_value(own)) / PAIRS_SHARE, 1)

    def p_driver(self, terms: Terms, name: str) -> float:
        """Of all that the variable adds to the others' terms, alone or in one of its pairs."""
        alone = self.scanner.p_values(self.scanner.scan(apart_from(terms, name), [name]))[name]
        pairs = (term for term in terms if term.sides and name in term.variables)
        return min([alone, *(self.p_value(pair, without(terms, pair)) for pair in pairs)])

    def _backward(self, terms: Terms) -> list[Term]:
        """Drop the interval or other term that adds least, for as long as one fails."""
        scanner, terms = self.scanner, list(terms)
        while True:
            parts = [each for n in variables_of(terms) for each in as_intervals(scanner, terms, n)]
            parts += [[term] for term in without(terms, *(t for each in parts for t in each))]
            rests = [(each[0], without(terms, *each)) for each in parts]
            failing = [rest for term, rest in rests if self.p_value(term, rest) > ENTRY_LEVEL]
            if not failing:
                return terms
            before, terms = terms, min(failing, key=lambda rest: scanner.model(rest).error)
            scanner.displaced |= {*variables_of(before)} - {*variables_of(terms)}

    def shares(self, terms: Terms, driver: str) -> dict[str, float]:
        """How much of the driver's part in the fit each outside variable can mimic."""
        return self._shares(tuple(terms), driver)

    def _measure_shares(self, terms: Terms, driver: str) -> dict[str, float]:
        scanner, others = self.scanner, apart_from(terms, driver)
        outcome = scanner.baseline.empty.scores[0].residuals
        part = scanner.model(others).beyond(outcome) - scanner.model(terms).beyond(outcome)
        return scanner.explained(others, set(scanner.names) - {*variables_of(terms)}, part)

    def rivals(self, terms: Terms, driver: str) -> list[str]:
        """Those that may replace it. The grid of candidates can hide half of what they explain."""
        shares = self.shares(terms, driver)
        return [name for name in shares if shares[name] >= _RIVAL_SHARE / 2][:_MAX_RIVALS]

    def in_place_of(self, driver: str, terms: Terms, rival: str) -> Term:
        others = apart_from(terms, driver)
        evidence = self.scanner.scan(others, [rival], [driver])[rival]
        return self.scanner.best_term(rival, others, evidence)

    def is_redundant(self, driver: str, terms: Terms, instead: Terms) -> bool:
        """Whether the driver loses most of its gain beside other terms, and fails the test."""
        others = apart_from(terms, driver)
        both = [*instead, *without(terms, *others)]
        errors = self._errors([others, terms, instead, both])
        if errors[2] - errors[3] > (1 - _RIVAL_SHARE) * (errors[0] - errors[1]):
            return False
        return self.p_driver(both, driver) > ENTRY_LEVEL

    def _exchanged(self, terms: Terms, driver: str) -> list[Term]:
        """Forward selection may take an echo first, whose causes then fit better together."""
        scanner, others = self.scanner, apart_from(terms, driver)
        rivals, own = self.rivals(terms, driver), without(terms, *others)[0]
        may_be_product = scanner.product_share(own) >= _RIVAL_SHARE / 2
        if not (rivals or may_be_product):
            return list(terms)
        starts = [
            [*others, self.in_place_of(driver, terms, rival)] for rival in rivals[:_MAX_STARTS]
        ]
        start = min(starts, key=lambda each: scanner.model(each).error, default=others)
        names = sorted({*rivals, *scanner.curves.scalars} - {driver})
        instead = self.forward(
            start, names, set(scanner.names) - {driver} if may_be_product else ()
        )
        before, after = self._errors([terms, instead])
        if after >= before or not self.is_redundant(driver, terms, instead):
            return list(terms)
        scanner.displaced.add(driver)
        instead = self._backward(backfit(scanner, instead, instead))
        return instead if scanner.model(instead).error < before else list(terms)

    def _errors(self, models: Iterable[Terms]) -> list[float]:
        return [self.scanner.model(terms).error for terms in models]
