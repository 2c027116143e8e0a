"""The grid of cores, and how work is shared out over it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import pair, whole
from komorebi._broadcasts import (
    BROADCAST_CORES_MAX,
    BROADCAST_NONE,
    BROADCAST_WINDOW_MAX,
    Broadcast,
    broadcast_args,
    broadcast_rect,
    broadcasts,
    island_broadcast_args,
)
from komorebi._dynamic import CounterTiles, counter_tiles

__all__ = [
    "BROADCAST_CORES_MAX",
    "BROADCAST_NONE",
    "BROADCAST_WINDOW_MAX",
    "Broadcast",
    "CounterTiles",
    "Group",
    "Nocs",
    "broadcast_args",
    "broadcast_rect",
    "broadcasts",
    "core_order",
    "counter_tiles",
    "island_broadcast_args",
    "panels",
    "partition",
    "split_range",
]

_XY = tuple[int, int]
_Core = TypeVar("_Core")


def partition(items: range | int, rank: int, count: int) -> range:
    """The share of `items` that `km::partition` gives this rank."""
    span = items if isinstance(items, range) else range(items)
    if span.step != 1:
        raise ValueError(f"{span} has a step; only consecutive items can be partitioned")
    start, length = _blackhole.partition(len(span), whole(rank, "rank"), whole(count, "count"))
    return range(span.start + start, span.start + start + length)


def split_range(total: int, cores: Iterable[_Core] | int) -> dict[_Core | int, tuple[int, int]]:
    """(start, count) of each core's share of `total` items."""
    keys: list[_Core | int] = list(cores if isinstance(cores, Iterable) else range(cores))
    shares = (partition(total, rank, len(keys)) for rank in range(len(keys)))
    return {key: (share.start, len(share)) for key, share in zip(keys, shares, strict=True)}


def core_order(grid: _XY) -> list[_XY]:
    """Every core's (x, y), row by row."""
    return Group(0, grid[0] * grid[1]).cores(grid)


def panels(noc0_x: Iterable[int]) -> list[_XY]:
    """The first and last of each run of columns whose NoC 0 x coordinates are consecutive."""
    return _blackhole.panels([whole(x, "a coordinate") for x in noc0_x])


@dataclass(frozen=True)
class Group:
    """`count` consecutive cores."""

    first: int
    count: int

    def __post_init__(self) -> None:
        if whole(self.count, "a group's count") < 1 or self.first < 0:
            raise ValueError(f"group ({self.first}, {self.count}) needs a first core and a count")

    @property
    def indices(self) -> range:
        return range(self.first, self.first + self.count)

    def cores(self, grid: _XY) -> list[_XY]:
        return _blackhole.group_cores(*self._span(), pair(grid, "grid"))

    def partition(self, items: range | int, rank: int) -> range:
        return partition(items, rank, self.count)

    def rectangles(self, grid: _XY, grid_panels: Sequence[_XY]) -> list[tuple[int, int, int, int]]:
        """Inclusive (x0, y0, x1, y1) that cover the group, none of them across two panels."""
        cuts = [pair(panel, "a panel") for panel in grid_panels]
        return _blackhole.group_rectangles(*self._span(), pair(grid, "grid"), cuts)

    def _span(self) -> tuple[int, int]:
        return pair((self.first, self.count), "a group")


@dataclass(frozen=True)
class Nocs:
    """Where the cores are on the NoCs."""

    grid: _XY
    panels: list[_XY]
    noc0: dict[_XY, _XY]
    """Physical NoC 0 coordinates."""
    noc_xy: dict[_XY, _XY]
    """Translated coordinates, which kernels use."""
    words: tuple[int, ...]
    """Translated x + (y << 16), in core order."""
