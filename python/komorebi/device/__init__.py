"""Modules that later releases of Komorebi keep here."""

from komorebi.device import dram, native

__all__ = ["dram", "native"]
