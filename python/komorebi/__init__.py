"""The Komorebi programming model on a software Blackhole card."""

import importlib as _importlib
import typing as _typing

from _sunfleck_native.errors import (
    CardBusy,
    CommandRejected,
    CommandTimeout,
    EngineRejected,
    EngineTimeout,
    GridTimeout,
    KernelFailed,
    KernelInstructionError,
    KernelSizeError,
    KomorebiError,
    L1BudgetError,
    MessagesGaveUp,
    ProgramError,
    StartError,
    WaitTimeout,
    WallLimitExceeded,
)
from komorebi import abi, dram, formats, layout
from komorebi._engine_calls import EngineError
from komorebi._run import Event, Run, Trace
from komorebi._session import BufferContents, Session
from komorebi._tensor import Tensor
from komorebi.program import Buffer, BufferPair, Handler, Pattern, Program

if _typing.TYPE_CHECKING:
    from komorebi import engines
    from komorebi.engines import EngineEvent
else:

    def __getattr__(name):
        # Few scripts use graphs or streams, so only those pay for importing them.
        if name not in ("engines", "EngineEvent"):
            raise AttributeError(f"module 'komorebi' has no attribute {name!r}")
        engines = _importlib.import_module("komorebi.engines")
        return engines if name == "engines" else engines.EngineEvent


__all__ = [
    "Buffer",
    "BufferContents",
    "BufferPair",
    "CardBusy",
    "CommandRejected",
    "CommandTimeout",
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
    "KomorebiError",
    "L1BudgetError",
    "MessagesGaveUp",
    "Pattern",
    "Program",
    "ProgramError",
    "Run",
    "Session",
    "StartError",
    "Tensor",
    "Trace",
    "WaitTimeout",
    "WallLimitExceeded",
    "abi",
    "dram",
    "engines",
    "formats",
    "layout",
]
