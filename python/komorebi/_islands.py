"""A session and a run over several cards, or over the pieces of one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from _sunfleck_native import _blackhole
from _sunfleck_native.errors import KomorebiError
from komorebi._events import Event
from komorebi._island_tensor import IslandsTensor, split_of
from komorebi._run import Run
from komorebi._session import Session
from komorebi._tensor import Tensor
from komorebi.islands import Graph
from komorebi.program import Program


@dataclass(frozen=True)
class Ticket:
    """A command that the host has cut: the island and the handle of each part."""

    parts: tuple[tuple[int, int], ...]


class PartsEvent(tuple[Event, ...]):
    """The events of a command's parts, by island. It also reads as one event."""

    @property
    def parts(self) -> tuple[Event, ...]:
        return tuple(self)

    @property
    def kind(self) -> str:
        return next((part.kind for part in self if part.kind != "done"), "done")

    def __getattr__(self, name: str) -> Any:
        if name in ("ticks", "microseconds", "us"):
            return getattr(max(self, key=lambda part: part.ticks or 0), name)
        if name in ("handle", "auxiliary", "result", "tick_mhz"):
            return getattr(self[0], name)
        raise AttributeError(name)


class IslandResults(list[dict[str, Any]]):
    """The `result()` of each island."""

    @property
    def islands(self) -> list[dict[str, Any]]:
        return list(self)


class IslandsRun(Run):
    """`submit` cuts a command by island and gives a ticket, which stands in place of a handle.

    Graphs, streams and `load` go through the first island, whose dispatcher forwards.
    """

    def __init__(
        self,
        session: "IslandsSession",
        programs: list[Program],
        native: _blackhole.Run,
        on_host: bool,
    ) -> None:
        count = session.graph.islands
        super().__init__(session, programs, native, on_host, range(count))
        self.runs = [
            Run(session, programs, native.island(index), on_host, [index]) for index in range(count)
        ]

    def island(self, index: int) -> Run:
        """That island's own run. Its dispatcher forwards what a command has for the others."""
        return self.runs[index]

    def _submit(self, commands: list[_blackhole.Command]) -> Sequence[Any]:
        return [Ticket(tuple(self._native.submit_parts(command))) for command in commands]

    def _parts(self, ticket: Any) -> list[tuple[Run, int]]:
        parts = ticket.parts if isinstance(ticket, Ticket) else [(0, ticket)]
        return [(self.runs[island], handle) for island, handle in parts]

    def wait(self, handles: Any, timeout: float = 10.0) -> Any:
        """The events of a ticket's parts; for a list of tickets, a list of those."""
        if isinstance(handles, Iterable):
            return [self.wait(ticket, timeout) for ticket in handles]
        parts = self._parts(handles)
        # No part is forgotten before all have ended, and none is left behind by another's error.
        for run, handle in parts:
            self._advance(run._native.await_event, handle, float(timeout))
        events, errors = [], []
        for run, handle in parts:
            try:
                events.append(run.wait(handle, timeout))
            except KomorebiError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return PartsEvent(events)

    def wait_any(self, handles: Iterable[Any], timeout: float = 10.0) -> Any:
        raise ValueError("over islands, wait_any is a call of one island: run.island(i).wait_any")

    def event(self, handle: Any) -> Any:
        events = [run.event(own) for run, own in self._parts(handle)]
        return None if None in events else PartsEvent(filter(None, events))

    def forget(self, handles: Any) -> None:
        for ticket in handles if isinstance(handles, Iterable) else [handles]:
            for run, handle in self._parts(ticket):
                run.forget(handle)

    def given_up(self, handle: Any) -> Any:
        return next(filter(None, (run.given_up(own) for run, own in self._parts(handle))), None)

    def sequence(self, handle: Any) -> int | None:
        run, own = self._parts(handle)[0]
        return run.sequence(own)

    def group(self, handle: Any) -> tuple[int, int] | None:
        run, own = self._parts(handle)[0]
        return run.group(own)

    def result(self) -> Any:
        return IslandResults(run.result() for run in self.runs)

    def all_gather(self, tensor: IslandsTensor, timeout: float = 10.0) -> PartsEvent | None:
        """Gives each copy every island's share. None with one island."""
        return self._collect(self._native.all_gather(_joined(tensor)), timeout)

    def all_reduce(
        self, tensor: IslandsTensor, scratch: IslandsTensor, timeout: float = 10.0
    ) -> PartsEvent | None:
        """Makes each copy the sum of all. None with one island."""
        return self._collect(self._native.all_reduce(_joined(tensor), _joined(scratch)), timeout)

    def _collect(self, parts: list[tuple[int, int]], timeout: float) -> PartsEvent | None:
        return self.wait(Ticket(tuple(parts)), timeout) if parts else None

    def clear_collectives(self) -> None:
        """Allows collectives again, after one was given up."""
        self._native.clear_collectives()


def _joined(tensor: Tensor) -> _blackhole.JoinedTensor:
    if not isinstance(tensor, IslandsTensor) or tensor._joined is None:
        raise ValueError("a collective takes a DRAM tensor of the whole session, with copy=True")
    return tensor._joined


class IslandSession(Session):
    """One island of a session, for tensors of its own and for the parts of others."""

    def __init__(self, whole: "IslandsSession", index: int) -> None:
        self._native, self._log, self.grid, self.pll_mhz = (
            whole._native,
            whole._log,
            whole.grid,
            whole.pll_mhz,
        )
        self._island = index
        self.ranks = whole.graph.count(index)
        self.card = whole.cards[min(index, len(whole.cards) - 1)]

    def load(self, *arguments: Any, **options: Any) -> Run:
        raise ValueError("a program is loaded on all islands at once, through the whole session")


class IslandsSession(Session):
    """What `Session(cards=[0, 1])` and `Session(islands=2)` give. See docs/islands.md."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.graph = Graph(self._native)
        self.sessions = [IslandSession(self, index) for index in range(self.graph.islands)]

    def island(self, index: int) -> IslandSession:
        return self.sessions[index]

    def empty(
        self,
        shape: Sequence[int] | int,
        dtype: str,
        layout: str = "row",
        shard_grid: tuple[int, int] | None = None,
        *,
        split: int | None = None,
        group: Any = None,
        like: Any = None,
        copy: bool = False,
    ) -> IslandsTensor:
        """Split along dimension `split` as `km::partition` shares it among `group`, or copied."""
        return IslandsTensor(
            self, shape, dtype, layout, shard_grid, *split_of(split, group, like, copy)
        )

    def _run(self, programs: list[Program], native: _blackhole.Run, on_host: bool) -> Run:
        return IslandsRun(self, programs, native, on_host)
