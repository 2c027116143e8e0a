"""The options of routed messages. Public in `komorebi.program` and `komorebi.layout`."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, SupportsIndex

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import StrPath, pair, whole
from komorebi._release import is_later


class Quota(str):
    """The rule, "grid" or "group". Called with a number of cores, it gives each rank's quota."""

    options: "Dynamic"

    def __call__(self, cores: int) -> int:
        return self.options.max_live // max(self.options.ranks(cores), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


@dataclass(frozen=True)
class Dynamic:
    """What `Program.dynamic` was given. See docs/talk.md for each option.

    `handlers` may be given as one number, by position or as `handler`.
    """

    handlers: Any = ()
    message_bytes: int = 64
    max_live: int = 65536
    queue_messages: int = 65536
    bins: int = 16
    idle_cycles: int = 20000
    counters: int = 2
    body_bytes: int = 0
    flush_age: int = 500
    quota: Any = None
    parts: tuple[StrPath, ...] | None = None
    direct: Any = None
    x280_ranks: int = 0
    x280_cluster: int = 1
    hold_links: bool = False
    handler: int = field(default=0, kw_only=True, repr=False, compare=False)

    def __post_init__(self) -> None:
        handlers = (
            (self.handlers,) if isinstance(self.handlers, SupportsIndex) else tuple(self.handlers)
        )
        handlers = handlers or ((self.handler,) if self.handler else ())
        rule = self.quota if self.quota is not None else "group" if is_later() else "grid"
        if rule not in ("grid", "group"):
            raise ValueError(f"quota is 'grid' or 'group', not {rule!r}")
        quota = Quota(rule)
        quota.options = self
        vars(self).update(handlers=handlers, handler=handlers[0] if handlers else 0, quota=quota)
        try:
            self._native().validate()
        except TypeError as error:
            raise ValueError(str(error)) from None

    def ranks(self, cores: int) -> int:
        """How many of a group's cores take messages."""
        return cores - self.counters

    def check(self, cores: int, dram_bytes: int, depth: int) -> None:
        """Raises ValueError unless the options suit each other and the card, as `load` does."""
        self._native().check(
            whole(cores, "cores"), whole(dram_bytes, "dram_bytes", 64), whole(depth, "depth")
        )

    def _native(self) -> _blackhole.Dynamic:
        numbers = [whole(getattr(self, own.name), own.name) for own in fields(self)[1:9]]
        handlers = [whole(handler, "a handler") for handler in self.handlers]
        native = _blackhole.Dynamic(handlers, numbers, self.quota == "group")
        native.parts = [Path(part) for part in self.parts or ()]
        direct = self.direct or ()
        if isinstance(direct, Mapping):
            direct = [(sender, receiver) for sender in direct for receiver in direct[sender]]
        if all(isinstance(item, SupportsIndex) for item in direct):
            native.direct_offsets = [operator.index(offset) for offset in direct]
        else:
            native.direct_pairs = [pair(item, "a direct sender and receiver") for item in direct]
        native.x280_ranks = whole(self.x280_ranks, "x280_ranks")
        native.x280_cluster = whole(self.x280_cluster, "x280_cluster")
        native.hold_links = bool(self.hold_links)
        return native


def known_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options that `Dynamic` has. Any other is refused, unless it is `stamps` and off."""
    known = [own.name for own in fields(Dynamic)[1:-1]]
    if options.pop("stamps", False):
        raise ValueError(
            "stamps= is for profiling stamps, which Sunfleck does not model; use sunfleck profile"
        )
    for name in options:
        if name not in known:
            raise ValueError(f"dynamic has no option {name!r}; it has {', '.join(known)}")
    return options


@dataclass(frozen=True)
class CounterTiles:
    """The cores of a run of routed messages, by index."""

    workers: range
    counters: range
    counter_of: dict[int, int]
    """The counter that holds each worker's tail."""
    serves: dict[int, tuple[int, ...]]
    """Each counter's workers."""


def counter_tiles(first: int, count: int, counter_count: int = 2) -> CounterTiles:
    """Which cores of the group (first, count) take messages, and which keep the counters."""
    if not 1 <= whole(counter_count, "counter_count") < whole(count, "count"):
        raise ValueError(
            f"a group of {count} cores cannot have {counter_count} counters and a rank"
        )
    cores = range(whole(first, "first"), first + count)
    workers, counters = cores[:-counter_count], cores[-counter_count:]
    return CounterTiles(
        workers,
        counters,
        {core: counters[rank % counter_count] for rank, core in enumerate(workers)},
        {core: tuple(workers[index::counter_count]) for index, core in enumerate(counters)},
    )
