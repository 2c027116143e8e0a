"""The frames of a CPU, whether it runs or its fiber is parked.

gdb knows only threads. To show a parked fiber, an unwinder claims that the fiber called the
thread's newest frame. No register is written, so the run cannot notice.
"""

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator
from typing import NamedTuple

import gdb
import gdb.unwinder

from . import board, cpus

#: What sim/fiber.cpp leaves at a parked fiber's stack pointer, and how many words that takes.
_SAVED_ON_X86 = (("r15", "r14", "r13", "r12", "rbx", "rbp", "rip"), 7)
_SAVED_ON_ARM = ((*(f"x{number}" for number in range(19, 30)), "pc"), 20)
_MOST_FRAMES = 200
_USER, _KERNEL_LIBRARY, _KERNEL_API, _OTHER = range(4)


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class _Splice(gdb.unwinder.Unwinder):
    def __init__(self) -> None:
        super().__init__("sunfleck")
        self.enabled = False
        self.cpu: cpus.Cpu | None = None
        self.newest = (0, 0)

    def __call__(self, pending_frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        stack_pointer, code = map(pending_frame.read_register, ("sp", "pc"))
        if self.cpu is None or (int(stack_pointer), int(code)) != self.newest:
            return None
        is_x86 = "x86" in pending_frame.architecture().name()
        names, size = _SAVED_ON_X86 if is_x86 else _SAVED_ON_ARM
        saved = self.cpu["saved_stack_pointer"]
        word = stack_pointer.type
        # To gdb a caller at a lower address is a corrupt stack, so this frame claims the lowest.
        caller = pending_frame.create_unwind_info(_FrameId(gdb.Value(16).cast(word), code))
        caller.add_saved_register("rsp" if is_x86 else "sp", gdb.Value(saved + 8 * size).cast(word))
        for name, value in zip(names, board.words(saved, len(names)), strict=True):
            caller.add_saved_register(name, gdb.Value(value).cast(word))
        return caller


_splice = _Splice()


def viewed() -> cpus.Cpu | None:
    """The CPU whose frames gdb shows."""
    return _splice.cpu or cpus.running()


def require_viewed() -> cpus.Cpu:
    cpus.require_loaded()
    if (cpu := viewed()) is None:
        raise gdb.GdbError("this stop is in no kernel; choose a CPU with `sunfleck cpu CORE CPU`")
    return cpu


def _splice_in(cpu: cpus.Cpu | None) -> None:
    if cpu is _splice.cpu:
        return
    if cpu is not None:
        newest = gdb.newest_frame()
        _splice.newest = (int(newest.read_register("sp")), int(newest.read_register("pc")))
    _splice.cpu, _splice.enabled = cpu, cpu is not None
    gdb.invalidate_cached_frames()


def leave_view() -> None:
    _splice_in(None)


def thread_of(cpu: cpus.Cpu) -> gdb.InferiorThread | None:
    """The one that is running it. Asking may unselect the frame."""
    selected = gdb.selected_thread()
    if cpus.running() is cpu:
        return selected
    if cpu.is_in("parked") or cpu.is_in("finished"):
        return None
    try:
        for thread in gdb.selected_inferior().threads():
            thread.switch()
            if cpus.running() is cpu:
                return thread
    finally:
        selected.switch()
    return None


def view(cpu: cpus.Cpu) -> None:
    leave_view()
    if (thread := thread_of(cpu)) is not None:
        thread.switch()
    else:
        _splice_in(cpu)


@contextlib.contextmanager
def view_kept() -> Iterator[None]:
    thread, cpu, level = gdb.selected_thread(), _splice.cpu, gdb.selected_frame().level()
    try:
        yield
    finally:
        leave_view()
        thread.switch()
        _splice_in(cpu)
        next(itertools.islice(_all_frames(), level, None)).select()


def _all_frames() -> Iterator[gdb.Frame]:
    frame: gdb.Frame | None = gdb.newest_frame()
    # A kernel may have spoilt its stack.
    with contextlib.suppress(gdb.error):
        while frame is not None:
            yield frame
            frame = frame.older()


def _is_spliced_over(frame: gdb.Frame) -> bool:
    return _splice.cpu is not None and int(frame.read_register("sp")) == _splice.newest[0]


def _is_in_library(frame: gdb.Frame) -> bool:
    return "libsunfleck" in os.path.basename(gdb.solib_name(frame.pc()) or "")


@functools.cache
def _owner_of_file(path: str) -> int:
    """As `owner_of` in src/report/source_location.cpp, so that stops and findings agree."""
    path = os.path.realpath(path)
    for objfile in gdb.objfiles():
        if os.path.basename(objfile.filename or "").startswith("libsunfleck"):
            prefix = os.path.dirname(os.path.dirname(os.path.realpath(objfile.filename or "")))
            device = os.path.realpath(f"{prefix}/device")
            if path.startswith(f"{device}/"):
                return _KERNEL_LIBRARY if path.startswith(f"{device}/komorebi/") else _KERNEL_API
    if "/ttnn-" in path and "/borrowed/" in path:
        return _KERNEL_API
    is_standard = path.startswith(("/usr/include/", "/usr/lib/")) or "/include/c++/" in path
    return _OTHER if is_standard else _USER


def _owner_of(frame: gdb.Frame) -> int:
    source = frame.find_sal().symtab
    if source is None or is_the_simulators(frame):
        return _OTHER
    # The C library's lines, if it has any, are in files that are not there.
    if os.path.basename(gdb.solib_name(frame.pc()) or "").startswith(("libc.so", "libstdc++")):
        return _OTHER
    # At its very start, an inlined call still has its caller's line.
    caller = frame.older() if frame.type() == gdb.INLINE_FRAME else None
    if caller is not None and line_of(caller) == line_of(frame):
        return _OTHER
    return _owner_of_file(source.fullname())


def kernel_frames() -> list[gdb.Frame]:
    """Those of the viewed CPU that have a line in its kernel or in a header, innermost first."""
    frames = itertools.islice(_all_frames(), _MOST_FRAMES)
    return [frame for frame in frames if _owner_of(frame) != _OTHER]


def shown_frame() -> gdb.Frame | None:
    """The innermost of the user's; failing that, of km::; failing that, of the kernel API."""
    return min(kernel_frames(), key=_owner_of, default=None)


def is_the_simulators(frame: gdb.Frame) -> bool:
    return _is_spliced_over(frame) or _is_in_library(frame)


def line_of(frame: gdb.Frame) -> tuple[str, int]:
    """The file's name without its folder, and the line."""
    place = frame.find_sal()
    return os.path.basename(place.symtab.filename if place.symtab else ""), place.line


def _forget_view(_: object) -> None:
    _splice.cpu, _splice.enabled = None, False


def install() -> None:
    gdb.unwinder.register_unwinder(None, _splice)
    gdb.events.cont.connect(_forget_view)
    gdb.events.exited.connect(_forget_view)
    # These look at the frames before they resume, and must see the true ones.
    for command in ("step", "next", "stepi", "nexti", "until", "advance", "finish"):
        gdb.execute(
            f"define hook-{command}\npython import {__name__}; {__name__}.leave_view()\nend"
        )
