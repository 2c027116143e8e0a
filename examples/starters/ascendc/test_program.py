import numpy as np
import pytest
from program import swiglu


@pytest.mark.parametrize("length", [1, 8192, 100_003])
def test_results_agree_with_numpy(length):
    gate, value = np.random.default_rng(0).standard_normal((2, length))
    np.testing.assert_allclose(swiglu(gate, value), gate / (1 + np.exp(-gate)) * value, rtol=1e-5)
