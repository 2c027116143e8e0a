"""The host's side of SwiGLU, RMSNorm and attention. Each kernel folder's plan.h has the method."""

from __future__ import annotations

import operator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import komorebi as km
from sunfleck.workloads._matrix import (
    KERNELS,
    TILE,
    Matrix,
    accessors,
    allocate,
    buffer,
    compute_options,
    core_count,
    require_operands,
    run_program,
    tiles,
    upload,
)

_WIDEST_HEAD = 256  # Two chunks of float32 keys and values then take two thirds of L1.
# Far below any score, yet inside the range where the matrix unit's arithmetic is emulated fastest.
_MASKED = -(2.0**80)


def _constants(folder: str) -> dict[str, int]:
    return km.abi.constants(KERNELS / folder / "plan.h")


def _with_row_writer(folder: str) -> dict[str, Path]:
    sources = {role: KERNELS / folder / f"{role}.cpp" for role in ("reader", "compute")}
    return {**sources, "writer": KERNELS / "row_writer.cpp"}


def _float_word(value: float) -> int:
    return int(np.float32(value).view(np.uint32))


def _scaler_tile() -> NDArray[np.float32]:
    """What a reduction takes: the factor 1 in row 0 of each face."""
    tile = np.zeros((TILE, TILE), np.float32)
    tile[:: TILE // 2] = 1
    return tile


def swiglu(gate: Matrix, up: Matrix) -> Matrix:
    """``silu(gate) * up``, in the format of `gate`."""
    require_operands("swiglu", gate=gate, up=up)
    if gate.shape != up.shape or len(gate.shape) != 2:
        raise ValueError(
            f"swiglu: needs two matrices of one shape, not {gate.shape} and {up.shape}"
        )
    out = allocate(gate, gate.shape)
    names = _constants("swiglu")
    pages = 2 * names["kBlock"]
    formats = {names["kGate"]: gate.format, names["kUp"]: up.format}
    program = km.Program(
        "swiglu",
        _with_row_writer("swiglu"),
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
    scaler = upload(x.session, _scaler_tile(), x.format)
    names = _constants("rms_norm")
    pages = 2 * names["kBlock"]
    program = km.Program(
        "rms_norm",
        _with_row_writer("rms_norm"),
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
    words += [scaler.tensor.address, _float_word(1 / x.shape[1]), _float_word(epsilon)]
    return run_program(program, core_count(x.session, rows), [words], out)


def head_width(columns: int, heads: int) -> int:
    """The width of a head, or else ValueError."""
    width = columns // heads if operator.index(heads) > 0 else 0
    if width * heads != columns or width % TILE != 0 or not 0 < width <= _WIDEST_HEAD:
        raise ValueError(
            f"attention: {columns} columns do not make {heads} heads whose width is a multiple of "
            f"{TILE}, up to {_WIDEST_HEAD}"
        )
    return width


def attention(q: Matrix, k: Matrix, v: Matrix, *, heads: int, fidelity: str = "HiFi4") -> Matrix:
    """Causal attention. Each matrix has a row for each position, and the heads side by side."""
    require_operands("attention", q=q, k=k, v=v)
    if len(q.shape) != 2 or len({(each.shape, each.format) for each in (q, k, v)}) != 1:
        given = ", ".join(f"{each.shape} {each.format}" for each in (q, k, v))
        raise ValueError(f"attention: q, k and v must be matrices of one shape and format: {given}")
    numbers = head_width(q.shape[1], heads)
    rows, width = tiles(q.shape[0]), tiles(numbers)
    out = allocate(q, q.shape)
    ones = np.ones((TILE, TILE))
    constants = upload(
        q.session, np.hstack([_scaler_tile(), ones, np.triu(ones * _MASKED, 1)]), q.format
    )
    names = _constants("attention")
    chunk = names["kChunk"]
    plan = [rows, heads, width, _float_word(numbers**-0.5)]
    program = km.Program(
        "attention",
        KERNELS / "attention",
        [
            buffer(names["kQueries"], q.format, 2 * width),
            buffer(names["kKeys"], q.format, 2 * chunk * width),
            buffer(names["kValues"], q.format, 2 * chunk * width),
            buffer(names["kConstants"], q.format, names["kConstantTiles"]),
            buffer(names["kScores"], "float32", chunk),
            buffer(names["kWeights"], "float32" if q.format == "float32" else "bfloat16", chunk),
            buffer(names["kLargest"], "float32", 2),
            buffer(names["kDecay"], "float32", 1),
            buffer(names["kSums"], "float32", 2 * (width + 1)),
            buffer(names["kOutput"], out.format, 2 * width),
        ],
        args=lambda _: (plan, plan, plan),
        compile_args={"reader": accessors(q), "writer": accessors(out)},
        compute=compute_options(fidelity, [names["kSums"]]),
    )
    words = [each.tensor.address for each in (q, k, v, constants, out)]
    return run_program(program, core_count(q.session, rows * heads), [words], out)
