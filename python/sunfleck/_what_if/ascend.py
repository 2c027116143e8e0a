"""The changes to try on an Ascend launch. The facts are from src/host/ascend_what_if.cpp."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sunfleck._profile import diagnoses
from sunfleck._profile.model import Run
from sunfleck._what_if.candidates import (
    NOTABLE,
    Candidate,
    at,
    listed,
    place_of,
    size_text,
    spent,
)

#: For each kind of core, a pattern for what the names of its tracks begin with.
TRACKS = {"cube": "", "vector": r"vector \d+ "}
PIPES = ("MTE2", "MTE1", "M", "FIX", "V", "MTE3")
#: A pipe that is busy for less of the time than this is not worth making faster.
BUSY = 0.3


class HandBack(NamedTuple):
    """An event by which one pipe gives a buffer back to the pipe that fills it."""

    core: str
    event: str
    buffers: str
    spaces: tuple[str, ...]
    #: A copy's bytes tell a buffer's size: its pipe, and whether it has "read" or "written" them.
    copier: str
    way: str


HAND_BACKS = (
    HandBack("cube", "MTE1_MTE2", "L1", ("L1",), "MTE2", "written"),
    HandBack("cube", "M_MTE1", "L0A and L0B", ("L0A", "L0B"), "MTE1", "written"),
    HandBack("cube", "FIX_M", "L0C", ("L0C",), "FIX", "read"),
    HandBack("vector", "V_MTE2", "the inputs in UB", ("UB",), "MTE2", "written"),
    HandBack("vector", "MTE3_V", "the outputs in UB", ("UB",), "MTE3", "read"),
    HandBack("vector", "MTE3_MTE2", "the tiles that pass through UB", ("UB",), "MTE2", "written"),
)


@dataclass(frozen=True)
class Stage:
    hand_back: HandBack
    stake: float
    #: The lines that wait for the event in each turn.
    places: list[str]
    sizes: Counter[str]


def candidates(run: Run, facts: dict[str, Any]) -> Iterator[Candidate]:
    for core in TRACKS:
        found = (_stage(run, facts[core], each) for each in HAND_BACKS if each.core == core)
        stages = [stage for stage in found if stage is not None]
        slow = [stage for stage in stages if stage.stake >= NOTABLE]
        # A loop is no faster than its shallowest queue, whose waits may hide those of the next.
        for group in [[stage] for stage in slow] + ([stages] if slow and len(stages) > 1 else []):
            yield (candidate := _more_stages(facts[core], group))
            if candidate.edit and group[0].hand_back.buffers == "L1":
                yield _with_loads_ahead(candidate)
        yield from _faster_pipes(run, core)
    yield from _without_barrier(run)
    yield from _free_lines(run)


def _stage(run: Run, facts: dict[str, Any], hand_back: HandBack) -> Stage | None:
    waits: Counter[str] = Counter()
    for event, file, line, count in facts["waits"]:
        waits[place_of(file, line)] += count if event == hand_back.event else 0
    if (most := max(waits.values(), default=0)) < 2:
        return None
    # The others are before or after the loop.
    places = [place for place, count in waits.most_common() if 2 * count > most]
    moved = {
        name: facts["spaces"][name][hand_back.way][hand_back.copier] for name in hand_back.spaces
    }
    sizes = Counter({name: size * len(places) // waits.total() for name, size in moved.items()})
    time = spent(run, TRACKS[hand_back.core] + r"\w+", "wait", f"flag {hand_back.event}")
    return Stage(hand_back, time.share, places, sizes)


def _more_stages(facts: dict[str, Any], stages: list[Stage]) -> Candidate:
    sizes = +sum((stage.sizes for stage in stages), Counter[str]())
    events = [stage.hand_back.event for stage in stages]
    full = [name for name, size in sizes.items() if size > facts["spaces"][name]["free"]]
    full += [
        f"the 8 ids of {event}"
        for event, stage in zip(events, stages, strict=True)
        if len(stage.places) > facts.get("free_ids", {}).get(event, 0)
    ]
    places = at(place for stage in stages for place in stage.places)
    edit = (
        f"one more buffer, in InitBuffer or the stages, for each wait on {listed(events)}{places}"
    )
    buffers = [name for stage in stages for name in stage.hand_back.buffers.split(" and ")]
    more = [f"{size_text(size)} more {name}" for name, size in sizes.items()]
    return Candidate(
        {"staged_events": events},
        f"another stage for {listed(buffers)}",
        max(stage.stake for stage in stages),
        edit="" if full else edit,
        cost=f"about {listed(more)}" if more else "",
        parts=frozenset(events),
        caveat=f"it does not fit {listed(full)}" if full else "",
    )


def _with_loads_ahead(stages: Candidate) -> Candidate:
    """The scalar unit may stand at a full queue of MTE1 or M, and so issue the next load late."""
    return replace(
        stages,
        change=stages.change | {"issues_ahead": True},
        title=f"{stages.title}, loaded a turn ahead",
        edit=f"{stages.edit}; issue the next turn's loads from GM before this turn's other work",
        parts=stages.parts | {"ahead"},
    )


def _faster_pipes(run: Run, core: str) -> Iterator[Candidate]:
    for pipe in PIPES:
        if (busy := spent(run, TRACKS[core] + pipe, "busy")).share >= BUSY:
            yield Candidate(
                {"faster_pipe": pipe, "is_of_cube": core == "cube"},
                f"{pipe} of the {core} cores twice as fast",
                busy.share / 2,
            )


def _without_barrier(run: Run) -> Iterator[Candidate]:
    waits: Counter[tuple[str, int]] = Counter()
    for track in run.tracks if diagnoses.barriers(run) else ():
        waits |= {
            (cause.file, cause.line): cycles
            for cause, cycles in track.totals.items()
            if cause.text == "PipeBarrier" and cause.file
        }
    for (file, line), cycles in waits.most_common(1):
        yield Candidate(
            {"free_file": file, "free_line": line},
            f"no barrier of all pipes at {place_of(file, line)}",
            cycles / run.end,
            edit="remove it, and let the queues or flags order the pipes",
            caveat="a buffer that only this barrier guards then needs flags, as a check will show",
        )


def _free_lines(run: Run) -> Iterator[Candidate]:
    longest: Counter[tuple[str, int]] = Counter()
    names = {}
    for track in run.tracks:
        lines: Counter[tuple[str, int]] = Counter()
        for cause, cycles in track.totals.items():
            if cause.kind == "busy" and cause.file:
                lines[cause.file, cause.line] += cycles
                names[cause.file, cause.line] = cause.text
        longest |= lines
    for (file, line), cycles in longest.most_common(2):
        if (share := cycles / run.end) >= NOTABLE:
            title = f"{names[file, line]} at {place_of(file, line)} made free"
            yield Candidate({"free_file": file, "free_line": line}, title, share)
