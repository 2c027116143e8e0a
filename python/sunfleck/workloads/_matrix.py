"""Matrices in the card's DRAM, and running a program that makes one."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import komorebi as km
from _sunfleck_native.arrays import AnyArray, CardArray, dtype_name, real_array
from sunfleck._examples import prefix

KERNELS = prefix() / "kernels"
TILE = 32
# The workloads sum in a 32-bit Dst, which the card does not allow beside float16 buffers.
TILE_BYTES = {"bfloat16": 2048, "bfp8_b": 1088, "bfp4_b": 576, "float32": 4096}
FIDELITIES = ("LoFi", "HiFi2", "HiFi3", "HiFi4")
# Seconds of card time: enough for any matrices that fit in DRAM.
_PATIENCE = 30.0


@dataclass(frozen=True)
class Matrix(CardArray):
    """A matrix, or a vector with a value for each column, as tiles in a session's DRAM."""

    session: km.Session = field(repr=False)
    tensor: km.Tensor = field(repr=False)
    shape: tuple[int, ...]
    """Without the padding to whole tiles."""
    microseconds: float = 0.0
    """The card time of the program that computed it."""
    wall_seconds: float = 0.0
    """How long this computer took over that, from submitting the work to its last event."""

    @property
    def format(self) -> str:
        return self.tensor.dtype

    def read(self) -> NDArray[np.float32]:
        """The values as they are stored."""
        padded: NDArray[np.float32]
        pages = tiles(self.shape[0]) * tiles(self.shape[-1])
        if len(self.shape) == 2 and pages < self.tensor.pages:  # The filled part of a cache.
            (raw,) = self.session.read(self.tensor, pages=pages)
            padded = km.formats.from_bytes(raw, self.shape, self.format, "tile")
        else:
            padded = self.tensor.read()
        rows = slice(self.shape[0]) if len(self.shape) == 2 else 0
        return padded[rows, : self.shape[-1]]


def upload(session: km.Session, values: AnyArray, format: str = "bfloat16") -> Matrix:
    """Put a matrix or a vector on the card, as bfloat16, bfp8_b, bfp4_b or float32."""
    array = real_array(values, "upload: values")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"upload: needs a matrix or a vector with values, not shape {array.shape}")
    # A vector fills all the rows of its tiles, so that kernels need no broadcast to apply it.
    rows = array if array.ndim == 2 else np.tile(array, (TILE, 1))
    return Matrix(session, session.tensor(rows, known_format(format), "tile"), array.shape)


def allocate(like: Matrix, shape: tuple[int, ...], format: str | None = None) -> Matrix:
    dtype = like.format if format is None else known_format(format)
    return Matrix(like.session, like.session.empty(shape, dtype, "tile"), shape)


def known_format(format: str) -> str:
    name = dtype_name(format)
    name = {"bfloat8_b": "bfp8_b", "bfloat4_b": "bfp4_b"}.get(name, name)
    if name not in TILE_BYTES:
        raise ValueError(f"format must be one of {', '.join(TILE_BYTES)}, not {format!r}")
    return name


def require_operands(workload: str, **operands: object) -> None:
    """Raise unless all are matrices of one session."""
    sessions = set()
    for name, operand in operands.items():
        if not isinstance(operand, Matrix):
            raise TypeError(
                f"{workload}: {name} is a {type(operand).__name__}, not a Matrix; "
                "put it on the card with workloads.upload(session, values)"
            )
        sessions.add(id(operand.session))
    if len(sessions) > 1:
        raise ValueError(f"{workload}: {', '.join(operands)} must be in the same session")


def fidelity_phases(fidelity: str) -> int:
    """How many times the matrix unit goes over its operands, or else ValueError."""
    if fidelity not in FIDELITIES:
        raise ValueError(f"fidelity must be one of {', '.join(FIDELITIES)}, not {fidelity!r}")
    return FIDELITIES.index(fidelity) + 1


def compute_options(fidelity: str, whole_floats: Iterable[int] = ()) -> dict[str, object]:
    """Options for a 32-bit Dst. The buffers `whole_floats` reach it with all their bits."""
    fidelity_phases(fidelity)
    return {
        "math_fidelity": fidelity,
        "fp32_dest_acc_en": True,
        "unpack_to_dest_mode": dict.fromkeys(whole_floats, "UnpackToDestFp32"),
    }


def tiles(length: int) -> int:
    return -(-length // TILE)


def buffer(index: int, format: str, pages: int) -> km.Buffer:
    return km.Buffer(index, format, TILE_BYTES[format], pages)


def accessors(*matrices: Matrix) -> list[int]:
    return [word for matrix in matrices for word in matrix.tensor.accessor_args()]


def plan_constants(folder: str) -> dict[str, int]:
    return km.abi.constants(KERNELS / folder / "plan.h")


def with_row_writer(folder: str) -> dict[str, Path]:
    sources = {role: KERNELS / folder / f"{role}.cpp" for role in ("reader", "compute")}
    return {**sources, "writer": KERNELS / "row_writer.cpp"}


def float_word(value: float) -> int:
    return int(np.float32(value).view(np.uint32))


def scaler_tile() -> NDArray[np.float32]:
    """What a reduction takes: the factor 1 in row 0 of each face."""
    tile = np.zeros((TILE, TILE), np.float32)
    tile[:: TILE // 2] = 1
    return tile


def core_count(session: km.Session, jobs: int) -> int:
    return min(jobs, session.grid[0] * session.grid[1])


def run_program(
    program: km.Program, cores: int, commands: Iterable[Sequence[int]], result: Matrix
) -> Matrix:
    """Run the commands, one after another, on the first `cores` cores. They fill `result`."""
    run = result.session.load(program, deadline=_PATIENCE, wait=_PATIENCE)
    try:
        start = time.perf_counter()
        microseconds = 0.0
        for words in commands:
            handle = run.submit(0, (0, cores), words, exclusive=True)
            microseconds += run.wait(handle, timeout=2 * _PATIENCE).microseconds
        wall_seconds = time.perf_counter() - start
    except BaseException:
        run.abort()
        raise
    run.stop()
    return replace(result, microseconds=microseconds, wall_seconds=wall_seconds)
