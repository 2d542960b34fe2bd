import numpy as np
import pytest

from r2hybrid.fitting.kernels.rowsets import count_rows, pack, rows_of


@pytest.mark.parametrize("n", [0, 1, 63, 64, 65, 1000])
def test_row_sets(n):
    flags = np.random.default_rng(n).random(n) < 0.4
    assert rows_of(pack(flags)).tolist() == np.flatnonzero(flags).tolist()
    assert count_rows(pack(flags)) == flags.sum()
