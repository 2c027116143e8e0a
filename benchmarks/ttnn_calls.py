"""Runs in ttnn's Python, for bench_ttnn.py: makes the call that each line names, and times it."""

import sys
import time

import numpy as np
import ttnn

device = ttnn.open_device(device_id=0)
random = np.random.default_rng(0)
small, large = (
    ttnn.to_device(
        ttnn.Tensor(
            random.standard_normal((side, side), "f"), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT
        ),
        device,
    )
    for side in (64, int(sys.argv[1]))
)
hifi2 = ttnn.init_device_compute_kernel_config(device.arch(), math_fidelity=ttnn.MathFidelity.HiFi2)
calls = {
    "add": lambda: ttnn.add(small, small),
    "matmul": lambda: ttnn.matmul(large, large, compute_kernel_config=hifi2),
}
for name in sys.stdin:
    began = time.perf_counter()
    calls[name.strip()]()
    print("seconds", time.perf_counter() - began, flush=True)
ttnn.close_device(device)
