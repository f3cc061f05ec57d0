"""A scan: testing what each variable adds to some terms, with family-wise p-values."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache, partial

import numpy as np

from ..core.aliases import Doubles, Floats
from ..execution.threads import in_threads
from ..inputs.curves import Curves
from ..inputs.scalars import as_columns
from ..stretches.summaries import time_major
from .candidates import Candidates, curve_candidates, scalar_candidates
from .pairs import Pairs, interaction_factors, max_product_r2, screen_pairs
from .placing import GRID_EFFICIENCY, best_term
from .score_test import Evidence, ScoreTest, max_partial_r2
from .sign_flips import MaxT, SignFlips, count_flips
from .terms import Term, Terms, variables_of
from .working_model import Baseline, WorkingModel, curve_components

PAIRS_SHARE = 0.1
"""The share of the level for interactions. Single variables get the rest (weighted Bonferroni)."""


class Scanner:
    """Scans `curves` without gaps, always against the same flips, and caches the results.

    `further` has more candidate columns (rows, columns) for each curve.

    Attributes
    ----------
    names : list of str
        The curves and scalars, sorted.
    displaced : set of str
        Variables that the search has dropped for others. They no longer serve as controls.
    """

    def __init__(
        self,
        curves: Curves,
        further: Mapping[str, Floats],
        baseline: Baseline,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self.curves, self.baseline, self._n_jobs = curves, baseline, n_jobs
        self.names, self.displaced = sorted(curves.names), set[str]()

        def describe(name: str) -> tuple[Candidates, list[Term]]:
            if name in curves.variables:
                more = further.get(name, baseline.columns[:, :0])
                part = time_major(curves.part(name))
                own = curve_candidates(part, more, baseline.design, baseline.whiten)
            else:
                part = curves.part(name)
                own = scalar_candidates(part, baseline.n_spline, baseline.whiten)
            return own, interaction_factors(name, part)

        described = dict(zip(self.names, in_threads(describe, self.names, n_jobs), strict=True))
        self._candidates = {name: own for name, (own, _) in described.items()}
        self._factors = {name: factors for name, (_, factors) in described.items()}
        self._scalars = {n: as_columns(curves.part(n)) for n in self.names if n in curves.scalars}
        n_candidates = sum(len(each.prior) for each in self._candidates.values())
        n_outputs = sum(each.residuals.shape[1] for each in baseline.null_model.scores)
        self._flips = flips = SignFlips(
            baseline.design, count_flips(n_candidates * n_outputs), rng, by_row=True
        )
        self._components = cache(partial(curve_components, curves.variables))
        # The caches do not refer to the scanner, which is then freed as soon as its last user ends.
        self._model = model = lru_cache(32)(partial(WorkingModel, baseline))
        self._test = lru_cache(2)(lambda terms: ScoreTest(model(terms), flips))
        self._evidence: dict[tuple[object, ...], Evidence] = {}
        self._latest_flipped: dict[str, Doubles] = {}

    def model(self, terms: Iterable[Term]) -> WorkingModel:
        """The working model with these terms."""
        return self._model(tuple(terms))

    def scan(
        self, terms: Terms, names: Iterable[str], ignored: Collection[str] = ()
    ) -> dict[str, Evidence]:
        """Test what each of the variables `names` adds to the terms.

        A curve is tested with the scalars among its controls, except for those in `ignored`.
        """
        terms = tuple(terms)
        scalars = tuple(sorted(self._scalars.keys() - {*ignored, *self.displaced}))
        keys = {
            name: (name, frozenset(terms), () if name in self._scalars else scalars)
            for name in names
        }
        if new := [name for name, key in keys.items() if key not in self._evidence]:
            model, test, known = self.model(terms), self._test(terms), self._curves_in(terms)

            @cache
            def controls(own: str | None, with_scalars: bool) -> Doubles:
                columns = [self._scalars[name] for name in scalars if with_scalars]
                parts = (each for name in known if name != own for each in self._components(name))
                return model.controls(parts, columns)

            work = [
                (self._candidates[n], controls(n if n in known else None, n not in self._scalars))
                for n in new
            ]
            found = in_threads(lambda arguments: test(*arguments), work, self._n_jobs)
            self._evidence.update(zip((keys[name] for name in new), found, strict=True))
        evidence = {name: self._evidence[key] for name, key in keys.items()}
        if len(evidence) == len(self.names):
            self._latest_flipped = {name: each.flipped for name, each in evidence.items()}
        return evidence

    def partial_r2(
        self, terms: Terms, names: Iterable[str], targets: Doubles | None = None
    ) -> dict[str, float]:
        """Each variable's `max_partial_r2` given the terms, the largest first."""
        model, names = self.model(terms), sorted(names)
        found = in_threads(
            lambda n: max_partial_r2(self._candidates[n], model, targets), names, self._n_jobs
        )
        return dict(sorted(zip(names, found, strict=True), key=lambda each: -each[1]))

    def most_promising(self, terms: Terms, names: Iterable[str]) -> list[str]:
        """The variables that could prove the best, once their stretches are located exactly."""
        shares = self.partial_r2(terms, names)
        return [name for name in shares if shares[name] >= GRID_EFFICIENCY * max(shares.values())]

    def null_distribution(self, evidence: Mapping[str, Evidence]) -> MaxT:
        """The null distribution of the largest evidence among all variables.

        Variables that are not in `evidence` count as they did in the latest scan of all.
        """
        flipped = self._latest_flipped | {name: each.flipped for name, each in evidence.items()}
        maxima = np.max([each - self._log_members(name) for name, each in flipped.items()], axis=0)
        return MaxT.of_maxima(maxima, self._flips.smallest_p)

    def p_values(self, evidence: Mapping[str, Evidence]) -> dict[str, float]:
        """Each scanned variable's family-wise p-value, the smallest first."""
        if not evidence:
            return {}
        observed = {
            name: each.observed - self._log_members(name) for name, each in evidence.items()
        }
        reference, share = self.null_distribution(evidence), 1 - PAIRS_SHARE
        names = sorted(observed, key=lambda name: -observed[name])
        return {name: min(float(reference.p_value(observed[name])) / share, 1) for name in names}

    def threshold_ratio(self, name: str, terms: Terms, level: float) -> float:
        """The squared z that the variable needs to pass `level`, divided by its observed one."""
        evidence = self.scan(terms, [name])
        needed, own = self.null_distribution(evidence).at(level * (1 - PAIRS_SHARE)), evidence[name]
        margin = own.z2_per_unit * (own.observed - self._log_members(name) - needed)
        return max(1 - margin / (float(own.statistics.max()) or 1), 0)

    def best_term(self, name: str, terms: Terms, evidence: Evidence) -> Term:
        """The term by which a variable would enter the model; for a curve, with located edges."""
        if name not in self._scalars:
            own, curve = self._candidates[name], self.curves.variables[name]
            return best_term(name, curve, own, evidence, self.model(terms))
        columns = self._scalars[name]
        is_number = columns.shape[1] == 1
        folded = np.abs(columns - columns.mean())
        return Term((name,), columns[:, 0], folded if is_number else columns[:, 1:])

    def pairs(self, terms: Terms, names: Collection[str]) -> Pairs | None:
        """The candidate interactions of these variables, with each other and with the terms."""
        factors = [each for name in sorted(names) for each in self._factors[name]]
        return screen_pairs(factors, self.model(terms)) if factors else None

    def max_product_r2(self, term: Term) -> float:
        """The largest share of the term's variance that a product of other variables explains."""
        names = (name for name in self.names if name not in term.variables)
        return max_product_r2(
            [each for name in names for each in self._factors[name]], term.feature
        )

    def test_pairs(self, pairs: Pairs, terms: Terms) -> tuple[Evidence, MaxT]:
        """Test interactions given the terms. Also returns their own null distribution."""
        parts = (each for name in self._curves_in(terms) for each in self._components(name))
        evidence = self._test(tuple(terms))(pairs.candidates, self.model(terms).controls(parts, []))
        return evidence, MaxT.of_maxima(evidence.flipped, self._flips.smallest_p)

    def _curves_in(self, terms: Terms) -> list[str]:
        return [name for name in variables_of(terms) if name not in self._scalars]

    def _log_members(self, name: str) -> float:
        """The logarithm of the size of a variable's bundle, whose members share one weight."""
        return float(np.log(len(self.curves.members_of([self.curves.group_of(name)]))))
