"""Stepwise regression (Efroymson, 1960), with the family-wise score test as its criterion."""

from collections.abc import Collection, Iterable

import numpy as np
from scipy.special import logsumexp

from .pairs import Pairs
from .placing import GRID_EFFICIENCY
from .refining import add_stretch, backfit, group_into_intervals, join_as_waveform
from .scanner import PAIRS_SHARE, Scanner
from .score_test import DETECTABLE_Z, max_partial_r2
from .terms import Term, Terms, terms_without, terms_without_variable, variables_of
from .whitening import count_cases

ENTRY_LEVEL = 0.05
"""The family-wise level at which a term enters or stays, whatever the user's `alpha`."""

_MAX_TERMS = 20  # bounds the cost, and the length of the answer
_CASES_PER_TERM = 10  # the usual rule for the size of a regression (Harrell, Lee and Mark, 1996)
_MAX_ROUNDS = 3  # of forward, backward and swapping steps; a cap in case they cycle
_PROXY_SHARE = 0.5  # a proxy can replace a driver only if it takes this share of the driver's gain
_MAX_PROXIES = 8  # of one driver that are tested; bounds the cost
_MAX_STARTS = 3  # of those, how many are tried as the first term in a swap


class Stepwise:
    """Adds, drops and swaps terms, and tests each given the others."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self._pairs = scanner, dict[Term, Pairs]()
        self._proxy_r2: dict[tuple[Terms, str], dict[str, float]] = {}
        n_cases = count_cases(scanner.baseline.design)
        self._max_terms = int(np.clip(n_cases // _CASES_PER_TERM, 1, _MAX_TERMS))

    def select(self) -> Terms:
        """Select terms: add, backfit, drop and swap them, until that changes nothing more."""
        scanner, terms = self.scanner, list[Term]()
        for _ in range(_MAX_ROUNDS if scanner.names else 0):
            grown = terms = self.forward(terms, scanner.names, scanner.names)
            scanner.scan(terms, scanner.names)  # The reference of the tests that follow.
            terms = backfit(scanner, terms, terms[:-1])
            for name in variables_of(terms):
                terms = join_as_waveform(scanner, terms, name)
            terms = self._backward(terms)
            for name in variables_of(terms):
                terms = self._swap_if_better(terms, name) if name in variables_of(terms) else terms
            p_values = scanner.p_values(scanner.scan(terms, scanner.names))
            passing = {name for name in p_values if p_values[name] <= ENTRY_LEVEL}
            in_model = set(variables_of(terms))
            if terms == grown or (passing <= in_model and in_model == set(variables_of(grown))):
                break
        return terms

    def forward(
        self,
        terms: Terms,
        names: Collection[str],
        paired: Collection[str],
        limit: int = _MAX_TERMS,
    ) -> list[Term]:
        """Forward selection: add up to `limit` terms, for as long as one passes the test.

        Terms come from the variables `names`. When none passes, an interaction among the variables
        `paired` is tried.
        """
        scanner, terms = self.scanner, list(terms)
        for _ in range(min(limit, self._max_terms - len(terms))):
            ignored = set(scanner.names) - set(names)
            evidence = scanner.scan(terms, scanner.most_promising(terms, names), ignored)
            # The others matter only if none of these passes even after Bonferroni's correction.
            if min(scanner.p_values(evidence).values(), default=0) * len(names) > ENTRY_LEVEL:
                evidence = scanner.scan(terms, names, ignored)
            passing = (n for n, p in scanner.p_values(evidence).items() if p <= ENTRY_LEVEL)
            if name := next(passing, None):
                grown = add_stretch(scanner, terms, scanner.best_term(name, terms, evidence[name]))
            else:
                grown = self._add_interaction(terms, paired)
            if scanner.model(grown).unexplained >= scanner.model(terms).unexplained:
                break
            terms = grown
        return terms

    def _add_interaction(self, terms: Terms, names: Collection[str]) -> list[Term]:
        """The terms, with the best interaction among the variables `names` if it passes the test.

        An interaction can pass for curvature, as ab = ((a + b)² - (a - b)²) / 4. So it is also
        tried in place of the terms that are not linear.
        """
        scanner = self.scanner
        for given in dict.fromkeys([tuple(terms), tuple(term for term in terms if term.is_linear)]):
            pairs, model = scanner.pairs(given, names), scanner.model(given)
            # Flips are costly, and a weaker pair has no chance at its share of the level.
            if pairs and max_partial_r2(pairs.candidates, model) * model.dof > DETECTABLE_Z**2:
                evidence, reference = scanner.test_pairs(pairs, given)
                if reference.p_value(evidence.observed) <= PAIRS_SHARE * ENTRY_LEVEL:
                    best = int(evidence.log_bayes_factors.argmax())
                    term = pairs.term(best, scanner.curves.variables, model)
                    self._pairs[term] = pairs
                    return [*given, term]
        return list(terms)

    def p_value(self, term: Term, others: Terms) -> float:
        """The family-wise p-value of the term's variable, or pair of variables, given `others`."""
        scanner = self.scanner
        if not term.sides:
            return scanner.p_values(scanner.scan(others, [term.variable]))[term.variable]
        evidence, reference = scanner.test_pairs(self._pairs[term], others)
        own = logsumexp(evidence.log_bayes_factors[self._pairs[term].between(term.variables)])
        return min(float(reference.p_value(own)) / PAIRS_SHARE, 1)

    def p_driver(self, terms: Terms, name: str) -> float:
        """The family-wise p-value of a variable, given the other variables' terms.

        It is the smallest of that for the variable alone and those for its interactions.
        """
        alone = self.scanner.p_values(
            self.scanner.scan(terms_without_variable(terms, name), [name])
        )[name]
        pairs = (term for term in terms if term.sides and name in term.variables)
        return min([alone, *(self.p_value(pair, terms_without(terms, pair)) for pair in pairs)])

    def _backward(self, terms: Terms) -> list[Term]:
        """Backward elimination: of the intervals and other terms that fail, drop the weakest.

        That is repeated until all pass.
        """
        scanner, terms = self.scanner, list(terms)
        while True:
            parts = [
                each
                for n in variables_of(terms)
                for each in group_into_intervals(scanner, terms, n)
            ]
            parts += [[term] for term in terms_without(terms, *(t for each in parts for t in each))]
            rests = [(each[0], terms_without(terms, *each)) for each in parts]
            failing = [rest for term, rest in rests if self.p_value(term, rest) > ENTRY_LEVEL]
            if not failing:
                return terms
            before, terms = terms, min(failing, key=lambda rest: scanner.model(rest).unexplained)
            scanner.displaced |= {*variables_of(before)} - {*variables_of(terms)}

    def proxy_r2(self, terms: Terms, driver: str) -> dict[str, float]:
        """For each variable outside the model, the share of the driver's fit that it explains."""
        if (key := (tuple(terms), driver)) not in self._proxy_r2:
            self._proxy_r2[key] = self._measure_proxy_r2(*key)
        return self._proxy_r2[key]

    def _measure_proxy_r2(self, terms: Terms, driver: str) -> dict[str, float]:
        scanner, others = self.scanner, terms_without_variable(terms, driver)
        outcome = scanner.baseline.null_model.scores[0].residuals
        part = scanner.model(others).residualise(outcome) - scanner.model(terms).residualise(
            outcome
        )
        return scanner.partial_r2(others, set(scanner.names) - {*variables_of(terms)}, part)

    def possible_proxies(self, terms: Terms, driver: str) -> list[str]:
        """The variables outside the model that explain enough of the driver's fit to replace it."""
        shares = self.proxy_r2(terms, driver)
        return [name for name in shares if shares[name] >= _PROXY_SHARE * GRID_EFFICIENCY][
            :_MAX_PROXIES
        ]

    def replacement_term(self, driver: str, terms: Terms, proxy: str) -> Term:
        """The best term of the variable `proxy`, in the model without the driver."""
        others = terms_without_variable(terms, driver)
        evidence = self.scanner.scan(others, [proxy], [driver])[proxy]
        return self.scanner.best_term(proxy, others, evidence)

    def is_redundant(self, driver: str, terms: Terms, instead: Terms) -> bool:
        """Whether the driver loses most of its gain, and fails the test, given `instead`."""
        others = terms_without_variable(terms, driver)
        both = [*instead, *terms_without(terms, *others)]
        by_others, by_terms, by_instead, by_both = self._unexplained([others, terms, instead, both])
        if by_instead - by_both > (1 - _PROXY_SHARE) * (by_others - by_terms):
            return False
        return self.p_driver(both, driver) > ENTRY_LEVEL

    def _swap_if_better(self, terms: Terms, driver: str) -> list[Term]:
        """Replace the driver by its proxies, if they fit better and make it redundant.

        Forward selection may first take a variable that only reacts to several causes.
        """
        scanner, others = self.scanner, terms_without_variable(terms, driver)
        proxies, own = self.possible_proxies(terms, driver), terms_without(terms, *others)[0]
        may_be_product = scanner.max_product_r2(own) >= _PROXY_SHARE * GRID_EFFICIENCY
        if not (proxies or may_be_product):
            return list(terms)
        starts = [
            [*others, self.replacement_term(driver, terms, proxy)]
            for proxy in proxies[:_MAX_STARTS]
        ]
        start = min(starts, key=lambda each: scanner.model(each).unexplained, default=others)
        names = sorted({*proxies, *scanner.curves.scalars} - {driver})
        instead = self.forward(
            start, names, set(scanner.names) - {driver} if may_be_product else ()
        )
        before, after = self._unexplained([terms, instead])
        if after >= before or not self.is_redundant(driver, terms, instead):
            return list(terms)
        scanner.displaced.add(driver)
        instead = self._backward(backfit(scanner, instead, instead))
        return instead if scanner.model(instead).unexplained < before else list(terms)

    def _unexplained(self, models: Iterable[Terms]) -> list[float]:
        """1 - R² of the working model with each of these sets of terms."""
        return [self.scanner.model(terms).unexplained for terms in models]
