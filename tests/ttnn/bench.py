"""What the cases share: seeded inputs, the way to and from the card, and the comparison."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np
import ttnn

#: Batched, and ragged in both dimensions of a tile.
SHAPE = (2, 45, 70)
_TYPES = {"f": ttnn.bfloat16, "i": ttnn.int32, "u": ttnn.uint32}

#: By name: its group, and a function of a Bench that asserts what it should.
CASES = {}


def case(group, name):
    def register(function):
        assert name not in CASES, name
        CASES[name] = group, function
        return function

    return register


@dataclass
class Bench:
    device: object
    random: np.random.Generator

    def floats(self, shape=SHAPE, low=-2.0, high=2.0):
        """Values that a bfloat16 holds exactly."""
        return self.random.uniform(low, high, shape).astype(ml_dtypes.bfloat16).astype(np.float32)

    def integers(self, shape=SHAPE, low=-1000, high=1000, dtype=np.int32):
        return self.random.integers(low, high, shape).astype(dtype)

    def up(self, array, dtype=None, layout=ttnn.TILE_LAYOUT, memory=ttnn.DRAM_MEMORY_CONFIG):
        dtype = dtype or _TYPES[array.dtype.kind]
        host = ttnn.Tensor(np.ascontiguousarray(array), dtype, layout=layout)
        return ttnn.to_device(host, self.device, memory_config=memory)

    def rows(self, array, dtype=None):
        return self.up(array, dtype, ttnn.ROW_MAJOR_LAYOUT)


def down(tensor):
    host = ttnn.from_device(tensor)
    if host.dtype in (ttnn.bfloat16, ttnn.bfloat8_b, ttnn.bfloat4_b):
        host = ttnn.to_dtype(host, ttnn.float32)
    return host.to_numpy()


def same(tensor, expected):
    np.testing.assert_array_equal(
        down(tensor).astype(np.float64), np.asarray(expected, np.float64), strict=True
    )


def near(tensor, expected, error=2**-6):
    """Within `error` of each value, plus a quarter of that of their typical size."""
    expected = np.asarray(expected, np.float64)
    floor = error / 4 * np.sqrt(np.mean(np.square(expected)))
    np.testing.assert_allclose(down(tensor).astype(np.float64), expected, error, floor)
    assert tuple(tensor.shape) == expected.shape


def near_overall(tensor, expected, error=2**-6):
    """For sums, which may cancel: every value is within `error` of the largest."""
    expected = np.asarray(expected, np.float64)
    np.testing.assert_allclose(
        down(tensor).astype(np.float64), expected, 0, error * np.abs(expected).max()
    )
    assert tuple(tensor.shape) == expected.shape
