"""Decodes raw pages, as `Session.read` gives them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from komorebi import formats

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["untilize_bf16"]


def untilize_bf16(raw_pages: "NDArray[Any]", rows: int, cols: int) -> "NDArray[np.float32]":
    """The matrix that these bfloat16 tiles hold."""
    bits = np.ascontiguousarray(raw_pages).view(np.uint16)
    return formats.bf16_values(formats.untilize(bits, rows, cols))
