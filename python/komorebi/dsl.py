"""Programs written as Python classes are refused."""

from komorebi._refusals import CLASS_PROGRAMS

raise ImportError(CLASS_PROGRAMS)
