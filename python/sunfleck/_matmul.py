"""`matmul` and `time_matmul`: one interface to the host's processor and the software machines."""

from __future__ import annotations

import importlib
import operator
from collections.abc import Iterable
from types import ModuleType
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from sunfleck import _matmul_host

_MODELLED = {"atlas_a2": "sunfleck._matmul_atlas", "blackhole": "sunfleck._matmul_blackhole"}
_ELEMENTS = ("float32", "bfloat16", "float16", "int8", "int32")  # in the order of ArrayElement
_MAX_THREADS = 1024
# Stands in for the bfloat16 of ml_dtypes where that is not installed.
_BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)], align=True)

_matmul_host.elements.update(
    (_BFLOAT16_BITS if name == "bfloat16" else np.dtype(name), number)
    for number, name in enumerate(_ELEMENTS)
)


def matmul(
    a: object,
    b: object,
    *,
    arch: str = "host",
    bias: object = None,
    out: object = None,
    scale: object = None,
    per_token_scale: object = None,
    group_list: Iterable[SupportsIndex] | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """Return ``(a @ b) * scale * per_token_scale[..., None] + bias``.

    `a` and `b` are NumPy or DLPack arrays, both float32, bfloat16, float16 or int8. The result is
    float32, or int32 for int8 without scales. It is written to `out` if that is given.

    `arch` is "host" for this computer's processor, or the software machine "atlas_a2" or
    "blackhole", which takes the further `options`. `bias` and `scale` have a value for each column,
    `per_token_scale` one for each row. `group_list` cuts the rows of `a` into groups that end at
    those rows, and multiplies group i by ``b[i]``. On the host, leading dimensions are batches, and
    the result does not depend on `threads`.
    """
    if arch != "host":
        machine = _machine(arch)
        options.update(
            scale=scale, per_token_scale=per_token_scale, group_list=group_list, threads=threads
        )
        result = machine.matmul(_array("a", a), _array("b", b), **_keywords(bias, out, options))
        return result if out is None else out
    if options:
        raise TypeError(
            f"matmul: arch='host' takes no {next(iter(options))}=; check its spelling, or choose "
            "arch='atlas_a2' or 'blackhole' for the options of that machine"
        )
    ends = None if group_list is None else _row_ends(group_list)
    count = 0 if threads is None else _thread_count(threads)
    if bias is None and scale is None and per_token_scale is None:
        result = _matmul_host.multiply(a, b, out, None, None, None, ends, count)
        if result is not None:
            return result

    left, right = _operand("a", a), _operand("b", b)
    is_integer = left.dtype == np.int8 and scale is None and per_token_scale is None
    result = _matmul_host.multiply(
        left,
        right,
        None if out is None else _output(out),
        _vector("bias", bias, np.int32 if is_integer else np.float32),
        _vector("scale", scale, np.float32),
        _vector("per_token_scale", per_token_scale, np.float32),
        ends,
        count,
    )
    return result if out is None else out


def time_matmul(
    a: object,
    b: object,
    *,
    arch: str = "atlas_a2",
    bias: object = None,
    out: object = None,
    **options: Any,
) -> Any:
    """Run `matmul` on a software machine and return its report, with the modelled time."""
    if arch == "host":
        raise ValueError(
            "time_matmul: the host has no modelled time; choose arch='atlas_a2' or 'blackhole', "
            "or put a clock around sunfleck.matmul"
        )
    machine = _machine(arch)
    return machine.time_matmul(_array("a", a), _array("b", b), **_keywords(bias, out, options))


def _machine(arch: str) -> ModuleType:
    if not isinstance(arch, str) or arch not in _MODELLED:
        raise ValueError(f"matmul: arch must be 'host', 'atlas_a2' or 'blackhole', not {arch!r}")
    return importlib.import_module(_MODELLED[arch])


def _keywords(bias: object, out: object, options: dict[str, Any]) -> dict[str, Any]:
    """The keywords that were given, with NumPy arrays for the arrays among them."""
    given = {"bias": bias, "out": out, **options}
    keywords = {name: value for name, value in given.items() if value is not None}
    for name in keywords.keys() & {"bias", "scale", "per_token_scale"}:
        keywords[name] = _array(name, keywords[name])
    if out is not None:
        keywords["out"] = _writable_array(out)
    return keywords


def _array(name: str, value: object) -> NDArray[Any]:
    """`value` as a NumPy array, without a copy if it is any kind of array."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    try:
        array, is_bfloat16 = _matmul_host.import_dlpack(value)
    except TypeError:
        raise TypeError(
            f"matmul: {name} cannot be read through DLPack; it must be in the CPU's memory, "
            "and a tensor that needs gradients must be detached"
        ) from None
    if not is_bfloat16:
        return array
    try:
        return array.view(importlib.import_module("ml_dtypes").bfloat16)  # type: ignore[no-any-return]
    except ImportError:
        return array.view(_BFLOAT16_BITS)


def _operand(name: str, value: object) -> NDArray[Any]:
    array = _array(name, value)
    if array.dtype in _matmul_host.elements and array.flags.aligned:
        return array
    if array.dtype.name == "bfloat16" and array.dtype.isnative:
        _matmul_host.elements[array.dtype] = _ELEMENTS.index("bfloat16")
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if dtype not in _matmul_host.elements:
        raise TypeError(
            f"matmul: {name} is {array.dtype}, but must be float32, bfloat16, float16 or int8; "
            f"convert it, as in numpy.asarray({name}, dtype=numpy.float32)"
        )
    return np.require(array, dtype, "A")


def _vector(name: str, value: object, dtype: type[np.generic]) -> NDArray[Any] | None:
    if value is None:
        return None
    array = _array(name, value)
    if array.dtype == dtype and array.flags.aligned:
        return array
    if array.dtype == _BFLOAT16_BITS:
        array = (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    is_integer = array.dtype.kind in "iu"
    if dtype is np.float32:
        if not (is_integer or array.dtype.kind == "f" or array.dtype.name == "bfloat16"):
            raise TypeError(f"matmul: {name} is {array.dtype}, but must hold real numbers")
    elif not is_integer:
        raise TypeError(
            f"matmul: {name} is {array.dtype}, but the product of int8 is int32; "
            "give integers, or scale=1 for a float32 result"
        )
    elif (array.astype(dtype) != array).any():
        raise ValueError(f"matmul: {name} has values that do not fit int32")
    return array.astype(dtype)


def _writable_array(out: object) -> NDArray[Any]:
    if not isinstance(out, np.ndarray) and not hasattr(out, "__dlpack__"):
        raise TypeError(f"matmul: out must be a NumPy or DLPack array, not {type(out).__name__}")
    array = _array("out", out)
    if not array.flags.writeable:
        raise ValueError("matmul: out is read-only")
    return array


def _output(out: object) -> NDArray[Any]:
    array = _writable_array(out)
    if array.dtype not in (np.float32, np.int32):
        raise TypeError(
            f"matmul: out is {array.dtype}, but must be float32, or int32 for int8 without scales"
        )
    if not array.flags.aligned:
        raise ValueError("matmul: out is not aligned to the size of its elements")
    return array


def _row_ends(group_list: Iterable[SupportsIndex]) -> list[int]:
    try:
        ends = [operator.index(end) for end in group_list]
    except TypeError:
        raise TypeError("matmul: group_list must be a sequence of whole numbers") from None
    # The native check refuses these bounds as it would anything beyond them.
    return [min(max(end, -1), 2**62) for end in ends]


def _thread_count(threads: SupportsIndex) -> int:
    try:
        count = operator.index(threads)
    except TypeError:
        raise TypeError(f"matmul: threads must be a whole number, not {threads!r}") from None
    if not 1 <= count <= _MAX_THREADS:
        raise ValueError(f"matmul: threads must be from 1 to {_MAX_THREADS}, not {count}")
    return count
