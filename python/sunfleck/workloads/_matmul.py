"""The grid matmul of matrices that are on the card. `kernels/matmul/plan.h` has the method."""

from __future__ import annotations

from dataclasses import replace

from _sunfleck_native import _matmul
from _sunfleck_native.descriptions import session_of, tensor_of
from sunfleck.workloads._matrix import Matrix, allocate, fidelity_phases, require_operands


def _tiled(matrix: Matrix) -> _matmul.TiledMatrix:
    return _matmul.TiledMatrix(tensor_of(matrix.tensor), matrix.shape)


def matmul(
    a: Matrix,
    b: Matrix,
    add: Matrix | None = None,
    *,
    fidelity: str = "HiFi4",
    format: str | None = None,
) -> Matrix:
    """``a @ b + add``, summed in float32 and stored in `format`, by default that of `a`.

    `add` is a matrix of the result's shape, or a vector with a value for each column.
    """
    require_operands("matmul", a=a, b=b, **({} if add is None else {"add": add}))
    left, right = _tiled(a), _tiled(b)
    c = allocate(a, tuple(_matmul.tiled_result(left, right)), format)
    addend = None if add is None else _tiled(add)
    report = _matmul.on_tiles(
        session_of(a.session), left, right, _tiled(c), addend, fidelity_phases(fidelity)
    )
    return replace(c, microseconds=report.microseconds, wall_seconds=report.wall_seconds)
