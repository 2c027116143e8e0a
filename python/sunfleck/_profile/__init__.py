"""`profile` and `Profile`: where the modelled time of a program goes."""

from __future__ import annotations

import contextlib
import heapq
import html
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from _sunfleck_native import settings
from sunfleck._profile import analysis, blocks, model, page, terminal, trace

__all__ = ["Profile", "profile"]

DEFAULT_EVENTS = int(settings.TABLE["profile_events"].otherwise)
#: Of a program with more runs than these, the longest are taken.
RUNS_KEPT = 200
RUNS_ON_PAGE = 20
RUNS_IN_TEXT = 5


class Profile:
    """The runs that were recorded. It prints as a report, and a notebook shows it as a page."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """Read a file that was recorded with SUNFLECK_PROFILE."""
        self._runs: list[model.Run] = []
        self._count = 0
        if path is not None:
            self._read([Path(path)])

    def __len__(self) -> int:
        """How many runs there were."""
        return self._count

    @property
    def limit(self) -> str:
        """The sentence that names the limit of the longest run."""
        return analysis.limit(self._longest_run())

    @property
    def microseconds(self) -> float:
        """The modelled time of the longest run."""
        return _length(self._longest_run())

    def times(self) -> dict[str, dict[str, float]]:
        """For each CPU or pipe of the longest run, the microseconds in each row of its report."""
        run = self._longest_run()
        times: dict[str, dict[str, float]] = {}
        for name, totals in analysis.mean_totals(run).items():
            row = times[name] = {}
            for cause, cycles in totals.items():
                title = f"{cause.title} at {cause.place}" if cause.place else cause.title
                row[title] = row.get(title, 0) + run.microseconds(cycles)
        return times

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write a timeline that Perfetto opens."""
        with open(path, "w", encoding="utf-8") as file:
            trace.write(self._runs, file)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page."""
        Path(path).write_text(self._page(), "utf-8")

    def __str__(self) -> str:
        parts = [terminal.text(run) for run in self._longest(RUNS_IN_TEXT)]
        return "\n\n".join(filter(None, [*parts, self._note(RUNS_IN_TEXT)]))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return (
            '<iframe sandbox="allow-scripts" title="Sunfleck profile" '
            f'style="width:100%;height:900px;border:0" srcdoc="{html.escape(self._page())}">'
            "</iframe>"
        )

    def _read(self, paths: Iterable[Path]) -> None:
        longest: list[tuple[float, int, model.Run]] = []
        for run in itertools.chain.from_iterable(map(model.read, paths)):
            self._count += 1
            if run is not None:
                keep = heapq.heappush if len(longest) < RUNS_KEPT else heapq.heappushpop
                keep(longest, (_length(run), -self._count, run))
        self._runs = [run for _, _, run in sorted(longest, key=lambda entry: -entry[1])]

    def _longest_run(self) -> model.Run:
        if not self._runs:
            raise RuntimeError(self._note(1))
        return max(self._runs, key=_length)

    def _longest(self, count: int) -> list[model.Run]:
        """In the order in which they ran."""
        chosen = heapq.nlargest(count, self._runs, key=_length)
        return [run for run in self._runs if run in chosen]

    def _note(self, most_shown: int) -> str:
        shown = min(most_shown, len(self._runs))
        if self._count == 0:
            return (
                "No run was recorded. A run counts if it starts and ends, with run.stop() or with "
                "its session, while it is profiled; the host's own matmul has no modelled time."
            )
        return "" if shown == self._count else f"These are the longest {shown} of {len(self)} runs."

    def _timeline_notes(self) -> list[str]:
        notes = [analysis.left_out(run) for run in self._longest(RUNS_IN_TEXT)]
        if len(self._runs) < self._count:
            notes.append(f"A trace has the longest {len(self._runs)} of {self._count} runs.")
        return [note for note in notes if note]

    def _page(self) -> str:
        return page.page(self._longest(RUNS_ON_PAGE), self._note(RUNS_ON_PAGE))


def _length(run: model.Run) -> float:
    return run.microseconds(run.end)


def _timeline(events: int, start: float, spellings: tuple[str, str]) -> dict[str, str]:
    variables = settings.variable("profile_events", str(events), spellings[0])
    return variables | settings.variable("profile_from", str(start), spellings[1])


@contextlib.contextmanager
def _recording(
    events: int, start: float, spellings: tuple[str, str]
) -> Iterator[tuple[Path, dict[str, str]]]:
    """An empty file, and the environment that makes a process record into it."""
    timeline = _timeline(events, start, spellings)
    with tempfile.NamedTemporaryFile(prefix="sunfleck-profile-") as file:
        yield Path(file.name), timeline | settings.variable("profile", file.name)


@contextlib.contextmanager
def profile(*, events: int = DEFAULT_EVENTS, start: float = 0) -> Iterator[Profile]:
    """Record each run that starts and ends in the `with` block. The profile is ready after it.

    A run's timeline has at most `events` spans and transfers, from `start` microseconds on.
    """
    recorded = Profile()
    with blocks.recording(_timeline(events, start, ("events", "start")), recorded._read):
        yield recorded
