"""Runs as a timeline in the Trace Event Format, which Perfetto opens.

Each core is a process and each CPU or pipe a thread, with one more thread for its zones. Runs
follow one another in time. Events are written as text, which is several times quicker than `json`.
"""

from __future__ import annotations

import bisect
import functools
import itertools
import json
from collections.abc import Iterable, Iterator
from typing import TextIO

from sunfleck._profile import analysis
from sunfleck._profile.model import VERSION, WAYS, Cause, Run, rows

_RUNS = "card"


def write(runs: Iterable[Run], file: TextIO) -> None:
    trace = _Trace()
    file.write(f'{{"displayTimeUnit":"ns","otherData":{{"sunfleck_trace":{VERSION}}},')
    file.write('"traceEvents":[\n')
    for run in runs:
        file.writelines(f"{event},\n" for event in trace.events(run))
    file.write(",\n".join(trace.names()) + "\n]}\n")


@functools.lru_cache(4096)
def _fields(cause: Cause) -> str:
    name = cause.text if cause.kind in ("zone", "busy") and cause.text else cause.title
    source = {"source": f"{cause.file}:{cause.line}"} if cause.file else {}
    return json.dumps({"name": name, "cat": cause.kind, "args": source})[1:-1]


class _Trace:
    """Times are whole nanoseconds, as in Perfetto, so that spans which touch never overlap."""

    def __init__(self) -> None:
        self._processes: dict[str, int] = {}
        self._threads: dict[tuple[str, str], tuple[int, int]] = {}
        self._arrows = itertools.count(1)
        self._offset = 0
        self._scale = 1.0
        self._thread(_RUNS, "runs")

    def names(self) -> Iterator[str]:
        for process, pid in self._processes.items():
            yield json.dumps(
                {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": process}}
            )
        for (_, name), (pid, tid) in self._threads.items():
            yield json.dumps(
                {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}
            )

    def events(self, run: Run) -> Iterator[str]:
        self._scale = 1000 / run.cycles_per_microsecond
        notes = {"limit": analysis.limit(run), "left out": analysis.left_out(run) or "nothing"}
        fields = json.dumps({"name": run.name, "cat": "run", "args": notes})[1:-1]
        yield self._slice(self._thread(_RUNS, "runs"), fields, 0, run.end)
        threads = [self._thread(self._core(run, t.core), t.name) for t in run.tracks]
        timelines = [list(run.timeline(track)) for track in run.tracks]
        for track, thread, timeline in zip(run.tracks, threads, timelines, strict=True):
            for cause, start, end in timeline:
                yield self._slice(thread, _fields(cause), start, end)
            for cause, start, end in run.zones(track):
                zones = self._thread(self._core(run, track.core), f"{track.name} zones")
                yield self._slice(zones, _fields(cause), start, end)
        yield from self._hand_overs(run, threads, timelines)
        yield from self._transfers(run, threads)
        self._offset = self._time(max([run.end, *run.transfers[5::6]])) + 1000

    def _hand_overs(
        self, run: Run, threads: list[str], timelines: list[list[tuple[Cause, int, int]]]
    ) -> Iterator[str]:
        """An arrow to the end of each wait for a flag or a buffer, from the work that ended it."""
        indices = {(track.core, track.name): index for index, track in enumerate(run.tracks)}
        work = [[span for span in spans if span[0].kind == "busy"] for spans in timelines]
        starts = [[span[1] for span in spans] for spans in work]
        for track, thread, timeline in zip(run.tracks, threads, timelines, strict=True):
            unit = track.name[: track.name.rfind(" ") + 1]  # "vector 0 ", or nothing.
            for cause, _, end in timeline:
                peer = indices.get((track.core, unit + cause.peer)) if cause.peer else None
                if peer is None or end > run.tracks[peer].cut:
                    continue
                if latest := bisect.bisect_left(starts[peer], end):
                    _, began, ended = work[peer][latest - 1]
                    origin = max(self._time(began), self._time(min(ended, end)) - 1)
                    yield self._arrow("flag", threads[peer], origin, thread, self._time(end) - 1)

    def _transfers(self, run: Run, threads: list[str]) -> Iterator[str]:
        """A mark where each transfer ends, and an arrow to it from the call that issued it."""
        for index, way, other, size, start, end in rows(run.transfers, 6):
            track = run.tracks[index]
            if "read" in WAYS[way]:
                target = self._thread(self._core(run, track.core), "arrivals")
            elif "bank" in WAYS[way]:
                target = self._thread(f"{run.machine} DRAM", f"bank {other}")
            else:
                target = self._thread(self._core(run, other), "arrivals")
            details = f'"bytes":{size},"issued by":"core {track.core} {track.name}"'
            fields = f'"name":"{WAYS[way]} {other}","cat":"noc","args":{{{details}}}'
            yield self._slice(target, fields, end, end)
            if run.start < start <= track.cut:
                issued = self._time(start) - 1
                yield self._arrow("transfer", threads[index], issued, target, self._time(end))

    def _core(self, run: Run, core: int) -> str:
        return f"{run.machine} core {core}"

    def _thread(self, process: str, name: str) -> str:
        if (process, name) not in self._threads:
            pid = self._processes.setdefault(process, len(self._processes) + 1)
            self._threads[process, name] = pid, 1000 + len(self._threads)
        pid, tid = self._threads[process, name]
        return f'"pid":{pid},"tid":{tid}'

    def _time(self, cycles: int) -> int:
        return self._offset + round(cycles * self._scale)

    def _slice(self, thread: str, fields: str, start: int, end: int) -> str:
        began = self._time(start)
        length = self._time(end) - began
        return f'{{"ph":"X",{thread},"ts":{began / 1000},"dur":{length / 1000},{fields}}}'

    def _arrow(self, name: str, source: str, start: int, target: str, end: int) -> str:
        shared = f'"name":"{name}","cat":"arrow","id":{next(self._arrows)}'
        return (
            f'{{"ph":"s",{source},"ts":{start / 1000},{shared}}},\n'
            f'{{"ph":"f","bp":"e",{target},"ts":{max(start, end) / 1000},{shared}}}'
        )
