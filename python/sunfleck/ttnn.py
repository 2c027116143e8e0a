"""Tenstorrent's own ttnn, on the software card. `sunfleck run` needs none of this."""

import os
from pathlib import Path

import _sunfleck_ttnn
from sunfleck import _examples

__all__ = ["card_microseconds", "enable", "kernel_root"]


def enable() -> None:
    """Makes `ttnn.open_device` open the software card. Call it before `import ttnn`."""
    _sunfleck_ttnn.enable(_examples.prefix())


def card_microseconds() -> float:
    """The card time of all the kernels that ttnn has run in this process."""
    return _sunfleck_ttnn.card_microseconds(_examples.prefix())


def kernel_root(wheel: str | os.PathLike[str] | None = None) -> Path:
    """For a C++ host's `Launch::ttnn_root`. `wheel` is by default the installed one."""
    return _sunfleck_ttnn.kernel_root(wheel, _examples.prefix())
