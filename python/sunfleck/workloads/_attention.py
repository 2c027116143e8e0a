"""The host's side of attention. `kernels/attention/plan.h` has the method."""

from __future__ import annotations

import math
import operator
from dataclasses import replace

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
    float_word,
    plan_constants,
    require_operands,
    run_program,
    scaler_tile,
    tiles,
    upload,
    with_row_writer,
)

_WIDEST_HEAD = 256  # Two chunks of float32 keys and values then take two thirds of L1.
# Far below any score, yet inside the range where the matrix unit's arithmetic is emulated fastest.
_MASKED = -(2.0**80)
# With fewer rows of tiles of keys, the merge's command takes longer than the parts save.
_FEWEST_ROWS_TO_CUT = 18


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
    """Causal attention. Each matrix has a row for each position, and the heads side by side.

    With fewer queries than keys, the queries are those of the last positions.
    """
    _check_operands(q, k, v)
    numbers = head_width(q.shape[1], heads)
    rows, width = tiles(q.shape[0]), tiles(numbers)
    earlier = k.shape[0] - q.shape[0]
    parts = _count_parts(q.session, rows * heads, earlier // TILE + 1)
    if parts == 1:
        out = allocate(q, q.shape)
    else:
        out = allocate(q, (rows * TILE, heads * parts * (numbers + TILE)), "float32")
    constants = upload(q.session, _constant_tiles(earlier), q.format)
    names = plan_constants("attention")
    chunk = names["kChunk"]
    plan = [rows, heads, width, float_word(numbers**-0.5), tiles(k.shape[0]), earlier, parts]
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
    out = run_program(program, core_count(q.session, rows * heads * parts), [words], out)
    return out if parts == 1 else _merge(out, parts, width, allocate(q, q.shape))


def _check_operands(q: Matrix, k: Matrix, v: Matrix) -> None:
    require_operands("attention", q=q, k=k, v=v)
    kinds = {(each.shape[1:], each.format) for each in (q, k, v)}
    if len(q.shape) != 2 or k.shape != v.shape or len(kinds) != 1:
        given = ", ".join(f"{each.shape} {each.format}" for each in (q, k, v))
        raise ValueError(
            "attention: q, k and v must be matrices of one width and format, and k and v of one "
            f"shape: {given}"
        )
    if q.shape[0] > k.shape[0]:
        raise ValueError(
            f"attention: {q.shape[0]} queries cannot be the last of {k.shape[0]} positions; "
            "append the new tokens' keys and values before you attend"
        )


def _count_parts(session: km.Session, jobs: int, key_rows: int) -> int:
    """Into how many parts each job's keys are cut, so that idle cores get some."""
    if key_rows < _FEWEST_ROWS_TO_CUT:
        return 1
    # Merging a part takes about twice as long as attending to a row of tiles, so with more parts
    # than this the merge would grow by more than the jobs shrink.
    best = math.isqrt(key_rows // 2)
    return max(core_count(session, jobs * best) // jobs, 1)


def _constant_tiles(earlier_keys: int) -> NDArray[np.float32]:
    mask = np.triu(np.full((TILE, 2 * TILE), _MASKED, np.float32), earlier_keys % TILE + 1)
    return np.hstack([scaler_tile(), np.ones((TILE, TILE), np.float32), mask])


def _merge(results: Matrix, parts: int, width: int, out: Matrix) -> Matrix:
    names = plan_constants("attention_merge")
    inputs = names["kLogarithms"], names["kResults"]
    program = km.Program(
        "attention_merge",
        with_row_writer("attention_merge"),
        [
            *(buffer(index, "float32", parts) for index in inputs),
            buffer(names["kOutput"], out.format, 2),
        ],
        compile_args={"reader": accessors(results), "writer": accessors(out)},
        compute={**compute_options("HiFi4", inputs), "dst_full_sync_en": True},
    )
    count = out.tensor.pages
    words = results.tensor.address, parts, out.tensor.address, count, 1, width
    out = run_program(program, core_count(out.session, count), [words], out)
    return replace(
        out,
        microseconds=results.microseconds + out.microseconds,
        wall_seconds=results.wall_seconds + out.wall_seconds,
    )
