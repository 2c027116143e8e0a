"""Help for scripts that measure."""

from komorebi.bench import power

__all__ = ["power"]
