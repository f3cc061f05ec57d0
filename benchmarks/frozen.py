"""Check that a change leaves results as they were.

    python benchmarks/frozen.py save FILE [STUDY ...]       # before the change
    python benchmarks/frozen.py compare FILE [STUDY ...]    # after it; exits with 1 if any differ

Each study is small and seeded. Every table and score of its result is compared, and the
notes. Numbers may differ by round-off in single precision.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd
import random_studies

import fdaselect as fs

PLAIN = random_studies.PLAIN | {"rows": 120, "curves": "smooth", "strength": 7, "second": "none"}
STUDIES = {
    "clusters": {"outcome": "number", "shape": "level", "design": "clusters", "second": "scalar"},
    "classes": {"outcome": "classes", "shape": "peak", "rows": 250, "strength": 12},
    "counts": {"outcome": "count", "shape": "slope", "echo": "copy", "curves": "rough"},
    "censored": {"outcome": "survival", "shape": "level", "second": "curve"},
    "ordered": {"outcome": "number", "shape": "wave", "design": "order", "strength": 12},
    "gaps": {"outcome": "skewed", "shape": "energy", "gaps": True, "wild values": True},
    "grades": {"outcome": "grades", "shape": "product", "rows": 250, "strength": 12},
    "events": {"outcome": "binary", "shape": "level", "design": "few clusters", "rows": 250},
}


def tables_of(name):
    """The tables of one study's result, with its scores and its notes as two more."""
    study = random_studies.draw(list(STUDIES).index(name), **PLAIN | STUDIES[name])
    result = fs.analyze(study.data, study.y, **study.options, effort=0.01, n_jobs=1)
    names = [key for key in dir(result) if not key.startswith("_")]
    values = result.stored() | {key: getattr(result, key) for key in names}
    tables = {key: value for key, value in values.items() if isinstance(value, pd.DataFrame)}
    scores = {key: value for key, value in values.items() if isinstance(value, float)}
    notes = [note.message for note in result.notes]
    return tables | {"scores": pd.DataFrame([scores]), "notes": pd.DataFrame({"message": notes})}


def differences(before, after):
    """A line for each table that changed, came or went."""
    for key in sorted(before.keys() ^ after.keys()):
        yield f"{key}: only {'before' if key in before else 'after'}"
    for key in sorted(before.keys() & after.keys()):
        try:
            pd.testing.assert_frame_equal(before[key], after[key], rtol=1e-4, atol=1e-7)
        except AssertionError as error:
            yield f"{key}: {' '.join(str(error).split())[:200]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["save", "compare"])
    parser.add_argument("file", type=Path, help="a pickle: compare only with your own")
    parser.add_argument("studies", nargs="*", help=f"by default all of {', '.join(STUDIES)}")
    arguments = parser.parse_args()
    results = {name: tables_of(name) for name in arguments.studies or STUDIES}
    if arguments.action == "save":
        pd.to_pickle(results, arguments.file)
        return 0
    frozen = pd.read_pickle(arguments.file)
    changed = [
        f"{name}.{line}" for name in results for line in differences(frozen[name], results[name])
    ]
    n_tables = sum(map(len, results.values()))
    print(*changed, f"{len(changed)} of {n_tables} tables differ.", sep="\n")
    return int(bool(changed))


if __name__ == "__main__":
    sys.exit(main())
