"""From the bytes of a tile or a tensor to a table of numbers. This needs no gdb."""

import math
import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

FACE_SIDE = 16
_CODES = {
    "float64": "d",
    "float32": "f",
    "float16": "e",
    **{f"int{8 << power}": code for power, code in enumerate("bhiq")},
    **{f"uint{8 << power}": code for power, code in enumerate("BHIQ")},
}
_BITS = {"bfloat16": 16, "bfp8_b": 8, "bfp4_b": 4, "int4": 4}
_RANGE = re.compile(r"(\d*):(\d*)|(\d+)")


class TileShape(NamedTuple):
    face_rows: int = FACE_SIDE
    faces_down: int = 2
    faces_across: int = 2

    @property
    def elements(self) -> int:
        return math.prod(self) * FACE_SIDE


def bytes_of(dtype: str, count: int) -> int:
    """Without a block float's exponents."""
    return (count * (_BITS.get(dtype) or 8 * struct.calcsize(_CODES[dtype])) + 7) // 8


def _nibbles(data: bytes) -> list[int]:
    return [byte >> shift & 15 for byte in data for shift in (0, 4)]


def decode(dtype: str, data: bytes) -> list[float]:
    if dtype == "int4":
        return [(nibble ^ 8) - 8 for nibble in _nibbles(data)]
    if dtype == "bfloat16":
        return decode(
            "float32", b"".join(b"\0\0" + data[at : at + 2] for at in range(0, len(data), 2))
        )
    return [value for (value,) in struct.iter_unpack("<" + _CODES[dtype], data)]


def _exponent_bytes(dtype: str, shape: TileShape) -> int:
    """A block float has an exponent for each row of each face, in whole words of 16 bytes."""
    return -(-math.prod(shape) // 16) * 16 if dtype.startswith("bfp") else 0


def tile_bytes(dtype: str, shape: TileShape) -> int:
    return _exponent_bytes(dtype, shape) + bytes_of(dtype, shape.elements)


def _block_float(code: int, exponent: int) -> float:
    """See src/math/block_float.hpp."""
    if code == 0x80:
        return -math.inf
    magnitude = math.ldexp(code & 0x7F, exponent - 133)
    return 0.0 if magnitude < 2.0**-126 else -magnitude if code & 0x80 else magnitude


def decode_tile(dtype: str, shape: TileShape, data: bytes) -> list[list[float]]:
    if start := _exponent_bytes(dtype, shape):
        codes = (
            list(data[start:]) if dtype == "bfp8_b" else [n << 4 for n in _nibbles(data[start:])]
        )
        stored = [_block_float(code, data[at // FACE_SIDE]) for at, code in enumerate(codes)]
    else:
        stored = decode(dtype, data)
    rows: list[list[float]] = [[] for _ in range(shape.faces_down * shape.face_rows)]
    for at in range(math.prod(shape)):
        face, row = divmod(at, shape.face_rows)
        rows[face // shape.faces_across * shape.face_rows + row] += stored[
            at * FACE_SIDE : (at + 1) * FACE_SIDE
        ]
    return rows


def text_of(value: float, dtype: str) -> str:
    """With enough digits to tell it from its format's other values."""
    if isinstance(value, int) or dtype == "float64":
        return str(value)
    if value.is_integer() and abs(value) < 1e9:
        return f"{value:.0f}"
    for digits in range(6, 9):
        text = f"{value:.{digits}g}"
        if dtype != "float32" or _is_nearest(float(text), value):
            return text
    return f"{value:.9g}"


def _is_nearest(number: float, value: float) -> bool:
    try:
        return struct.pack("f", number) == struct.pack("f", value)
    except OverflowError:
        return False


def range_of(text: str, count: int, what: str) -> range:
    """`text` is an index or FIRST:END, as in Python, or empty for all `count` of them."""
    parts = _RANGE.fullmatch(text or ":")
    if parts is None:
        raise ValueError(f"{text!r} is no range of {what}; write one as in 0:4")
    first, end, only = parts.groups()
    chosen = range(int(only), int(only) + 1) if only else range(int(first or 0), int(end or count))
    if not chosen or chosen.stop > count:
        raise ValueError(f"there are {count} {what}, and so no {text or 'range of them'}")
    return chosen


def table(rows: Sequence[Sequence[float]], dtype: str, part: str, width: int | None) -> str:
    """`part` is ROWS,COLUMNS. Columns that do not fit `width` go into further tables."""
    of_rows, _, of_columns = part.partition(",")
    columns = range_of(of_columns, len(rows[0]), "columns")
    cells = {"": [str(column) for column in columns]} | {
        f"{row}:": [text_of(rows[row][column], dtype) for column in columns]
        for row in range_of(of_rows, len(rows), "rows")
    }
    cell = 1 + max(len(text) for line in cells.values() for text in line)
    fitting = len(columns) if width is None else max(1, (width - 4) // cell)
    step = len(columns) if fitting >= len(columns) else 1 << fitting.bit_length() - 1
    return "\n".join(
        f"{label:>3}" + "".join(text.rjust(cell) for text in line[first : first + step])
        for first in range(0, len(columns), step)
        for label, line in cells.items()
    )


def listing(numbers: Sequence[float], dtype: str, first: int) -> str:
    """Eight to a line, each line after the index of its first."""
    texts = [text_of(number, dtype) for number in numbers]
    cell, label = 1 + max(map(len, texts)), len(str(first + len(texts)))
    return "\n".join(
        f"{first + at:>{label}}:" + "".join(text.rjust(cell) for text in texts[at : at + 8])
        for at in range(0, len(texts), 8)
    )
