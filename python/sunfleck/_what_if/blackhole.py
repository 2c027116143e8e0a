"""The changes to try on a Blackhole run. The facts are from src/host/what_if_run.cpp."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sunfleck._profile.model import Run
from sunfleck._what_if.candidates import (
    NOTABLE,
    Candidate,
    Spent,
    at,
    listed,
    place_of,
    size_text,
    spent,
)

#: In the order of their roles.
MOVERS = ("reader", "writer")
#: A batch has at most so many of today's barriers, and so many transfers. With more barriers, the
#: loop's own instructions, which an edit would save, would spoil the prediction.
MOST_BARRIERS = 8
MOST_TRANSFERS = 16
#: Transfers this small need more to hide their latency.
SMALL_BYTES = 256
MOST_SMALL_TRANSFERS = 64
#: The card counts a buffer's pages in 16 bits.
MOST_PAGES = 65535


@dataclass(frozen=True)
class Stream:
    """A mover's reads, or its writes."""

    mover: str
    way: str
    facts: dict[str, Any]
    waits: Spent
    #: For each line that moves bytes to or from DRAM, the one with the most first: its calls.
    lines: dict[str, list[int]]

    @property
    def transfers(self) -> int:
        return sum(self.facts["on_noc"])

    @property
    def buffers(self) -> dict[int, int]:
        """Those that it fills or empties again and again, with the most pages in one call."""
        used = self.facts.get("buffers", {})
        return {int(index): use["pages"] for index, use in used.items() if use["calls"] > 1}


def candidates(run: Run, facts: dict[str, Any]) -> Iterator[Candidate]:
    streams = [
        _stream(run, facts, mover, way)
        for mover in facts.get("movers", {})
        for way in ("reads", "writes")
    ]
    slow = [
        stream
        for stream in streams
        if stream.waits.share >= NOTABLE and stream.transfers and not _carries_messages(stream)
    ]
    yield from _deeper_buffers(run, facts, streams)
    yield from _lower_fidelity(run, facts)
    yield from _free_zones(run)
    batches = [batch for stream in slow for batch in _batches(facts, stream)]
    yield from batches
    for pair in itertools.combinations(batches, 2):
        yield from _both_batched(facts, *pair)
    yield from _spread_banks(slow)
    # From one core alone, each way there and back is as long on either NoC.
    if len({each.core for each in run.tracks if each.time("transfer") >= NOTABLE * run.end}) > 1:
        yield from _other_noc(slow, streams)
    for stream in slow:
        yield from _free_lines(stream)


def _stream(run: Run, facts: dict[str, Any], mover: str, way: str) -> Stream:
    own = facts["movers"][mover][way]
    calls: dict[str, list[int]] = defaultdict(list)
    for key, line in facts.get("lines", {}).items():
        calls[place_of(*line)].append(int(key))
    sizes: Counter[str] = Counter()
    for key, size in own.get("bytes_by_call", {}).items():
        sizes[place_of(*facts["lines"][key])] += size
    waits = spent(run, mover, "transfer", f"its {way} .*")
    return Stream(mover, way, own, waits, {place: calls[place] for place, _ in sizes.most_common()})


def _is_the_runtimes(waits: Spent) -> bool:
    """Whether it is km:: that waits, as for messages, with no line of the user's to edit."""
    return "/komorebi/device/" in waits.causes[0].file


def _carries_messages(stream: Stream) -> bool:
    """The places and the order of those transfers are not the user's to choose."""
    return "/komorebi/device/detail/km_message_" in stream.waits.causes[0].file


def _can_grow(facts: dict[str, Any], index: int) -> bool:
    buffer = facts.get("buffers", {}).get(str(index))
    return buffer is not None and not buffer["is_fixed"]


def _pages_of(facts: dict[str, Any], index: int) -> int:
    return int(facts["buffers"][str(index)]["pages"])


def _more_l1(facts: dict[str, Any], pages: dict[int, int]) -> int | None:
    """None if there is no room."""
    more = sum(
        (count - _pages_of(facts, index)) * facts["buffers"][str(index)]["page_bytes"]
        for index, count in pages.items()
    )
    fits = more <= facts["free_l1"] and all(count <= MOST_PAGES for count in pages.values())
    return more if fits else None


def _growth_caveat(facts: dict[str, Any]) -> str:
    return "" if facts["knows_tensors"] else "ttnn's own tensors in L1 must leave that room"


def _buffers_text(pages: dict[int, int]) -> str:
    if len(pages) > 1 and len({*pages.values()}) == 1:
        return f"buffers {listed(pages)} with {max(pages.values())} pages each"
    return listed(f"buffer {index} with {count} pages" for index, count in pages.items())


def _deeper_buffers(run: Run, facts: dict[str, Any], streams: list[Stream]) -> Iterator[Candidate]:
    # More pages help only where the two ends wait by turns.
    stakes: dict[tuple[int, ...], tuple[float, str]] = {}
    for index in map(int, facts.get("buffers", {})):
        room = spent(run, ".*", "buffer", f"room in buffer {index}")
        if room.share < NOTABLE or _is_the_runtimes(room) or not _can_grow(facts, index):
            continue
        pages = spent(run, room.causes[0].peer, "buffer", "pages in buffer .*")
        # A mover that fills or empties several buffers in step waits at only the first.
        groups = [[index]] + [each.buffers for each in streams if index in each.buffers]
        for group in groups:
            growing = tuple(sorted(each for each in group if _can_grow(facts, each)))
            stakes.setdefault(growing, (min(room.share, pages.share), room.places))
    for growing, (stake, places) in stakes.items():
        doubled = {index: 2 * _pages_of(facts, index) for index in growing}
        if stake >= NOTABLE and (more := _more_l1(facts, doubled)) is not None:
            yield Candidate(
                {"pages": [*doubled.items()]},
                _buffers_text(doubled),
                stake,
                edit=f"double the pages that the host declares; a kernel waits for room{places}",
                cost=f"{size_text(more)} more L1",
                caveat=_growth_caveat(facts),
                risk="a kernel may rely on the buffer's size or address",
                parts=frozenset(growing),
            )


def _batches(facts: dict[str, Any], stream: Stream) -> Iterator[Candidate]:
    each = math.ceil(stream.transfers / max(stream.facts["barriers"], 1))
    size = sum(stream.facts.get("bytes_by_call", {}).values()) / stream.transfers
    transfers = MOST_SMALL_TRANSFERS if 0 < size <= SMALL_BYTES else MOST_TRANSFERS
    if 2 * each >= transfers or _is_the_runtimes(stream.waits):
        return
    most = min(MOST_BARRIERS, transfers // each, stream.facts["most_barriers"])
    for barriers in (2**power for power in range(most.bit_length() - 1, 0, -1)):
        # Room for two batches, in whole laps of today's buffer and in whole batches.
        pages = {}
        for index, count in stream.buffers.items():
            if _can_grow(facts, index) and _pages_of(facts, index) < 2 * barriers * count:
                lap = math.lcm(_pages_of(facts, index), barriers * count)
                pages[index] = math.ceil(2 * barriers * count / lap) * lap
        if (more := _more_l1(facts, pages)) is None:
            continue
        reads = stream.way == "reads"
        batch = {
            "role": MOVERS.index(stream.mover),
            "reads": reads,
            "barriers": barriers,
            "buffers": [*stream.buffers],
        }
        edit = f"do {barriers} turns' {stream.way} before each barrier{stream.waits.places}"
        if stream.buffers:
            edit += ", with one " + ("reserve and one push" if reads else "wait and one pop")
        yield Candidate(
            {"batches": [batch], "pages": [*pages.items()]},
            f"the {stream.mover}'s {stream.way} batched, {barriers * each} behind one barrier",
            stream.waits.share,
            edit=edit + (f"; declare {_buffers_text(pages)}" if pages else ""),
            cost=f"{size_text(more)} more L1" if pages else "",
            caveat=_growth_caveat(facts) if pages else "",
            risk="the kernel may need each barrier, or rely on a buffer's size",
            parts=frozenset([(stream.mover, stream.way)]),
        )
        return


def _both_batched(facts: dict[str, Any], one: Candidate, other: Candidate) -> Iterator[Candidate]:
    """Where the two movers are equally slow, neither gains much alone."""
    batches = one.change["batches"] + other.change["batches"]
    pages = dict(one.change["pages"])
    for index, count in other.change["pages"]:
        pages[index] = math.lcm(count, pages.get(index, 1))
    if batches[0]["role"] != batches[1]["role"] and (more := _more_l1(facts, pages)) is not None:
        edits = [each.edit.partition("; declare")[0] for each in (one, other)]
        yield Candidate(
            {"batches": batches, "pages": [*pages.items()]},
            f"{one.title}, and {other.title}",
            min(one.stake, other.stake),
            edit="; ".join(edits + ([f"declare {_buffers_text(pages)}"] if pages else [])),
            cost=f"{size_text(more)} more L1" if pages else "",
            caveat=one.caveat or other.caveat,
            risk=one.risk,
            parts=one.parts | other.parts,
        )


def _other_noc(slow: list[Stream], streams: list[Stream]) -> Iterator[Candidate]:
    def traffic(mover: str) -> list[int]:
        own = [stream.facts["on_noc"] for stream in streams if stream.mover == mover]
        return [sum(counts[noc] for counts in own) for noc in (0, 1)]

    stakes: dict[tuple[str, ...], Stream] = {}
    for stream in sorted(slow, key=lambda stream: -stream.waits.share):
        own = traffic(stream.mover)
        target = own.index(min(own))
        (other,) = {*MOVERS} - {stream.mover}
        # One that uses both has no other NoC; and the two movers are not put on one.
        if own[target] < NOTABLE * sum(own):
            swaps = traffic(other)[target] >= NOTABLE * sum(own)
            stakes.setdefault(MOVERS if swaps else (stream.mover,), stream)
    for movers, stream in stakes.items():
        nocs = {mover: traffic(mover).index(min(traffic(mover))) for mover in movers}
        yield Candidate(
            {"other_noc_roles": sum(1 << MOVERS.index(mover) for mover in movers)},
            listed(f"the {mover} on NoC {noc}" for mover, noc in nocs.items()),
            stream.waits.share,
            edit=f"set `noc` where the host declares the kernel{'s' * (len(movers) > 1)}, or in "
            f"the calls{at(stream.lines) or stream.waits.places}",
        )


def _spread_banks(slow: list[Stream]) -> Iterator[Candidate]:
    if in_dram := [stream for stream in slow if stream.lines]:
        yield Candidate(
            {"spreads_over_banks": True},
            "no bank conflicts",
            max(stream.waits.share for stream in in_dram),
            edit="order the pages so that each core goes round the 8 banks, and neighbouring "
            f"cores start at different ones{at(line for each in in_dram for line in each.lines)}",
        )


def _lower_fidelity(run: Run, facts: dict[str, Any]) -> Iterator[Candidate]:
    busy = spent(run, "math", "busy")
    if (phases := facts.get("fidelity", 1)) > 1 and busy.share >= 4 * NOTABLE:
        lower, name = (2, "HiFi2") if phases > 2 else (1, "LoFi")
        yield Candidate(
            {"fidelity": lower},
            f"fidelity {name}",
            busy.share,
            edit=f"set math_fidelity to {name} in the compute kernel's configuration",
            caveat="products keep fewer bits",
        )


def _free_lines(stream: Stream) -> Iterator[Candidate]:
    for place, calls in [*stream.lines.items()][:2]:
        yield Candidate(
            {"free_calls": calls},
            f"the {stream.way} at {place or 'an unknown line'} made free",
            stream.waits.share / len(stream.lines),
        )


def _free_zones(run: Run) -> Iterator[Candidate]:
    for name in dict.fromkeys(cause.text for cause in run.causes if cause.kind == "zone"):
        zone = spent(run, ".*", "zone", re.escape(name))
        if zone.share >= NOTABLE:
            yield Candidate({"free_zone": name}, f"zone {name}{zone.places} made free", zone.share)
