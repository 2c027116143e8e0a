"""Graphs and streams: small programs that submit commands, run by the host or by the card."""

from komorebi.engines import graph, stream
from komorebi.engines._code import Label, Register
from komorebi.engines._results import EngineEvent, HostfedResult, Submitted
from komorebi.engines._upload import Upload
from komorebi.engines.graph import Graph
from komorebi.engines.stream import Stream

__all__ = [
    "EngineEvent",
    "Graph",
    "HostfedResult",
    "Label",
    "Register",
    "Stream",
    "Submitted",
    "Upload",
    "graph",
    "stream",
]
