"""The session, by its path in later releases of Komorebi."""

from komorebi._run import Run
from komorebi._session import Session
from komorebi.bench.power import aiclk_mhz
from komorebi.session import state

__all__ = ["Run", "Session", "aiclk_mhz", "state"]
