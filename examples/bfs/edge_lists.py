"""Finds the edges among a file's rows. Where those could be read in two ways, it refuses them."""

import re
from collections import Counter

from text_rows import ERROR_CELL, SPACE, Row, whole_number

_FILLER = r"node|vertex|id|name|[-._ \d]"
#: For the two ends; the surest first.
_END_NAMES = [("source|src|from|origin", "target|dst|dest|destination|to"), ("start", "end")]
_ANY_END = "|".join(name for names in _END_NAMES for name in names)
_COLUMN_NAME = re.compile(f"({_ANY_END}|{_FILLER})+", re.IGNORECASE)
_ROW_NUMBERS = re.compile(r"|no\.?|row|index|(edge[ _]?)?(id)?|unnamed: 0", re.IGNORECASE)
_NO_VERTEX = re.compile(ERROR_CELL + r"||NA|N/A|NaN|nan|NULL|null|None|-+>?|=>|<-+>?|[?{}]")
_OTHER_FORMAT = re.compile(r"\*(vertices|edges|arcs)\b|p \w+ \d+ \d+$|(di)?graph\b.*[{\[]$", re.I)
_ROUNDED = re.compile(r"\d(\.\d{1,5})?E\+(1[1-9]|[2-9]\d)")  # A long number, by a spreadsheet.
_GROUPED = re.compile(r"\d{1,3}[.,]\d{3}")
_MOST_TITLE_ROWS = 20
_IF_NO_EDGE = "If it is no edge, put a # before it; if it is one, add the header `from to`"


def edges_of(rows: list[Row]) -> list[tuple[str, str]]:
    """Two vertices a row, by number or by name. More columns, such as weights, are ignored."""
    if rows and rows[0].cells[0].lower().startswith("sep="):
        rows = rows[1:]
    for row in rows[:_MOST_TITLE_ROWS]:
        if _OTHER_FORMAT.match(" ".join(row.cells)):
            raise ValueError(
                f"line {row.number} is of Pajek, DIMACS, DOT or GML; save an edge list"
            )
    header, body = _header_and_body(_without_empty_columns(rows))
    if not body:
        raise ValueError("there are no edges")
    columns = _columns_of(header) if header else (0, 1)
    edges = [_ends_of(row, columns) for row in body]
    if header:
        _refuse_shifted_rows(header, body, columns)
    else:
        _refuse_other_tables(body)
    _refuse_stray_names(body, edges)
    return _with_plain_numbers(body, edges)


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    """Such as a spreadsheet's margin, or the room between two tabs that line columns up."""
    table = {row.number: row.cells for row in rows if row.separator == rows[-1].separator}
    used = sorted({place for cells in table.values() for place, cell in enumerate(cells) if cell})
    if used == list(range(len(used))):
        return rows
    kept = {line: [cells[x] for x in used if x < len(cells)] for line, cells in table.items()}
    return [row._replace(cells=kept.get(row.number, row.cells)) for row in rows]


def _is_numeric(cells: list[str] | tuple[str, str]) -> bool:
    return len(cells) > 1 and all(whole_number(cell) is not None for cell in cells[:2])


def _has_number(cells: list[str]) -> bool:
    return any(re.fullmatch(r"[-+]?\d[\d.,eE+-]*", cell) for cell in cells)


def _named_columns(cells: list[str]) -> tuple[int, int] | None:
    """Where a header such as `weight,target,source` puts the two ends."""
    for names in _END_NAMES:
        patterns = [re.compile(f"({_FILLER})*({end})({_FILLER})*", re.I) for end in names]
        first, second = ([x for x, cell in enumerate(cells) if p.fullmatch(cell)] for p in patterns)
        if first and second:
            return first[0], second[0]
    return None


def _header_and_body(rows: list[Row]) -> tuple[Row | None, list[Row]]:
    """What stands above both is a title."""
    for place, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if _is_numeric(row.cells):
            break
        if _is_header(row, rows[place + 1 :]):
            for title in rows[:place]:
                _require_title(title, row, rows[place + 1 :])
            return row, rows[place + 1 :]
    first = 0
    while first + 1 < min(len(rows), _MOST_TITLE_ROWS) and _is_title(
        rows[first], rows[first + 1 :]
    ):
        first += 1
    return None, rows[first:]


def _recurs(row: Row, below: list[Row]) -> bool:
    """Whether one of its first two cells is a vertex further down."""
    ends = {cell for cell in row.cells[:2] if cell}
    return any(not ends.isdisjoint(each.cells[:2]) for each in below if each.cells != row.cells)


def _is_header(row: Row, below: list[Row]) -> bool:
    cells = row.cells
    if len(cells) < 2 or _has_number(cells):
        return False
    is_named = _named_columns(cells) or all(_COLUMN_NAME.fullmatch(cell) for cell in cells[:2])
    # Words above numbers, as in `u v` or `Von;Nach;Gewicht`. A title is not cut as the rows are.
    tops_numbers = (
        bool(below)
        and (_is_numeric(below[0].cells) or _has_number(below[0].cells[2 : len(cells)]))
        and (row.separator, len(cells)) == (below[0].separator, len(below[0].cells))
        and row.separator != SPACE
    )
    return bool(is_named or tops_numbers or not cells[0]) and not _recurs(row, below)


def _is_title(row: Row, below: list[Row]) -> bool:
    """In a file with no header."""
    if _is_numeric(row.cells):
        return False
    is_apart = below[0].follows_gap or row.separator != below[-1].separator
    if _is_numeric(below[-1].cells) and (is_apart or not _has_number(row.cells[:2])):
        words = row._replace(cells=[cell for cell in row.cells if not _has_number([cell])])
        starts_numbers = any(_is_numeric(each.cells) for each in below[:_MOST_TITLE_ROWS])
        return starts_numbers and bool(words.cells) and not _recurs(words, below)
    return row.separator == SPACE != below[-1].separator and not _recurs(row, below)


def _require_title(row: Row, header: Row, body: list[Row]) -> None:
    looks_different = (row.separator, len(row.cells)) != (header.separator, len(header.cells))
    if not (looks_different or header.follows_gap or (body and _is_numeric(body[0].cells))):
        raise ValueError(
            f"line {header.number} looks like a header, but line {row.number} like an edge; "
            "put a # before a title, or the header first"
        )


def _columns_of(header: Row) -> tuple[int, int]:
    counts_rows = len(header.cells) > 2 and _ROW_NUMBERS.fullmatch(header.cells[0])
    return _named_columns(header.cells) or ((1, 2) if counts_rows else (0, 1))


def _ends_of(row: Row, columns: tuple[int, int]) -> tuple[str, str]:
    first, second = (row.cells[x] if x < len(row.cells) else "" for x in columns)
    if _NO_VERTEX.fullmatch(first) or _NO_VERTEX.fullmatch(second):
        given = " and ".join(repr(end) for end in (first, second) if end) or "empty cells"
        raise ValueError(f"line {row.number} has only {given}; an edge needs two vertices")
    return first, second


def _refuse_shifted_rows(header: Row, body: list[Row], columns: tuple[int, int]) -> None:
    """A separator inside a name, or an empty cell between spaces, moves the cells after it."""
    if len(header.cells) == 2 and not header.cells[0]:
        raise ValueError(
            f"line {header.number} has an empty first cell; an edge needs two vertices"
        )
    for row in body:
        is_short = (
            row.separator == SPACE and len(row.cells) < len(header.cells) and max(columns) > 1
        )
        if is_short or len(row.cells) > len(header.cells):
            raise ValueError(
                f"line {row.number} has {len(row.cells)} cells, and the header "
                f"{len(header.cells)}; name each column, and put quotes around a name that has a "
                "separator in it"
            )
        if row.cells == header.cells:
            raise ValueError(f"line {row.number} repeats the header; remove it")


def _refuse_other_tables(body: list[Row]) -> None:
    """Without a header, the rows' shapes are all that shows them to be edges."""
    first, rest = body[0], body[1:]
    widths = Counter(len(row.cells) for row in body)
    usual = widths.most_common(1)[0][0]
    for row in body:
        is_wider = len(row.cells) > min(widths) and not _has_number(row.cells[min(widths) :])
        if abs(len(row.cells) - usual) > 1 or is_wider:
            raise ValueError(
                f"line {row.number} has {len(row.cells)} cells, and others have {min(widths)} to "
                f"{max(widths)}. Give one edge a line, with quotes around a name that has a "
                "separator in it, and a # before a title"
            )
    if rest and _is_numeric(first.cells) and first.cells[-1] == str(len(rest)):
        ends = [whole_number(cell) for row in rest for cell in row.cells[:2]]
        if max(end or 0 for end in ends) <= (whole_number(first.cells[0]) or 0):
            raise ValueError(f"line {first.number} may count vertices and edges. {_IF_NO_EDGE}")
    is_square = len(body) == usual > 2
    if is_square and all(whole_number(cell) in (0, 1) for row in body for cell in row.cells):
        raise ValueError("this looks like an adjacency matrix; save one edge a line")
    stands_apart = len(rest) > 1 and rest[0].follows_gap and not rest[1].follows_gap
    if stands_apart and not _is_numeric(first.cells) and not _recurs(first, rest):
        raise ValueError(f"line {first.number} may be a title. {_IF_NO_EDGE}")


def _refuse_stray_names(body: list[Row], edges: list[tuple[str, str]]) -> None:
    """Among numbered vertices, a word that comes once is more likely a total or a remark."""
    named = [(row, edge) for row, edge in zip(body, edges, strict=True) if not _is_numeric(edge)]
    if 2 * len(named) < len(edges):
        uses = Counter(end for _, edge in named for end in edge)
        for row, edge in named:
            if stray := [end for end in edge if uses[end] == 1 and whole_number(end) is None]:
                raise ValueError(
                    f"line {row.number} has {stray[0]!r} among numbered vertices; give it a "
                    "number, or put a # before the line"
                )


def _with_plain_numbers(body: list[Row], edges: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """3, 3.0 and 3e0 are one vertex."""
    names: dict[str, str] = {}
    digits: dict[int, str] = {}
    for row, edge in zip(body, edges, strict=True):
        for end in edge:
            if end in names:
                continue
            value = whole_number(end)
            names[end] = end if value is None else str(value)
            if _ROUNDED.fullmatch(end):
                raise ValueError(
                    f"line {row.number} has {end}, which has lost digits; save it as text"
                )
            if value is not None and end.isdigit() and digits.setdefault(value, end) != end:
                raise ValueError(
                    f"line {row.number} has {end}, and another has {digits[value]}; if they are "
                    "one vertex, write them alike, and if not, put a letter in front"
                )
    if digits and (grouped_names := set(filter(_GROUPED.fullmatch, names))):
        for row, edge in zip(body, edges, strict=True):
            if grouped := grouped_names.intersection(edge):
                raise ValueError(
                    f"line {row.number} has {min(grouped)}; write it with no thousands separator"
                )
    return [(names[first], names[second]) for first, second in edges]
