"""From Python's values to the arrays and numbers of the library's `matmul`, for every machine."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from _sunfleck_native import _matmul
from _sunfleck_native.arrays import array_to_fill, as_array, holds_reals, is_array
from _sunfleck_native.errors import MatmulTypeError


def arrays(
    a: object, b: object, bias: object, scale: object, per_token_scale: object
) -> tuple[object, object, object, object, object]:
    """The same five, as NumPy arrays that the extension takes, or None."""
    left, right = _operand("a", a), _operand("b", b)
    is_integer = left.dtype == np.int8 and scale is None and per_token_scale is None
    return (
        left,
        right,
        _vector("bias", bias, np.int32 if is_integer else np.float32),
        _vector("scale", scale, np.float32),
        _vector("per_token_scale", per_token_scale, np.float32),
    )


def output(out: object) -> NDArray[Any]:
    array = array_to_fill(out, "matmul: out")
    if not array.flags.writeable:
        raise ValueError("matmul: out is read-only")
    if not _is_taken(array.dtype):
        raise MatmulTypeError(
            f"matmul: out is {array.dtype}, but must be float32, or int32 for int8 without scales; "
            "arch='atlas_a2' also writes float16 and bfloat16"
        )
    if not array.flags.aligned:
        raise ValueError("matmul: out is not aligned to the size of its elements")
    return array


def row_ends(group_list: Iterable[SupportsIndex]) -> list[int]:
    if is_array(group_list):
        group_list = as_array(group_list, "matmul: group_list")
    try:
        ends = [operator.index(end) for end in group_list]
    except TypeError:
        raise TypeError("matmul: group_list must be a sequence of whole numbers") from None
    # The native check refuses these bounds as it would anything beyond them.
    return [min(max(end, -1), 2**62) for end in ends]


def thread_count(threads: SupportsIndex) -> int:
    """Never 0, which the library takes for the default."""
    try:
        count = operator.index(threads)
    except TypeError:
        raise TypeError(f"matmul: threads must be a whole number, not {threads!r}") from None
    if not 1 <= count <= _matmul.MOST_THREADS:
        raise ValueError(f"matmul: threads must be from 1 to {_matmul.MOST_THREADS}, not {count}")
    return count


def refuse_unknown(options: Iterable[str], known: Sequence[str], arch: str) -> None:
    for name in options:
        if name not in known:
            import difflib

            close = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
            hint = f"did you mean {close[0]}=?" if close else f"it takes {', '.join(known)}"
            raise TypeError(f"matmul: arch={arch!r} takes no {name}=; {hint}")


def _is_taken(dtype: np.dtype[Any]) -> bool:
    if not _matmul.takes(dtype) and dtype.name == "bfloat16" and dtype.isnative:
        _matmul.take_as_bfloat16(dtype)
    return _matmul.takes(dtype)


def _operand(name: str, value: object) -> NDArray[Any]:
    array = as_array(value, f"matmul: {name}")
    if _matmul.takes(array.dtype) and array.flags.aligned:
        return array
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if not _is_taken(dtype):
        raise MatmulTypeError(
            f"matmul: {name} is {array.dtype}, but must be float32, bfloat16, float16 or int8; "
            f"convert it, as in numpy.asarray({name}, dtype=numpy.float32), "
            f"or {name}.float() in PyTorch"
        )
    return np.require(array, dtype, "A")


def _vector(name: str, value: object, dtype: type[np.generic]) -> NDArray[Any] | None:
    if value is None:
        return None
    array = as_array(value, f"matmul: {name}")
    if array.dtype == dtype and array.flags.aligned:
        return array
    is_integer = array.dtype.kind in "iu"
    if dtype is np.float32:
        if array.dtype.kind == "b" or not holds_reals(array):
            raise MatmulTypeError(f"matmul: {name} is {array.dtype}, but must hold real numbers")
    elif not is_integer:
        raise MatmulTypeError(
            f"matmul: {name} is {array.dtype}, but the product of int8 is int32; "
            "give integers, or scale=1 for a float32 result"
        )
    elif (array.astype(dtype) != array).any():
        raise ValueError(f"matmul: {name} has values that do not fit int32")
    return array.astype(dtype)
