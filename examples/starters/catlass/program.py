"""Builds the CATLASS matmul, and runs it on a software Atlas A2."""

import os
import sys
from pathlib import Path

import numpy as np
import runner


def include_flags():
    """A checkout's templates take the place of Sunfleck's."""
    if not (checkout := os.environ.get("CATLASS_DIR")):
        return []
    if not Path(checkout, "include/catlass").is_dir():
        sys.exit(f"CATLASS_DIR is {checkout}, which has no include/catlass; name a checkout")
    return ["-I", Path(checkout, "include").resolve()]


def matmul(a, b):
    """Returns a @ b in float16."""
    (m, k), (rows_of_b, n) = a.shape, b.shape
    if k != rows_of_b or 0 in (m, n, k):
        raise ValueError(f"give M x K and K x N, with no size 0; not {a.shape}, {b.shape}")
    program = runner.build("main.cpp", include_flags())
    return runner.run(program, [m, n, k], [a, b], np.float16).reshape(m, n)


if __name__ == "__main__":
    product = matmul(np.ones((1024, 512)), np.ones((512, 1024)))
    print(f"each sum is {product[0, 0]}")
