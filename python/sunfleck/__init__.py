"""Write, run, check and time tile-accelerator kernels on an ordinary computer."""

import importlib
from typing import TYPE_CHECKING, Any

import _sunfleck_native  # noqa: F401  With SUNFLECK_CHECK=1, it begins to watch.

if TYPE_CHECKING:
    from sunfleck._check.block import Finding, Findings, check
    from sunfleck._errors import DoesNotFit, MatmulTypeError
    from sunfleck._launch import Buffer, Kernel, LaunchReport, Names, launch
    from sunfleck._matmul import matmul, time_matmul
    from sunfleck._profile import Profile, profile
    from sunfleck._report import MatmulReport
    from sunfleck._sweep import Ranking, Trial, sweep
    from sunfleck._what_if import Gain, WhatIf, what_if

__version__ = "0.2.0"
__all__ = [
    "Buffer",
    "DoesNotFit",
    "Finding",
    "Findings",
    "Gain",
    "Kernel",
    "LaunchReport",
    "MatmulReport",
    "MatmulTypeError",
    "Names",
    "Profile",
    "Ranking",
    "Trial",
    "WhatIf",
    "check",
    "launch",
    "matmul",
    "profile",
    "sweep",
    "time_matmul",
    "what_if",
]

# Each is imported at its first use, so that a program loads only the machine that it runs on.
_HOMES = {
    "Buffer": "_launch",
    "Kernel": "_launch",
    "Names": "_launch",
    "LaunchReport": "_launch",
    "launch": "_launch",
    "matmul": "_matmul",
    "time_matmul": "_matmul",
    "MatmulReport": "_report",
    "Profile": "_profile",
    "profile": "_profile",
    "Finding": "_check.block",
    "Findings": "_check.block",
    "check": "_check.block",
    "DoesNotFit": "_errors",
    "MatmulTypeError": "_errors",
    "Ranking": "_sweep",
    "Trial": "_sweep",
    "sweep": "_sweep",
    "Gain": "_what_if",
    "WhatIf": "_what_if",
    "what_if": "_what_if",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("ttnn", "workloads"):
            return importlib.import_module(f"sunfleck.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'sunfleck' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"sunfleck.{_HOMES[name]}"), name)
        return globals()[name]
