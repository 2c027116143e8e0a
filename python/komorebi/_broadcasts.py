"""The numbers that `km::Broadcast` needs on each core. Public in `komorebi.layout`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import as_span, pair, whole
from komorebi._release import is_later

if TYPE_CHECKING:
    from komorebi.islands import Graph
    from komorebi.layout import Group, Nocs

BROADCAST_NONE = 0xFF
BROADCAST_CORES_MAX = 16
BROADCAST_WINDOW_MAX = 8

_XY = tuple[int, int]
_FIELDS = (
    "broadcast",
    "group",
    "rank",
    "receivers",
    "sender",
    "mc_start",
    "mc_end",
    "noc",
    "cb",
    "window",
    "pages",
)
_UNCHAINED = {"next": 0xFFFFFFFF, "fed": 0, "from": 0}
_RECT = "rect is (first column, first row, columns, rows)"


@dataclass(frozen=True)
class Broadcast:
    """The cores (x, y) of one broadcast, in the order of rank."""

    cores: tuple[_XY, ...]

    @property
    def sender(self) -> _XY:
        return self.cores[0]


def _four(values: Iterable[int], meaning: str) -> tuple[int, int, int, int]:
    try:
        a, b, c, d = (whole(value, meaning) for value in values)
    except (TypeError, ValueError):
        raise ValueError(f"{meaning}, none of them negative; not {values!r}") from None
    return a, b, c, d


def _by_rows(along: str) -> bool:
    if along not in ("row", "column"):
        raise ValueError(f"along is 'row' or 'column', not {along!r}")
    return along == "row"


def _pairs(values: Iterable[_XY], what: str) -> list[_XY]:
    return [pair(value, what) for value in values]


def broadcasts(
    grid: _XY, grid_panels: Sequence[_XY], rect: Sequence[int], along: str, noc: int
) -> list[Broadcast]:
    """One broadcast for each column of `rect`, or for each row and panel."""
    lines = _blackhole.broadcasts(
        pair(grid, "grid"),
        _pairs(grid_panels, "a panel"),
        _four(rect, _RECT),
        _by_rows(along),
        whole(noc, "noc"),
    )
    return [Broadcast(tuple(cores)) for cores in lines]


def broadcast_rect(
    broadcast: Broadcast, noc0: Mapping[_XY, _XY], noc_xy: Mapping[_XY, _XY], noc: int
) -> _XY | None:
    """The corners of the multicast, each as x + (y << 16); None for a lone core."""
    cores = _pairs(broadcast.cores, "a core")
    return _blackhole.broadcast_rect(cores, dict(noc0), dict(noc_xy), whole(noc, "noc"))


def broadcast_args(
    grid: _XY,
    grid_panels: Sequence[_XY],
    group: "Group | Sequence[int]",
    rect: Sequence[int],
    along: str,
    noc: int,
    noc0: Mapping[_XY, _XY],
    noc_xy: Mapping[_XY, _XY],
    buffer: Sequence[int],
    *,
    split_panels: bool = False,
) -> dict[int, dict[str, int]]:
    """The fields of `km::BroadcastArgs`, in order, for each core of `group`.

    `buffer` is (broadcast id, buffer index, window, pages a block). A row that crosses from one
    panel into the next is refused, unless `split_panels` or SUNFLECK_KOMOREBI=0.6 asks for one
    broadcast in each.
    """
    by_core = _blackhole.broadcast_args(
        pair(grid, "grid"),
        _pairs(grid_panels, "a panel"),
        dict(noc0),
        dict(noc_xy),
        pair(as_span(group), "group") if isinstance(group, Sequence) else group._span(),
        _four(rect, _RECT),
        _by_rows(along),
        whole(noc, "noc"),
        _four(buffer, "buffer is (broadcast id, buffer index, window, pages)"),
        bool(split_panels),
    )
    later = _UNCHAINED if is_later() else {}
    return {
        core: dict(zip(_FIELDS, values, strict=True)) | later for core, values in by_core.items()
    }


def island_broadcast_args(
    graph: "Graph",
    nocs: "Nocs",
    group: Sequence[int],
    rects: Mapping[int, Sequence[int]],
    along: str,
    noc: int,
    buffer: Sequence[int],
) -> dict[int, dict[str, int]]:
    """The same by flat rank, for one broadcast through several islands.

    `rects` gives each of them its one row or column, in the order in which they pass a block on.
    """
    if not is_later():
        raise ValueError("a broadcast over islands has the 14 fields of SUNFLECK_KOMOREBI=0.6")
    first, count = pair(as_span(group), "group")
    fields: dict[int, dict[str, int]] = {}
    before = None
    for island in (*rects, *(other for other in range(graph.islands) if other not in rects)):
        base, ranks = graph.first(island), graph.count(island)
        rect = rects.get(island, (0, 0, 1, 1))
        part = broadcast_args(
            nocs.grid, nocs.panels, (0, ranks), rect, along, noc, nocs.noc0, nocs.noc_xy, buffer
        )
        own = {
            base + core: words | {"group": first | count << 16, "sender": base + words["sender"]}
            for core, words in part.items()
        }
        members = [rank for rank, words in own.items() if words["rank"] != BROADCAST_NONE]
        senders = [rank for rank in members if own[rank]["rank"] == 0]
        if island not in rects:
            own[members[0]]["rank"] = BROADCAST_NONE
        elif len(senders) != 1 or not first <= min(members) <= max(members) < first + count:
            raise ValueError(
                f"island {island}'s rect is not one line of one panel, inside the group"
            )
        else:
            if before is not None:
                if fields[before]["receivers"] >= BROADCAST_CORES_MAX - 1:
                    raise ValueError("a part that passes blocks on has at most 15 cores")
                fields[before]["next"] = senders[0]
                own[senders[0]] |= {"fed": 1, "from": before}
            before = senders[0]
        fields |= own
    return {rank: fields[rank] for rank in range(first, first + count)}
