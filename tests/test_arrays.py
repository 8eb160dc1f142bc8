import numpy as np
import pytest

from lazyfalcon.arrays import longer_rows


@pytest.mark.parametrize("m", [4, 1024, 4096])
@pytest.mark.parametrize("largest", [3, 900, 2**15, 2**20])
def test_longer_rows_is_exact_on_both_sides_of_the_bound(m, largest):
    vectors = np.random.default_rng(m).integers(-largest, largest, (40, m))
    norms = (vectors**2).sum(axis=1)
    for bound in (*norms.tolist(), *(norms - 1).tolist(), 2**52):
        assert longer_rows(vectors, bound).tolist() == np.flatnonzero(norms > bound).tolist()
