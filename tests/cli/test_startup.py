import numpy as np
import pytest

import fdaselect as fs
from fdaselect.cli import startup
from fdaselect.forest.kernel import grow_trees
from fdaselect.forest.precompile import compile_kernel


def test_what_is_compiled_ahead_is_what_a_forest_needs():
    compile_kernel()
    fs.group_importance(np.eye(20), np.arange(20.0), n_trees=2)
    assert len(grow_trees.signatures) == 1


def test_the_compiler_runs_only_for_an_empty_cache_and_ends_with_the_command(tmp_path, monkeypatch):
    started, start = [], startup.subprocess.Popen

    def record(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(startup.subprocess, "Popen", record)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with pytest.raises(fs.InputError), startup.compiling_ahead(jobs=None):
        raise fs.InputError
    (tmp_path / "kernel.nbi").touch()
    with startup.compiling_ahead(jobs=None) as wait:
        wait()
    assert [bool(process.returncode) for process in started] == [True]
