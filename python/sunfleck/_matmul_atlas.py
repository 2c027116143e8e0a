"""`matmul` on the software Atlas A2: turns Python's values into those of the C++ call."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _sunfleck_native import _matmul
from _sunfleck_native.arrays import dtype_name
from _sunfleck_native.errors import MatmulTypeError
from _sunfleck_native.settings import given_by_programs, texts_of
from sunfleck._matmul_arguments import output, refuse_unknown
from sunfleck._report import MatmulReport, Span

_LARGEST = 2**62  # The native checks refuse this as they would anything beyond it.


def _whole(value: Any) -> int:
    return min(max(operator.index(value), -_LARGEST), _LARGEST)


def _count(value: Any) -> int:
    if _whole(value) < 0:
        raise ValueError
    return _whole(value)


def _wholes(count: int) -> Callable[[Any], list[int]]:
    def convert(value: Any) -> list[int]:
        if len(value) != count:
            raise ValueError
        return [_whole(item) for item in value]

    return convert


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise TypeError
    return bool(value)


_TILE = (_wholes(3), "three whole numbers (M, N, K)")
_FLAG = (_flag, "True or False")
_TUNING: dict[str, tuple[Callable[[Any], object], str]] = {
    "policy": (str.strip, "a name, such as 'pingpong'"),
    "l1_tile": _TILE,
    "l0_tile": _TILE,
    "cores": (_whole, "a whole number"),
    "stages": (_whole, "a whole number"),
    "swizzle": (_wholes(2), "two whole numbers (width, direction)"),
    "unit_flag": _FLAG,
    "shuffle_k": _FLAG,
    "b_format": (str.strip, "'zN' or 'nZ'"),
}
_SETTINGS: dict[str, tuple[Callable[[Any], object], str]] = {
    "chip": (str.upper, "a name, such as '910B3'"),
    "arithmetic": _FLAG,
    "timeline_limit": (_count, "a whole number, 0 or more"),
}
_CONVERSIONS = _TUNING | _SETTINGS
_GENERAL = given_by_programs("ascend")


def time_matmul(
    inputs: _matmul.Inputs, out: NDArray[Any] | None, options: dict[str, Any]
) -> MatmulReport:
    """Build the Block MMAD instance that `options` describe, and run it."""
    refuse_unknown(options, [*_CONVERSIONS, "out_dtype", *_GENERAL], "atlas_a2")
    tuning, settings = _matmul.AtlasTuning(), _matmul.AtlasSettings()
    for name, text in texts_of(**{name: options.get(name) for name in _GENERAL}).items():
        settings.give(name, text)
    for name, value in options.items():
        if name in _CONVERSIONS:
            setattr(tuning if name in _TUNING else settings, name, _converted(name, value))
    out_dtype = dtype_name(options["out_dtype"]) if "out_dtype" in options else None
    if out_dtype == "bfloat16":
        import ml_dtypes  # noqa: F401  It teaches NumPy the name.
    if out is None:
        out = _zero_result(inputs, out_dtype)
    elif out_dtype is not None and out.dtype != out_dtype:
        raise ValueError(f"matmul: out is {out.dtype}, but out_dtype is {np.dtype(out_dtype)}")
    return _report(out, _matmul.on_atlas(inputs, out, tuning, settings))


def _converted(name: str, value: object) -> object:
    convert, wanted = _CONVERSIONS[name]
    try:
        return convert(value)
    except (TypeError, ValueError):
        raise ValueError(f"matmul: {name} must be {wanted}, not {value!r}") from None


def _zero_result(inputs: _matmul.Inputs, out_dtype: Any) -> NDArray[Any]:
    """Zeros, since a run without arithmetic writes nothing."""
    usual: Any = inputs.empty_result()
    dtype = usual.dtype if out_dtype is None else np.dtype(out_dtype)
    is_integer = usual.dtype == np.int32
    if dtype.name not in (["int32"] if is_integer else ["float32", "float16", "bfloat16"]):
        wanted = "int32" if is_integer else "float32, float16 or bfloat16"
        raise MatmulTypeError(f"matmul: out_dtype is {dtype}, but must be {wanted} here")
    return output(np.zeros(usual.shape, dtype))


def _pipe_name(vector_core: int, pipe: str) -> str:
    return pipe if vector_core < 0 else f"vector {vector_core} {pipe}"


def _report(output: NDArray[Any], native: _matmul.AtlasReport) -> MatmulReport:
    timeline = tuple(
        Span(core, _pipe_name(vector, pipe), name, waits, os.fsdecode(file), line, start, end)
        for core, vector, pipe, name, waits, file, line, start, end in native.timeline()
    )
    return MatmulReport(
        output,
        native.microseconds,
        native.busy,
        native.chip,
        tuple(native.core_microseconds),
        {
            "read": native.bytes_read,
            "read_from_l2": native.bytes_read_from_l2,
            "written": native.bytes_written,
        },
        timeline,
        native.timeline_left_out,
    )
