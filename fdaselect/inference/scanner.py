"""Every variable's evidence given some terms, and its family-wise p-value."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache, partial

import numpy as np

from ..core.aliases import Doubles, Floats
from ..execution.threads import in_threads
from ..inputs.curves import Curves
from ..inputs.scalars import as_columns
from ..stretches.summaries import time_major
from . import candidates
from .candidates import Candidates
from .known import Baseline, Model, curve_components
from .pairs import Pairs, factors_of, likely_pairs, product_share
from .placing import GRID_LOSS, best_term
from .score_test import Evidence, ScoreTest, best_share
from .sign_flips import MaxT, SignFlips, count_flips
from .terms import Term, Terms, variables_of

PAIRS_SHARE = 0.1
"""Of the level goes to pairs, and the rest to single variables (weighted Bonferroni)."""


class Scanner:
    """Tests complete `curves` against one set of flips, and keeps what it has computed.

    `further` has more columns (rows, columns) of each curve.

    Attributes
    ----------
    displaced : set of str
        Variables that others have displaced, for which no curve is adjusted any more.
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
                own = candidates.of_curve(part, more, baseline.design, baseline.whiten)
            else:
                part = curves.part(name)
                own = candidates.of_scalar(part, baseline.n_spline, baseline.whiten)
            return own, factors_of(name, part)

        described = dict(zip(self.names, in_threads(describe, self.names, n_jobs), strict=True))
        self._candidates = {name: own for name, (own, _) in described.items()}
        self._factors = {name: factors for name, (_, factors) in described.items()}
        self._scalars = {n: as_columns(curves.part(n)) for n in self.names if n in curves.scalars}
        n_candidates = sum(len(each.prior) for each in self._candidates.values())
        n_outputs = sum(each.residuals.shape[1] for each in baseline.empty.scores)
        self._flips = SignFlips(
            baseline.design, count_flips(n_candidates * n_outputs), rng, by_row=True
        )
        self._components = cache(partial(curve_components, curves.variables))
        self._model = lru_cache(32)(lambda terms: Model(baseline, terms))
        self._test = lru_cache(2)(lambda terms: ScoreTest(self._model(terms), self._flips))
        self._evidence: dict[tuple[object, ...], Evidence] = {}
        self._latest: dict[str, Doubles] = {}

    def model(self, terms: Iterable[Term]) -> Model:
        return self._model(tuple(terms))

    def scan(
        self, terms: Terms, names: Iterable[str], ignored: Collection[str] = ()
    ) -> dict[str, Evidence]:
        """What each of these variables adds. A curve must add to all scalars but the `ignored`."""
        terms, scalars = (
            tuple(terms),
            tuple(sorted(self._scalars.keys() - {*ignored, *self.displaced})),
        )
        keys = {
            name: (name, frozenset(terms), scalars * (name not in self._scalars)) for name in names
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
            for name, found in zip(
                new, in_threads(lambda w: test(*w), work, self._n_jobs), strict=True
            ):
                self._evidence[keys[name]] = found
        evidence = {name: self._evidence[key] for name, key in keys.items()}
        if len(evidence) == len(self.names):
            self._latest = {name: each.flipped for name, each in evidence.items()}
        return evidence

    def explained(
        self, terms: Terms, names: Iterable[str], targets: Doubles | None = None
    ) -> dict[str, float]:
        """Each variable's `best_share`, the largest first."""
        model, names = self.model(terms), sorted(names)
        found = in_threads(
            lambda n: best_share(self._candidates[n], model, targets), names, self._n_jobs
        )
        return dict(sorted(zip(names, found, strict=True), key=lambda each: -each[1]))

    def leading(self, terms: Terms, names: Iterable[str]) -> list[str]:
        shares = self.explained(terms, names)
        return [name for name in shares if shares[name] >= GRID_LOSS * max(shares.values())]

    def reference(self, evidence: Mapping[str, Evidence]) -> MaxT:
        """Of the largest evidence of all variables; the others' is from the latest whole scan."""
        flipped = self._latest | {name: each.flipped for name, each in evidence.items()}
        maxima = np.max([each - self._log_members(name) for name, each in flipped.items()], axis=0)
        return MaxT.of_maxima(maxima, self._flips.smallest_p)

    def p_values(self, evidence: Mapping[str, Evidence]) -> dict[str, float]:
        """The strongest first."""
        if not evidence:
            return {}
        observed = {
            name: each.observed - self._log_members(name) for name, each in evidence.items()
        }
        reference, share = self.reference(evidence), 1 - PAIRS_SHARE
        names = sorted(observed, key=lambda name: -observed[name])
        return {name: min(float(reference.p_value(observed[name])) / share, 1) for name in names}

    def critical_share(self, name: str, terms: Terms, level: float) -> float:
        """The squared z at which the variable's best candidate would just pass, over its own."""
        evidence = self.scan(terms, [name])
        needed, own = self.reference(evidence).at(level * (1 - PAIRS_SHARE)), evidence[name]
        margin = own.per_statistic * (own.observed - self._log_members(name) - needed)
        return max(1 - margin / (float(own.statistics.max()) or 1), 0)

    def best_term(self, name: str, terms: Terms, evidence: Evidence) -> Term:
        if name not in self._scalars:
            own, curve = self._candidates[name], self.curves.variables[name]
            return best_term(name, curve, own, evidence, self.model(terms))
        columns = self._scalars[name]
        is_number = columns.shape[1] == 1
        folded = np.abs(columns - columns.mean())
        return Term((name,), columns[:, 0], folded if is_number else columns[:, 1:])

    def pairs(self, terms: Terms, names: Collection[str]) -> Pairs | None:
        """Of these variables' factors, with each other and with the terms."""
        factors = [each for name in sorted(names) for each in self._factors[name]]
        return likely_pairs(factors, self.model(terms)) if factors else None

    def product_share(self, term: Term) -> float:
        """The largest share of the term's variance that a product of other variables explains."""
        names = (name for name in self.names if name not in term.variables)
        return product_share([each for name in names for each in self._factors[name]], term.feature)

    def test_pairs(self, pairs: Pairs, terms: Terms) -> tuple[Evidence, MaxT]:
        parts = (each for name in self._curves_in(terms) for each in self._components(name))
        evidence = self._test(tuple(terms))(pairs.candidates, self.model(terms).controls(parts, []))
        return evidence, MaxT.of_maxima(evidence.flipped, self._flips.smallest_p)

    def _curves_in(self, terms: Terms) -> list[str]:
        return [name for name in variables_of(terms) if name not in self._scalars]

    def _log_members(self, name: str) -> float:
        """A bundle has the weight of one variable."""
        return float(np.log(len(self.curves.members_of([self.curves.group_of(name)]))))
