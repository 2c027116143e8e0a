"""bfloat16 and the tile layout, on the host."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import AnyArray, as_array, dtype_name, raw_bytes, real_array
from komorebi._fitting import require_fit

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["bf16_bits", "bf16_values", "from_bytes", "tilize", "to_bytes", "untilize"]


def value_type(dtype: str) -> "np.dtype[Any]":
    """The type in which the host sees values of that format."""
    return np.dtype(dtype if "int" in dtype else "float32")


def padded_shape(shape: Sequence[int], layout: str) -> tuple[int, ...]:
    if layout not in ("row", "tile"):
        raise ValueError(f"layout {layout!r} is unknown; use 'row' or 'tile'")
    if layout == "tile" and len(shape) < 2:
        raise ValueError(
            f"the tile layout needs two dimensions or more; the shape is {tuple(shape)}"
        )
    padded = 2 if layout == "tile" else 0
    return tuple(
        -(-n // 32) * 32 if axis >= len(shape) - padded else n for axis, n in enumerate(shape)
    )


def _pages(shape: tuple[int, ...], dtype: str, layout: str) -> tuple[int, int, int]:
    """The rows and columns of a padded tensor, and its bytes."""
    if not shape or 0 in shape:
        raise ValueError(f"a tensor needs a dimension and an element; the shape is {shape}")
    rows, columns = int(np.prod(shape[:-1])), shape[-1]
    pages = rows * columns // 1024 if layout == "tile" else rows
    return rows, columns, pages * _blackhole.page_bytes(dtype, layout == "tile", columns)


def to_bytes(
    values: AnyArray, dtype: str, layout: str
) -> "tuple[NDArray[np.uint8], tuple[int, ...]]":
    """The bytes of a tensor's pages, one after the other, and its padded shape."""
    dtype = _blackhole.dtype_name(dtype_name(dtype))
    array = real_array(values, "values")
    require_fit(array, dtype)
    shape = padded_shape(array.shape, layout)
    rows, columns, size = _pages(shape, dtype, layout)
    padded = np.zeros(shape, value_type(dtype))
    padded[tuple(map(slice, array.shape))] = array
    raw = np.empty(size, np.uint8)
    _blackhole.to_bytes(padded, rows, columns, dtype, layout == "tile", raw)
    return raw, shape


def from_bytes(raw: AnyArray, shape: Sequence[int], dtype: str, layout: str) -> "NDArray[Any]":
    """The inverse of `to_bytes`, as `Tensor.read` would give it."""
    dtype = _blackhole.dtype_name(dtype_name(dtype))
    values = np.empty(padded_shape(shape, layout), value_type(dtype))
    rows, columns, size = _pages(values.shape, dtype, layout)
    pages = raw_bytes(raw, "raw")
    if pages.size != size:
        raise ValueError(
            f"a {dtype} tensor of shape {values.shape} has {size} bytes, not {pages.size}"
        )
    _blackhole.from_bytes(pages, rows, columns, dtype, layout == "tile", values)
    return values


def bf16_bits(values: AnyArray) -> "NDArray[np.uint16]":
    """Rounds to nearest even. NaN becomes 0x7FC0."""
    floats = np.asarray(real_array(values, "values"), np.float32, order="C")
    bits = np.empty(floats.shape, np.uint16)
    _blackhole.bf16_bits(floats, bits)
    return bits


def bf16_values(bits: AnyArray) -> "NDArray[np.float32]":
    """The inverse of `bf16_bits`. An array of bfloat16 is taken for its bits."""
    given = real_array(bits, "bits")
    is_bfloat16 = given.dtype.name == "bfloat16"
    halves = np.asarray(given.view(np.uint16) if is_bfloat16 else given, np.uint16, order="C")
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


def tilize(array: AnyArray) -> "NDArray[Any]":
    """`[tiles, 1024]`: tiles row by row, each in the order of its four faces."""
    matrix = as_array(array, "array")
    if matrix.ndim < 2 or matrix.shape[-2] % 32 != 0:
        raise ValueError(f"shape {matrix.shape} is not a whole number of 32 x 32 tiles")
    return _retile(True, matrix, int(np.prod(matrix.shape[:-1])), matrix.shape[-1]).reshape(
        -1, 1024
    )


def untilize(tiles: AnyArray, rows: int, cols: int) -> "NDArray[Any]":
    """The inverse of `tilize`."""
    return _retile(False, as_array(tiles, "tiles"), int(rows), int(cols)).reshape(rows, cols)
