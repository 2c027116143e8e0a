"""C programs on the X280 clusters: their descriptions, and their part of a run."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from _sunfleck_native import _blackhole, descriptions
from _sunfleck_native.arrays import is_array, raw_bytes
from _sunfleck_native.coerce import StrPath, whole, words
from _sunfleck_native.errors import KomorebiError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from komorebi._run import Run

HostFallback = Callable[[dict[str, Any], list[int], "Run"], tuple[int, Iterable[int]]]


def _contents(name: str, value: Any) -> tuple[int, bytes]:
    """A region's size, and its first bytes."""
    if is_array(value) or isinstance(value, bytes | bytearray):
        data = raw_bytes(value, f"region {name!r}").tobytes()
        return len(data), data
    return whole(value, f"region {name!r}, unless it is an array,", 64), b""


def native_regions(regions: Mapping[str, Any]) -> list[_blackhole.Region]:
    return [
        _blackhole.Region(str(name), *_contents(name, value)) for name, value in regions.items()
    ]


@dataclass(eq=False)
class Thread:
    """What `Program.thread` was given. See docs/threads.md for each field."""

    sources: list[StrPath]
    regions: dict[str, Any]
    words: list[int] = field(default_factory=list)
    handlers: Any = None
    deadline: float = 10.0
    shared: Iterable[str] = ()
    includes: Iterable[StrPath] = ()
    defines: Mapping[str, Any] | None = None
    prefetch: str = "documented"
    host_fallback: HostFallback | None = None
    cluster: int = 1
    _lead: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        if self.prefetch not in ("documented", "keep"):
            raise ValueError(f"prefetch is 'documented' or 'keep', not {self.prefetch!r}")
        if not 1 <= self.cluster <= 3:
            raise ValueError(f"cluster {self.cluster}: work clusters are 1 to 3")
        is_one = isinstance(self.sources, str | os.PathLike)
        self.sources = [self.sources] if is_one else list(self.sources)  # type: ignore[list-item]
        self.regions = dict(self.regions)
        self.words = words(self.words, "a thread's words")
        self.shared = tuple(self.shared)
        if isinstance(self.handlers, str | os.PathLike):
            self.handlers = _blackhole.handlers(Path(self.handlers))
        self.handlers = dict(self.handlers or {})
        self._native().validate()

    def _native(self) -> _blackhole.Thread:
        if not all(0 <= word < 1 << 32 for word in self.words):
            raise ValueError("words are 32-bit unsigned")
        thread = _blackhole.Thread()
        thread.cluster = self.cluster
        thread.lead = self._lead
        thread.sources = [Path(source) for source in self.sources]
        thread.regions = native_regions(self.regions)
        thread.words = words(self.words)
        thread.handlers = {
            str(name): whole(number, f"handler {name!r}") for name, number in self.handlers.items()
        }
        thread.deadline = float(self.deadline)
        thread.shared = [str(name) for name in self.shared]
        thread.includes = [Path(folder) for folder in self.includes]
        thread.defines = descriptions.macros(self.defines or {}, bool)
        return thread


class ThreadResult(NamedTuple):
    """How `kmx_main` ended. See docs/threads.md for each field."""

    ran: bool
    state: str
    error: str
    code: int
    words: list[int]
    where: int
    where_microseconds: float
    microseconds: float
    stuck: bool
    detail: str


class Regions:
    """Where a thread's regions are."""

    def __init__(self, native: _blackhole.Run, number: int) -> None:
        self._native = native
        self._number = number

    def address(self, name: str) -> tuple[int, int]:
        """(bank, address), for `get_noc_addr_from_bank_id<true>`."""
        return self._native.region(self._number, name)[:2]


class ThreadRun:
    """A thread of a run."""

    def __init__(self, native: _blackhole.Run, number: int, thread: Thread) -> None:
        self._native = native
        self._number = number
        self.cluster = thread.cluster
        self.regions = Regions(native, number)

    def read(self, name: str) -> "NDArray[np.uint8]":
        """The region's bytes, after `run.stop()`."""
        data = np.empty(self._native.region(self._number, name)[2], np.uint8)
        self._native.read_region(self._number, name, data)
        return data

    def write(self, name: str, data: Any, offset: int = 0, barrier: bool = True) -> None:
        """Writes DRAM, past the thread's cache. The bytes have landed on return, barrier or not."""
        raw = raw_bytes(data, "data").tobytes()
        self._native.write_region(self._number, name, raw, whole(offset, "offset", 64))

    def _result(self, run: "Run", timeout: float) -> ThreadResult:
        native = run._advance(self._native.thread_result, self._number, timeout)
        return ThreadResult(*native.fields())


class HostThreadRun(ThreadRun):
    """A thread's `host_fallback`, which runs when its result is first asked for."""

    def __init__(self, native: _blackhole.Run, thread: Thread, memory: dict[str, Any]) -> None:
        """`memory` has the shared regions, as `host_regions` gives them."""
        self._native = native
        self._thread = thread
        self._memory = host_regions(thread.regions) | {name: memory[name] for name in thread.shared}
        self._outcome: ThreadResult | None = None
        self.cluster = thread.cluster

    def __getattr__(self, name: str) -> Any:
        if name == "regions":
            raise KomorebiError('with thread="host" the regions are on the host, at no address')
        raise AttributeError(name)

    def read(self, name: str) -> "NDArray[np.uint8]":
        if self._native.is_live():
            raise KomorebiError("regions are read after run.stop()")
        return self._memory[name][0].copy()

    def write(self, name: str, data: Any, offset: int = 0, barrier: bool = True) -> None:
        raw = raw_bytes(data, "data")
        region = self._memory[name][0]
        if not 0 <= offset <= len(region) - len(raw):
            raise ValueError(f"{len(raw)} bytes at offset {offset} are not inside region {name!r}")
        region[offset : offset + len(raw)] = raw

    def _result(self, run: "Run", timeout: float) -> ThreadResult:
        if self._outcome is None:
            assert self._thread.host_fallback is not None
            regions = {name: views[1] for name, views in self._memory.items()}
            code, reported = self._thread.host_fallback(regions, list(self._thread.words), run)
            self._outcome = ThreadResult(
                True, "done", "none", int(code), words(reported), 0, 0.0, 0.0, False, "on the host"
            )
        return self._outcome


def host_regions(regions: Mapping[str, Any]) -> "dict[str, tuple[NDArray[np.uint8], NDArray[Any]]]":
    """Each region as bytes, and the same memory as words."""
    views = {}
    for name, value in regions.items():
        size, data = _contents(name, value)
        memory = np.zeros(-(-size // 4), np.uint32)
        memory.view(np.uint8)[: len(data)] = np.frombuffer(data, np.uint8)
        views[name] = memory.view(np.uint8)[:size], memory
    return views
