"""Lets gdb follow a Blackhole kernel's pointers, and see its globals.

A pointer is an offset in its core's window, and each core has its own copy of the globals. So while
a core is viewed, its memory is copied to where gdb looks: the process's own low addresses, which
`debugger::mirror` has mapped, and the kernels' libraries, whose data no kernel uses.
"""

import os
from pathlib import Path

import gdb

from . import board, cpus

_WINDOW_BYTES = 1 << 32
#: As in src/sim/window.cpp.
_MOST_BYTES = 64 << 20


class _Mirror:
    def __init__(self) -> None:
        self._file: int | None = None
        self._cpu: cpus.Cpu | None = None
        #: Of each copy: its address, its size, and the address of the original.
        self._copies: list[tuple[int, int, int]] = []
        self._first_values: list[tuple[int, bytes]] = []
        self._is_writing = False

    def show(self, cpu: cpus.Cpu | None) -> None:
        self.clear()
        now = board.current()
        if cpu is None or cpu.is_ascend or now is None:
            return
        self._cpu, window = cpu, cpu.facts["window"]
        process = Path("/proc", str(gdb.selected_inferior().pid))
        self._file = os.open(process / "fd" / str(now.mirror_descriptor), os.O_RDWR)
        for line in (process / "maps").read_bytes().splitlines():
            first, end = (int(number, 16) for number in line.split()[0].split(b"-"))
            if 0 <= first - window < _WINDOW_BYTES and end - first <= _MOST_BYTES:
                os.pwrite(self._file, board.read(first, end - first), first - window)
                self._copies.append((first - window, end - first, first))
        for part in cpu.facts["variables"]:
            copy, size, original = part["first"], part["bytes"], window + part["at"]
            self._first_values.append((copy, board.read(copy, size)))
            self._write(copy, board.read(original, size))
            self._copies.append((copy, size, original))

    def clear(self) -> None:
        """A stale copy would mislead the condition of a breakpoint; an empty file is an error."""
        for address, contents in self._first_values:
            self._write(address, contents)
        if self._file is not None:
            os.ftruncate(self._file, 0)
        self.forget()

    def forget(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file, self._cpu, self._copies, self._first_values = None, None, [], []

    def follow_assignment(self, event: gdb.MemoryChangedEvent) -> None:
        if self._is_writing or self._cpu is None:
            return
        address = int(event.address)
        for copy, size, original in self._copies:
            if 0 <= address - copy < size:
                self._write(original + address - copy, board.read(address, event.length))
        self.show(self._cpu)

    def _write(self, address: int, contents: bytes) -> None:
        self._is_writing = True
        try:
            gdb.selected_inferior().write_memory(address, contents)
        finally:
            self._is_writing = False


_mirror = _Mirror()
show, clear = _mirror.show, _mirror.clear


def install() -> None:
    gdb.events.cont.connect(lambda _: _mirror.clear())
    gdb.events.exited.connect(lambda _: _mirror.forget())
    gdb.events.memory_changed.connect(_mirror.follow_assignment)
