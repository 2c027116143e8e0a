"""Makes a kernel's backtrace short. `backtrace -no-filters` gives the whole."""

import re
from collections.abc import Iterator
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator

from . import frames

#: What calls a kernel.
_ENTRIES = ("sunfleck_device/entry.h", "sunfleck_device/thread_entry.h", "ascendc/language.h")


def _is_shown(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    is_hidden = source is None or source.filename.endswith(_ENTRIES)
    return not is_hidden and not frames.is_the_simulators(frame)


class _Brief(FrameDecorator):
    def function(self) -> str:
        """Without its template's arguments, which spell out every lambda of km::."""
        name, count = self.inferior_frame().name() or "??", 1
        while count:
            name, count = re.subn(r"(?<!operator)<[^<>]*>", "", name)
        # The rewriter of AscendC nests a kernel's body in a function of the same name.
        return name.rpartition("::sunfleck_body::")[2]

    def filename(self) -> str | None:
        """A header of ours as a kernel includes it."""
        path = super().filename()
        return path and path.rpartition("/sunfleck/device/")[2]


class _Filter:
    name = "sunfleck"
    priority = 100
    enabled = True

    def filter(self, iterator: Iterator[Any]) -> Iterator[FrameDecorator]:
        if frames.viewed() is None:
            return iterator
        return (_Brief(each) for each in iterator if _is_shown(each.inferior_frame()))


def install() -> None:
    gdb.frame_filters[_Filter.name] = _Filter()
