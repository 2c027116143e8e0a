"""A graph or stream that has been sent to the card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import raw_bytes
from _sunfleck_native.coerce import words
from komorebi._release import is_later
from komorebi.engines._code import Bindings
from komorebi.engines.graph import Graph
from komorebi.engines.stream import Stream

_Bytes = bytes


@dataclass(frozen=True)
class Upload:
    """A graph or stream in the card's memory. `kind` is "graph" or "stream"."""

    bytes: Any = field(repr=False)
    """`data`; with SUNFLECK_KOMOREBI=0.6, its length."""
    kind: str
    req: int
    _id: int = field(repr=False)
    _decoded: Graph | Stream | None = field(repr=False, compare=False)
    data: _Bytes = field(default=b"", repr=False)

    @property
    def _keep(self) -> bool:
        return isinstance(self._decoded, Graph) and self._decoded.keep

    def _first_values(self, bindings: Bindings) -> list[int]:
        if self._decoded is not None:
            return self._decoded._first_values(bindings)
        return [] if bindings is None or isinstance(bindings, Mapping) else words(bindings)


def _decode(encoded: bytes, kind: str) -> Graph | Stream | None:
    """None for bytes that are neither: the card says what is wrong with them, at the start."""
    for name, builder in (("graph", Graph), ("stream", Stream)):
        try:
            decoded = builder.decode(encoded)
        except ValueError:
            continue
        if name != kind:
            raise ValueError(f"kind is {kind!r}, but this is a {name}")
        return decoded
    return None


def send(run: _blackhole.Run, source: Graph | Stream | bytes, kind: str | None) -> Upload:
    if isinstance(source, Graph | Stream):
        encoded, whole = source.encode(), source._native.encode_whole()
        kind = kind or ("graph" if isinstance(source, Graph) else "stream")
    else:
        encoded = whole = raw_bytes(source, "an upload that is no Graph or Stream").tobytes()
    if kind not in ("graph", "stream"):
        raise ValueError(f"kind is 'stream' or 'graph', not {kind!r}")
    decoded = _decode(whole, kind)
    shown = len(encoded) if is_later() else encoded
    return Upload(shown, kind, decoded.req if decoded else 0, run.upload(whole), decoded, encoded)
