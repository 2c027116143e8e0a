"""What the cores keep about their commands."""

from typing import TYPE_CHECKING

import numpy as np

from _sunfleck_native.arrays import AnyArray, real_array
from komorebi._events import ROLES, Trace

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["ROLES", "Trace", "wrap"]


def wrap(delta: AnyArray) -> "NDArray[np.int64]":
    """Differences between readings of a 32-bit clock."""
    return real_array(delta, "delta").astype(np.int64) % (1 << 32)
