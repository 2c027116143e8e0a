import numpy as np
import pytest
from program import matmul


@pytest.mark.parametrize("cores", [1, 7, 120])
def test_products_equal_numpys(cores):
    random = np.random.default_rng(0)
    a, b = random.integers(-8, 9, (96, 128)), random.integers(-8, 9, (128, 160))
    # The sums are exact, and are then rounded to bfloat16's 8 bits.
    np.testing.assert_allclose(matmul(a, b, cores)[0], a @ b, rtol=2**-8)
