"""The Komorebi programming model on a software Blackhole card."""

from komorebi import abi, dram, formats, layout
from komorebi._errors import (
    CardBusy,
    CommandRejected,
    CommandTimeout,
    GridTimeout,
    KernelFailed,
    KernelInstructionError,
    KernelSizeError,
    KomorebiError,
    L1BudgetError,
    ProgramError,
    StartError,
    WaitTimeout,
    WallLimitExceeded,
)
from komorebi._run import Event, Run, Trace
from komorebi._session import BufferContents, Session
from komorebi._tensor import Tensor
from komorebi.program import Buffer, BufferPair, Handler, Pattern, Program

__all__ = [
    "Buffer",
    "BufferContents",
    "BufferPair",
    "CardBusy",
    "CommandRejected",
    "CommandTimeout",
    "Event",
    "GridTimeout",
    "Handler",
    "KernelFailed",
    "KernelInstructionError",
    "KernelSizeError",
    "KomorebiError",
    "L1BudgetError",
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
    "formats",
    "layout",
]
