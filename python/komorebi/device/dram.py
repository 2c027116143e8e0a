"""`komorebi.dram`, by its path in later releases of Komorebi."""

from komorebi.dram import untilize_bf16

__all__ = ["untilize_bf16"]
