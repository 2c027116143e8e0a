import numpy as np
import pytest
from program import matmul


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (256, 512, 128), (150, 333, 200)])
def test_products_equal_numpys(m, n, k):
    random = np.random.default_rng(0)
    # Small whole numbers, so that every sum is exact in float16.
    a, b = random.integers(-3, 4, (m, k)), random.integers(-3, 4, (k, n))
    np.testing.assert_array_equal(matmul(a, b), a @ b)
