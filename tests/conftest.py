import os
from pathlib import Path

import numpy as np
import pytest

from fdaselect.selection import shadow_plan


def pytest_configure(config):
    # A report survives a failed figure, which would hide the failure from a test.
    config.addinivalue_line("filterwarnings", "error:The figure .* could not be drawn")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def few_trees():
    """Small shadow forests, for tests of how things fit together and not of power."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shadow_plan, "_TREE_RANGE", (50, 50))
        yield


@pytest.fixture(scope="session")
def validation_data():
    """The folder of real data and reference results, which is not part of the project."""
    folder = os.environ.get("FDASELECT_DATA")
    if not (folder and Path(folder).is_dir()):
        pytest.skip("FDASELECT_DATA does not name the folder of the validation data")
    return Path(folder)
