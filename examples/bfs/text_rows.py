"""Splits the lines of a text file into cells."""

import csv
import re
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

SPACE = " "
#: What a spreadsheet shows for a formula that has failed.
ERROR_CELL = r"#N/A|#[A-Z][A-Z/0]+[!?]"
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*(""[^"]*)*"')
# NetworkX ends a line with a dict of the edge's attributes. "Room #4" is a name.
_COMMENT = re.compile(
    rf"^\s*(?!{ERROR_CELL})(#|%|//)|\s(#|%|//)(\s|$)|(?<=\d)\s+(#|%|//)|\s[{{].*[}}]\s*$"
)
_NUMBER = re.compile(r"[-+]?\d{1,40}(\.\d*)?([eE][-+]?\d{1,2})?", re.ASCII)
# "1 2 0,5" and "Ann Bob 0,5" have a decimal comma, and "1 2<tab>0.5" has three cells.
_SPACED = re.compile(r"\s*([-+.\d]+ +[-+.\d]+\s|[^\s,;|]+ +[^\s,;|]+ +-?\d+,\d+\s*$)")


class Row(NamedTuple):
    number: int
    #: An empty cell keeps its place, unless it is at the end.
    cells: list[str]
    separator: str
    #: An empty line comes before it.
    follows_gap: bool


def whole_number(cell: str) -> int | None:
    """Also of 3.0 and 3.000e+00, which is how NumPy saves one."""
    if cell.isascii() and cell.isdigit() and len(cell) <= 40:
        return int(cell)
    value = Decimal(cell) if _NUMBER.fullmatch(cell) else None
    return int(value) if value is not None and value == int(value) else None


def rows_of(lines: list[str]) -> list[Row]:
    """Those that are neither empty nor a comment. Raises ValueError for an open quote."""
    texts = [_without_comment(line) for line in lines]
    choices = [_separators_in(text) for text in texts]
    counts = Counter(choice[0] for choice in choices if choice)
    usual = max(counts, key=counts.__getitem__, default=SPACE)
    rows = []
    follows_gap = False
    for number, (text, choice) in enumerate(zip(texts, choices, strict=True), 1):
        separator = usual if usual in choice[:-1] or not choice else choice[0]
        if cells := _cells_of(text, separator, number):
            rows.append(Row(number, cells, separator, follows_gap))
        follows_gap = not cells and text == lines[number - 1]
    return rows


def _without_quoted(text: str) -> str:
    return _QUOTED.sub(lambda found: "_" * len(found[0]), text) if '"' in text else text


def _without_comment(line: str) -> str:
    comment = _COMMENT.search(_without_quoted(line))
    return line[: comment.start()] if comment else line


def _separators_in(text: str) -> list[str]:
    """The likeliest first, and SPACE last."""
    bare = _without_quoted(text).rstrip()
    if not bare:
        return []
    if _SPACED.match(bare):
        return [SPACE]
    return [mark for mark in "\t;,|" if mark in (bare.lstrip() if mark == "\t" else bare)] + [SPACE]


def _cells_of(text: str, separator: str, number: int) -> list[str]:
    if '"' in text:
        text = text.replace("\t", SPACE).strip() if separator == SPACE else text
        if text.count('"') % 2 and re.search(r'(^|[\s,;|])"', _without_quoted(text)):
            raise ValueError(f"line {number} opens a quote and does not close it")
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    else:
        cells = text.split(None if separator == SPACE else separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
