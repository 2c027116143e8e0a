"""Builds the AscendC operator, and runs it on a software Atlas A2."""

import numpy as np
import runner


def swiglu(gate, value):
    """Returns silu(gate) * value in float32."""
    if gate.shape != value.shape or gate.size == 0:
        raise ValueError(f"give two arrays of one shape, not empty: {gate.shape}, {value.shape}")
    out = runner.run(runner.build("main.asc"), [gate.size], [gate, value], np.float32)
    return out.reshape(gate.shape)


if __name__ == "__main__":
    out = swiglu(np.full((512, 4096), 1.0), np.full((512, 4096), 2.0))
    print(f"silu(1) * 2 = {out[0, 0]:.4f}")
