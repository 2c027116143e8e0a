"""The description of a program: its kernels, buffers and handlers. It needs no session."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from _sunfleck_native import _blackhole, descriptions
from _sunfleck_native.arrays import dtype_name
from _sunfleck_native.coerce import StrPath, pair, whole, words
from _sunfleck_native.errors import ProgramError
from komorebi._dynamic import Dynamic, known_options
from komorebi._overlays import (
    ByRole,
    KernelSizes,
    Overlay,
    OverlaysBuilt,
    Sources,
    by_role,
    native_sources,
)
from komorebi._threads import Thread, native_regions

if TYPE_CHECKING:
    from fractions import Fraction

__all__ = ["Buffer", "BufferPair", "Dynamic", "Handler", "Overlay", "Pattern", "Program", "Thread"]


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
        return _blackhole.BufferPair(*indices, dtype_name(self.format), page_bytes, *self.counts())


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
    """A handler's number. One that `Program.handler` has given knows its `program`."""

    program: "Program | None" = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Handler, (int(self),)


class Program:
    """Kernels, and what they need on every core. See docs/host.md for each argument.

    `broadcast_wait` is accepted for the card's sake: that time is always counted here.
    """

    def __init__(
        self,
        name: str,
        kernels: Sources | None = None,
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
        self.name = name
        self.kernels = kernels
        self.buffers = list(buffers)
        self.args = args
        self.compile_args = {role: list(values) for role, values in (compile_args or {}).items()}
        self.compute = dict(compute or {})
        self.defines = dict(defines or {})
        self.depth = depth
        self._header = Path(handlers) if isinstance(handlers, str | os.PathLike) else None
        if isinstance(handlers, str | os.PathLike):
            handlers = _blackhole.handlers(Path(handlers))
        self.handlers = dict(handlers or {})
        self.opt = dict(opt or {})
        self.noc = dict(noc or {})
        self.guard = guard
        self.broadcast_wait = broadcast_wait
        self.messages: Dynamic | None = None
        self.overlays: dict[str, Overlay] = {}
        self.threads: dict[int, Thread] = {}
        self.regions: dict[str, Any] = {}
        self.sizes: KernelSizes | None = None
        self.overlays_built: OverlaysBuilt | None = None
        self._slots: tuple[dict[str, int], dict[str, int], bool] = {}, {}, False
        self._ports: tuple[dict[int, tuple[int, int]], int] | None = None
        self._native().validate()

    def overlay(
        self,
        name: str,
        parts: Sources,
        number: int | None = None,
        defines: Mapping[str, Any] | None = None,
    ) -> "Program":
        """Adds code that is brought into L1 on demand, and returns the program.

        By default its number is `kOverlayName` of the handlers' header. See docs/overlays.md.
        """
        if number is None and self._header is not None:
            number = _blackhole.overlays(self._header).get(name)
        if number is None:
            raise ValueError(
                f"overlay {name!r} needs number=, or a constant kOverlay... in the handlers' header"
            )
        overlay = Overlay(name, parts, number, dict(defines or {}))
        native = self._native()
        native.overlays = [*native.overlays, overlay._native()]
        native.validate()
        self.overlays[name] = overlay
        return self

    def slots(
        self, count: ByRole = None, bytes: ByRole = None, service: bool | None = None
    ) -> "Program":
        """Sets the overlays' slots, for every kernel or by role, and returns the program."""
        counts, sizes, has_service = self._slots
        slots = (
            counts | by_role(count, "count"),
            sizes | by_role(bytes, "bytes"),
            has_service if service is None else bool(service),
        )
        native = self._native()
        native.slots = _blackhole.Slots(*slots)
        native.validate()
        self._slots = slots
        return self

    def thread(self, cluster: int = 1, clusters: Iterable[int] | None = None, **fields: Any) -> Any:
        """Declares a C program for an X280 cluster, and returns its `Thread`.

        With `clusters` they all run one image, and it returns a list. See docs/threads.md.
        """
        wanted = [cluster] if clusters is None else list(clusters)
        made = [Thread(**fields, cluster=own, _lead=min(wanted)) for own in wanted]
        for index, own in enumerate(wanted):
            if own in self.threads or own in wanted[:index]:
                raise ValueError(f"cluster {own} has a thread already")
        if not made:
            raise ValueError("clusters names 1 to 3 work clusters")
        self.threads = dict(sorted((self.threads | {each.cluster: each for each in made}).items()))
        return made[0] if clusters is None else made

    def region(self, name: str, value: Any) -> "Program":
        """Declares a region for threads to name in `shared`: a count of bytes, or an array."""
        if name in self.regions:
            raise ValueError(f"region {name!r} is declared already")
        self.regions[name] = value
        return self

    def ports(self, serve: Mapping[int, tuple[int, int]] | None = None, noc: int = 0) -> "Program":
        """Joins Tensix cores to X280 cores: `{core: (cluster, x280_core)}`, or all evenly."""
        if self._ports is not None:
            raise ValueError(f"{self.name} has its ports already; name them all in one call")
        if (serve is not None and not serve) or noc not in (0, 1):
            raise ValueError("ports: serve names at least one core, or is None, and noc is 0 or 1")
        self._ports = (
            {
                whole(core, "a core"): pair(server, "(cluster, x280_core)")
                for core, server in (serve or {}).items()
            },
            noc,
        )
        return self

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
        if isinstance(folder := options.get("parts"), str | os.PathLike):
            names = {number: name for name, number in self.handlers.items()}
            options["parts"] = tuple(
                Path(folder) / f"{names.get(own, int(own))}.cpp" for own in numbers
            )
        messages = Dynamic(numbers, **known_options(options))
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
        if isinstance(handler, str) and handler not in self.handlers:
            known = f"; use one of {', '.join(sorted(self.handlers))}" if self.handlers else ""
            raise KeyError(f"{self.name} has no handler '{handler}'{known}")
        bound = Handler(self.handlers[handler] if isinstance(handler, str) else handler)
        bound.program = self
        return bound

    def __repr__(self) -> str:
        return f"Program({self.name!r})"

    def _loadable(self, cores: int, with_threads: bool) -> _blackhole.Program:
        """With the arguments of so many cores."""
        program = self._native()
        if self.kernels is None and not (self.messages and self.messages.parts):
            raise ValueError(f"{self.name}: kernels=None is for dynamic(parts=...); give files")
        if self.args is not None:
            program.set_args([self._lists_of(self.args(core)) for core in range(cores)])
        if with_threads:
            program.threads = [thread._native() for thread in self.threads.values()]
            program.regions = native_regions(self.regions)
            if self._ports is not None:
                program.ports = _blackhole.Ports(*self._ports)
        elif self._ports is not None or not all(own.host_fallback for own in self.threads.values()):
            raise ProgramError(
                f'{self.name}: thread="host" needs a host_fallback for each thread, and no ports'
            )
        return program

    def _native(self) -> _blackhole.Program:
        program = _blackhole.Program()
        program.name = str(self.name)
        program.kernels = native_sources({} if self.kernels is None else self.kernels)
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
        program.overlays = [overlay._native() for overlay in self.overlays.values()]
        program.slots = _blackhole.Slots(*self._slots)
        program.guard = bool(self.guard)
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
