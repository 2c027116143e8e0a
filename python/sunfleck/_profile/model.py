"""Reads the file that src/report/profile_record.cpp writes. Times are cycles."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from _sunfleck_native import _blackhole

#: This Sunfleck reads every version up to it.
VERSION = 2
#: How each line of a recording begins.
MARK = b'{"version"'
#: The name of a last run whose line is not whole, as when its process was ended as it wrote.
CUT_SHORT = "(cut short)"
#: What a transfer does, by its number in the file.
WAYS = _blackhole.transfer_ways()


COMPUTE_CPUS = ("unpack", "math", "pack")


class Cause(NamedTuple):
    """One way to spend time."""

    #: "busy", "zone", "idle", or a wait: "transfer" (for its own), "buffer" or "wait".
    kind: str
    text: str = ""
    #: The track or the NoC that it waits for, if that is known.
    peer: str = ""
    file: str = ""
    line: int = 0

    @property
    def waits(self) -> bool:
        return self.kind in ("transfer", "buffer", "wait")

    @property
    def title(self) -> str:
        return f"waits for {self.text}" if self.waits else f"{self.kind} {self.text}".strip()

    @property
    def place(self) -> str:
        return f"{self.file.rpartition('/')[2]}:{self.line}" if self.file else ""


#: A cause, a start and an end.
Span = tuple[Cause, int, int]

#: The time of a track that no span covers.
RESTS = {
    "busy": Cause("busy"),
    "idle": Cause("idle", "with nothing to do"),
    "issuing": Cause("idle", "or issuing, or at a full queue"),
}


@dataclass
class Track:
    """A CPU or a pipe."""

    core: int
    name: str
    rest: Cause
    #: Apart from zones, these add up to the run's time.
    totals: dict[Cause, int]
    #: The index of the cause, the start and the end, of one span after another.
    spans: list[int]
    left_out: int
    #: Where its timeline ends.
    cut: int

    @property
    def unit(self) -> tuple[int, str]:
        """Its core. The Atlas A2's two vector cores share their number with a cube core."""
        return self.core, self.name.rpartition(" ")[0] if self.name.startswith("vector") else ""

    @cached_property
    def _by_kind(self) -> dict[str, int]:
        sums: dict[str, int] = {}
        for cause, cycles in self.totals.items():
            sums[cause.kind] = sums.get(cause.kind, 0) + cycles
        return sums

    def time(self, *kinds: str) -> int:
        return sum([self._by_kind.get(kind, 0) for kind in kinds])


@dataclass
class Noc:
    #: For how long it had anything in flight.
    active: int
    bytes: int
    #: x, y, way (along the row, along the column, into the tile), busy cycles.
    links: list[tuple[int, ...]]
    #: x, y, bytes, busy cycles.
    banks: list[tuple[int, ...]]


@dataclass
class Windows:
    """The load on Blackhole's banks and links, judged in short windows of time."""

    step: int
    #: For each `step`, the busy cycles of the fullest bank, the mean bank, and each NoC's fullest
    #: link.
    busy: list[tuple[int, ...]]
    some_bank_full: int
    #: The busy cycles of all banks together in that time.
    banks_busy_meanwhile: int
    banks_full: list[int]
    #: By NoC.
    some_link_full: list[int]
    #: NoC, x, y, way, and for how long it was full.
    links_full: list[tuple[int, ...]]


class PathStep(NamedTuple):
    """The time that the critical path spends on one track, for one cause."""

    track: Track
    cause: Cause
    cycles: int


class Run:
    """One loaded program, or one launch."""

    def __init__(self, record: dict[str, Any]) -> None:
        self.machine: str = record["machine"]
        self.name: str = record["name"]
        self.cycles_per_microsecond: float = record["cycles_per_microsecond"]
        self.end: int = max(record["end"], 1)
        self.cut_short = bool(record["cut_short"])
        #: Where the timeline begins.
        self.start: int = min(record["start"], self.end)
        self.causes = [Cause(**cause) for cause in record["causes"]]
        self.tracks = [self._track(track) for track in record["tracks"]]
        #: The index of the track that issued it, its way, the other end, bytes, start, end.
        self.transfers: list[int] = record["transfers"]
        self.transfers_left_out: int = record["transfers_left_out"]
        self.nocs = [
            Noc(noc["active"], noc["bytes"], [*rows(noc["links"], 4)], [*rows(noc["banks"], 4)])
            for noc in record["nocs"]
        ]
        self.places = [*rows(record["places"], 2)]
        #: Tracks whose core is this or above are of X280 clusters.
        self.first_cluster: float = record.get("first_cluster") or float("inf")
        #: What left the card: the card that it went to, the link, bytes, busy cycles.
        self.ethernet = [*rows(record.get("ethernet", []), 4)]
        self.operations: int = record["operations"]
        self.memory_bytes: int = record["memory_bytes"]
        self.peak_operations: float = record["peak_operations"]
        self.peak_bytes: float = record["peak_bytes"]

        # Version 1 has none of these.
        self.caller: str = record.get("caller", "")
        self.card_cores: int = record.get("card_cores", 0)
        self.path = [self._path_step(*row) for row in rows(record.get("path", []), 3)]
        self.windows = _windows(record["windows"]) if record.get("windows") else None
        #: On the Atlas A2: what was read from HBM, and for how long any core was reading GM.
        self.hbm_read_bytes: int = record.get("hbm_read_bytes", 0)
        self.reading: int = record.get("reading", 0)

    def _path_step(self, index: int, cause: int, cycles: int) -> PathStep:
        track = self.tracks[index]
        rest = track.rest if track.rest.kind == "busy" else Cause("wait", "its next instruction")
        return PathStep(track, self.causes[cause] if cause >= 0 else rest, cycles)

    def _track(self, record: dict[str, Any]) -> Track:
        track = Track(
            **record | {"rest": RESTS[record["rest"]], "totals": {}}  # type: ignore[arg-type]
        )
        rest = self.end
        for index, cycles in rows(record["totals"], 2):
            cause = self.causes[index]
            track.totals[cause] = track.totals.get(cause, 0) + cycles
            rest -= 0 if cause.kind == "zone" else cycles
        track.totals[track.rest] = rest
        return track

    def core_name(self, core: int) -> str:
        return (
            f"core {core}" if core < self.first_cluster else f"cluster {core - self.first_cluster}"
        )

    def microseconds(self, cycles: float) -> float:
        return cycles / self.cycles_per_microsecond

    def gigabytes_per_second(self, size: float, cycles: float) -> float:
        return size / self.microseconds(max(cycles, 1)) / 1000

    def timeline(self, track: Track) -> Iterator[Span]:
        """Its spans in order of time, with the busy ones between them, and without its zones."""
        reached = self.start
        fills_gaps = track.rest.kind == "busy"
        for index, start, end in rows(track.spans, 3):
            if (cause := self.causes[index]).kind != "zone":
                if start > reached and fills_gaps:
                    yield track.rest, reached, start
                yield cause, start if start > reached else reached, end
                reached = end
        if track.cut > reached and fills_gaps:
            yield track.rest, reached, track.cut

    def zones(self, track: Track) -> list[Span]:
        """An outer zone comes before those inside it."""
        if not track.time("zone"):
            return []
        spans = [(self.causes[index], start, end) for index, start, end in rows(track.spans, 3)]
        zones = [span for span in reversed(spans) if span[0].kind == "zone"]
        return sorted(zones, key=lambda span: (span[1], -span[2]))


def _windows(record: dict[str, Any]) -> Windows:
    windows = Windows(**record)
    windows.busy = [*rows(record["busy"], 4)]
    windows.links_full = [*rows(record["links_full"], 5)]
    return windows


def rows(flat: list[int], width: int) -> Iterator[tuple[int, ...]]:
    return zip(*[iter(flat)] * width, strict=True)


@dataclass(eq=False)
class Entry:
    """A line of a recording. A model has thousands, so all but its head is read on demand."""

    name: str
    microseconds: float
    line: bytes
    #: For messages.
    where: str
    #: False if the recording had room only for its name and time.
    has_details: bool = True
    #: False if not even those are known.
    is_timed: bool = True
    version: int = VERSION

    @cached_property
    def run(self) -> Run:
        return self.parse()

    def parse(self) -> Run:
        try:
            return Run(_decoded(self.line))
        except (ValueError, TypeError, LookupError):
            raise ValueError(f"{self.where} is not a run of a profile") from None


def _decoded(text: bytes) -> Any:
    return json.loads(text.decode("utf-8-sig", errors="replace"))


def _entry(line: bytes, where: str) -> Entry:
    if line.rstrip() == MARK or (line.startswith(MARK) and not line.endswith((b"\n", b"}"))):
        # The mark alone stands for it when the recording is saved again.
        return Entry(CUT_SHORT, 0, MARK + b"\n", where, has_details=False, is_timed=False)
    # Inside a name the quotes would be escaped, so this finds the key.
    details = line.find(b',"causes":')
    try:
        head = _decoded(line if details < 0 else line[:details] + b"}")
        if (version := head["version"]) in range(1, VERSION + 1):
            microseconds = max(head["end"], 1) / max(head["cycles_per_microsecond"], 0)
            has_details = details >= 0 or "causes" in head
            whole = line if line.endswith(b"\n") else line + b"\n"
            return Entry(
                str(head["name"]), microseconds, whole, where, has_details, version=version
            )
    except (ValueError, TypeError, LookupError, ZeroDivisionError):
        raise ValueError(f"{where} is not a run of a profile") from None
    raise ValueError(f"{where} is of version {version}; this Sunfleck reads up to {VERSION}")


def entries(path: Path) -> Iterator[Entry]:
    version = VERSION
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            where = f"line {number} of {path}"
            if not line.isspace():
                entry = _entry(line, where)
                version = entry.version
                yield entry
            elif version == 1:  # Once its file was full, it wrote an empty line for each run.
                yield Entry("(not recorded)", 0, b"\n", where, has_details=False, is_timed=False)


def read(path: Path) -> Iterator[Run | None]:
    """Each run in turn, or None for one whose details the file had no room for."""
    return (entry.parse() if entry.has_details else None for entry in entries(path))


def is_recording(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(len(BOM_UTF8 + MARK)).removeprefix(BOM_UTF8)
    return start.startswith(MARK) or path.suffix in (".json", ".jsonl")
