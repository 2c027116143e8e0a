"""A sweep's results so far, and which rows of its CSV file are among them."""

from __future__ import annotations

import csv
import functools
import math
import os
import secrets
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sunfleck._sweep import digests, keys, sheet
from sunfleck._sweep.trials import OWN_COLUMNS, Ranking, Trial

_STATUSES = ("ok", "skipped", "failed")
#: Before the status of a row that is of other code, data or settings.
_OUTDATED = "outdated: "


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
        self._function = function
        self._points = points
        self._sign = -1 if maximize else 1
        self._save_after = 0.0
        self._sheet = sheet.Sheet()
        #: The file's rows for these points, with any cells that the user has added.
        self._old_rows: dict[int, sheet.Row] = {}
        self._other_rows: list[sheet.Row] = []
        #: Trials from version 1, which does not say which figure is ranked.
        self._unordered: list[int] = []
        if self._path is not None:
            self._function_key = digests.of_function(function)
            self._contexts: tuple[str, ...] = (digests.of_context(function),)
            self._point_keys = keys.numbered(
                digests.of_point(point) or secrets.token_hex(6) for point in points
            )
            self._resume(self._path)
            self._save()

    def add(self, index: int, trial: Trial) -> None:
        self.trials[index] = trial
        while trial.figures and self._unordered:
            old = self.trials[place := self._unordered.pop()]
            ordered = {name: old.figures[name] for name in trial.figures if name in old.figures}
            self.trials[place] = old._replace(figures=ordered | old.figures)
        if time.monotonic() >= self._save_after:
            self._save()

    def close(self) -> None:
        if self._path is not None:
            self._save()
            # A function that runs in this process may change its own data, as by counting calls.
            if (context := digests.of_context(self._function)) not in self._contexts:
                self._contexts += (context,)
                self._save()

    def ranking(self) -> Ranking:
        return Ranking(self.trials[index] for index in self._order())

    def _save(self) -> None:
        if self._path is None:
            return
        began = time.monotonic()
        waiting = [row for index, row in self._old_rows.items() if index not in self.trials]
        rows = [*map(self._row, self._order()), *waiting, *self._other_rows]
        names = [sheet.cell(name) for point in self._points for name in point]
        names += [name for row in rows for name in row if name not in OWN_COLUMNS]
        sheet.write(self._path, self._sheet.titles, names, rows)
        # Saving takes at most a tenth of the time, however long the file gets.
        self._save_after = began + 10 * (time.monotonic() - began)

    def _order(self) -> list[int]:
        def place(index: int) -> tuple[int, float, int]:
            trial = self.trials[index]
            value = self._sign * trial.value if trial.figures else 0
            return _STATUSES.index(trial.status), value, index

        return sorted(self.trials, key=place)

    def _row(self, index: int) -> sheet.Row:
        point, status, figures, note = self.trials[index]
        names = tuple(map(keys.figure_digest, figures))
        key = keys.Key(
            keys.VERSION, self._function_key, self._point_keys[index], self._contexts, names
        )
        own = dict(zip(OWN_COLUMNS, (status, note, key), strict=True))
        row = {sheet.cell(name): sheet.cell(x) for name, x in (point | figures | own).items()}
        return row | {k: x for k, x in self._old_rows.get(index, {}).items() if k not in row}

    @functools.cached_property
    def _first_version(self) -> keys.FirstVersion:
        return keys.FirstVersion(self._function, self._points)

    def _resume(self, path: Path) -> None:
        if not path.exists():
            return
        if not path.is_file():
            raise ValueError(f"sweep: {path} is not a file")
        try:
            self._sheet = sheet.read(path)
            indices = {key: index for index, key in enumerate(self._point_keys)}
            outdated = sum(self._take(line, row, indices) for line, row in self._sheet.rows.items())
        except (csv.Error, ValueError) as error:
            raise ValueError(
                f"sweep: cannot resume from {path}: {error}; remove it, or choose another file"
            ) from None
        if outdated:
            print(
                f"sweep: {outdated} rows of {path} are of other code, data or settings; they are "
                "kept, marked as outdated, and not used",
                file=sys.stderr,
            )

    def _take(self, line: int, row: sheet.Row, indices: dict[str, int]) -> bool:
        """Returns whether the row has become outdated."""
        if not (text := row.get("sweep_key", "").strip()):
            self._other_rows.append(row)  # The user's own.
            return False
        try:
            key = keys.parse(text)
        except ValueError as error:
            raise ValueError(f"line {line} {error}") from None
        is_first = key.version == 1
        if key.function != (self._first_version.function if is_first else self._function_key):
            raise ValueError(f"line {line} is of another function or problem")

        written = row.get("status", "").strip().lower()
        status = written.removeprefix(_OUTDATED)
        if not is_first and self._contexts[0] not in key.contexts:
            self._other_rows.append(row | {"status": _OUTDATED + status})
            return status == written
        index = (self._first_version.indices if is_first else indices).get(key.point)
        if index is None or index in self._old_rows:
            self._other_rows.append(row)
            return False
        self._old_rows[index] = row
        figures = self._figures(key, row, self._points[index])
        # A check must see every point run.
        is_checking = os.environ.get("SUNFLECK_CHECK", "") not in ("", "0")
        if not is_checking and (status == "skipped" or (status == "ok" and figures)):
            note = row.get("note", "").removeprefix("'")
            self.trials[index] = Trial(self._points[index], status, figures, note)
            self._unordered += [index] * is_first
        return False

    def _figures(self, key: keys.Key, row: sheet.Row, point: dict[str, Any]) -> dict[str, float]:
        """Empty if one is missing or is no number any more."""
        numbers = {
            name: self._sheet.number(text)
            for column, text in row.items()
            if (name := column.removeprefix("'")) not in point and name not in OWN_COLUMNS
        }
        names = {keys.figure_digest(name): name for name in numbers}
        wanted = list(numbers) if key.version == 1 else [names.get(x, "") for x in key.figures]
        figures = {name: number for name in wanted if (number := numbers.get(name)) is not None}
        is_whole = len(figures) == len(wanted) and not math.isnan(next(iter(figures.values()), 0))
        return figures if is_whole else {}
