import numpy as np
import pytest

from fdaselect.analysis.study import _take_in_place


@pytest.mark.parametrize("share", [0.1, 0.9, 1])
def test_columns_are_taken_in_place_across_many_chunks_of_rows(rng, share):
    codes = rng.integers(256, size=(3000, 120), dtype=np.uint8)
    columns = np.flatnonzero(rng.random(120) < share)
    expected = codes[:, columns]
    taken = _take_in_place(codes, columns)
    np.testing.assert_array_equal(taken, expected)
    assert np.shares_memory(taken, codes) and taken.flags.c_contiguous
