"""An Ascend core's waits and tensors."""

import re
from typing import NamedTuple

import gdb
import gdb.printing

from . import board, command, cpus, frames, values

_TENSOR = re.compile(r"AscendC::(Local|Global)Tensor<.*>")
_OURS = {"Float16<5>": "float16", "Float16<8>": "bfloat16", "int4b_t": "int4"}
_GLIMPSE = 8
_MOST_UNASKED = 4096
_REBUILD = "build the program with `sunfleck c++ -g -O0`"


def waiting(cpu: cpus.Cpu) -> str:
    """Of a core that is not running."""
    states, call = cpu.facts["core_states"], board.text_at(cpu["call"])
    return {
        states["flag"]: f"waits in {call} for cross-core flag {cpu['awaited_flag']}",
        states["post"]: f"waits in {call} for another core",
        states["ended"]: "has been stopped by an error",
    }.get(cpu["core_state"], "is ready to go on")


def _dtype_of(element: gdb.Type) -> str:
    element = element.strip_typedefs().unqualified()
    name, bits = str(element), 8 * element.sizeof
    if element.code == gdb.TYPE_CODE_FLT:
        return f"float{bits}"
    is_signed = element.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR) and "unsigned" not in name
    return _OURS.get(name.rpartition("::")[2], f"int{bits}" if is_signed else f"uint{bits}")


class _Tensor(NamedTuple):
    dtype: str
    #: 0 for a GlobalTensor that was given no size.
    size: int
    place: str
    #: In the process. None for a memory that the core has not used yet.
    address: int | None
    room: int | None

    def numbers(self, chosen: range) -> list[float]:
        if self.address is None:
            raise gdb.GdbError(f"nothing has been written to {self.place} yet")
        skipped = chosen.start % 2 if self.dtype == "int4" else 0
        offset = values.bytes_of(self.dtype, chosen.start - skipped)
        size = values.bytes_of(self.dtype, len(chosen) + skipped)
        if self.room is not None and offset + size > self.room:
            raise gdb.GdbError(f"that goes past the end of its memory, from {self.place}")
        data = board.read(self.address + offset, size)
        return values.decode(self.dtype, data)[skipped : skipped + len(chosen)]

    def __str__(self) -> str:
        return f"{self.dtype}[{self.size or ''}] at {self.place}"


def _field(value: gdb.Value, name: str) -> int:
    if value[name].is_optimized_out:
        raise gdb.GdbError(f"the compiler has optimised this tensor out; {_REBUILD}")
    return int(value[name])


def _tensor_of(value: gdb.Value) -> _Tensor:
    while value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_PTR):
        value = value.referenced_value()
    kind = value.type.strip_typedefs().unqualified()
    if (match := _TENSOR.fullmatch(kind.tag or "")) is None:
        raise gdb.error(f"That is a {value.type}, and no LocalTensor or GlobalTensor.")
    dtype = _dtype_of(kind.template_argument(0))
    if match[1] == "Global":
        address = _field(value, "address_")
        return _Tensor(dtype, _field(value, "count_"), f"GM {address:#x}", address, None)
    cpu, where = frames.require_viewed(), value["address_"]
    memories, position = cpu.facts.get("memories", []), _field(where, "logicPos")
    if position >= len(memories) or not (memory := memories[position]):
        raise gdb.GdbError("the tensor has no memory yet")
    offset, data = _field(where, "bufferAddr"), board.value_of(memory["data"])
    size = 2 * _field(where, "dataLen") // values.bytes_of(dtype, 2)
    place = f"{memory['name']} {offset:#x}"
    return _Tensor(dtype, size, place, data + offset if data else None, memory["bytes"] - offset)


def _tensor(argument: str) -> None:
    """Print an Ascend LocalTensor or GlobalTensor as numbers.
    Usage: sunfleck tensor TENSOR [[FIRST:END]]"""
    expression, part = command.split_part(argument)
    if not expression:
        raise command.misuse(_tensor)
    frames.require_viewed()
    try:
        tensor = _tensor_of(gdb.parse_and_eval(expression))
    except gdb.error as error:
        has_variables = any(True for _ in gdb.selected_frame().block())
        hint = "" if has_variables else f" gdb knows no variables here: {_REBUILD}."
        raise gdb.GdbError(f"{error}{hint}") from None
    end = part.rpartition(":")[2]
    size = tensor.size or (int(end) + (":" not in part) if end.isdecimal() else 0)
    if size == 0 or (not part and size > _MOST_UNASKED):
        raise gdb.GdbError(f"it is {tensor}; choose some, as in `{expression} [0:64]`")
    chosen = values.range_of(part, size, "elements")
    print(f"{tensor}:\n{values.listing(tensor.numbers(chosen), tensor.dtype, chosen.start)}")


class _TensorPrinter:
    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def to_string(self) -> str:
        try:
            tensor = _tensor_of(self._value)
            numbers = tensor.numbers(range(min(tensor.size, _GLIMPSE)))
        except (gdb.GdbError, gdb.error) as error:
            return f"<{error}>"
        texts = [values.text_of(number, tensor.dtype) for number in numbers]
        return f"{tensor} = {{{', '.join(texts + ['...'] * (not 0 < tensor.size <= _GLIMPSE))}}}"


class _Float16Printer:
    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def to_string(self) -> str:
        if self._value["bits_"].is_optimized_out:
            return "<optimized out>"
        dtype, bits = _dtype_of(self._value.type), int(self._value["bits_"])
        return values.text_of(values.decode(dtype, bits.to_bytes(2, "little"))[0], dtype)


def install() -> None:
    command.add("tensor", _tensor, gdb.COMPLETE_EXPRESSION)
    printers = gdb.printing.RegexpCollectionPrettyPrinter("sunfleck")
    printers.add_printer("tensor", f"^{_TENSOR.pattern}$", _TensorPrinter)
    printers.add_printer("half", r"^sunfleck::ascend::detail::Float16<\d>$", _Float16Printer)
    gdb.printing.register_pretty_printer(None, printers)
