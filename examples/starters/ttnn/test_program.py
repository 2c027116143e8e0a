import numpy as np
import pytest
import ttnn
from program import feed_forward, open_device, random_inputs


@pytest.fixture(scope="module")
def device():
    device = open_device()
    yield device
    ttnn.close_device(device)


def test_the_block_agrees_with_numpy(device):
    x, up, down = random_inputs()
    expected = np.maximum(x @ up, 0) @ down
    error = feed_forward(device, x, up, down) - expected
    # bfloat16 has 8 bits, and the matrix unit by default uses fewer of them.
    assert np.abs(error).max() < 0.05 * np.abs(expected).max()
