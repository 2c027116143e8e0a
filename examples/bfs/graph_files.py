"""Reads a graph from an edge list or a Matrix Market file, as people save them."""

import codecs
import gzip
import io
import re
import zlib
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np

MOST_VERTICES = 3_000_000
# NetworkX ends a line with a dict of the edge's attributes.
_COMMENT = re.compile(r"(^|\s)(#|%|//).*|\{.*\}\s*$")
_NUMBER = re.compile(r"[-+]?\d{1,40}(\.\d*)?([eE][-+]?\d{1,2})?", re.ASCII)
_FROM, _TO, _FILLER = "source|src|from|start", "target|dst|dest|to|end", r"node|vertex|id|[ _\d]"
_COLUMN_NAME = re.compile(f"({_FROM}|{_TO}|{_FILLER})+")

_Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Graph:
    names: list[str]
    """Of the vertices, as the file has them."""
    edges: np.ndarray
    """Rows (from, to) of indices into `names`."""
    symmetric: bool = False
    """The file says that each edge goes both ways."""


def read_graph(path: Path) -> Graph:
    """Raises ValueError, with the line, for what is neither kind of file. It may be gzipped."""
    text = _text_of(path).splitlines()
    lines = [
        (number, fields) for number, line in enumerate(text, 1) if (fields := _fields_of(line))
    ]
    banner = next((line for line in text if line.strip()), "").lower().split()
    try:
        if banner[:1] in (["%%matrixmarket"], ["%matrixmarket"]):
            return _matrix_market(banner, lines)
        return _edge_list(lines)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _text_of(path: Path) -> str:
    data = path.read_bytes()
    try:
        data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: the gzip file is damaged ({error})") from None
    is_wide = data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    if "\0" in text:
        raise ValueError(f"{path} is not text; save the graph as an edge list or in Matrix Market")
    return text.removesuffix("\x1a")


def _fields_of(line: str) -> list[str]:
    line = _COMMENT.sub("", line).strip()
    separator = next((mark for mark in "\t;,|" if mark in re.sub('".*?"', "", line)), r"\s")
    fields = (field.strip().strip('"') for field in re.findall(rf'\s*".*?"|[^{separator}]+', line))
    found = [field for field in fields if field]
    # pandas gives its column of row numbers no name.
    return ["", *found] if found and re.match('("")?[,;]', line) else found


def _whole_number(field: str) -> int | None:
    """Also of 3.0 and 3.000e+00, which is how NumPy saves one."""
    if field.isascii() and field.isdigit() and len(field) <= 40:
        return int(field)
    value = Decimal(field) if _NUMBER.fullmatch(field) else None
    return int(value) if value is not None and value == int(value) else None


def _is_header(lines: list[_Line]) -> bool:
    first = lines[0][1][:2]
    if any(_whole_number(field) is not None for field in first):
        return False
    return all(_COLUMN_NAME.fullmatch(field.lower()) for field in first) or (
        len(lines) > 1 and all(_whole_number(field) is not None for field in lines[1][1][:2])
    )


def _columns_by_header(lines: list[_Line]) -> list[int] | None:
    """Where a header such as `weight,target,source` puts the two ends; None without a header."""
    fields = lines[0][1]
    places = [
        [place for place, field in enumerate(fields) if re.fullmatch(name, field.lower())]
        for name in (f"({_FILLER})*({end})({_FILLER})*" for end in (_FROM, _TO))
    ]
    if all(places):
        return [found[0] for found in places]
    if not _is_header(lines):
        return None
    return [1, 2] if fields[0] == "" else [0, 1]


def _edge_list(lines: list[_Line]) -> Graph:
    """Two vertices a line, by number or by name. More columns, such as weights, are ignored."""
    if lines and lines[0][1][0].lower().startswith("sep="):
        lines = lines[1:]
    columns = [0, 1]
    if lines and (named := _columns_by_header(lines)):
        columns, lines = named, lines[1:]
    if not lines:
        raise ValueError("there are no edges")
    indices: dict[str, int] = {}
    ends = []
    for number, fields in lines:
        if len(fields) <= max(columns) or not all(fields[column] for column in columns):
            given = ", ".join(repr(field) for field in fields if field)
            raise ValueError(f"line {number} has only {given}; an edge needs two vertices")
        for field in (fields[column] for column in columns):
            value = _whole_number(field)
            ends.append(indices.setdefault(field if value is None else str(value), len(indices)))
    return Graph(list(indices), np.array(ends).reshape(-1, 2))


def _matrix_market(banner: list[str], lines: list[_Line]) -> Graph:
    """Every stored entry is an edge, whatever its value. Vertices are numbered from 1."""
    if "coordinate" not in banner:
        raise ValueError("only Matrix Market's coordinate format holds a graph; save it sparse")
    try:
        from scipy.io import mminfo, mmread
    except ImportError:
        raise ValueError("reading Matrix Market needs SciPy: pip install scipy") from None
    pattern = _pattern_of(lines)
    try:
        rows, columns, entries, *_ = mminfo(io.BytesIO(pattern))
    except (ValueError, OverflowError):
        raise ValueError(
            "the first line after the comments must give rows, columns and entries"
        ) from None
    if rows != columns or not 1 <= rows <= MOST_VERTICES:
        raise ValueError(
            f"the matrix is {rows} x {columns}; a graph's is square, "
            f"with 1 to {MOST_VERTICES:,} rows"
        )
    if entries != len(lines) - 1:  # Before SciPy makes room for them all.
        raise ValueError(
            f"it declares {entries} entries but has {len(lines) - 1}; is it cut short?"
        )
    try:
        matrix = mmread(io.BytesIO(pattern))
    except (ValueError, OverflowError) as error:
        place = re.match(r"Line (\d+)", str(error))
        where = f"line {lines[int(place[1]) - 2][0]}" if place else "each entry"
        raise ValueError(f"{where} needs a row and a column from 1 to {rows}") from None
    names = [str(vertex) for vertex in range(1, rows + 1)]
    edges = np.stack([matrix.row, matrix.col], axis=1).astype(np.int64)
    return Graph(names, edges, "general" not in banner)


def _pattern_of(lines: list[_Line]) -> bytes:
    """The sizes and the entries' places alone, as a strict Matrix Market file.

    SciPy would refuse a comment between entries and the row 1.0, and read the column 2.5 as 2. Here
    what is no whole number becomes "None", which it refuses.
    """
    kept = [fields[:2] if index else fields for index, (_, fields) in enumerate(lines)]
    body = "".join(" ".join(str(_whole_number(field)) for field in line) + "\n" for line in kept)
    return f"%%MatrixMarket matrix coordinate pattern general\n{body}".encode()
