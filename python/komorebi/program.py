"""The description of a program: its kernels, buffers and handlers. It needs no session."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from _sunfleck_native import _blackhole, descriptions
from _sunfleck_native.coerce import StrPath, pair, whole, words
from _sunfleck_native.errors import ProgramError
from komorebi._dynamic import Dynamic, refuse_unmodelled

if TYPE_CHECKING:
    from fractions import Fraction

__all__ = ["Buffer", "BufferPair", "Dynamic", "Handler", "Pattern", "Program"]


@dataclass(frozen=True)
class Buffer:
    """A circular buffer, the same on every core. `format` is a dtype name."""

    index: int
    format: str
    page_bytes: int
    pages: int

    def __post_init__(self) -> None:
        self._native()

    def _native(self) -> _blackhole.Buffer:
        return descriptions.buffer(self.index, self.format, self.page_bytes, self.pages)


@dataclass(frozen=True)
class BufferPair:
    """Two buffers, one for each mover. `pages` is the count of each half, or a pair of counts."""

    mover_a: int
    mover_b: int
    format: str
    page_bytes: int
    pages: int | tuple[int, int]

    def __post_init__(self) -> None:
        if min(self.counts()) < 1:
            raise ValueError("each half of a buffer pair needs at least 1 page")
        self._native()

    def counts(self) -> tuple[int, int]:
        pages = self.pages
        return pair(pages if isinstance(pages, Iterable) else (pages, pages), "pages")

    def halves(self) -> tuple[Buffer, Buffer]:
        pages_a, pages_b = self.counts()
        return (
            Buffer(self.mover_a, self.format, self.page_bytes, pages_a),
            Buffer(self.mover_b, self.format, self.page_bytes, pages_b),
        )

    def _native(self) -> _blackhole.BufferPair:
        indices = pair((self.mover_a, self.mover_b), "a buffer's index")
        page_bytes = whole(self.page_bytes, "page_bytes")
        return _blackhole.BufferPair(*indices, str(self.format), page_bytes, *self.counts())


@dataclass(frozen=True)
class Pattern:
    """Which mover carries each block of a stream: 1 to 24 of the letters A and B, repeated."""

    letters: str

    def __post_init__(self) -> None:
        if not isinstance(self.letters, str):
            raise ValueError(f"a pattern is 1 to 24 of the letters A and B, not {self.letters!r}")
        _blackhole.Pattern(self.letters)

    @property
    def word(self) -> int:
        """What `km::Pattern::of` takes."""
        return _blackhole.Pattern(self.letters).word()

    def define(self) -> str:
        return hex(self.word)

    def owner(self, block: int) -> str:
        return self.letters[block % len(self.letters)]

    def blocks(self, mover: str, count: int) -> int:
        """How many of the first `count` blocks this mover carries."""
        if mover not in ("A", "B"):
            raise ValueError(f"a mover is 'A' or 'B', not {mover!r}")
        return _blackhole.Pattern(self.letters).blocks(mover, whole(count, "count", 64))

    def share(self, mover: str) -> "Fraction":
        from fractions import Fraction

        return Fraction(self.blocks(mover, len(self.letters)), len(self.letters))

    def __int__(self) -> int:
        return self.word

    def __str__(self) -> str:
        return self.letters


class Handler(int):
    """A handler's number."""


class Program:
    """Kernels, and what they need on every core. See docs/host.md for each argument.

    `guard` and `broadcast_wait` are accepted for the card's sake: the checks are always on here.
    """

    def __init__(
        self,
        name: str,
        kernels: StrPath | Mapping[str, StrPath],
        buffers: Iterable[Buffer | BufferPair] = (),
        args: Callable[[int], Sequence[Iterable[int]]] | None = None,
        compile_args: Mapping[str, Iterable[int]] | None = None,
        compute: Mapping[str, Any] | None = None,
        defines: Mapping[str, Any] | None = None,
        depth: int = 4,
        handlers: Mapping[str, int] | StrPath | None = None,
        opt: Mapping[str, str] | None = None,
        noc: Mapping[str, int] | None = None,
        guard: bool = True,
        broadcast_wait: bool = False,
    ) -> None:
        if kernels is None:
            raise ValueError("kernels=None is for parts, which Sunfleck does not model; give files")
        self.name = name
        self.kernels = kernels
        self.buffers = list(buffers)
        self.args = args
        self.compile_args = {role: list(values) for role, values in (compile_args or {}).items()}
        self.compute = dict(compute or {})
        self.defines = dict(defines or {})
        self.depth = depth
        if isinstance(handlers, str | os.PathLike):
            handlers = _blackhole.handlers(Path(handlers))
        self.handlers = dict(handlers or {})
        self.opt = dict(opt or {})
        self.noc = dict(noc or {})
        self.guard = guard
        self.broadcast_wait = broadcast_wait
        self.messages: Dynamic | None = None
        self._native().validate()

    def dynamic(self, *handlers: str | int, **options: Any) -> "Program":
        """Makes each command of these handlers a run of routed messages, and returns the program.

        The options are the fields of `Dynamic`. It adds buffers 26 to 28, and puts words of its
        own before each kernel's `args`.
        """
        if self.messages is not None:
            raise ValueError(f"{self.name} is dynamic already; name all its handlers in one call")
        if "handler" in options:
            handlers = (options.pop("handler"), *handlers)
        numbers = tuple(map(self.handler, handlers))
        messages = Dynamic(numbers, **refuse_unmodelled(options))
        native = self._native()
        native.messages = messages._native()
        native.validate()
        self.messages = messages
        self.buffers += self._message_buffers()
        return self

    def _message_buffers(self) -> list[Buffer]:
        shapes = [] if self.messages is None else self.messages._native().buffers()
        return [Buffer(index, "uint32", page_bytes, pages) for index, page_bytes, pages in shapes]

    def handler(self, handler: str | int) -> Handler:
        """The number of a handler, given by name or by number."""
        return Handler(self._native().handler(handler) if isinstance(handler, str) else handler)

    def __repr__(self) -> str:
        return f"Program({self.name!r})"

    def _native(self, cores: int = 0) -> _blackhole.Program:
        """With the arguments of the first `cores` cores."""
        program = _blackhole.Program()
        program.name = str(self.name)
        if isinstance(self.kernels, Mapping):
            program.kernels = {str(role): Path(path) for role, path in self.kernels.items()}
        else:
            program.kernels = Path(self.kernels)
        if not all(isinstance(buffer, Buffer | BufferPair) for buffer in self.buffers):
            raise ProgramError(f"{self.name}: buffers holds km.Buffer and km.BufferPair items")
        added = self._message_buffers()
        program.buffers = [buffer._native() for buffer in self.buffers if buffer not in added]
        if self.messages is not None:
            program.messages = self.messages._native()
        program.compile_args = {
            str(role): words(values, "compile_args") for role, values in self.compile_args.items()
        }
        program.compute = descriptions.compute_options(self.name, self.compute)
        program.defines = descriptions.macros(self.defines, Pattern)
        program.depth = whole(self.depth, "depth")
        program.handlers = {
            str(name): whole(number, f"handler {name!r}") for name, number in self.handlers.items()
        }
        program.opt = {str(role): str(level) for role, level in self.opt.items()}
        program.noc = {str(role): whole(noc, "a NoC") for role, noc in self.noc.items()}
        if self.args is not None and cores:
            program.set_args([self._lists_of(self.args(core)) for core in range(cores)])
        return program

    def _lists_of(self, lists: Any) -> list[list[int]]:
        if not (
            isinstance(lists, Sequence)
            and len(lists) == 3
            and all(isinstance(values, Iterable) for values in lists)
        ):
            raise ProgramError(
                f"{self.name}: args(core) returns three lists of words, for the reader, the writer"
                f" and compute; it returned {lists!r}"
            )
        return [words(values) for values in lists]
