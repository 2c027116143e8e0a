"""bfloat16 and the tile layout, on the host."""

from typing import TYPE_CHECKING, Any

import numpy as np

from _sunfleck_native import _blackhole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["bf16_bits", "bf16_values", "tilize", "untilize"]


def bf16_bits(values: "ArrayLike") -> "NDArray[np.uint16]":
    """Rounds to nearest even. NaN becomes 0x7FC0."""
    floats = np.asarray(values, np.float32, order="C")
    bits = np.empty(floats.shape, np.uint16)
    _blackhole.bf16_bits(floats, bits)
    return bits


def bf16_values(bits: "ArrayLike") -> "NDArray[np.float32]":
    halves = np.asarray(bits, np.uint16, order="C")
    values = np.empty(halves.shape, np.float32)
    _blackhole.bf16_values(halves, values)
    return values


def _retile(to_tiles: bool, array: "NDArray[Any]", rows: int, columns: int) -> "NDArray[Any]":
    if array.dtype.hasobject or min(rows, columns) < 0 or array.size != rows * columns:
        raise ValueError(f"{array.size} {array.dtype} values are not {rows} x {columns} numbers")
    source = np.ascontiguousarray(array).reshape(-1)
    result = np.empty_like(source)
    _blackhole.retile(
        to_tiles, source.view(np.uint8), rows, columns, array.itemsize, result.view(np.uint8)
    )
    return result


def tilize(array: "ArrayLike") -> "NDArray[Any]":
    """`[tiles, 1024]`: tiles row by row, each in the order of its four faces."""
    matrix = np.asarray(array)
    if matrix.ndim < 2 or matrix.shape[-2] % 32 != 0:
        raise ValueError(f"shape {matrix.shape} is not a whole number of 32 x 32 tiles")
    return _retile(True, matrix, int(np.prod(matrix.shape[:-1])), matrix.shape[-1]).reshape(
        -1, 1024
    )


def untilize(tiles: "ArrayLike", rows: int, cols: int) -> "NDArray[Any]":
    """The inverse of `tilize`."""
    return _retile(False, np.asarray(tiles), int(rows), int(cols)).reshape(rows, cols)
