"""Decodes raw pages, as `Session.read` gives them."""

from typing import TYPE_CHECKING

import numpy as np

from _sunfleck_native.arrays import AnyArray, raw_bytes
from komorebi import formats

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["untilize_bf16"]


def untilize_bf16(raw_pages: AnyArray, rows: int, cols: int) -> "NDArray[np.float32]":
    """The matrix that these bfloat16 tiles hold."""
    bits = raw_bytes(raw_pages, "raw_pages").view(np.uint16)
    return formats.bf16_values(formats.untilize(bits, rows, cols))
