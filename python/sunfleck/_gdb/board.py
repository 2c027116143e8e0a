"""Reading the process's memory, and what src/base/debugger.cpp has published there."""

import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import gdb

_LONGEST_TEXT = 256
#: By process. Looking a symbol up takes long among the libraries of ttnn.
_addresses: dict[int, int] = {}


class Board(NamedTuple):
    edition: int
    first: int
    mirror_descriptor: int
    news: int
    news_bytes: int


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def words(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack(f"<{count}q", read(address, 8 * count))


def value_of(field: Mapping[str, int], origin: int = 0) -> int:
    """Of a field that `Facts::watch` has described."""
    return int.from_bytes(read(origin + field["at"], field["bytes"]), "little")


def text_at(address: int) -> str:
    if address == 0:
        return ""
    pointer = gdb.Value(address).cast(gdb.lookup_type("char").pointer())
    return pointer.string(errors="replace")[:_LONGEST_TEXT]


def current() -> Board | None:
    """None until the process has loaded the library."""
    process = gdb.selected_inferior().pid
    if process == 0:
        return None
    if process not in _addresses:
        try:
            address = gdb.parse_and_eval("(unsigned long) &sunfleck_debugger_board")
        except gdb.error:
            return None
        _addresses[process] = int(address)
    return Board(*words(_addresses[process], len(Board._fields)))


def listings(board: Board) -> Iterator[bytes]:
    """The JSON of each CPU, the latest first."""
    listing = board.first
    while listing != 0:
        listing, text, size = words(listing, 3)
        yield read(text, size)
