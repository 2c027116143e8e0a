import numpy as np
from program import add


def test_sums_equal_numpys():
    a, b = np.random.default_rng(0).integers(-100, 100, (2, 96, 160))
    for cores in (1, 7, 120):
        np.testing.assert_array_equal(add(a, b, cores)[0], a + b)
