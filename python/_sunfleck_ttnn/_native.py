"""The functions of src/metal/ttnn/entry.cpp."""

import ctypes
import functools
from pathlib import Path

Question = ctypes.CFUNCTYPE(ctypes.c_bool)


@functools.cache
def library(prefix: Path) -> ctypes.CDLL:
    opened = ctypes.CDLL(str(prefix / "lib" / "libsunfleck.so"))
    text = ctypes.c_char_p
    opened.sunfleck_ttnn_begin.argtypes = [text, text, ctypes.c_uint, Question]
    opened.sunfleck_ttnn_add_caller.argtypes = [text, ctypes.c_uint]
    opened.sunfleck_ttnn_end.restype = text
    opened.sunfleck_ttnn_cache.restype = text
    opened.sunfleck_ttnn_microseconds.restype = ctypes.c_double
    return opened
