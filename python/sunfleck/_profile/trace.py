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

from sunfleck._profile import analysis, verdict
from sunfleck._profile.model import WAYS, Cause, Run, Span, rows

VERSION = 1
_RUNS = "card"
# The format's times are microseconds. Looking the decimals up is quicker than printing a float.
_DECIMALS = [f".{nanoseconds:03}" for nanoseconds in range(1000)]


def write(runs: Iterable[Run], file: TextIO) -> None:
    trace = _Trace()
    file.write(f'{{"displayTimeUnit":"ns","otherData":{{"sunfleck_trace":{VERSION}}},')
    file.write('"traceEvents":[\n')
    for run in runs:
        file.writelines(trace.events(run))
    file.write(",\n".join(trace.names()) + "\n]}\n")


@functools.lru_cache(4096)
def _fields(cause: Cause) -> str:
    name = cause.text if cause.kind in ("zone", "busy") and cause.text else cause.title
    source = {"source": f"{cause.file}:{cause.line}"} if cause.file else {}
    return json.dumps({"name": name, "cat": cause.kind, "args": source})[1:-1]


def _slice(thread: str, fields: str, start: int, end: int) -> str:
    length = end - start
    return (
        f'{{"ph":"X",{thread},"ts":{start // 1000}{_DECIMALS[start % 1000]},'
        f'"dur":{length // 1000}{_DECIMALS[length % 1000]},{fields}}},\n'
    )


def _slices(thread: str, spans: list[Span]) -> str:
    return "".join([_slice(thread, _fields(cause), start, end) for cause, start, end in spans])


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
        """Each string holds any number of events, with a comma after each."""
        self._scale = 1000 / run.cycles_per_microsecond
        notes = {"limit": verdict.limit(run), "left out": analysis.left_out(run) or "nothing"}
        fields = json.dumps({"name": run.name, "cat": "run", "args": notes})[1:-1]
        yield _slice(self._thread(_RUNS, "runs"), fields, self._time(0), self._time(run.end))
        threads = [self._thread(self._core(run, t.core), t.name) for t in run.tracks]
        timelines = [self._in_nanoseconds(run.timeline(track)) for track in run.tracks]
        for track, thread, timeline in zip(run.tracks, threads, timelines, strict=True):
            yield _slices(thread, timeline)
            if zones := self._in_nanoseconds(run.zones(track)):
                yield _slices(
                    self._thread(self._core(run, track.core), f"{track.name} zones"), zones
                )
        yield "".join(self._hand_overs(run, threads, timelines))
        yield "".join(self._transfers(run, threads))
        self._offset = self._time(max([run.end, *run.transfers[5::6]])) + 1000

    def _in_nanoseconds(self, spans: Iterable[Span]) -> list[Span]:
        offset, scale = self._offset, self._scale
        return [(cause, offset + int(a * scale), offset + int(b * scale)) for cause, a, b in spans]

    def _hand_overs(
        self, run: Run, threads: list[str], timelines: list[list[Span]]
    ) -> Iterator[str]:
        """An arrow to the end of each wait for a flag or a buffer, from the work that ended it."""
        indices = {(track.core, track.name): index for index, track in enumerate(run.tracks)}
        work = [[span for span in spans if span[0].kind == "busy"] for spans in timelines]
        starts = [[span[1] for span in spans] for spans in work]
        cuts = [self._time(track.cut) for track in run.tracks]
        for track, thread, timeline in zip(run.tracks, threads, timelines, strict=True):
            unit = track.name[: track.name.rfind(" ") + 1]  # "vector 0 ", or nothing.
            for cause, start, end in timeline:
                # A wait for another of compute's CPUs would only clutter the picture.
                if not cause.peer or end == start or (run.nocs and cause.kind != "buffer"):
                    continue
                peer = indices.get((track.core, unit + cause.peer))
                if peer is None or end > cuts[peer]:
                    continue
                if latest := bisect.bisect_left(starts[peer], end):
                    _, began, ended = work[peer][latest - 1]
                    origin = max(began, min(ended, end) - 1)
                    yield self._arrow("hand-over", threads[peer], origin, thread, end - 1)

    def _transfers(self, run: Run, threads: list[str]) -> Iterator[str]:
        """A mark where each transfer ends, and an arrow to it from the call that issued it."""

        @functools.cache
        def target_of(core: int, way: int, other: int) -> str:
            if WAYS[way] == "write to DRAM bank":
                return self._thread(f"{run.machine} DRAM", f"bank {other}")
            return self._thread(self._core(run, core if "read" in WAYS[way] else other), "arrivals")

        for index, way, other, size, start, end in rows(run.transfers, 6):
            track = run.tracks[index]
            target, arrival = target_of(track.core, way, other), self._time(end)
            details = f'"bytes":{size},"issued by":"core {track.core} {track.name}"'
            fields = f'"name":"{WAYS[way]} {other}","cat":"noc","args":{{{details}}}'
            yield _slice(target, fields, arrival, arrival)
            if run.start < start <= track.cut:
                issued = max(self._time(start) - 1, self._time(run.start))
                yield self._arrow("transfer", threads[index], issued, target, arrival)

    def _core(self, run: Run, core: int) -> str:
        return f"{run.machine} {run.core_name(core)}"

    def _thread(self, process: str, name: str) -> str:
        if (process, name) not in self._threads:
            pid = self._processes.setdefault(process, len(self._processes) + 1)
            self._threads[process, name] = pid, 1000 + len(self._threads)
        pid, tid = self._threads[process, name]
        return f'"pid":{pid},"tid":{tid}'

    def _time(self, cycles: int) -> int:
        return self._offset + int(cycles * self._scale)

    def _arrow(self, name: str, source: str, start: int, target: str, end: int) -> str:
        shared = f'"name":"{name}","cat":"arrow","id":{next(self._arrows)}'
        return (
            f'{{"ph":"s",{source},"ts":{start // 1000}{_DECIMALS[start % 1000]},{shared}}},\n'
            f'{{"ph":"f","bp":"e",{target},"ts":{end // 1000}{_DECIMALS[end % 1000]},{shared}}},\n'
        )
