"""A loaded program. Timeouts are card time: the card advances only inside these calls."""

import operator
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeVar, overload

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import AnyArray, as_array, raw_bytes
from _sunfleck_native.coerce import as_span, whole, words
from _sunfleck_native.errors import (
    CommandTimeout,
    KernelFailed,
    KomorebiError,
    MessagesGaveUp,
    ProgramError,
    ThreadFailed,
)
from komorebi import layout
from komorebi._engine_calls import EngineCalls
from komorebi._events import Event, Trace, events_of, handle_of
from komorebi._overlays import Added, Overlay, Sources
from komorebi._refusals import CHAINS
from komorebi._release import is_later
from komorebi._threads import HostThreadRun, ThreadResult, ThreadRun, host_regions
from komorebi.program import Program

if TYPE_CHECKING:
    from komorebi._session import Session

_Result = TypeVar("_Result")
_AnyGroup = Sequence[int] | layout.Group | None

# An estimate: the dispatcher reads each core's words in one round trip of the NoC.
_INSPECT_TICKS_PER_CORE = 50


def span_of(group: Any, ranks: int) -> tuple[int, int]:
    if group is None:
        return 0, ranks
    if isinstance(group, layout.Group):
        group = group.first, group.count
    group = as_span(group)
    try:
        first, count = map(operator.index, group)
    except (TypeError, ValueError):
        raise ValueError(f"group is a pair (first core, count), not {group!r}") from None
    if not (0 <= first < 1 << 32 and 0 <= count < 1 << 32):
        raise ValueError(f"group ({first}, {count}) is not inside {ranks} cores")
    return first, count


class Run(EngineCalls):
    """The kernels of a program, running on every core and waiting for commands."""

    def __init__(
        self,
        session: "Session",
        program: Program | list[Program],
        native: _blackhole.Run,
        on_host: bool = False,
        islands: Sequence[int] = (0,),
    ) -> None:
        self.session = session
        self.programs = program if isinstance(program, list) else [program]
        self.program = self.programs[0]
        self.ranks = session.ranks
        self.added: dict[str, Added] = {}
        self.inspect_ticks = 0
        self.recovery = None if native.recovery_refused() else {"by": "dispatcher"}
        self.threads: dict[int, ThreadRun] = {}
        """By cluster; over several islands, by 3 * island + cluster."""
        for each in self.programs:
            shared = host_regions(each.regions) if on_host else {}
            for index, island in enumerate(islands):
                for cluster, thread in each.threads.items():
                    self.threads[3 * index + cluster] = (
                        HostThreadRun(native, thread, shared)
                        if on_host
                        else ThreadRun(native, 3 * island + cluster, thread)
                    )
        self._native = native
        self._kept = {}
        self._started = {}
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
        cluster: int | None = None,
    ) -> int:
        """Queues a command for the cores `group` = (first, count), and returns its handle.

        It reaches the card in the next wait. With `queued`, `group` is a count, and the command
        takes the lowest free cores. With `cluster`, it goes to that thread's `kmx_program`.
        """
        began = time.perf_counter()
        data = b"" if block is None else raw_bytes(block, "block").tobytes()
        if block is not None and not data:
            raise ValueError("a block has 1 to 1024 bytes, not 0")
        if queued and isinstance(group, SupportsIndex) and np.ndim(group) == 0:
            group = (0, operator.index(group))
        command = self._command(handler, group, args, exclusive, result, queued, data, cluster)
        handle: int = self._submit([command])[0]
        self.submit_s += time.perf_counter() - began
        return handle

    def submit_many(
        self,
        handler: str | AnyArray,
        firsts: AnyArray,
        counts: AnyArray,
        args: AnyArray | None = None,
        exclusive: bool = False,
    ) -> Any:
        """Queues one command for each handler, first core, count and row of `args`, broadcast
        together. Returns the range of their handles.
        """
        began = time.perf_counter()
        rows = np.atleast_2d(as_array([] if args is None else args, "args"))
        given = as_array(handler, "handler")
        handlers: list[Any] = given.tolist() if given.ndim else [handler]
        columns = np.broadcast_arrays(
            np.arange(len(handlers)),
            as_array(firsts, "firsts"),
            as_array(counts, "counts"),
            np.arange(len(rows)),
        )
        if columns[0].ndim != 1 or rows.ndim != 2:
            raise ValueError("firsts and counts are numbers or 1-D arrays, and args is [n, m]")
        if isinstance(handler, list | tuple):
            handlers = list(handler)  # They know their programs.
        lists = rows.tolist()
        handles = self._submit(
            [
                self._command(handlers[which], (first, count), lists[row], exclusive)
                for which, first, count, row in zip(
                    *(column.tolist() for column in columns), strict=True
                )
            ]
        )
        self.submit_s += time.perf_counter() - began
        return handles

    def _submit(self, commands: list[_blackhole.Command]) -> Sequence[Any]:
        first = self._native.submit(commands)
        return range(first, first + len(commands))

    def _command(
        self,
        handler: str | int,
        group: Any,
        args: Iterable[Any],
        exclusive: bool,
        result: bool = False,
        queued: bool = False,
        block: bytes = b"",
        cluster: int | None = None,
    ) -> _blackhole.Command:
        named = handler if isinstance(handler, str) else whole(handler, "the handler")
        return _blackhole.Command(
            named,
            None if group is None else span_of(group, self.ranks),
            words(args),
            bool(exclusive),
            bool(result),
            bool(queued),
            block,
            self._field_of(getattr(handler, "program", None)) if len(self.programs) > 1 else 0,
            None if cluster is None or not (cluster or self.threads) else whole(cluster, "cluster"),
        )

    def _field_of(self, program: Program | None) -> int:
        if program is not None and program not in self.programs:
            raise ValueError(f"{program!r} is not one of the run's programs")
        return 0 if program is None else self.programs.index(program)

    def _advance(self, call: Callable[..., _Result], *arguments: Any) -> _Result:
        """Makes a call that runs the card."""
        began = time.perf_counter()
        try:
            return call(*arguments)
        except KernelFailed as error:
            self._complete(error)
            raise
        except ThreadFailed as error:
            if natives := vars(error).pop("_results", None):
                error.results = {
                    number: ThreadResult(*own.fields()) for number, own in natives.items()
                }
            raise
        finally:
            seconds = time.perf_counter() - began
            self.wait_s += seconds
            self.native_s += seconds

    def _complete(self, error: KernelFailed) -> None:
        """Makes its public attributes of those that the extension has set."""
        states = vars(error).pop("_states", ())
        if isinstance(error, MessagesGaveUp):
            error.gave = dict(zip(("core", "where", "position", "text"), error._gave, strict=True))
        if isinstance(error, CommandTimeout) and error.given_up:
            error.cores, error.recovered = self._records(states), error._reset
        else:
            records = self.state()
            error.result = self._native.result()
            error.cores = [records[core] for core in error._core_numbers]

    def _records(self, states: Iterable[_blackhole.CoreState]) -> list[dict[str, Any]]:
        return [state.record(hasattr(self.session, "graph")) for state in states]

    @overload
    def wait(self, handles: int, timeout: float = 10.0) -> Event: ...
    @overload
    def wait(self, handles: Iterable[int], timeout: float = 10.0) -> list[Event]: ...
    def wait(self, handles: int | Iterable[int], timeout: float = 10.0) -> Event | list[Event]:
        """The event of a command, or those of several in the order given. Forgets the handles."""
        if not isinstance(handles, Iterable):
            return self.wait([handles], timeout)[0]
        events = self._advance(self._native.wait, list(map(handle_of, handles)), float(timeout))
        return events_of(events)

    def wait_any(self, handles: Iterable[int], timeout: float = 10.0) -> Event:
        """The first event among these commands."""
        event = self._advance(self._native.wait_any, list(map(handle_of, handles)), float(timeout))
        return events_of([event])[0]

    def drain(self, timeout: float = 10.0) -> int:
        """Waits for every command. Returns the number of events, which stay readable."""
        return self._advance(self._native.drain, float(timeout))

    def store(self) -> None:
        """Sends the queued commands to the card, and waits for nothing."""
        self._native.store()

    send = store

    def event(self, handle: int) -> Event | None:
        event = self._native.event(handle_of(handle))
        return None if event is None else events_of([event])[0]

    def forget(self, handles: int | Iterable[int]) -> None:
        several = handles if isinstance(handles, Iterable) else [handles]
        self._native.forget(list(map(handle_of, several)))

    def sequence(self, handle: int) -> int | None:
        """The dispatcher's number for the command; None before it is issued."""
        return self._native.sequence(handle_of(handle))

    def group(self, handle: int) -> tuple[int, int] | None:
        """(first, count); None for a queued command that has no cores yet."""
        return self._native.group(handle_of(handle))

    def stop(self, timeout: float = 10.0) -> dict[str, Any]:
        """Waits for every command, lets the kernels return, and gives `result()`."""
        for thread in self.threads.values():
            if isinstance(thread, HostThreadRun) and not self.stopped:
                thread._result(self, timeout)
        self._advance(self._native.stop, float(timeout))
        return self.result()

    def abort(self) -> None:
        """Ends the run without waiting for its commands."""
        self._native.abort()

    @property
    def stopped(self) -> bool:
        """Whether the run has ended, in any way."""
        return not self._native.is_live()

    def result(self) -> dict[str, Any]:
        return self._native.result()

    def state(self) -> list[dict[str, Any]]:
        """A dict for each core, after the end of the run."""
        return self._records(self._native.state())

    def trace(self) -> Trace | None:
        native = self._native.trace()
        return None if native is None else Trace(native)

    def inspect(self, group: _AnyGroup = None, timeout: float = 10.0) -> list[dict[str, Any]]:
        """The dicts of `state()` for these cores, during the run too.

        A script's sleep passes no card time. So where late commands are given up, this first sends
        what is queued, and runs the card until it rests, short of any deadline.
        """
        first, count = span_of(group, self.ranks)
        if is_later() and not all(program.guard for program in self.programs):
            raise KomorebiError("inspect needs guard=True, unless SUNFLECK_KOMOREBI is 0.1")
        if is_later() or self.recovery:
            self._advance(self._native.settle)
        records = self._records(self._native.inspect()[first : first + count])
        self.inspect_ticks = _INSPECT_TICKS_PER_CORE * len(records)
        return records

    def whereabouts(self, group: _AnyGroup = None) -> str:
        """What each kernel of these cores is doing now, and at which line."""
        return self._native.whereabouts(*span_of(group, self.ranks)).lstrip("\n")

    # Recovery: see docs/recovery.md.

    @property
    def recovery_refused(self) -> str | None:
        """Why a late command may end the run; None if it would be given up."""
        return self._native.recovery_refused()

    def given_up(self, handle: int) -> CommandTimeout | None:
        """What `wait` would raise for a command that was given up."""
        try:
            self._advance(self._native.raise_if_given_up, handle_of(handle))
        except CommandTimeout as error:
            return error
        return None

    @property
    def recoveries(self) -> list[dict[str, Any]]:
        """The commands for which cores had to be reset."""
        return [
            dict(zip(("handle", "cores", "text"), own, strict=True))
            for own in self._native.recoveries()
        ]

    def reset_core(self, core: int, timeout: float = 10.0) -> dict[str, Any]:
        """Starts an idle core's kernels again. The seconds are card time."""
        seconds = self._advance(self._native.reset_core, whole(core, "core"), float(timeout))
        by, on_card = ("dispatcher", seconds) if self.recovery else ("host", 0.0)
        return {"core": core, "by": by, "seconds": seconds, "x280_seconds": on_card}

    # Several programs, and added code: see docs/overlays.md.

    @property
    def check_programs(self) -> bool:
        """Whether `submit` refuses a command for cores that lack its program, or the dispatcher."""
        return self._native.checks_programs()

    @check_programs.setter
    def check_programs(self, on: bool) -> None:
        self._native.check_programs(bool(on))

    def load(self, program: Program, group: _AnyGroup = None) -> int:
        """Queues a change of these cores to another of the run's programs. Returns its handle."""
        return self._native.load(self._field_of(program), *span_of(group, self.ranks))

    def addon(
        self,
        name: str,
        parts: Sources,
        handler: bool = False,
        number: int | None = None,
        defines: Mapping[str, Any] | None = None,
        timeout: float = 10.0,
        message: bool = False,
        compile_args: Mapping[str, Iterable[int]] | None = None,
    ) -> int:
        """Builds an overlay for the loaded kernels, tells every core, and returns its number."""
        if number is not None and not 1 <= number <= 62:
            raise ProgramError(f"overlay {name!r}: its number is 1 to 62, not {number}")
        overlay = Overlay(name, parts, number or 0, defines or {})._native()
        arguments = {
            str(role): words(values, "compile_args")
            for role, values in (compile_args or {}).items()
        }
        self.added[name] = Added(
            *self._advance(
                self._native.add, overlay, bool(handler), bool(message), arguments, float(timeout)
            )
        )
        return self.added[name].number

    add = addon

    def chain(self, calls: Any, mode: int = 0) -> NoReturn:
        """Refused."""
        raise KomorebiError(CHAINS)

    # Threads: see docs/threads.md.

    @property
    def thread(self) -> ThreadRun:
        """The lowest cluster's."""
        if not self.threads:
            raise KomorebiError(
                "the run has no thread; declare one with program.thread() before the load"
            )
        return next(iter(self.threads.values()))

    def thread_result(self, timeout: float = 10.0) -> ThreadResult:
        """Waits for `kmx_main` of the lowest cluster. At the timeout, it asks the thread to
        stop.
        """
        return self.thread._result(self, float(timeout))

    def thread_results(self, timeout: float = 10.0) -> dict[int, ThreadResult]:
        """The same for all. The first failure stops the others, and raises ThreadFailed."""
        if not isinstance(self.thread, HostThreadRun):
            self._advance(self._native.thread_results, float(timeout))
        return {number: own._result(self, float(timeout)) for number, own in self.threads.items()}
