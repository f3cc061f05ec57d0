import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def validation_data():
    """The folder of real data and reference results, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FDASELECT_DATA", default))
    if not folder.is_dir():
        pytest.skip("the validation data is absent")
    return folder
