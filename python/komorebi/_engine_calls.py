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

_Result = TypeVar("_Result")


class EngineError(KomorebiError):
    """A graph or stream failed. The run goes on, unless the reason is "deadline"."""

    __module__ = "komorebi"
    event: EngineEvent


class EngineCalls:
    """`bindings` is a dict by name, or the list from `Graph.binding_values`."""

    _native: _blackhole.Run
    _kept: dict[int, Upload]

    def _advance(self, call: Callable[..., _Result], *arguments: Any) -> _Result:
        raise NotImplementedError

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
        arguments = (
            graph_or_stream.encode(),
            graph_or_stream._first_values(bindings),
            float(timeout),
        )
        return result_of(self._advance(self._native.run_hostfed, *arguments))

    def upload(self, stream_or_graph: Graph | Stream | bytes, kind: str | None = None) -> Upload:
        """Copies it to the card, as it is now. Raw bytes need their `kind`."""
        from komorebi.engines._upload import send

        return send(self._native, stream_or_graph, kind)

    def start(
        self,
        upload: Upload,
        bindings: Bindings = (),
        kept: bool | None = None,
        timeout: float = 10.0,
    ) -> int:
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
        return handle

    def restart(self, req: int, bindings: Bindings = (), timeout: float = 10.0) -> int:
        """Runs a kept graph again, from fresh registers."""
        registers = self._kept[req]._first_values(bindings) if req in self._kept else []
        return self._native.restart(whole(req, "req"), registers)

    def wait_engine(self, handle: int, timeout: float = 10.0) -> EngineEvent:
        """The end of a graph or stream. Raises EngineError if it failed, and forgets the handle."""
        from komorebi.engines._results import event_of

        try:
            *progress, end = self._advance(
                self._native.wait_engine, whole(handle, "a handle", 64), float(timeout)
            )
        except EngineFailed as failure:
            error = EngineError(*failure.args)
            error.event = event_of(failure.event)
            raise error from None
        return event_of(end, [event_of(native).value for native in progress])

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
