"""Tenstorrent's own ttnn, on the software card. `sunfleck run` needs none of this."""

import _sunfleck_ttnn
from sunfleck import _examples

__all__ = ["card_microseconds", "enable"]


def enable() -> None:
    """Makes `ttnn.open_device` open the software card. Call it before `import ttnn`."""
    _sunfleck_ttnn.enable(_examples.prefix())


def card_microseconds() -> float:
    """The card time of all the kernels that ttnn has run in this process."""
    return _sunfleck_ttnn.card_microseconds(_examples.prefix())
