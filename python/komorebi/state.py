"""What the cores keep about their commands."""

from typing import TYPE_CHECKING

import numpy as np

from komorebi._events import ROLES, Trace

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["ROLES", "Trace", "wrap"]


def wrap(delta: "ArrayLike") -> "NDArray[np.int64]":
    """Differences between readings of a 32-bit clock."""
    return np.asarray(delta).astype(np.int64) % (1 << 32)
