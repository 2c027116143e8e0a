"""The host's side of the grid matmul. `kernels/matmul/plan.h` describes the method."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache

import komorebi as km
from komorebi import layout
from sunfleck.workloads._matrix import (
    KERNELS,
    TILE,
    TILE_BYTES,
    Matrix,
    accessors,
    allocate,
    buffer,
    compute_options,
    require_operands,
    run_program,
    tiles,
)

_FOLDER = KERNELS / "matmul"
_BLOCKS_OF_A, _BLOCKS_OF_B, _ADDEND, _OUTPUT, _SUMS = 0, 1, 2, 16, 24
_WINDOW = 2
_OUTPUT_PAGES = 4
# In tiles. Sums of 14 x 14 leave half of L1 for the operands' blocks.
_LONGEST_SIDE = 14
_LONGEST_STEP = 8
_MOST_STEPS = 32767  # of a broadcast


@dataclass(frozen=True)
class _Cut:
    """How one side of C is cut, in tiles."""

    length: int
    block: int
    cores: int

    @classmethod
    def of(cls, length: int, most_cores: int) -> _Cut:
        commands = -(-length // (most_cores * _LONGEST_SIDE))
        per_command = -(-length // commands)
        block = -(-per_command // most_cores)
        return cls(length, block, -(-per_command // block))

    def starts(self) -> range:
        return range(0, self.length, self.block * self.cores)


@dataclass(frozen=True)
class _Plan:
    """The words of `struct Plan` that are the same on every core."""

    rows: int
    inner: int
    columns: int
    block_rows: int
    block_inner: int
    block_columns: int
    addend_pitch: int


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
    if len(a.shape) != 2 or len(b.shape) != 2 or a.shape[1] != b.shape[0]:
        raise ValueError(f"matmul: cannot multiply {a.shape} by {b.shape}; give (M, K) and (K, N)")
    shape = a.shape[0], b.shape[1]
    if add is not None and add.shape not in (shape, shape[1:]):
        raise ValueError(f"matmul: add has shape {add.shape}, but must be {shape} or {shape[1:]}")
    c = allocate(a, shape, format)
    addend = c if add is None else add

    session = a.session
    down = _Cut.of(tiles(shape[0]), session.grid[1])
    across = _Cut.of(tiles(shape[1]), session.grid[0])
    buffers = [
        buffer(_SUMS, "float32", down.block * across.block),
        buffer(_ADDEND, addend.format, 2 * across.block),
        buffer(_OUTPUT, c.format, _OUTPUT_PAGES),
    ]
    room = session.l1()[1] - sum(each.pages * each.page_bytes for each in buffers)
    step_bytes = down.block * TILE_BYTES[a.format] + across.block * TILE_BYTES[b.format]
    inner = tiles(a.shape[1])
    step = max(1, min(inner, _LONGEST_STEP, room // (_WINDOW * step_bytes)))
    if inner > step * _MOST_STEPS:
        raise ValueError(
            f"matmul: K is {a.shape[1]}, but may be {step * _MOST_STEPS * TILE} at most; "
            "multiply it in parts, and pass each product to the next as add="
        )
    buffers.append(buffer(_BLOCKS_OF_A, a.format, _WINDOW * down.block * step))
    buffers.append(buffer(_BLOCKS_OF_B, b.format, _WINDOW * step * across.block))

    pitch = across.length if len(addend.shape) == 2 else 0
    plan = _Plan(down.length, inner, across.length, down.block, step, across.block, pitch)
    cores = (down.cores - 1) * session.grid[0] + across.cores
    whole_floats = [_SUMS, _ADDEND] if addend.format == "float32" else [_SUMS]
    program = km.Program(
        "matmul",
        _FOLDER,
        buffers,
        args=_arguments(session, plan, cores, down.cores, across.cores).__getitem__,
        compile_args={"reader": accessors(a, addend), "writer": accessors(b, c)},
        compute=compute_options(fidelity, whole_floats),
    )
    addresses = a.tensor.address, b.tensor.address, 0 if add is None else add.tensor.address
    commands = (
        (*addresses, c.tensor.address, row, column)
        for row in down.starts()
        for column in across.starts()
    )
    return run_program(program, cores, commands, c)


@cache
def _fields() -> tuple[list[str], list[str]]:
    return (
        km.abi.struct_fields(_FOLDER / "plan.h", "Plan"),
        km.abi.struct_fields(km.abi.headers().device[-1], "BroadcastArgs"),
    )


def _arguments(
    session: km.Session, plan: _Plan, cores: int, rows: int, columns: int
) -> list[tuple[list[int], list[int], list[int]]]:
    """Each core's words for its reader, its writer and compute."""
    nocs = session.nocs()

    def broadcasts(
        first: int, last: int, along: str, noc: int, index: int, pages: int
    ) -> dict[int, dict[str, int]]:
        rectangle = first, 0, last + 1 - first, rows
        words = layout.broadcast_args(
            nocs.grid, nocs.panels, layout.Group(0, cores), rectangle, along, noc,
            nocs.noc0, nocs.noc_xy, (noc, index, _WINDOW, pages),
        )  # fmt: skip
        return {
            core: fields
            for core, fields in words.items()
            if fields["rank"] != layout.BROADCAST_NONE
        }

    of_b = broadcasts(
        0, columns - 1, "column", 1, _BLOCKS_OF_B, plan.block_inner * plan.block_columns
    )
    of_a: dict[int, dict[str, int]] = {}
    # A multicast cannot cross between the grid's panels, so each has its own senders.
    for first, last in nocs.panels:
        if first < columns:
            pages = plan.block_rows * plan.block_inner
            of_a |= broadcasts(first, min(last, columns - 1), "row", 0, _BLOCKS_OF_A, pages)

    plan_fields, broadcast_fields = _fields()
    common = asdict(plan)
    lists = []
    for core in range(nocs.grid[0] * nocs.grid[1]):
        row, column = divmod(core, nocs.grid[0])
        own = {**common, "core_row": row, "core_column": column, "in_rectangle": int(core in of_a)}
        words = [own[name] for name in plan_fields]
        reader, writer = (
            words + [line[core][name] for name in broadcast_fields if core in line]
            for line in (of_a, of_b)
        )
        lists.append((reader, writer, words))
    return lists
