"""Which policy and tile suit a product whose C has few tiles? Ask the software Atlas A2."""

import numpy as np

import sunfleck

rng = np.random.default_rng(0)
a = rng.standard_normal((1024, 6144), np.float32).astype(np.float16)
b = rng.standard_normal((576, 6144), np.float32).astype(np.float16).T
expected = a.astype(np.float32) @ b.astype(np.float32)

for policy, tile in [
    ("preload", (128, 256, 256)),
    ("preload", (256, 128, 256)),
    ("stream_k", (128, 256, 256)),
]:
    report = sunfleck.time_matmul(a, b, arch="atlas_a2", policy=policy, l1_tile=tile, cores=20)
    np.testing.assert_allclose(report.output, expected, atol=0.01)
    print(f"{policy}, L1 tile {tile}: {report}")
