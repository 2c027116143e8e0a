"""The options of routed messages. Public in `komorebi.program` and `komorebi.layout`."""

from dataclasses import dataclass, fields
from typing import Any

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import whole

# Options of later Komorebi releases: the value that turns each off, and what it is for.
_UNMODELLED = {
    "parts": (None, "separately built handlers"),
    "direct": (None, "direct sends"),
    "x280_ranks": (0, "X280 ranks"),
    "x280_cluster": (1, "X280 ranks"),
    "stamps": (False, "profiling stamps"),
}


@dataclass(frozen=True)
class Dynamic:
    """What `Program.dynamic` was given. See docs/talk.md for each option."""

    handlers: tuple[int, ...]
    message_bytes: int = 64
    max_live: int = 65536
    queue_messages: int = 65536
    bins: int = 16
    idle_cycles: int = 20000
    counters: int = 2
    body_bytes: int = 0
    flush_age: int = 500
    quota: str = "grid"

    def __post_init__(self) -> None:
        if self.quota not in ("grid", "group"):
            raise ValueError(f"quota is 'grid' or 'group', not {self.quota!r}")
        try:
            self._native()
        except TypeError as error:
            raise ValueError(str(error)) from None

    @property
    def handler(self) -> int:
        return self.handlers[0]

    def check(self, cores: int, dram_bytes: int, depth: int) -> None:
        """Raises ValueError unless the options suit each other and the card, as `load` does."""
        self._native().check(
            whole(cores, "cores"), whole(dram_bytes, "dram_bytes", 64), whole(depth, "depth")
        )

    def _native(self) -> _blackhole.Dynamic:
        numbers = [whole(getattr(self, field.name), field.name) for field in fields(self)[1:-1]]
        handlers = [whole(handler, "a handler") for handler in self.handlers]
        return _blackhole.Dynamic(handlers, numbers, self.quota == "group")


def refuse_unmodelled(options: dict[str, Any]) -> dict[str, Any]:
    """The options that `Dynamic` has. Any other must be one that is switched off."""
    known = [field.name for field in fields(Dynamic)[1:]]
    for name, value in options.items():
        if name in _UNMODELLED:
            off, purpose = _UNMODELLED[name]
            if value is not off and value != off:
                raise ValueError(f"{name}= is for {purpose}, which Sunfleck does not model")
        elif name not in known:
            raise ValueError(f"dynamic has no option {name!r}; it has {', '.join(known)}")
    return {name: value for name, value in options.items() if name in known}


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
