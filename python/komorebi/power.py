"""The clock that a measurement was taken at."""

from collections.abc import Mapping
from typing import Any

from komorebi._release import is_later
from komorebi.bench import power
from komorebi.bench.power import aiclk_mhz

__all__ = ["aiclk_mhz", "clocked"]


def clocked(record: Any, card: int | None = None) -> Any:
    """A copy of the record, with the card's clock. SUNFLECK_KOMOREBI=0.6 makes no copy."""
    if is_later() or not isinstance(record, Mapping):
        return power.clocked(record, card)
    return {**record, "aiclk_mhz": aiclk_mhz(card)}
