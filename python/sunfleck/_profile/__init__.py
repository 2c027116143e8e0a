"""`profile` and `Profile`: where the modelled time of a program goes."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from _sunfleck_native import settings
from sunfleck._blocks import Blocks
from sunfleck._profile import (
    analysis,
    critical_path,
    embedding,
    model,
    overview,
    page,
    trace,
    verdict,
)
from sunfleck._profile.runs import Runs

__all__ = ["Profile", "profile"]

DEFAULT_EVENTS = int(settings.TABLE["profile_events"].otherwise)
#: Of a program with more runs than these, the longest are taken.
RUNS_IN_TRACE = 200
_BLOCKS = Blocks(settings.TABLE["profile"].variable)


class Profile:
    """The runs that were recorded. It prints as a report, and a notebook shows it as a page.

    Its parts are profiles too: each run, by number or by iterating, and the runs of each kernel or
    operation, by name.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """Read a file that was saved, or recorded with SUNFLECK_PROFILE."""
        self._runs = Runs([])
        if path is not None:
            self._read([Path(path)])

    def __len__(self) -> int:
        """How many runs there were."""
        return len(self._runs)

    def __iter__(self) -> Iterator[Profile]:
        """Each run, in the order in which they ended."""
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: int | str) -> Profile:
        """One run, or all the runs of that name."""
        return self._part(self._runs.named(key) if isinstance(key, str) else self._runs.at(key))

    def __contains__(self, name: object) -> bool:
        return name in self._runs.by_name

    @property
    def operations(self) -> dict[str, Profile]:
        """Each kernel or ttnn operation by its name, the one with the most time first."""
        return {name: self._part(runs) for name, runs in self._runs.by_name.items()}

    @property
    def name(self) -> str:
        """The name of the longest run."""
        return self._runs.longest.name

    @property
    def limit(self) -> str:
        """The sentence that names the limit of the longest run."""
        return verdict.limit(self._runs.longest_run())

    @property
    def microseconds(self) -> float:
        """The modelled time of the longest run."""
        return self._runs.longest.microseconds

    @property
    def total_microseconds(self) -> float:
        """The modelled times of all its runs, added up."""
        return self._runs.microseconds

    @property
    def share(self) -> float:
        """Its part of the whole recording's time, from 0 to 1."""
        return self._runs.share

    def times(self) -> dict[str, dict[str, float]]:
        """For each CPU or pipe of the longest run, the microseconds in each row of its report."""
        run = self._runs.longest_run()
        times: dict[str, dict[str, float]] = {}
        for name, totals in analysis.mean_totals(run).items():
            row = times[name] = {}
            for cause, cycles in totals.items():
                title = f"{cause.title} at {cause.place}" if cause.place else cause.title
                row[title] = row.get(title, 0) + run.microseconds(cycles)
        return times

    def critical_path(self) -> dict[str, dict[str, float]]:
        """The same for the longest run's critical path, with keys such as "core 3 reader"."""
        run = self._runs.longest_run()
        path: dict[str, dict[str, float]] = {}
        for track, cause, cycles in run.path:
            row = path.setdefault(f"{run.core_name(track.core)} {track.name}", {})
            title = critical_path.title(cause) + (cause.place and f" at {cause.place}")
            row[title] = row.get(title, 0) + run.microseconds(cycles)
        return path

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a recording, for `Profile(path)` and `sunfleck profile`."""
        with open(path, "wb") as file:
            file.writelines(entry.line for entry in self._runs.entries)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write a timeline that Perfetto opens."""
        with open(path, "w", encoding="utf-8") as file:
            trace.write((entry.run for entry in self._runs.detailed(RUNS_IN_TRACE)), file)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page."""
        Path(path).write_text(page.page(self._runs), "utf-8")

    def __str__(self) -> str:
        return overview.report(self._runs)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return embedding.output(self._runs)

    def _read(self, paths: Iterable[Path]) -> None:
        self._runs = Runs([entry for path in paths for entry in model.entries(path)])

    @staticmethod
    def _part(runs: Runs) -> Profile:
        part = Profile()
        part._runs = runs
        return part

    def _timeline_notes(self) -> list[str]:
        notes = [analysis.left_out(entry.run) for entry in self._runs.detailed(1)]
        if (traced := len(self._runs.detailed(RUNS_IN_TRACE))) < len(self):
            notes.append(f"A trace has the longest {traced} of {len(self)} runs.")
        return [note for note in notes if note]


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
    with _BLOCKS.recording(_timeline(events, start, ("events", "start")), recorded._read):
        yield recorded
