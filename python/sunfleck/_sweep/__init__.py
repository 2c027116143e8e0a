"""`sweep`: calls a function at every point of a space, and ranks the points."""

from __future__ import annotations

import contextlib
import itertools
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from sunfleck._sweep import runners
from sunfleck._sweep.display import display
from sunfleck._sweep.journal import Journal
from sunfleck._sweep.trials import OWN_COLUMNS, Ranking, Trial

__all__ = ["Ranking", "Trial", "sweep"]

MOST_POINTS = 100_000


def sweep(
    function: Callable[..., Any],
    space: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]],
    executor: Executor | None = None,
    *,
    maximize: bool = False,
    csv: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Ranking:
    """Call ``function(**point)`` at each point of `space`, and rank the points, least first.

    `space` maps each name to the values to try, or lists the points. `function` returns a number,
    a report with `microseconds`, or a dict of numbers, of which the first is ranked. A point that
    does not fit the machine is skipped; one that raises anything else, or crashes, fails alone.

    Points run in `jobs` processes of this computer, or on `executor`. Results go to `csv` as they
    come, and a later sweep with that file runs only the points that are missing or have failed.
    A long sweep shows its progress in a terminal or a notebook. With `progress=True` it does so at
    once, and elsewhere on stderr; with False, never.
    """
    if not callable(function):
        raise TypeError(f"sweep: the first argument is the function to call, not {function!r}")
    if jobs is not None and (executor is not None or operator.index(jobs) < 1):
        raise ValueError("sweep: jobs is 1 or more, and is not for an executor, which has its own")
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            "sweep: executor must be a concurrent.futures.Executor; for Dask, client.get_executor()"
        )
    points = _points(space)
    journal = Journal(csv, function, points, maximize)
    missing = {index: point for index, point in enumerate(points) if index not in journal.trials}
    with (
        runners.unwinding_when_terminated(),
        contextlib.closing(journal),
        display(progress, len(points), lambda: len(journal.trials)) as shown,
    ):
        outcomes = (
            runners.in_processes(function, missing, jobs, shown)
            if executor is None
            else runners.on_executor(function, missing, executor, shown)
        )
        with contextlib.closing(outcomes):
            for index, outcome in outcomes:
                journal.add(index, Trial(points[index], *outcome))
                shown.refresh()
    return journal.ranking()


def _points(
    space: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]],
) -> list[dict[str, Any]]:
    listed: Iterable[Mapping[str, Any]]
    if isinstance(space, Mapping):
        for name, values in space.items():
            if isinstance(values, str | bytes) or not isinstance(values, Iterable):
                raise TypeError(f"sweep: give a list of values for {name}, such as [{values!r}]")
        axes = [list(itertools.islice(values, MOST_POINTS + 1)) for values in space.values()]
        listed = (dict(zip(space, values, strict=True)) for values in itertools.product(*axes))
    else:
        listed = space
    points = []
    for point in itertools.islice(listed, MOST_POINTS + 1):
        if not isinstance(point, Mapping) or not all(isinstance(name, str) for name in point):
            raise TypeError(f"sweep: a point is a dict from names to values, not {point!r}")
        if taken := point.keys() & OWN_COLUMNS:
            raise ValueError(f"sweep: {min(taken)} is a column of the results; choose another name")
        points.append(dict(point))
    if not 1 <= len(points) <= MOST_POINTS:
        raise ValueError(f"sweep: the space must have 1 to {MOST_POINTS:,} points")
    return points
