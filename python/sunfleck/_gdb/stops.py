"""Stopping at findings, and saying at each stop which CPU it is."""

import json
import os
import re
from typing import Any

import gdb

from . import board, cpus, frames, mirror

_STOP_FUNCTION = "sunfleck_debugger_stop"


def _news() -> tuple[dict[str, Any], str]:
    now = board.current()
    assert now is not None
    facts, _, text = board.read(now.news, now.news_bytes).decode(errors="replace").partition("\n")
    return json.loads(facts), text


class _FindingBreakpoint(gdb.Breakpoint):
    def __init__(self) -> None:
        super().__init__(function=_STOP_FUNCTION, qualified=True, internal=True)
        self.silent = True
        self._has_shown_hang = False

    def stop(self) -> bool:
        # A hang is shown while the kernels still wait. Its finding comes when they have left.
        rule = _news()[0].get("rule")
        is_repeat = rule == "hang" and self._has_shown_hang
        self._has_shown_hang = rule is None
        return not is_repeat


class Findings:
    """Whether to stop at them. The breakpoint waits for its library, or gdb would complain."""

    are_wanted = True
    breakpoint: _FindingBreakpoint | None = None

    @classmethod
    def want(cls, are_wanted: bool) -> None:
        cls.are_wanted = are_wanted
        if cls.breakpoint is not None:
            cls.breakpoint.enabled = are_wanted

    @classmethod
    def on_library(cls, event: gdb.NewObjFileEvent) -> None:
        name = os.path.basename(event.new_objfile.filename or "")
        if cls.breakpoint is None and name.startswith("libsunfleck"):
            cls.breakpoint = _FindingBreakpoint()
            cls.want(cls.are_wanted)


def select(cpu: cpus.Cpu, frame: gdb.Frame | None, *, shows_frame: bool = True) -> None:
    """Makes the viewed CPU's variables readable, and says where it is."""
    mirror.show(cpu)
    print(f"[{cpu}]")
    if frame is not None:
        frame.select()
        if shows_frame:
            gdb.execute("frame")


def _suspects(facts: dict[str, Any]) -> list[cpus.Cpu]:
    """The CPUs that the finding may be about, the running one first."""
    running, actor = cpus.running(), facts.get("actor", "")
    on_core = [cpu for cpu in cpus.loaded() if cpu.core in facts["cores"][:1] or cpu is running]
    named = [cpu for cpu in on_core if cpu.facts["title"] == actor]
    alive = [cpu for cpu in named or on_core if not cpu.is_in("finished")]
    return sorted(alive, key=lambda cpu: cpu is not running)


def _show_finding() -> None:
    facts, text = _news()
    print(f"\n{text}")
    line = (os.path.basename(facts["file"]), facts["line"]) if facts.get("file") else None
    for cpu in _suspects(facts):
        frames.view(cpu)
        if line is None:
            return select(cpu, frames.shown_frame())
        for each in frames.kernel_frames():
            if frames.line_of(each) == line:
                return select(cpu, each)
    frames.leave_view()
    running = cpus.running()
    frame = frames.shown_frame() if running is not None else None
    is_at_other_site = frame is not None and re.search(
        r"\b{}:{}\b".format(*(re.escape(str(part)) for part in frames.line_of(frame))), text
    )
    if line is not None and cpus.loaded() and not is_at_other_site:
        core = "".join(f" core {core}" for core in facts["cores"][:1])
        print(
            "The kernel has already passed that line. To stop there: "
            f"`sunfleck break {line[0]}:{line[1]}{core}`, and `run` again."
        )
    if running is not None:
        select(running, frame)


def _on_stop(event: gdb.StopEvent) -> None:
    hit = getattr(event, "breakpoints", [])
    if Findings.breakpoint in hit:
        return _show_finding()
    if (cpu := cpus.running()) is None:
        return
    # A step stays where it has ended, even in a header.
    is_step = not hit and not isinstance(event, gdb.SignalEvent)
    frame = None if is_step else frames.shown_frame()
    if any(each.silent for each in hit):
        mirror.show(cpu)
        return frame.select() if frame is not None else None
    select(cpu, frame, shows_frame=frame is not None and frame != gdb.newest_frame())


def install() -> None:
    gdb.events.new_objfile.connect(Findings.on_library)
    gdb.events.stop.connect(_on_stop)
