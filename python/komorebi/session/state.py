"""`komorebi.state`, by its path in later releases of Komorebi."""

from komorebi.state import ROLES, Trace, wrap

__all__ = ["ROLES", "Trace", "wrap"]
