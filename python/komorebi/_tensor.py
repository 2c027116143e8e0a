"""Memory on the card."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import AnyArray, CardArray, dtype_name, real_array
from _sunfleck_native.coerce import pair, whole
from _sunfleck_native.descriptions import TensorHolder
from komorebi._fitting import require_fit
from komorebi.formats import value_type

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from komorebi._session import Session

# Values are converted this many at a time, so that no second copy of a large array is made.
_CHUNK_VALUES = 1 << 18


def given_shape(shape: Any) -> tuple[int, ...]:
    extents = shape if np.ndim(shape) else (shape,)
    return tuple(whole(extent, "a dimension", 64) for extent in extents)


class Tensor(TensorHolder, CardArray):
    """A tensor in DRAM or in the cores' L1. It is freed when this object goes."""

    def __init__(
        self,
        session: "Session",
        shape: Any,
        dtype: str,
        layout: str,
        shard_grid: Any,
        island: int = 0,
    ) -> None:
        if layout not in ("row", "tile"):
            raise ValueError(f"layout {layout!r} is unknown; use 'row' or 'tile'")
        self._given_shape = given_shape(shape)
        self._session = session
        self.dtype = _blackhole.dtype_name(dtype_name(dtype))
        self.layout = layout
        self.shard_grid = None if shard_grid is None else pair(shard_grid, "shard_grid")
        self._native = session._native.empty(
            self._given_shape, self.dtype, layout == "tile", self.shard_grid, island
        )
        self.shape = tuple(self._native.shape())
        """With its padding."""
        self.pages = self._native.pages()
        self.page_bytes = self._native.page_bytes()
        self.aligned_page_bytes = self._native.aligned_page_bytes()
        self.nbytes = self.pages * self.page_bytes
        self.in_dram = shard_grid is None

    @property
    def address(self) -> int:
        """The same offset in every DRAM bank, or in every core's L1."""
        return self._native.address()

    def accessor_args(self) -> list[int]:
        """The words of `TensorAccessorArgs`."""
        return self._native.accessor_args()

    tensor_args = accessor_args

    def read(self) -> "NDArray[Any]":
        """The values, in the padded shape. Float formats come back as float32."""
        values = np.empty(self.shape, value_type(self.dtype))
        self._native.read(values)
        return values

    def read_bytes(self) -> "NDArray[np.uint8]":
        """The raw pages, as `[pages, page_bytes]`."""
        self._session._native.require_idle("tensor.read_bytes")
        return self._session.read(self)[0]

    def _read_raw(self, session: _blackhole.Session, first: int, out: "NDArray[np.uint8]") -> None:
        session.read(self._native, first, out)

    def _write_raw(self, session: _blackhole.Session, first: int, raw: "NDArray[np.uint8]") -> None:
        session.write(self._native, first, raw)

    def _checked(self, data: AnyArray) -> "NDArray[Any]":
        array = real_array(data, "data")
        if array.shape not in (self.shape, self._given_shape):
            raise ValueError(f"data of shape {array.shape} does not fit a tensor of {self.shape}")
        require_fit(array, self.dtype)
        return array

    def write(self, data: AnyArray) -> None:
        """Replaces the values with those of an array of this shape, padded or not."""
        array = self._checked(data)
        values = value_type(self.dtype)
        if array.shape != self.shape:
            self._native.write(np.ascontiguousarray(array, values))
            return
        rows = array.reshape(-1, self.shape[-1])
        step = 32 * math.ceil(_CHUNK_VALUES / 32 / self.shape[-1])
        for first in range(0, len(rows), step):
            self._native.write_rows(first, np.ascontiguousarray(rows[first : first + step], values))

    def free(self) -> None:
        self._native.free()

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape}, dtype={self.dtype!r}, layout={self.layout!r})"
