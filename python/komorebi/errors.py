"""Komorebi's errors, which `komorebi` itself exports too."""

from collections.abc import Mapping
from typing import Any

from _sunfleck_native.errors import (
    BuildError,
    CardBusy,
    CardNotReady,
    ChannelError,
    CommandOrderWarning,
    CommandRejected,
    CommandTimeout,
    CrossingWarning,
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
from komorebi._engine_calls import EngineError

__all__ = [
    "BuildError",
    "CardBusy",
    "CardNotReady",
    "ChannelError",
    "CommandOrderWarning",
    "CommandRejected",
    "CommandTimeout",
    "CrossingWarning",
    "EngineError",
    "EngineRejected",
    "EngineTimeout",
    "GridTimeout",
    "KernelFailed",
    "KernelInstructionError",
    "KernelSizeError",
    "KomorebiError",
    "L1BudgetError",
    "L1LayoutError",
    "MessagesGaveUp",
    "NotServed",
    "OverlayError",
    "ProgramError",
    "SlowCodeError",
    "StackError",
    "StartError",
    "StopTimeout",
    "ThreadFailed",
    "WaitTimeout",
    "WallLimitExceeded",
    "describe_core",
]


def describe_core(record: Mapping[str, Any]) -> str:
    """One line on a core, from its dict in `Run.inspect`, `Run.state` or an error's `cores`."""
    return str(record["text"])
