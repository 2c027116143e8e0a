"""What graphs and streams share: registers, operations and commands."""

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, SupportsIndex, TypeVar

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import raw_bytes
from _sunfleck_native.coerce import whole, words
from komorebi._release import is_later
from komorebi.engines._results import HostfedResult, Submitted, result_of

Label = _blackhole.Label
Bindings = Mapping[str, int] | Iterable[int] | None
_Native = TypeVar("_Native", _blackhole.Graph, _blackhole.Stream)
_Builder = TypeVar("_Builder", bound="Builder[Any]")


class Register:
    """One of the 16 registers. Its `index` is its place in a result's `registers`."""

    def __init__(self, native: _blackhole.Register) -> None:
        self._native = native
        self.index = native.index

    def __index__(self) -> int:
        return self.index

    def __repr__(self) -> str:
        return f"r{self.index}"


Operand = Register | int


def register_of(value: Register) -> _blackhole.Register:
    if not isinstance(value, Register):
        raise TypeError(f"{value!r} is not a register; use const(value) for a number")
    return value._native


def word_of(value: SupportsIndex, what: str = "a value") -> int:
    """A fixed word. A negative one wraps, as it does in the registers."""
    if isinstance(value, Register):
        raise TypeError(f"{what} is a number here, not the register {value}")
    if isinstance(value, SupportsIndex) and -(1 << 31) <= operator.index(value) < 0:
        return operator.index(value) + (1 << 32)
    return whole(value, what)


def _operand(value: Operand) -> int | _blackhole.Register:
    return value._native if isinstance(value, Register) else whole(value, "a command's word")


def call_of(
    handler: int, group: Any, count: Operand | None, args: Iterable[Operand], exclusive: bool
) -> _blackhole.Call:
    """For `group` = (first, count), or else queued for `count` cores."""
    if isinstance(handler, str):
        raise TypeError(f"a handler is a number here; use program.handler({handler!r})")
    if (group is None) == (count is None):
        raise ValueError("give a command either a group (first, count), or a count to be queued")
    first = None
    if count is None:
        try:
            first, count = (group.first, group.count) if hasattr(group, "first") else group
        except (TypeError, ValueError):
            raise ValueError(f"group is a pair (first core, count), not {group!r}") from None
    return _blackhole.Call(
        word_of(handler, "the handler"),
        None if first is None else _operand(first),
        _operand(count),
        [_operand(value) for value in args],
        bool(exclusive),
    )


def _label(label: Label) -> Label:
    if not isinstance(label, Label):
        raise TypeError(f"{label!r} is not a label; make one with label() or forward()")
    return label


class Code:
    """Operations on wrapping unsigned registers. The destination comes first."""

    _native: _blackhole.Code

    def set(self, a: Register, value: int) -> None:
        self._native.set(register_of(a), word_of(value))

    def mov(self, a: Register, b: Register) -> None:
        self._native.mov(register_of(a), register_of(b))

    def add(self, a: Register, b: Register, c: Register) -> None:
        self._native.add(*map(register_of, (a, b, c)))

    def sub(self, a: Register, b: Register, c: Register) -> None:
        self._native.sub(*map(register_of, (a, b, c)))

    def mul(self, a: Register, b: Register, c: Register) -> None:
        self._native.mul(*map(register_of, (a, b, c)))

    def and_(self, a: Register, b: Register, c: Register) -> None:
        self._native.and_(*map(register_of, (a, b, c)))

    def mod(self, a: Register, b: Register, c: Register) -> None:
        self._native.mod(*map(register_of, (a, b, c)))

    def addi(self, a: Register, b: Register, value: int) -> None:
        self._native.addi(register_of(a), register_of(b), word_of(value))

    def shr(self, a: Register, b: Register, amount: int) -> None:
        """Logical, by the low 5 bits of `amount`."""
        self._native.shr(register_of(a), register_of(b), word_of(amount, "the amount"))

    def rand(self, a: Register) -> None:
        """Steps the xorshift32 in register 15, and copies it to `a`."""
        self._native.rand(register_of(a))

    def lt(self, d: Register, a: Register, b: Register) -> None:
        """`d` = 1 if a < b, else 0."""
        self._native.lt(*map(register_of, (d, a, b)))

    def ge(self, d: Register, a: Register, b: Register) -> None:
        self._native.ge(*map(register_of, (d, a, b)))

    def label(self) -> Label:
        """A label here."""
        return self._native.label()

    def forward(self) -> Label:
        """A label to `bind` later."""
        return self._native.forward()

    def bind(self, label: Label) -> None:
        self._native.bind(_label(label))

    def jmp(self, label: Label) -> None:
        self._native.jmp(_label(label))

    def jlt(self, a: Register, b: Register, label: Label) -> None:
        self._native.jlt(register_of(a), register_of(b), _label(label))

    def jeq(self, a: Register, b: Register, label: Label) -> None:
        self._native.jeq(register_of(a), register_of(b), _label(label))

    def jnz(self, a: Register, label: Label) -> None:
        self._native.jnz(register_of(a), _label(label))


class Builder(Generic[_Native]):
    """The base of Graph and Stream."""

    _native: _Native

    def __init__(self, native: _Native) -> None:
        self._native = native
        self._programs: set[Any] = set()
        self._made: dict[int, Register] = {}

    def _wrap(self, native: _blackhole.Register) -> Register:
        return self._made.setdefault(native.index, Register(native))

    def register(self) -> Register:
        """A new register, which starts at 0."""
        return self._wrap(self._native.new_register())

    def registers(self, count: int) -> tuple[Register, ...]:
        self._require_registers(word_of(count, "count"))
        return tuple(self.register() for _ in range(count))

    reg = register
    regs = registers

    def _require_registers(self, count: int) -> None:
        if count > (left := self._native.registers_left()):
            raise ValueError(f"{count} more registers were asked for, and {left} are left")

    def const(self, value: int) -> Register:
        """A register that starts with `value`. Equal values share one."""
        return self._wrap(self._native.constant(word_of(value)))

    @property
    def deadline_microseconds(self) -> int:
        return self._native.options()[0]

    @property
    def req(self) -> int:
        return self._native.options()[3]

    def encode(self) -> bytes:
        """What `Run.upload` sends, and `decode` reads."""
        return self._native.encode()

    @classmethod
    def decode(cls: Callable[[], _Builder], encoded: bytes) -> _Builder:
        builder = cls()
        builder._native = builder._native.decode(raw_bytes(encoded, "encoded").tobytes())
        return builder

    def simulate(
        self,
        bindings: Bindings = None,
        results: Callable[[Submitted], int] | None = None,
        cores: int | None = None,
        *,
        core_count: int | None = None,
        result: Callable[[Submitted], int] | None = None,
        max_passes: int | None = None,
    ) -> HostfedResult:
        """A dry run with no card. Commands finish in order; `results` gives their result words.

        `result` and `core_count` are other names for `results` and `cores`. By default it has 120
        cores and no limit of passes; with SUNFLECK_KOMOREBI=0.6, 119 and 100,000.
        """
        answer = results or result
        ask = None if answer is None else lambda command: word_of(answer(Submitted(*command)))
        defaults = (119, 100_000) if is_later() else (120, (1 << 64) - 1)
        count = next(own for own in (cores, core_count, defaults[0]) if own is not None)
        passes = defaults[1] if max_passes is None else whole(max_passes, "max_passes", 64)
        encoded, registers = self._native.encode_whole(), self._first_values(bindings)
        return result_of(
            _blackhole.simulate(encoded, registers, ask, whole(count, "cores"), passes)
        )

    def _call(self, handler: int, *rest: Any) -> _blackhole.Call:
        self._programs.add(getattr(handler, "program", None))
        return call_of(handler, *rest)

    def _first_values(self, bindings: Bindings) -> list[int]:
        if not isinstance(bindings, Mapping):
            return words(() if bindings is None else bindings, "bindings")
        return self._named_values(bindings)

    def _named_values(self, values: Mapping[str, int]) -> list[int]:
        if values:
            raise ValueError(f"a stream has no binding {next(iter(values))!r}; only graphs do")
        return []


def deadline_of(microseconds: float, old_spelling: float | None) -> int:
    """In whole microseconds, rounded up."""
    value = microseconds if old_spelling is None else old_spelling
    if not 0 <= value < 1 << 32:
        raise ValueError(f"deadline_microseconds is {value}; it must be from 0 to 2**32 - 1")
    return int(-(-value // 1))
