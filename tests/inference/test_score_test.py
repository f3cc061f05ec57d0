"""The score test against a slow twin, and its level and power on random studies."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.inference.candidates import CandidateBatch, Candidates, unit_columns
from fdaselect.inference.score_test import ScoreTest
from fdaselect.inference.sign_flips import MaxT, SignFlips
from fdaselect.inference.working_model import Baseline

ROOT = Path(__file__).parents[2]
studies = SimpleNamespace(**runpy.run_path(ROOT / "benchmarks" / "random_studies.py"))


def test_the_evidence_under_each_flip_matches_a_loop(rng):
    n, X, known = 40, rng.normal(size=(40, 5)), rng.normal(size=(40, 2))
    baseline = Baseline(check_outcome(X[:, 0] + rng.normal(size=n), n), {"known": known})
    flips = SignFlips(baseline.design, 7, rng, by_row=True)
    candidates = Candidates(unit_columns([X], np.asarray), [CandidateBatch(np.ones(5), None)])
    found = ScoreTest(baseline.null_model, flips)(candidates, np.empty((n, 0)))

    beyond = np.eye(n) - (Z := np.c_[np.ones(n), known]) @ np.linalg.pinv(Z)
    X, residual = beyond @ X, baseline.null_model.scores[0].residuals[:, 0]
    residual = residual / np.linalg.norm(residual)
    scaled = residual / np.sqrt(np.diag(beyond))
    own = np.square(residual * scaled).sum() - 1 / (n - 3)

    def evidence(residuals):
        factors = []
        for x in X.T:
            score = x @ residuals / np.linalg.norm(beyond @ residuals)
            variance = max(x @ x / (n - 3), np.square(x * scaled).sum() - own * score**2)
            factors.append(np.exp(16 / 17 * score**2 / variance / 2) / np.sqrt(17))
        return np.log(np.mean(factors))

    assert found.observed == pytest.approx(evidence(residual), abs=1e-3)
    expected = [evidence(scaled * signs) for signs in flips.signs.T]
    np.testing.assert_allclose(found.flipped, expected, atol=1e-3)


def test_p_values_beyond_the_flips_follow_an_exponential_tail(rng):
    references = [MaxT.of_maxima(rng.exponential(size=999), 1e-12) for _ in range(200)]
    for alpha in (0.05, 0.001):
        levels = [np.exp(-each.at(alpha)) for each in references]
        assert 0.3 * alpha < np.mean(levels) < 1.1 * alpha
    assert references[0].p_value(references[0].at(0.001)) == pytest.approx(0.001)


def test_random_studies_keep_the_level_and_find_strong_causes():
    rows = []
    for seed in range(110):
        study = studies.draw(
            seed, rows=(60, 120)[seed % 2], curves=("smooth", "rough")[seed % 3 > 0]
        )
        steps = ["drivers", "intervals"]
        result = fs.analyze(
            study.data, study.y, steps=steps, effort=0.01, n_jobs=1, **study.options
        )
        lenient = studies.judge(study, result.at_alpha(0.2)).items()
        rows.append(
            study.traits | studies.judge(study, result) | {f"{k} at 20%": v for k, v in lenient}
        )
    table = pd.DataFrame(rows)
    for kind in ("false driver", "false interval", "false region"):
        # Twice the rates would give 11 and 44, and the second is three standard errors beyond 30.
        assert table[kind].sum() <= 10
        assert table[f"{kind} at 20%"].sum() <= 30
    assert table.query("strength == 12")["found"].mean() > 0.75
    assert 0.1 < table.query("0 < strength <= 5")["found"].mean() < 0.9
