"""Multiplies two matrices with plain tt-metal kernels, on a software Blackhole card."""

from pathlib import Path

import numpy as np

import komorebi as km
import sunfleck

KERNELS = Path(__file__).resolve().parent / "kernels"
TILE = 32
BUFFER_TILES = 2


def matmul(a, b, cores=8):
    """Returns a @ b in bfloat16, and the card's time in microseconds."""
    (m, k), (rows_of_b, n) = a.shape, b.shape
    if k != rows_of_b or m % TILE or k % TILE or n % TILE:
        raise ValueError(f"give M x K and K x N, in multiples of {TILE}; not {a.shape}, {b.shape}")
    k_tiles, n_tiles, c_tiles = k // TILE, n // TILE, m * n // TILE**2

    def share(core):
        """The core's first tile of the product, and how many it has."""
        first, end = c_tiles * core // cores, c_tiles * (core + 1) // cores
        return [first, end - first]

    with km.Session() as session:
        left = session.tensor(a, "bfloat16", "tile")
        right = session.tensor(b, "bfloat16", "tile")
        product = session.empty((m, n), "bfloat16", "tile")
        report = sunfleck.launch(
            session,
            name="matmul",
            cores=range(cores),
            buffers=[km.Buffer(cb, "bfloat16", left.page_bytes, BUFFER_TILES) for cb in (0, 1, 16)],
            reader=sunfleck.Kernel(
                KERNELS / "dataflow/reader.cpp",
                compile_args=left.accessor_args() + right.accessor_args(),
                args=lambda core: [left.address, right.address, k_tiles, n_tiles, *share(core)],
            ),
            compute=sunfleck.Kernel(
                KERNELS / "compute/matmul.cpp", args=lambda core: [k_tiles, share(core)[1]]
            ),
            writer=sunfleck.Kernel(
                KERNELS / "dataflow/writer.cpp",
                compile_args=product.accessor_args(),
                args=lambda core: [product.address, *share(core)],
            ),
            compute_config={"fp32_dest_acc_en": True},
        )
        return product.read(), report.microseconds


if __name__ == "__main__":
    product, microseconds = matmul(np.ones((256, 512)), np.ones((512, 256)))
    print(f"each sum is {product[0, 0]}, in {microseconds:.1f} us of card time")
