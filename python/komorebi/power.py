"""The clock that a measurement was taken at."""

from collections.abc import Mapping
from typing import Any

__all__ = ["clocked"]


def clocked(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record, with the modelled card's fixed clock. Power is not modelled."""
    return {**record, "aiclk_mhz": 1350}
