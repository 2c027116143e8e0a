"""A product on four cores, at the fidelity that the argument names, and then a sum."""

import sys

import numpy as np
import ttnn

from bench import Bench, down

bench = Bench(ttnn.open_device(device_id=0), np.random.default_rng(0))
left, right = (bench.up(bench.floats((512, 512))) for _ in range(2))
config = ttnn.WormholeComputeKernelConfig(math_fidelity=getattr(ttnn.MathFidelity, sys.argv[1]))
product = ttnn.matmul(left, right, core_grid=ttnn.CoreGrid(y=2, x=2), compute_kernel_config=config)
down(ttnn.add(product, left))
ttnn.close_device(bench.device)
