"""A transformer's feed-forward block in ttnn."""

import sys

import numpy as np
import ttnn


def open_device():
    try:
        return ttnn.open_device(device_id=0)
    except RuntimeError as error:
        if "No chips detected" not in str(error):
            raise
    sys.exit("There is no card here. For the software one, begin the command with: sunfleck run --")


def to_device(array, device, dtype=ttnn.bfloat16):
    host = ttnn.Tensor(np.ascontiguousarray(array, np.float32), dtype, layout=ttnn.TILE_LAYOUT)
    return ttnn.to_device(host, device, memory_config=ttnn.DRAM_MEMORY_CONFIG)


def to_numpy(tensor):
    return ttnn.to_dtype(ttnn.from_device(tensor), ttnn.float32).to_numpy()


def feed_forward(device, x, up, down):
    """Returns relu(x @ up) @ down."""
    x, up, down = (to_device(array, device) for array in (x, up, down))
    hidden = ttnn.linear(x, up)
    hidden = ttnn.relu(hidden)
    return to_numpy(ttnn.linear(hidden, down))


def random_inputs(tokens=64, width=256):
    random = np.random.default_rng(0)
    x = random.standard_normal((tokens, width))
    up = random.standard_normal((width, 4 * width)) / np.sqrt(width)
    down = random.standard_normal((4 * width, width)) / np.sqrt(4 * width)
    return x, up, down


if __name__ == "__main__":
    device = open_device()
    try:
        output = feed_forward(device, *random_inputs())
    finally:
        ttnn.close_device(device)
    print(f"{len(output)} tokens went through the block; the first begins {output[0, :3]}")
