"""One point of a sweep, and the ranking of all."""

from __future__ import annotations

import math
import numbers
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sunfleck import _html
from sunfleck._errors import DoesNotFit
from sunfleck._text import table

OWN_COLUMNS = ("status", "note", "sweep_key")

#: A trial without its point: the status, the figures and the note.
Outcome = tuple[str, dict[str, float], str]


class Trial(NamedTuple):
    """What the function did at one point."""

    point: dict[str, Any]
    #: "ok", "skipped" or "failed".
    status: str
    #: What it returned, by name. The first is ranked.
    figures: dict[str, float]
    #: Why it was skipped or failed.
    note: str

    @property
    def value(self) -> float:
        """The figure that is ranked; NaN if there is none."""
        return next(iter(self.figures.values()), math.nan)


class Ranking(tuple[Trial, ...]):
    """Every trial: the best first, and the skipped and failed ones last. It prints as a table."""

    @property
    def best(self) -> Trial:
        if self[0].status != "ok":
            raise RuntimeError(f"no point of the sweep worked; at {self[0].point}: {self[0].note}")
        return self[0]

    def __str__(self) -> str:
        return table(*_cells(self))

    def __repr__(self) -> str:
        return "\n".join(filter(None, [table(*_cells(self[: _html.MOST_ROWS])), self._rest()]))

    def _repr_html_(self) -> str:
        (head, *rows), alignments = _cells(self[: _html.MOST_ROWS])
        if self and self[0].status == "ok":
            rows[0] = [*map(_html.Strong, rows[0])]
        return _html.output(_html.table(head, rows, alignments), _html.paragraph(self._rest()))

    def _rest(self) -> str:
        """Those that did not work come last, and must not go unnoticed."""
        counts = Counter(trial.status for trial in self[_html.MOST_ROWS :])
        bad = [f"{counts[status]:,} {status}" for status in ("skipped", "failed") if counts[status]]
        return _html.left_out(len(self), f" ({', '.join(bad)})" if bad else "")


def _cells(trials: Sequence[Trial]) -> tuple[list[list[str]], str]:
    """The rows of a table, with its head, and its columns' alignments."""
    names = list(dict.fromkeys(name for trial in trials for name in trial.point))
    figures = list(dict.fromkeys(name for trial in trials for name in trial.figures))
    rows = [
        [
            *(str(trial.point.get(name, "")) for name in names),
            *(f"{trial.figures[name]:.5g}" if name in trial.figures else "" for name in figures),
            f"{trial.status}: {trial.note}".splitlines()[0] if trial.note else "",
        ]
        for trial in trials
    ]
    return [[*names, *figures, ""], *rows], "<" * len(names) + ">" * len(figures) + "<"


def evaluate(function: Callable[..., Any], point: Mapping[str, Any]) -> Outcome:
    """Runs in the worker. Only plain values leave it, since an exception may not pickle."""
    try:
        return "ok", _figures(function(**point), point), ""
    except (Exception, SystemExit) as error:
        return ("skipped", {}, str(error)) if _does_not_fit(error) else failure(error)


def failure(error: BaseException) -> Outcome:
    return "failed", {}, f"{type(error).__name__}: {str(error).strip()}"


def _does_not_fit(error: BaseException) -> bool:
    km = sys.modules.get("komorebi")
    return isinstance(error, DoesNotFit) or (
        km is not None and isinstance(error, km.L1BudgetError | km.KernelSizeError)
    )


def _figures(result: Any, point: Mapping[str, Any]) -> dict[str, float]:
    if hasattr(result, "microseconds"):
        result = {"microseconds": result.microseconds}
    figures = result if isinstance(result, Mapping) else {"result": result}
    if not figures or not all(isinstance(figure, numbers.Real) for figure in figures.values()):
        raise TypeError(f"the function returned {result!r}, not a number or a dict of numbers")
    if taken := figures.keys() & {*point, *OWN_COLUMNS}:
        raise ValueError(f"the figure {min(taken)} has the name of another column")
    if math.isnan(next(iter(figures.values()))):
        raise ValueError("the function returned NaN")
    return {str(name): float(figure) for name, figure in figures.items()}
