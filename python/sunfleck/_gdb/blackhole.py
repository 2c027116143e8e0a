"""A Tensix core's waits, circular buffers and Dst."""

import re

import gdb

from . import board, command, cpus, frames, values


class _Buffer:
    """As it is now. See src/blackhole/tensix/circular_buffer.hpp."""

    def __init__(self, cpu: cpus.Cpu, number: int, address: int) -> None:
        facts = cpu.facts["buffers"]
        fields, self.back, self.front = (
            {name: board.value_of(field, address) for name, field in facts[part].items()}
            for part in ("fields", "back", "front")
        )
        self.number, self.address = number, fields["address"]
        self.pages, self.page_bytes = fields["pages"], fields["page_bytes"]
        self.filled = (self.back["count"] - self.front["count"]) % 2**32
        self.shape = values.TileShape(*(fields[name] for name in values.TileShape._fields))
        names = {code: name for name, code in facts["formats"].items()}
        self.dtype: str | None = names[fields["format"]] if fields["has_modelled_format"] else None

    def address_at(self, end: dict[str, int], index: int = 0) -> int:
        return self.address + (end["page"] + index) % self.pages * self.page_bytes + end["skew"]

    def __str__(self) -> str:
        back, front = self.back, self.front
        return (
            f"buffer {self.number}: holds {self.filled} of {self.pages} pages of "
            f"{self.page_bytes} bytes, {self.dtype or 'a format that is not modelled'}, "
            f"at {self.address:#x}\n"
            f"  back:  page {back['page']} at {self.address_at(back):#x}, "
            f"{back['granted']} reserved, {back['count']} pushed so far\n"
            f"  front: page {front['page']} at {self.address_at(front):#x}, "
            f"{front['granted']} waited for, {front['count']} popped so far"
        )


def _buffers_of(cpu: cpus.Cpu) -> dict[int, _Buffer]:
    table = board.words(cpu.facts["buffers"]["table"], cpu.facts["buffers"]["count"])
    return {number: _Buffer(cpu, number, at) for number, at in enumerate(table) if at != 0}


def _tensix_cpu() -> cpus.Cpu:
    cpu = frames.require_viewed()
    if "buffers" not in cpu.facts:
        hint = "; on Ascend, use `sunfleck tensor`" if cpu.is_ascend else ""
        raise gdb.GdbError(f"only a Tensix core has buffers and Dst, and this is {cpu}{hint}")
    return cpu


def _buffer_named(cpu: cpus.Cpu, expression: str) -> _Buffer:
    buffers, number = _buffers_of(cpu), command.number(expression)
    if number not in buffers:
        numbers = ", ".join(map(str, buffers)) or "none"
        raise gdb.GdbError(f"{cpu.home} has no buffer {number}; it has {numbers}")
    return buffers[number]


def _label(cpu: cpus.Cpu) -> str:
    """As `text_of` in src/blackhole/chip/waits.cpp."""
    numbers = [cpu["label_first"], cpu["label_second"]]

    def fill(field: re.Match[str]) -> str:
        number = numbers.pop(0)
        return f"({number & 0xFFFF}, {number >> 16})" if field[1] else str(number)

    return re.sub(r"\{(group)?\}", fill, board.text_at(cpu["label"]), count=2)


def waiting(cpu: cpus.Cpu) -> str:
    """Of a CPU that is not running."""
    if not cpu.is_in("parked"):
        return "is ready to go on"
    kinds = {code: kind for kind, code in cpu.facts["wait_kinds"].items()}
    kind, target, amount = kinds.get(cpu["wait_kind"]), cpu["wait_object"], cpu["wait_amount"]
    if kind in ("pages", "space"):
        buffer = _buffers_of(cpu)[target]
        return (
            f"waits for {amount} {'free ' if kind == 'space' else ''}page{'s' * (amount != 1)} "
            f"in buffer {target}, which holds {buffer.filled} of {buffer.pages}"
        )
    if kind == "word" and "buffers" in cpu.facts:
        word = board.value_of({"at": target, "bytes": 4}, cpu.facts["window"])
        return f"waits for {_label(cpu)} (the word at {target:#x} holds {word})"
    if kind in ("word", "labelled"):
        return f"waits for {_label(cpu)}"
    reads = target & cpu.facts["reads_landed"]
    return {
        "barrier": "waits for its " + ("reads to land" if reads else "writes to be acknowledged"),
        "network": "waits for the NoC to take another transfer",
        "mailbox": "waits for the answer of unpack's wait",
        "spin": "waits for memory to change, in a loop that spins on it",
        "forever": "is in an endless loop",
    }.get(kind or "", "waits for the card's time to catch up")


def clock(cpu: cpus.Cpu) -> str:
    return "ahead of the card's time" if cpu["is_ahead"] else f"cycle {cpu['now']}"


def _buffer(argument: str) -> None:
    """Print the state of a circular buffer, or of all the core's.
    Usage: sunfleck buffer [BUFFER]"""
    cpu = _tensix_cpu()
    buffers = [_buffer_named(cpu, argument)] if argument else _buffers_of(cpu).values()
    print("\n".join(map(str, buffers)) or f"{cpu.home} has no buffers")


def _tile(argument: str) -> None:
    """Print a page of a circular buffer as numbers.
    Usage: sunfleck tile BUFFER [INDEX] [back] [flat] [[ROWS,COLUMNS]]
    INDEX counts from the read pointer, or with `back` from the write pointer. `flat` prints the
    elements in their stored order, for row-major data. [0:4,16:32] is a part of the tile."""
    text, part = command.split_part(argument)
    words = text.split()
    expressions = [word for word in words if word not in ("back", "flat")]
    if not 1 <= len(expressions) <= 2:
        raise command.misuse(_tile)
    cpu = _tensix_cpu()
    buffer = _buffer_named(cpu, expressions[0])
    index = command.number(expressions[1]) if expressions[1:] else 0
    if not 0 <= index < buffer.pages:
        raise gdb.GdbError(f"buffer {buffer.number} has {buffer.pages} pages, so no page {index}")
    dtype = buffer.dtype or "uint8"
    address = buffer.address_at(buffer.back if "back" in words else buffer.front, index)
    page = board.read(cpu.facts["window"] + address, buffer.page_bytes)
    size = values.tile_bytes(dtype, buffer.shape)
    if "flat" in words or size > len(page) or buffer.dtype is None:
        dtype = "uint8" if dtype.startswith("bfp") else dtype
        numbers = values.decode(dtype, page[: len(page) - len(page) % values.bytes_of(dtype, 1)])
        chosen = values.range_of(part, len(numbers), "elements")
        text = values.listing(numbers[chosen.start : chosen.stop], dtype, chosen.start)
    else:
        rows = values.decode_tile(dtype, buffer.shape, page[:size])
        text = values.table(rows, dtype, part, command.screen_width())
    is_pushed = index >= buffer.pages - buffer.filled if "back" in words else index < buffer.filled
    state = "pushed" if is_pushed else "not pushed"
    print(f"buffer {buffer.number}, the page at {address:#x} ({state}), {dtype}:\n{text}")


def _dst_section(cpu: cpus.Cpu) -> tuple[dict[str, int], str]:
    """Pack sees the oldest section that is in use, and the other CPUs the newest."""
    dst = cpu.facts["dst"]
    produced, consumed = board.value_of(dst["produced"]), board.value_of(dst["consumed"])
    in_use = [(consumed + turn, "committed") for turn in range((produced - consumed) % 2**32)]
    if in_use and board.value_of(dst["pack_holds"]):
        in_use[0] = (consumed, "held by pack")
    if board.value_of(dst["math_holds"]):
        in_use.append((produced, "held by math"))
    if not in_use:
        raise gdb.GdbError("Dst is free now: stop between tile_regs_acquire and tile_regs_release")
    turn, state = in_use[0 if cpu.name == "pack" else -1]
    section = dst["sections"][turn % dst["depth"]]
    return {name: board.value_of(field) for name, field in section.items()}, state


def _dst(argument: str) -> None:
    """Print a tile of Dst as numbers.
    Usage: sunfleck dst [INDEX] [[ROWS,COLUMNS]]"""
    text, part = command.split_part(argument)
    words = text.split()
    if words[1:]:
        raise command.misuse(_dst)
    cpu, index = _tensix_cpu(), command.number(words[0]) if words else 0
    dst, shape = cpu.facts["dst"], values.TileShape()
    if not 0 <= index < dst["tiles"]:
        raise gdb.GdbError(f"one acquire gives tiles 0 to {dst['tiles'] - 1} of this Dst")
    section, state = _dst_section(cpu)
    size = dst["tile_bytes"]
    narrow, wide = (
        ("uint16", "int32") if section["integers"] >> index & 1 else ("bfloat16", "float32")
    )
    dtype = narrow if size == values.tile_bytes(narrow, shape) else wide
    written = [tile for tile in range(dst["tiles"]) if section["written"] >> tile & 1]
    address = dst["cells"] + (section["storage"] * dst["tiles"] + index) * size
    cells = board.read(address, size) if index in written else bytes(size)
    text = values.table(
        values.decode_tile(dtype, shape, cells), dtype, part, command.screen_width()
    )
    tiles = ", ".join(map(str, written)) or "none"
    print(f"Dst tile {index} ({state}; tiles written: {tiles}), {dtype}:\n{text}")


def install() -> None:
    command.add("buffer", _buffer, gdb.COMPLETE_EXPRESSION)
    command.add("tile", _tile, gdb.COMPLETE_EXPRESSION)
    command.add("dst", _dst)
