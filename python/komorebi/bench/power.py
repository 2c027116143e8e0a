"""The clock that a measurement was taken at. Power is not modelled."""

from typing import TypeVar

__all__ = ["aiclk_mhz", "clocked"]

_Result = TypeVar("_Result")


def aiclk_mhz(card: int | None = None) -> int:
    """The Tensix clock, which is the same on every modelled card."""
    return 1350


def clocked(result: _Result, card: int | None = None) -> _Result:
    """Adds "aiclk_mhz" to a dict that lacks it, in place. Other values pass through."""
    if isinstance(result, dict):
        result.setdefault("aiclk_mhz", aiclk_mhz(card))
    return result
