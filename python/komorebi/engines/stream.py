"""A sequential program that submits commands."""

from collections.abc import Iterable, Sequence

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import whole
from komorebi.engines._code import (
    Builder,
    Code,
    Operand,
    Register,
    deadline_of,
    register_of,
    word_of,
)
from komorebi.layout import Group

# The opcodes of the upload format, and the reasons of an EngineError.
OP_SET, OP_MOV, OP_ADD, OP_ADDI, OP_SUB, OP_MUL, OP_AND, OP_SHR, OP_MOD, OP_RAND = range(1, 11)
OP_JMP, OP_JLT, OP_JEQ, OP_JNZ, OP_HALT = range(16, 21)
OP_SUBMIT, OP_ENQUEUE, OP_WAIT, OP_RESULT, OP_EVENT, OP_TIME = 32, 33, 40, 41, 48, 49
ERROR_HEADER, ERROR_OPCODE, ERROR_JUMP, ERROR_REGISTER, ERROR_TEMPLATE, ERROR_STEPS = range(1, 7)
ERROR_MOD_ZERO, ERROR_DEADLINE, ERROR_NEVER_FITS, ERROR_CANCELLED, ERROR_GROUP = range(7, 12)

__all__ = ["Stream"]


class Stream(Builder[_blackhole.Stream], Code):
    """At most 65,535 operations on 15 registers; register 15 starts as `seed`. It ends with `halt`.

    `deadline_microseconds` is for each of its commands; 0 means the load's deadline.
    """

    _native: _blackhole.Stream

    def __init__(
        self,
        deadline_microseconds: float = 0,
        max_steps: int = 1 << 20,
        seed: int = 1,
        req: int = 1,
        *,
        deadline_us: float | None = None,
    ) -> None:
        deadline = deadline_of(deadline_microseconds, deadline_us)
        super().__init__(
            _blackhole.Stream(
                deadline, whole(max_steps, "max_steps"), whole(seed, "seed"), whole(req, "req")
            )
        )

    @property
    def max_steps(self) -> int:
        return self._native.options()[1]

    @property
    def seed(self) -> int:
        return self._native.options()[2]

    def submit(
        self,
        handler: int,
        group: Sequence[Operand] | Group,
        args: Iterable[Operand] = (),
        exclusive: bool = False,
        result: bool = False,
    ) -> None:
        """Waits for room among 16 commands in flight, but not for this one to finish."""
        self._native.submit(self._call(handler, group, None, args, exclusive), bool(result))

    def enqueue(
        self,
        handler: int,
        count: Operand,
        args: Iterable[Operand] = (),
        exclusive: bool = False,
        result: bool = False,
    ) -> None:
        """Queues a command for the lowest free run of `count` cores. Up to 64 may be unfinished."""
        self._native.submit(self._call(handler, None, count, args, exclusive), bool(result))

    def wait(self, pending: int = 0) -> None:
        """Until at most this many of its commands are unfinished."""
        self._native.wait(word_of(pending, "pending"))

    def result(self, a: Register) -> None:
        """`a` = the result word of the latest finished command with `result=True`; 0 before any."""
        self._native.result(register_of(a))

    def event(self, a: Register) -> None:
        """Sends the host a progress event with the value of `a`."""
        self._native.event(register_of(a))

    def time(self, a: Register) -> None:
        """`a` = the low 32 bits of the 50 MHz timer."""
        self._native.time(register_of(a))

    def halt(self, a: Register) -> None:
        """Waits for all its commands, and ends with the value of `a`."""
        self._native.halt(register_of(a))
