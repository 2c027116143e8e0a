"""`matmul` on the software Blackhole card: NumPy arrays to the grid matmul and back."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

import komorebi as km
from sunfleck import workloads
from sunfleck._matmul import _BFLOAT16_BITS, _thread_count, _vector
from sunfleck._report import MatmulReport

# The card cannot sum float16 buffers in 32 bits. TF32, which it makes of float32, holds them whole.
_FORMATS = {"bfloat16": "bfloat16", "float16": "float32", "float32": "float32"}


def matmul(a: NDArray[Any], b: NDArray[Any], **keywords: Any) -> NDArray[Any]:
    """The output of `time_matmul`."""
    return time_matmul(a, b, **keywords).output


def time_matmul(
    a: NDArray[Any],
    b: NDArray[Any],
    *,
    bias: object = None,
    out: NDArray[Any] | None = None,
    fidelity: str = "HiFi4",
    format: str | None = None,
    numerics: str | None = None,
    threads: int | None = None,
    **unknown: object,
) -> MatmulReport:
    """Run the grid matmul in a session of its own, with its operands stored in `format`."""
    if unknown:
        raise TypeError(
            f"matmul: arch='blackhole' takes no {next(iter(unknown))}=; it takes bias, out, "
            "fidelity, format, numerics and threads"
        )
    element = _element("a", a)
    if _element("b", b) != element:
        raise TypeError(
            f"matmul: a is {element} and b is {_element('b', b)}, but they must be the same"
        )
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        raise ValueError(f"matmul: cannot multiply {a.shape} by {b.shape}; give (M, K) and (K, N)")
    shape = a.shape[0], b.shape[1]
    addend = _vector("bias", bias, np.float32)
    if addend is not None and addend.shape != shape[1:]:
        raise ValueError(f"matmul: bias has shape {addend.shape}, but must be {shape[1:]}")
    if out is None:
        out = np.empty(shape, np.float32)
    elif out.dtype != np.float32:
        raise TypeError(f"matmul: out is {out.dtype}, but must be float32")
    elif out.shape != shape:
        raise ValueError(f"matmul: out has shape {out.shape}, but must be {shape}")

    microseconds = 0.0
    if a.size == 0 or b.size == 0:
        out[...] = 0 if addend is None else addend
    else:
        workers = None if threads is None else _thread_count(threads)
        with km.Session(threads=workers, numerics=numerics) as session:
            stored = _FORMATS[element] if format is None else format
            product = workloads.matmul(
                workloads.upload(session, _numbers(a), stored),
                workloads.upload(session, _numbers(b), stored),
                None if addend is None else workloads.upload(session, addend, "float32"),
                fidelity=fidelity,
                format="float32",
            )
            out[...] = product.read()
            microseconds = product.microseconds
    return MatmulReport(out, microseconds, {}, "Blackhole P150")


def _element(name: str, array: NDArray[Any]) -> str:
    element = "bfloat16" if array.dtype == _BFLOAT16_BITS else array.dtype.name
    if element not in _FORMATS:
        raise TypeError(
            f"matmul: {name} is {array.dtype}, but arch='blackhole' multiplies bfloat16, float16 "
            f"and float32; convert it, as in {name}.astype(numpy.float32)"
        )
    return element


def _numbers(array: NDArray[Any]) -> NDArray[Any]:
    return km.formats.bf16_values(array.view(np.uint16)) if array.dtype == _BFLOAT16_BITS else array
