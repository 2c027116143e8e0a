"""The methods of Run that drive graphs and streams. They import `engines` only when called."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import whole
from _sunfleck_native.errors import EngineFailed, KomorebiError

if TYPE_CHECKING:
    from komorebi.engines import EngineEvent, Graph, HostfedResult, Stream, Upload
    from komorebi.engines._code import Bindings
    from komorebi.program import Program

_Result = TypeVar("_Result")


class EngineError(KomorebiError):
    """A graph or stream failed. The run goes on, unless the reason is "deadline"."""

    __module__ = "komorebi"
    event: EngineEvent
    handle: int
    reason: int
    reason_name: str
    pc: int | None
    node: int | None


class EngineHandle(int):
    """A graph or stream that has been started. `end` is its last event, once that is waited for."""

    kind: str
    req: int
    upload: Upload
    end: EngineEvent | None = None
    _run: EngineCalls
    _events: list[EngineEvent] | None = None

    @property
    def events(self) -> list[EngineEvent]:
        """All so far."""
        return self._run.engine_events(self) if self._events is None else self._events


class EngineCalls:
    """`bindings` is a dict by name, or the list from `Graph.binding_values`."""

    _native: _blackhole.Run
    programs: list[Program]
    _kept: dict[int, Upload]
    _started: dict[int, EngineHandle]

    def _advance(self, call: Callable[..., _Result], *arguments: Any) -> _Result:
        raise NotImplementedError

    def _require_first_program(self, source: object) -> None:
        for program in getattr(source, "_programs", ()):
            if program in self.programs[1:]:
                raise ValueError(
                    f"a graph or stream commands only a run's first program, "
                    f"and {program!r} is not that"
                )

    def _handle_for(self, number: int, upload: Upload) -> EngineHandle:
        handle = self._started[number] = EngineHandle(number)
        handle.kind, handle.req, handle.upload, handle._run = upload.kind, upload.req, upload, self
        return handle

    def run_hostfed(
        self,
        graph_or_stream: Graph | Stream,
        bindings: Bindings = None,
        timeout: float = 10.0,
        engine: str | None = None,
    ) -> HostfedResult:
        """Runs it with the host deciding and submitting. Its errors are returned, not raised."""
        from komorebi.engines import Graph, Stream
        from komorebi.engines._results import result_of

        if not isinstance(graph_or_stream, Graph | Stream):
            raise TypeError(f"run_hostfed takes a Graph or a Stream, not {graph_or_stream!r}")
        if engine not in (None, "native", "python"):
            raise ValueError(f"engine is {engine!r}; Sunfleck has one interpreter, so leave it out")
        self._require_first_program(graph_or_stream)
        arguments = (
            graph_or_stream._native.encode_whole(),
            graph_or_stream._first_values(bindings),
            float(timeout),
        )
        return result_of(self._advance(self._native.run_hostfed, *arguments))

    def upload(self, stream_or_graph: Graph | Stream | bytes, kind: str | None = None) -> Upload:
        """Copies it to the card, as it is now. Raw bytes need their `kind`."""
        from komorebi.engines._upload import send

        self._require_first_program(stream_or_graph)
        return send(self._native, stream_or_graph, kind)

    def start(
        self,
        upload: Upload,
        bindings: Bindings = (),
        kept: bool | None = None,
        timeout: float = 10.0,
    ) -> EngineHandle:
        """Lets the card run it, and returns a handle for `wait_engine`.

        `kept` overrides the graph's `keep`. The answer comes at once, so `timeout` is not needed.
        """
        from komorebi.engines import Upload

        if not isinstance(upload, Upload):
            raise TypeError(f"start takes what run.upload returned, not {upload!r}")
        keeps = upload._keep if kept is None else bool(kept)
        handle = self._native.start(upload._id, upload._first_values(bindings), keeps)
        if keeps:
            self._kept[upload.req] = upload
        return self._handle_for(handle, upload)

    def restart(self, req: int, bindings: Bindings = (), timeout: float = 10.0) -> EngineHandle:
        """Runs a kept graph again, from fresh registers."""
        registers = self._kept[req]._first_values(bindings) if req in self._kept else []
        return self._handle_for(self._native.restart(whole(req, "req"), registers), self._kept[req])

    def wait_engine(self, handle: int, timeout: float = 10.0) -> EngineEvent:
        """The end of a graph or stream. Raises EngineError if it failed, and forgets the handle."""
        from komorebi.engines._results import event_of

        number = whole(handle, "a handle", 64)
        try:
            *events, last = self._advance(self._native.wait_engine, number, float(timeout))
        except EngineFailed as failure:
            error = EngineError(*failure.args)
            error.event = event_of(failure.event)
            error.handle = self._finish(number, list(map(event_of, failure.earlier)), error.event)
            for name in ("reason", "reason_name", "pc", "node"):
                setattr(error, name, getattr(error.event, name))
            raise error from None
        earlier = list(map(event_of, events))
        end = event_of(last, [event.value for event in earlier if event.kind != "round"])
        self._finish(number, earlier, end)
        return end

    def _finish(self, number: int, earlier: list[EngineEvent], end: EngineEvent) -> EngineHandle:
        handle = self._started.pop(number)
        handle.end, handle._events = end, [*earlier, end]
        return handle

    def engine_events(self, handle: int) -> list[EngineEvent]:
        """Its events so far, until `wait_engine` has returned its end."""
        from komorebi.engines._results import event_of

        return list(map(event_of, self._native.engine_events(whole(handle, "a handle", 64))))

    def cancel(self, handle: int) -> None:
        """It submits no more, and fails with "cancelled" once its commands have finished."""
        self._native.cancel(whole(handle, "a handle", 64))

    def release(self, upload: Upload) -> None:
        """Frees an upload, and the graph kept from it."""
        self._native.release(upload._id)
