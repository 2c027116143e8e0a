"""A sweep's CSV file as rows of text, however a spreadsheet has saved it since."""

from __future__ import annotations

import codecs
import csv
import io
import numbers
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sunfleck._sweep.trials import OWN_COLUMNS

LONGEST_CELL = 30_000  # A spreadsheet's cell holds 32,767 characters.
# A spreadsheet takes a cell that starts with one of these for a formula, unless a ' comes first.
_GUARDED = ("=", "+", "-", "@", "\t", "\r", "\n", "'")

Row = dict[str, str]


@dataclass
class Sheet:
    #: What the user has put above the header.
    titles: list[list[str]] = field(default_factory=list)
    #: By the number of their last line.
    rows: dict[int, Row] = field(default_factory=dict)
    separator: str = ","

    def number(self, cell: str) -> float | None:
        """None if it is none, or if a comma could mean two things."""
        text = cell.strip().removeprefix("'")
        if self.separator != ";" and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            return None
        if "," in text and "." in text:
            text = text.replace(min(",.", key=text.rindex), "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return None


def cell(value: object) -> str:
    text = str(value)[:LONGEST_CELL]
    return "'" + text if text.startswith(_GUARDED) and not isinstance(value, numbers.Real) else text


def read(path: Path) -> Sheet:
    """Raises ValueError or csv.Error."""
    data = path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    if not text.strip():
        return Sheet()
    header = re.search(r"""(?i)([,;\t|]) *"?sweep_key\b|\bsweep_key"? *([,;\t|])""", text)
    if header is None:
        raise ValueError("it has no column sweep_key, so no sweep wrote it")
    sheet = Sheet(separator=header[1] or header[2])
    reader = csv.reader(io.StringIO(text, ""), delimiter=sheet.separator, skipinitialspace=True)
    names: list[str] = []
    for cells in reader:
        if not any(map(str.strip, cells)) or (not names and cells[0].startswith("sep=")):
            continue
        if names:
            names += [f"column {place + 1}" for place in range(len(names), len(cells))]
            pairs = zip(names, cells, strict=False)
            sheet.rows[reader.line_num] = {name: text for name, text in pairs if text}
        elif "sweep_key" in (name.strip().lower() for name in cells):
            names = _column_names(cells)
        else:
            sheet.titles.append(cells)
    if missing := [name for name in OWN_COLUMNS if name not in names and name != "note"]:
        raise ValueError(f"it has no column {missing[0]}")
    return sheet


def _column_names(cells: list[str]) -> list[str]:
    names: list[str] = []
    for place, name in enumerate(map(str.strip, cells), 1):
        is_own = name.lower() in OWN_COLUMNS and name.lower() not in cells
        name = name.lower() if is_own else name
        names.append(name if name and name not in names else f"{name} column {place}".strip())
    return names


def write(path: Path, titles: list[list[str]], names: Iterable[str], rows: list[Row]) -> None:
    """Replaces the file whole, so that it is complete whenever the sweep ends."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("w", newline="", encoding="utf-8", errors="replace") as file:
            csv.writer(file).writerows(titles)
            writer = csv.DictWriter(file, [*dict.fromkeys(names), *OWN_COLUMNS])
            writer.writeheader()
            writer.writerows(rows)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(f"sweep: cannot write {path}: {error.strerror}") from None
