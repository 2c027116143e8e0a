"""`matmul` on the software Atlas A2: turns Python's values into those of the C++ call."""

from __future__ import annotations

import difflib
import operator
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunfleck import _ascend
from sunfleck._errors import DoesNotFit
from sunfleck._matmul import _BFLOAT16_BITS, _ELEMENTS, _row_ends, _thread_count, _vector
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


def matmul(a: NDArray[Any], b: NDArray[Any], **keywords: Any) -> NDArray[Any]:
    """The output of `time_matmul`."""
    if not keywords.get("arithmetic", True):
        raise ValueError("matmul: arithmetic=False gives no result; it is for time_matmul")
    return time_matmul(a, b, **keywords).output


def time_matmul(
    a: NDArray[Any],
    b: NDArray[Any],
    *,
    bias: object = None,
    out: NDArray[Any] | None = None,
    out_dtype: Any = None,
    scale: object = None,
    per_token_scale: object = None,
    group_list: Any = None,
    threads: int | None = None,
    **options: Any,
) -> MatmulReport:
    """Build the Block MMAD instance that `options` describe, and run it."""
    a, b = _native(a), _native(b)
    arguments = _ascend.Arguments(_describe("a", a), _describe("b", b))
    for name, value in options.items():
        _set_option(arguments, name, value)
    if threads is not None:
        arguments.settings.threads = _thread_count(threads)
    if group_list is not None:
        arguments.group_list = _row_ends(group_list)

    is_integer = a.dtype == np.int8 and scale is None and per_token_scale is None
    sums = np.int32 if is_integer else np.float32
    try:
        vectors = {
            "bias": _vector("bias", bias, sums),
            "scale": _vector("scale", scale, np.float32),
            "per_token_scale": _vector("per_token_scale", per_token_scale, np.float32),
        }
    except TypeError as error:
        raise ValueError(str(error)) from None
    for name, vector in vectors.items():
        if vector is not None:
            setattr(arguments, name, _describe(name, vector))

    if out is None:
        dtype = np.dtype(sums if out_dtype is None else out_dtype)
        if _element(dtype) not in (("int32",) if is_integer else _ELEMENTS[:3]):
            wanted = "int32" if is_integer else "float32, float16 or bfloat16"
            raise ValueError(f"matmul: out_dtype is {dtype}, but must be {wanted} here")
        out = np.zeros(arguments.result_shape(), dtype)
    elif out_dtype is not None and out.dtype != out_dtype:
        raise ValueError(f"matmul: out is {out.dtype}, but out_dtype is {np.dtype(out_dtype)}")
    try:
        return _report(out, arguments.run(_describe("out", out)))
    except ValueError as error:
        # Every refusal for lack of room ends with advice to take something smaller.
        raise (DoesNotFit(*error.args) if " a smaller " in str(error) else error) from None


def _set_option(arguments: _ascend.Arguments, name: str, value: object) -> None:
    known = _TUNING | _SETTINGS
    if name not in known:
        close = difflib.get_close_matches(name, [*known, "out_dtype"], n=1)
        hint = f"did you mean {close[0]}=?" if close else f"it takes {', '.join(known)}"
        raise TypeError(f"matmul: arch='atlas_a2' takes no {name}=; {hint}")
    convert, wanted = known[name]
    try:
        converted = convert(value)
    except (TypeError, ValueError):
        raise ValueError(f"matmul: {name} must be {wanted}, not {value!r}") from None
    setattr(arguments.tuning if name in _TUNING else arguments.settings, name, converted)


def _element(dtype: np.dtype[Any]) -> str:
    return "bfloat16" if dtype == _BFLOAT16_BITS else dtype.name


def _native(array: NDArray[Any]) -> NDArray[Any]:
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    return np.require(array, dtype, "A")


def _describe(name: str, array: NDArray[Any]) -> _ascend.Array:
    if _element(array.dtype) not in _ELEMENTS:
        raise ValueError(
            f"matmul: {name} is {array.dtype}, but this machine multiplies float16, bfloat16, "
            f"float32 and int8; convert it, as in {name}.astype(numpy.float16)"
        )
    if not (array.flags.aligned and array.dtype.isnative):
        raise ValueError(f"matmul: {name} must be aligned, and in this computer's byte order")
    strides = [stride // array.itemsize for stride in array.strides]
    return array.ctypes.data, _ELEMENTS.index(_element(array.dtype)), array.shape, strides


def _pipe_name(vector_core: int, pipe: str) -> str:
    return pipe if vector_core < 0 else f"vector {vector_core} {pipe}"


def _report(output: NDArray[Any], native: _ascend.Report) -> MatmulReport:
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
