"""The host's side of SwiGLU and RMSNorm. Each kernel folder's plan.h has the method."""

from __future__ import annotations

import numpy as np

import komorebi as km
from sunfleck.workloads._matrix import (
    Matrix,
    accessors,
    allocate,
    buffer,
    compute_options,
    core_count,
    float_word,
    plan_constants,
    require_operands,
    run_program,
    scaler_tile,
    tiles,
    upload,
    with_row_writer,
)


def swiglu(gate: Matrix, up: Matrix) -> Matrix:
    """``silu(gate) * up``, in the format of `gate`."""
    require_operands("swiglu", gate=gate, up=up)
    if gate.shape != up.shape or len(gate.shape) != 2:
        raise ValueError(
            f"swiglu: needs two matrices of one shape, not {gate.shape} and {up.shape}"
        )
    out = allocate(gate, gate.shape)
    names = plan_constants("swiglu")
    pages = 2 * names["kBlock"]
    formats = {names["kGate"]: gate.format, names["kUp"]: up.format}
    program = km.Program(
        "swiglu",
        with_row_writer("swiglu"),
        [
            buffer(index, name, pages)
            for index, name in {**formats, names["kOutput"]: out.format}.items()
        ],
        compile_args={"reader": accessors(gate, up), "writer": accessors(out)},
        compute=compute_options(
            "HiFi4", [index for index in formats if formats[index] == "float32"]
        ),
    )
    count = out.tensor.pages
    words = gate.tensor.address, up.tensor.address, out.tensor.address, count, 1
    return run_program(program, core_count(gate.session, count), [words], out)


def rms_norm(x: Matrix, weight: Matrix, *, epsilon: float = 1e-5) -> Matrix:
    """``x / sqrt(mean(x**2) + epsilon) * weight`` for each row, in the format of `x`."""
    require_operands("rms_norm", x=x, weight=weight)
    if len(x.shape) != 2 or weight.shape != x.shape[1:]:
        raise ValueError(
            f"rms_norm: needs shapes (M, N) and (N,), not {x.shape} and {weight.shape}"
        )
    if not 0 < epsilon < np.inf:
        raise ValueError(f"rms_norm: epsilon must be a positive number, not {epsilon}")
    out = allocate(x, x.shape)
    scaler = upload(x.session, scaler_tile(), x.format)
    names = plan_constants("rms_norm")
    pages = 2 * names["kBlock"]
    program = km.Program(
        "rms_norm",
        with_row_writer("rms_norm"),
        [
            buffer(names["kInput"], x.format, pages),
            buffer(names["kWeight"], weight.format, pages),
            buffer(names["kScaler"], x.format, 1),
            buffer(names["kSquares"], "float32", 1),
            buffer(names["kFactors"], "float32", 1),
            buffer(names["kOutput"], out.format, pages),
        ],
        compile_args={"reader": accessors(x, weight), "writer": accessors(out)},
        compute=compute_options("HiFi4"),
    )
    rows, columns = map(tiles, x.shape)
    words = [x.tensor.address, weight.tensor.address, out.tensor.address, rows, columns]
    words += [scaler.tensor.address, float_word(1 / x.shape[1]), float_word(epsilon)]
    return run_program(program, core_count(x.session, rows), [words], out)
