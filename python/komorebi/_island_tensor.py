"""A tensor whose pages are split over islands, or copied to each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import AnyArray
from _sunfleck_native.coerce import as_span, pair, whole
from _sunfleck_native.errors import KomorebiError
from komorebi import layout as layouts
from komorebi._tensor import Tensor, given_shape
from komorebi.formats import padded_shape

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from komorebi._islands import IslandsSession


@dataclass(frozen=True)
class Placement:
    """`parts` has each island's (first, count) along dimension `split`, counted in pages.

    `split` is None for copies. `group` is the ranks whose shares the islands hold.
    """

    split: int | None
    group: tuple[int, int]
    parts: tuple[tuple[int, int], ...]


class IslandsTensor(Tensor):
    """`parts` has a tensor of each island, or None where that holds no page."""

    _session: "IslandsSession"

    def __init__(
        self,
        session: "IslandsSession",
        shape: Any,
        dtype: str,
        layout: str,
        shard_grid: Any,
        split: int | None,
        group: Any,
    ) -> None:
        self._given_shape = given_shape(shape)
        self.shape = padded_shape(self._given_shape, layout)
        self._session = session
        sides = (32, 32) if layout == "tile" else (self.shape[-1] if self.shape else 1,)
        self._sides = ((1,) * len(self.shape) + sides)[len(sides) :]
        self._grid = [
            extent // max(side, 1) for extent, side in zip(self.shape, self._sides, strict=True)
        ]
        self.placement = self._place(split, group, shard_grid is not None)
        self.parts: list[Any] = [
            Tensor(session, self._shape_of(count), dtype, layout, shard_grid, island)
            if count
            else None
            for island, (_, count) in enumerate(self.placement.parts)
        ]
        sample = next(part for part in self.parts if part is not None)
        self._native = sample._native
        self.dtype, self.layout, self.shard_grid = sample.dtype, layout, sample.shard_grid
        self.page_bytes, self.aligned_page_bytes = sample.page_bytes, sample.aligned_page_bytes
        self.pages = math.prod(self._grid)
        self.nbytes = self.pages * self.page_bytes
        self.in_dram = sample.in_dram
        natives = [part and part._native for part in self.parts]
        self._joined = session._native.join(natives, self.placement.split) if self.in_dram else None
        if not self.in_dram and len({part.address for part in self.parts}) != 1:
            raise KomorebiError(
                "the islands' L1 is not free at one address; free their own tensors"
            )

    def _place(self, split: int | None, group: Any, is_sharded: bool) -> Placement:
        graph = self._session.graph
        first, count = (0, graph.ranks) if group is None else pair(as_span(group), "group")
        if not (count and first + count <= graph.ranks):
            raise ValueError(f"group ({first}, {count}) is not inside {graph.ranks} ranks")
        if not self.shape or 0 in self.shape:
            raise ValueError(
                f"a tensor needs a dimension and an element; the shape is {self.shape}"
            )
        if split is None:
            return Placement(None, (first, count), ((0, self._grid[0]),) * graph.islands)
        if not -len(self.shape) <= split < len(self.shape):
            raise ValueError(f"split={split} is no dimension of the shape {self.shape}")
        extent = self._grid[split]
        if is_sharded and extent % graph.islands:
            raise ValueError(f"a sharded tensor has a row for each core of {graph.islands} islands")

        def start(island: int) -> int:
            if is_sharded:
                return extent // graph.islands * island
            rank = max(graph.first(island) - first, 0) if island < graph.islands else count
            return layouts.partition(extent, rank, count).start if rank < count else extent

        parts = tuple((start(i), start(i + 1) - start(i)) for i in range(graph.islands))
        return Placement(split % len(self.shape), (first, count), parts)

    def _shape_of(self, count: int) -> tuple[int, ...]:
        split = self.placement.split or 0
        return (*self.shape[:split], count * self._sides[split], *self.shape[split + 1 :])

    @property
    def address(self) -> int:
        """The word for `km::Tensor`: over islands, a reference and no address of a bank."""
        return self._native.address() if self._joined is None else self._joined.address()

    def placement_args(self) -> list[int]:
        """None are needed: `km::Tensor` finds the split through `address`."""
        return []

    def _pieces(self, first: int, count: int) -> "Iterator[tuple[Tensor, int, NDArray[Any]]]":
        """Each part with some of these pages, the first of them in it, and their places."""
        numbers = np.arange(self.pages).reshape(self._grid)
        for part, (start, length) in zip(self.parts, self.placement.parts, strict=True):
            held = numbers.take(range(start, start + length), self.placement.split or 0).reshape(-1)
            low, high = np.searchsorted(held, (first, first + count))
            if high > low:
                yield part, int(low), held[low:high] - first

    def _read_raw(self, session: _blackhole.Session, first: int, out: "NDArray[np.uint8]") -> None:
        for part, start, places in self._pieces(first, len(out)):
            pages = np.empty((len(places), self.page_bytes), np.uint8)
            part._read_raw(session, start, pages)
            out[places] = pages
            if self.placement.split is None:
                return

    def _write_raw(self, session: _blackhole.Session, first: int, raw: "NDArray[np.uint8]") -> None:
        count, rest = divmod(len(raw), self.page_bytes)
        if rest:
            raise ValueError(f"{len(raw)} bytes are not whole pages of {self.page_bytes}")
        if first + count > self.pages:
            raise KomorebiError(
                f"{count} pages from page {first} are not inside a tensor of {self.pages}"
            )
        for part, start, places in self._pieces(first, count):
            part._write_raw(session, start, raw.reshape(count, -1)[places])

    def read(self) -> "NDArray[Any]":
        """The values, put together from the islands. Of copies, the first island's."""
        if self.placement.split is None:
            return np.asarray(self.parts[0].read())
        return np.concatenate([part.read() for part in self.parts if part], self.placement.split)

    def write(self, data: AnyArray) -> None:
        array = self._checked(data)
        if array.shape != self.shape:
            array = np.pad(
                array, [(0, a - b) for a, b in zip(self.shape, array.shape, strict=True)]
            )
        split = self.placement.split or 0
        side = self._sides[split]
        for part, (start, count) in zip(self.parts, self.placement.parts, strict=True):
            if part is not None:
                part.write(
                    array[(slice(None),) * split + (slice(start * side, (start + count) * side),)]
                )

    def free(self) -> None:
        self._joined = None
        for part in filter(None, self.parts):
            part.free()


def split_of(split: Any, group: Any, like: Any, copy: bool) -> tuple[int | None, Any]:
    """The dimension, or None for copies, and the group."""
    if (like is not None and (split is not None or group is not None or copy)) or (
        copy and split is not None
    ):
        raise ValueError("give a tensor like=, or copy=True, or split= and group=")
    if isinstance(like, IslandsTensor):
        return like.placement.split, like.placement.group
    if isinstance(group, layouts.Group):
        group = group.first, group.count
    if split is not None:
        whole(abs(split), "split")
    return None if copy else split or 0, group if like is None else like
