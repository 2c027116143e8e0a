"""The Komorebi programming model on a software Blackhole card."""

import importlib as _importlib
import typing as _typing

from komorebi import abi, chain, dram, errors, formats, islands, layout
from komorebi._events import Event, Trace
from komorebi._overlays import KernelSizes
from komorebi._refusals import merge
from komorebi._run import Run
from komorebi._session import BufferContents, Session
from komorebi._tensor import Tensor
from komorebi._threads import Thread, ThreadResult, ThreadRun
from komorebi.errors import (
    BuildError,
    CardBusy,
    CardNotReady,
    ChannelError,
    CommandOrderWarning,
    CommandRejected,
    CommandTimeout,
    CrossingWarning,
    EngineError,
    EngineRejected,
    EngineTimeout,
    GridTimeout,
    KernelFailed,
    KernelInstructionError,
    KernelSizeError,
    KomorebiError,
    L1BudgetError,
    L1LayoutError,
    MessagesGaveUp,
    NotServed,
    OverlayError,
    ProgramError,
    SlowCodeError,
    StackError,
    StartError,
    StopTimeout,
    ThreadFailed,
    WaitTimeout,
    WallLimitExceeded,
)
from komorebi.program import Buffer, BufferPair, Handler, Pattern, Program

if _typing.TYPE_CHECKING:
    from komorebi import engines
    from komorebi.engines import EngineEvent
else:

    def __getattr__(name):
        # Few scripts use these, so only those pay for importing them.
        if name == "EngineEvent":
            return _importlib.import_module("komorebi.engines").EngineEvent
        if name not in ("bench", "device", "engines", "power", "session", "state"):
            raise AttributeError(f"module 'komorebi' has no attribute {name!r}")
        return _importlib.import_module(f"komorebi.{name}")


__all__ = [
    "Buffer",
    "BufferContents",
    "BufferPair",
    "BuildError",
    "CardBusy",
    "CardNotReady",
    "ChannelError",
    "CommandOrderWarning",
    "CommandRejected",
    "CommandTimeout",
    "CrossingWarning",
    "EngineError",
    "EngineEvent",
    "EngineRejected",
    "EngineTimeout",
    "Event",
    "GridTimeout",
    "Handler",
    "KernelFailed",
    "KernelInstructionError",
    "KernelSizeError",
    "KernelSizes",
    "KomorebiError",
    "L1BudgetError",
    "L1LayoutError",
    "MessagesGaveUp",
    "NotServed",
    "OverlayError",
    "Pattern",
    "Program",
    "ProgramError",
    "Run",
    "Session",
    "SlowCodeError",
    "StackError",
    "StartError",
    "StopTimeout",
    "Tensor",
    "Thread",
    "ThreadFailed",
    "ThreadResult",
    "ThreadRun",
    "Trace",
    "WaitTimeout",
    "WallLimitExceeded",
    "abi",
    "chain",
    "dram",
    "engines",
    "errors",
    "formats",
    "islands",
    "layout",
    "merge",
]
