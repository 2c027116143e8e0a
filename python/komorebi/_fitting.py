"""Refuses the values that a format would turn into others."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Looked at this many at a time, so that no second copy of a large array is made.
_CHUNK_VALUES = 1 << 16


def require_fit(array: "NDArray[Any]", dtype: str) -> None:
    """Rounding to a float format is expected; wrapping, cutting and overflowing are not."""
    is_integer = "int" in dtype
    # The other float formats have the range of float32.
    held = np.dtype(dtype if is_integer or dtype == "float16" else "float32")
    if array.size == 0 or np.can_cast(array.dtype, held):
        return
    if array.dtype.kind in "iu" and not _misfits(np.array([array.min(), array.max()]), held).any():
        return
    for chunk in np.nditer(
        array, ["external_loop", "buffered", "refs_ok"], buffersize=_CHUNK_VALUES
    ):
        values = np.asarray(chunk)
        if (wrong := _misfits(values, held)).any():
            limits = np.iinfo(held) if is_integer else np.finfo(held)
            raise ValueError(
                f"{values[wrong][0]} does not fit {dtype}, which holds "
                f"{'whole numbers' if is_integer else 'numbers'} from {limits.min} to "
                f"{limits.max}. Choose another dtype, or convert the array with astype first"
            )


def _misfits(values: "NDArray[Any]", held: "np.dtype[Any]") -> "NDArray[np.bool_]":
    wide = values.astype(np.float64, copy=False)  # Exact over the range of every integer format.
    if held.kind == "f":
        with np.errstate(over="ignore"):
            return np.asarray(np.isinf(wide.astype(held)) & np.isfinite(wide))
    limits = np.iinfo(held)
    return np.asarray((wide < limits.min) | (wide > limits.max) | (wide != np.floor(wide)))
