"""A sweep's results so far, and the CSV file that keeps them.

The last column identifies a row: the format's version, a digest of the function and one of the
point. The file is replaced whole, so it is complete and ranked whenever the sweep ends.
"""

from __future__ import annotations

import collections
import csv
import functools
import hashlib
import numbers
import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sunfleck._sweep.trials import OWN_COLUMNS, Ranking, Trial

VERSION = "v1"
LONGEST_CELL = 30_000  # A spreadsheet's cell holds 32,767 characters.
_STATUSES = ("ok", "skipped", "failed")
# A spreadsheet takes a cell that starts with one of these for a formula, unless a ' comes first.
_GUARDED = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


class Journal:
    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        function: Callable[..., Any],
        points: Sequence[dict[str, Any]],
        maximize: bool,
    ) -> None:
        #: By the index of the point.
        self.trials: dict[int, Trial] = {}
        self._path = None if path is None else Path(path).resolve()
        self._points = points
        self._sign = -1 if maximize else 1
        self._save_after = 0.0
        #: Rows of points that an earlier sweep had in its space, and this one has not.
        self._other_rows: list[dict[str, str]] = []
        if self._path is not None:
            self._prefix = f"{VERSION}-{_digest(_identity(function))}-"
            self._keys = [self._prefix + key for key in _point_keys(points)]
            self._resume(self._path)
            self.save()

    def add(self, index: int, trial: Trial) -> None:
        self.trials[index] = trial
        if time.monotonic() >= self._save_after:
            self.save()

    def ranking(self) -> Ranking:
        return Ranking(self.trials[index] for index in self._order())

    def save(self) -> None:
        if self._path is None:
            return
        began = time.monotonic()
        rows = [self._row(index) for index in self._order()] + self._other_rows
        names = [_cell(name) for point in self._points for name in point]
        names += [name for row in rows for name in row if name not in OWN_COLUMNS]
        partial = self._path.with_name(f".{self._path.name}.{os.getpid()}")
        try:
            with partial.open("w", newline="", encoding="utf-8", errors="replace") as file:
                writer = csv.DictWriter(file, [*dict.fromkeys(names), *OWN_COLUMNS])
                writer.writeheader()
                writer.writerows(rows)
            partial.replace(self._path)
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise OSError(f"sweep: cannot write {self._path}: {error.strerror}") from None
        # Saving takes at most a tenth of the time, however long the file gets.
        self._save_after = began + 10 * (time.monotonic() - began)

    def _order(self) -> list[int]:
        def place(index: int) -> tuple[int, float, int]:
            trial = self.trials[index]
            value = self._sign * trial.value if trial.figures else 0
            return _STATUSES.index(trial.status), value, index

        return sorted(self.trials, key=place)

    def _row(self, index: int) -> dict[str, str]:
        point, status, figures, note = self.trials[index]
        own = dict(zip(OWN_COLUMNS, (status, note, self._keys[index]), strict=True))
        return {_cell(name): _cell(value) for name, value in (point | figures | own).items()}

    def _resume(self, path: Path) -> None:
        if not path.exists():
            return
        if not path.is_file():
            raise ValueError(f"sweep: {path} is not a file")
        indices = {key: index for index, key in enumerate(self._keys)}
        with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            try:
                reader = csv.DictReader(file, restval="")
                if not set(OWN_COLUMNS) <= set(reader.fieldnames or OWN_COLUMNS):
                    raise ValueError("no sweep wrote it")
                for row in reader:
                    if None in row or not row["sweep_key"].startswith(self._prefix):
                        raise ValueError(
                            f"line {reader.line_num} is of another function or problem"
                        )
                    if (index := indices.get(row["sweep_key"])) is None:
                        self._other_rows.append(row)
                    elif row["status"] in ("ok", "skipped"):
                        self.trials[index] = _trial(self._points[index], row)
            except (csv.Error, ValueError) as error:
                raise ValueError(
                    f"sweep: cannot resume from {path}: {error}; remove it, or choose another file"
                ) from None


def _trial(point: dict[str, Any], row: dict[str, str]) -> Trial:
    cells = {name.removeprefix("'"): cell for name, cell in row.items()}
    figures = {
        name: float(cell)
        for name, cell in cells.items()
        if cell and name not in point and name not in OWN_COLUMNS
    }
    return Trial(point, row["status"], figures, row["note"].removeprefix("'"))


def _cell(value: object) -> str:
    text = str(value)[:LONGEST_CELL]
    return "'" + text if text.startswith(_GUARDED) and not isinstance(value, numbers.Real) else text


def _identity(function: Any) -> object:
    if isinstance(function, functools.partial):
        return _identity(function.func), function.args, sorted(function.keywords.items())
    return getattr(function, "__qualname__", function)


def _digest(value: object) -> str:
    stable = re.sub(r" at 0x[0-9a-f]+", "", ascii(value))
    return hashlib.sha256(stable.encode()).hexdigest()[:12]


def _point_keys(points: Sequence[dict[str, Any]]) -> list[str]:
    """Points that print alike are told apart by their order."""
    seen: collections.Counter[str] = collections.Counter()
    keys = []
    for point in points:
        digest = _digest(sorted(point.items()))
        keys.append(f"{digest}-{seen[digest]}")
        seen[digest] += 1
    return keys
