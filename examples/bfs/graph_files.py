"""Reads a graph from an edge list or a Matrix Market file, as people save them."""

import codecs
import csv
import gzip
import io
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from edge_lists import edges_of
from text_rows import Row, rows_of, whole_number

MOST_VERTICES = 3_000_000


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
    text = re.split(r"\r\n|\r|\n", _text_of(path))
    banner = next((line for line in text if line.strip()), "").lower().split()
    try:
        if banner[:1] in (["%%matrixmarket"], ["%matrixmarket"]):
            return _matrix_market(banner, rows_of(text))
        return _edge_list(rows_of(text))
    except (ValueError, csv.Error) as error:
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


def _edge_list(rows: list[Row]) -> Graph:
    indices: dict[str, int] = {}
    ends = [indices.setdefault(end, len(indices)) for edge in edges_of(rows) for end in edge]
    return Graph(list(indices), np.array(ends).reshape(-1, 2))


def _matrix_market(banner: list[str], lines: list[Row]) -> Graph:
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
        where = f"line {lines[int(place[1]) - 2].number}" if place else "each entry"
        raise ValueError(f"{where} needs a row and a column from 1 to {rows}") from None
    names = [str(vertex) for vertex in range(1, rows + 1)]
    edges = np.stack([matrix.row, matrix.col], axis=1).astype(np.int64)
    return Graph(names, edges, "general" not in banner)


def _pattern_of(lines: list[Row]) -> bytes:
    """The sizes and the entries' places alone, as a strict Matrix Market file.

    SciPy would refuse a comment between entries and the row 1.0, and read the column 2.5 as 2. Here
    what is no whole number becomes "None", which it refuses.
    """
    kept = [row.cells[:2] if index else row.cells for index, row in enumerate(lines)]
    body = "".join(" ".join(str(whole_number(field)) for field in line) + "\n" for line in kept)
    return f"%%MatrixMarket matrix coordinate pattern general\n{body}".encode()
