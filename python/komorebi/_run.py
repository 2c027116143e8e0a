"""A loaded program. Timeouts are card time: the card advances only inside these calls."""

import operator
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, TypeVar, overload

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import whole, words
from _sunfleck_native.errors import CommandTimeout, KernelFailed, KomorebiError
from komorebi import layout
from komorebi._engine_calls import EngineCalls
from komorebi.program import Program

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from komorebi._session import Session

_Result = TypeVar("_Result")
_AnyGroup = Sequence[int] | layout.Group | None


class Event(NamedTuple):
    """How a command ended. A command with `result=True` has `result` in place of `ticks`."""

    handle: int
    kind: str
    auxiliary: int
    ticks: int | None
    result: int | None = None

    @property
    def microseconds(self) -> float:
        """Card time from the command's issue to its leader's acknowledgement."""
        if self.ticks is None:
            raise KomorebiError("a command with result=True brings its result in place of its time")
        return self.ticks / 50

    @property
    def us(self) -> float:
        return self.microseconds


class Trace:
    """What each core noted about the first commands of a run."""

    def __init__(self, native: _blackhole.Trace) -> None:
        self._native = native

    def command(self, handle: int) -> "NDArray[np.int64]":
        """For each rank: the cycles when it took, had written and reported; its ring passes."""
        return np.array(self._native.command(_handle(handle)), np.int64)

    def phases(self, handle: int) -> dict[str, float]:
        """Microseconds from the first core's take to each later stage."""
        return self._native.phases(_handle(handle))

    def lead(self, a: int, b: int) -> float:
        """Microseconds by which command `a` was acknowledged after `b` was first taken."""
        return self._native.lead(_handle(a), _handle(b))


def _handle(handle: SupportsIndex) -> int:
    return whole(handle, "a handle", 64)


class Run(EngineCalls):
    """The kernels of a program, running on every core and waiting for commands."""

    recovery_refused = "Sunfleck does not model recovery: a missed deadline ends the run"
    _wants_recovery = False

    def __init__(self, session: "Session", program: Program, native: _blackhole.Run) -> None:
        self.session = session
        self.program = program
        self._native = native
        self._kept = {}
        self._cores = session.grid[0] * session.grid[1]
        self.recoveries: list[Any] = []
        # Wall seconds in submits, in waits, and in the card's own code.
        self.submit_s = self.wait_s = self.native_s = 0.0

    def submit(
        self,
        handler: str | int,
        group: _AnyGroup | int = None,
        args: Iterable[Any] = (),
        exclusive: bool = False,
        result: bool = False,
        queued: bool = False,
        block: Any = None,
        cluster: Any = None,
    ) -> int:
        """Queues a command for the cores `group` = (first, count), and returns its handle.

        It reaches the card in the next wait. With `queued`, `group` is a count, and the command
        takes the lowest free cores.
        """
        began = time.perf_counter()
        if cluster:
            raise KomorebiError("cluster= is for the X280 cores, which Sunfleck does not model")
        data = b"" if block is None else memoryview(block).tobytes()
        if block is not None and not data:
            raise ValueError("a block has 1 to 1024 bytes, not 0")
        if queued and isinstance(group, SupportsIndex) and np.ndim(group) == 0:
            group = (0, operator.index(group))
        command = self._command(handler, group, args, exclusive, result, queued, data)
        handle = self._native.submit([command])
        self.submit_s += time.perf_counter() - began
        return handle

    def submit_many(
        self,
        handler: str | int,
        firsts: "ArrayLike",
        counts: "ArrayLike",
        args: "ArrayLike | None" = None,
        exclusive: bool = False,
    ) -> range:
        """Queues one command for each first core, count and row of `args`, broadcast together."""
        began = time.perf_counter()
        rows = np.atleast_2d(np.asarray([] if args is None else args))
        columns = np.broadcast_arrays(np.asarray(firsts), np.asarray(counts), np.arange(len(rows)))
        if columns[0].ndim != 1 or rows.ndim != 2:
            raise ValueError("firsts and counts are numbers or 1-D arrays, and args is [n, m]")
        lists = rows.tolist()
        commands = [
            self._command(handler, (first, count), lists[row], exclusive)
            for first, count, row in zip(*(column.tolist() for column in columns), strict=True)
        ]
        first_handle = self._native.submit(commands)
        self.submit_s += time.perf_counter() - began
        return range(first_handle, first_handle + len(commands))

    def _command(
        self,
        handler: str | int,
        group: Any,
        args: Iterable[Any],
        exclusive: bool,
        result: bool = False,
        queued: bool = False,
        block: bytes = b"",
    ) -> _blackhole.Command:
        named = handler if isinstance(handler, str) else whole(handler, "the handler")
        flags = bool(exclusive), bool(result), bool(queued)
        return _blackhole.Command(named, *self._span(group), words(args), *flags, block)

    def _span(self, group: Any) -> tuple[int, int]:
        if group is None:
            return 0, self._cores
        if isinstance(group, layout.Group):
            group = group.first, group.count
        try:
            first, count = map(operator.index, group)
        except (TypeError, ValueError):
            raise ValueError(f"group is a pair (first core, count), not {group!r}") from None
        if not (0 <= first < 1 << 32 and 0 <= count < 1 << 32):
            raise ValueError(f"group ({first}, {count}) is not inside {self._cores} cores")
        return first, count

    def _advance(self, call: Callable[..., _Result], *arguments: Any) -> _Result:
        """Makes a call that runs the card."""
        began = time.perf_counter()
        try:
            return call(*arguments)
        except KernelFailed as error:
            states = self.state()
            error.result = self.result()
            error.cores = [states[core] for core in error._core_numbers]
            if self._wants_recovery and isinstance(error, CommandTimeout):
                error.args = (f"{error}\nrecover=True is refused. {self.recovery_refused}.",)
            raise
        finally:
            seconds = time.perf_counter() - began
            self.wait_s += seconds
            self.native_s += seconds

    @overload
    def wait(self, handles: int, timeout: float = 10.0) -> Event: ...
    @overload
    def wait(self, handles: Iterable[int], timeout: float = 10.0) -> list[Event]: ...
    def wait(self, handles: int | Iterable[int], timeout: float = 10.0) -> Event | list[Event]:
        """The event of a command, or those of several in the order given. Forgets the handles."""
        if not isinstance(handles, Iterable):
            return self.wait([handles], timeout)[0]
        events = self._advance(self._native.wait, list(map(_handle, handles)), float(timeout))
        return [Event(*event.fields()) for event in events]

    def wait_any(self, handles: Iterable[int], timeout: float = 10.0) -> Event:
        """The first event among these commands."""
        event = self._advance(self._native.wait_any, list(map(_handle, handles)), float(timeout))
        return Event(*event.fields())

    def drain(self, timeout: float = 10.0) -> int:
        """Waits for every command. Returns the number of events, which stay readable."""
        return self._advance(self._native.drain, float(timeout))

    def store(self) -> None:
        """Sends the queued commands to the card, and waits for nothing."""
        self._native.store()

    def event(self, handle: int) -> Event | None:
        event = self._native.event(_handle(handle))
        return None if event is None else Event(*event.fields())

    def forget(self, handles: int | Iterable[int]) -> None:
        several = handles if isinstance(handles, Iterable) else [handles]
        self._native.forget(list(map(_handle, several)))

    def sequence(self, handle: int) -> int | None:
        """The dispatcher's number for the command; None before it is issued."""
        return self._native.sequence(_handle(handle))

    def group(self, handle: int) -> tuple[int, int] | None:
        """(first, count); None for a queued command that has no cores yet."""
        return self._native.group(_handle(handle))

    def stop(self, timeout: float = 10.0) -> dict[str, Any]:
        """Waits for every command, lets the kernels return, and gives `result()`."""
        self._advance(self._native.stop, float(timeout))
        return self.result()

    def abort(self) -> None:
        """Ends the run without waiting for its commands."""
        self._native.abort()

    def result(self) -> dict[str, Any]:
        return self._native.result()

    def state(self) -> list[dict[str, Any]]:
        """A dict for each core, after the end of the run."""
        return self._native.state()

    def trace(self) -> Trace | None:
        native = self._native.trace()
        return None if native is None else Trace(native)

    def inspect(self, group: _AnyGroup = None, timeout: float = 10.0) -> list[dict[str, Any]]:
        """The dicts of `state()` for these cores, during the run too."""
        first, count = self._span(group)
        return self._native.inspect()[first : first + count]

    def whereabouts(self, group: _AnyGroup = None) -> str:
        """What each kernel of these cores is doing now, and at which line."""
        return self._native.whereabouts(*self._span(group)).lstrip("\n")
