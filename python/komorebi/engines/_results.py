"""What a graph or stream reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from _sunfleck_native import _blackhole
from komorebi._release import is_later

NO_NODE = 0xFFFF


@dataclass(frozen=True)
class EngineEvent:
    """`kind` is "progress", "end" or "error"; with SUNFLECK_KOMOREBI=0.6, "event" for the first,
    and "round" between a graph's rounds.
    """

    kind: str
    req: int
    value: int
    """What a stream gave to `event` or `halt`; at a graph's end, its rounds."""
    reason: int
    reason_name: str
    pc: int | None
    """In a stream: the operation that failed, or made the event."""
    node: int | None
    all_registers: tuple[int, ...] = field(repr=False)
    ticks: int
    """Since the start, at 50 MHz."""
    progress: tuple[int, ...] = ()
    """From `wait_engine`: the values of the progress events before this one."""

    @property
    def registers(self) -> tuple[int, int]:
        """What a real card sends: the low 24 bits of register 0, and register 1."""
        return self.all_registers[0] & 0xFFFFFF, self.all_registers[1]

    regs = registers

    @property
    def microseconds(self) -> float:
        return self.ticks / 50


class Submitted(NamedTuple):
    """A command of a graph or stream. `node` is a stream's operation; `run` is its round."""

    node: int
    run: int
    handle: int
    handler: int
    first: int
    count: int  # type: ignore[assignment]
    flags: int
    args: tuple[int, ...]
    queued: bool


class HostfedResult(NamedTuple):
    """`status` is "ended", "stuck", or "error" with `error` = (reason, node or pc)."""

    status: str
    error: tuple[int, int] | None
    registers: list[int]
    runs: int
    commands: list[Submitted]
    events: list[EngineEvent]
    """The progress events, and last the end or the error."""

    @property
    def regs(self) -> list[int]:
        return self.registers


def event_of(native: _blackhole.EngineEvent, progress: Sequence[int] = ()) -> EngineEvent:
    kind, req, value, reason, name, place, is_graph, registers, ticks = native.fields()
    kind = "event" if kind == "progress" and is_later() else kind
    pc, node = (None, None if place == NO_NODE else place) if is_graph else (place, None)
    return EngineEvent(
        kind, req, value, reason, name, pc, node, tuple(registers), ticks, tuple(progress)
    )


def result_of(outcome: tuple[int, list[Any], list[_blackhole.EngineEvent]]) -> HostfedResult:
    runs, commands, natives = outcome
    events = [event_of(native) for native in natives]
    submitted = [Submitted(*command) for command in commands]
    if not events or events[-1].kind not in ("end", "error"):
        return HostfedResult("stuck", None, [], runs, submitted, events)
    last = events[-1]
    error = (last.reason, last.pc or last.node or 0) if last.kind == "error" else None
    return HostfedResult(
        "error" if error else "ended",
        error,
        list(last.all_registers),
        runs,
        submitted,
        events,
    )
