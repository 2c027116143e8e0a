"""``python -m sunfleck.workloads``: one transformer block, with each step's card time and error."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

import numpy as np

import komorebi as km
from sunfleck.workloads._matrix import FIDELITIES, TILE_BYTES
from sunfleck.workloads._transformer import BlockWeights, transformer_block


def _size(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")
    return int(text)


def _main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m sunfleck.workloads",
        description="Run one transformer block with random weights on the software Blackhole card.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--format", choices=list(TILE_BYTES), default="bfloat16", help="of weights and activations")
    add("--fidelity", choices=FIDELITIES, default="HiFi4", help="of the matrix products")
    add("--tokens", type=_size, default=512, help="length of the sequence")
    add("--width", type=_size, default=512, help="numbers for each token")
    add("--heads", type=_size, default=8, help="attention heads")
    add("--hidden", type=_size, default=1408, help="width of the SwiGLU layer")
    options = parser.parse_args(arguments)

    try:
        weights = BlockWeights.random(options.width, options.heads, options.hidden)
        x = np.random.default_rng(1).normal(size=(options.tokens, options.width))
        with km.Session() as session:
            report = transformer_block(
                session, x, weights, format=options.format, fidelity=options.fidelity
            )
    except (ValueError, MemoryError, km.KomorebiError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    print(f"{options.tokens} tokens of width {options.width}, {options.format}, {options.fidelity}")
    print(report)


if __name__ == "__main__":
    _main()
