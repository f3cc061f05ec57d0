"""Models that commit 05c09ab saved, beside what that commit predicted with them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs

SAVED = Path(__file__).parent / "saved_version_2"


@pytest.mark.parametrize("name", ["number", "ranked", "classes"])
def test_a_model_in_format_version_2_answers_as_it_did_also_when_saved_again(name, tmp_path):
    new = dict(np.load(SAVED / "new_samples.npz"))
    expected = pd.read_csv(SAVED / f"{name}.csv", keep_default_na=False)
    loaded = fs.load_result(SAVED / name)
    fs.save_result(loaded, tmp_path)
    for result in (loaded, fs.load_result(tmp_path)):
        spread = result.predict_proba if name == "classes" else result.predict_interval
        tables = [spread(new), result.explain(new), result.unfamiliar(new)]
        found = pd.concat(tables, axis=1).assign(predicted=result.predict(new))
        pd.testing.assert_frame_equal(
            found.reset_index(drop=True), expected, check_dtype=False, rtol=1e-7, atol=1e-9
        )
