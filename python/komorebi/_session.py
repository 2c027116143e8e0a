"""A software card, and the way to put tensors and programs on it."""

import functools
import gc
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import (
    AnyArray,
    CardArray,
    array_to_fill,
    as_array,
    raw_bytes,
    real_array,
)
from _sunfleck_native.coerce import StrPath, pair, whole
from _sunfleck_native.descriptions import SessionHolder
from _sunfleck_native.errors import KomorebiError, ProgramError
from _sunfleck_native.settings import texts_of
from komorebi import dram, formats, layout
from komorebi._overlays import overlays_of, sizes_of
from komorebi._refusals import CLASS_PROGRAMS, refuse_unmodelled
from komorebi._release import is_later
from komorebi._run import Run, span_of
from komorebi._tensor import Tensor
from komorebi.islands import line_pairs
from komorebi.program import Program

if TYPE_CHECKING:
    from numpy.typing import NDArray


class BufferContents(NamedTuple):
    """A core's circular buffer. Pages are in the order of their addresses."""

    pages: "NDArray[np.uint8]"
    """`[pages, page_bytes]`"""
    tiles: "NDArray[Any] | None"
    """`[pages, 32, 32]` values, if each page is one tile."""
    front: int
    """The page that is popped next."""
    filled: int
    """How many pages, from the front on, are pushed and not popped."""


def _print_to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _islands_of(
    cards: Sequence[int] | None = None,
    islands: int | None = None,
    links: int | None = None,
    graph: Any = None,
    line: bool = False,
    **others: Any,
) -> tuple[int, bool, int, list[tuple[int, int]]] | None:
    """Their count, whether they split one card, their links and pairs. None for a plain card."""
    count = 1 if cards is None else len(cards)
    if cards is not None and len(set(cards)) != max(count, 1):
        raise ValueError(f"cards names each card once, and at least one; not {cards!r}")
    is_split = islands is not None and whole(islands, "islands") != count
    if is_split and count > 1:
        raise ValueError("either one card is split with islands=, or several are named in cards=")
    if not (is_split or count > 1 or links is not None or (cards is not None and is_later())):
        if graph or line:
            raise ValueError("graph= and line= are for a session with islands= or several cards")
        return None
    count = islands or 0 if is_split else count
    pairs = [pair(link, "a pair of graph") for link in (line_pairs(count) if line else graph or ())]
    return (
        count,
        is_split,
        (1 if is_split else 4) if links is None else whole(links, "links"),
        pairs,
    )


def _log_through(reference: "weakref.ref[Session]", line: str) -> None:
    """The collector cannot see what native code holds, so that must not lead back to a Session."""
    session = reference()
    (_print_to_stderr if session is None else session._log)(line)


class Session(SessionHolder):
    """A software Blackhole card. Each session has its own.

    `log` gets each line that kernels print, and each warning; by default they go to stderr. The
    keywords from `threads` on are Sunfleck's settings: see docs/settings.md. `tree` and
    `slow_code` are for a real card's driver, and change nothing here. With several `cards`, or with
    `islands`, it is a session over islands: see docs/islands.md.
    """

    _island = 0

    def __new__(cls, *arguments: Any, **options: Any) -> "Session":
        if cls is Session and _islands_of(**options):
            from komorebi._islands import IslandsSession

            return super().__new__(IslandsSession)
        return super().__new__(cls)

    def __init__(
        self,
        card: int | None = None,
        device: Any = None,
        pll_mhz: int | None = None,
        tree: Any = None,
        log: Callable[[str], object] | None = None,
        grid_timeout: float = 10.0,
        kernel_bytes: int | None = None,
        *,
        channel: Any = None,
        slow_code: Any = None,
        cards: Sequence[int] | None = None,
        islands: int | None = None,
        links: int | None = None,
        graph: Iterable[tuple[int, int]] | None = None,
        line: bool = False,
        dispatcher: str | None = None,
        threads: int | None = None,
        numerics: str | None = None,
        cache: StrPath | None = None,
        cache_mb: float | None = None,
        cxx: StrPath | None = None,
        wall_limit: float | None = None,
        isa: str | None = None,
        horizon: int | None = None,
        check: bool | None = None,
        schedule: int | None = None,
        rules: str | Mapping[str, str] | None = None,
        **other_settings: Any,
    ) -> None:
        refuse_unmodelled(device=device)
        plan = _islands_of(cards, islands, links, graph, line)
        dispatcher = dispatcher or os.environ.get("KMR_DISPATCHER") or "x280"
        if dispatcher not in ("x280", "tensix"):
            raise ValueError(f"the dispatcher is 'x280' or 'tensix', not {dispatcher!r}")
        options = _blackhole.SessionOptions()
        if plan is not None:
            options.islands = _blackhole.Islands(*plan)
            options.kernel_bytes = 160 << 10
        if kernel_bytes is not None:
            options.kernel_bytes = whole(kernel_bytes, "kernel_bytes")
        options.grows_kernel_bytes = kernel_bytes is None and is_later()
        options.grid_timeout = float(grid_timeout)
        options.pll_mhz = whole(pll_mhz or 0, "pll_mhz")
        options.channel = channel is None or bool(channel)
        options.dispatches_on_tensix = dispatcher == "tensix"
        settings = texts_of(
            threads=threads,
            numerics=numerics,
            cache=cache,
            cache_mb=cache_mb,
            cxx=cxx,
            wall_limit=wall_limit,
            isa=isa,
            horizon=horizon,
            check=check,
            schedule=schedule,
            rules=rules,
            **other_settings,
        )
        self._log = log or _print_to_stderr
        arguments = settings, options, functools.partial(_log_through, weakref.ref(self))
        try:
            self._native = _blackhole.Session(*arguments)
        except KomorebiError:
            gc.collect()  # Sessions that were dropped unclosed may still hold their addresses.
            self._native = _blackhole.Session(*arguments)
        self.grid = self._native.grid()
        """Columns and rows. Core n is at (n % columns, n // columns)."""
        self.ranks = self._native.ranks()
        """How many cores a program runs on."""
        self.cards = [card or 0] if cards is None else list(cards)
        self.card = self.cards[0]
        self.links = plan[2] if plan and plan[0] > 1 else 0
        self.pll_mhz = self._native.pll_mhz()

    __new__.__wrapped__ = __init__  # type: ignore[attr-defined]  # So that help() shows these.

    def __enter__(self) -> "Session":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None:
            self.close()
        else:
            self._native.abandon()

    def close(self) -> None:
        """Stops a live run, and frees the card."""
        self._native.close()

    def l1(self) -> tuple[int, int]:
        """The bytes of each core's L1 for kernels, and for data."""
        return self._native.l1()

    def nocs(self) -> layout.Nocs:
        grid, panels, noc0, noc_xy, words = self._native.nocs()
        return layout.Nocs(grid, panels, noc0, noc_xy, tuple(words))

    def empty(
        self,
        shape: Sequence[int] | int,
        dtype: str,
        layout: str = "row",
        shard_grid: tuple[int, int] | None = None,
    ) -> Tensor:
        """A tensor whose contents are whatever the memory holds."""
        return Tensor(self, shape, dtype, layout, shard_grid, self._island)

    def tensor(
        self,
        data: AnyArray,
        dtype: str,
        layout: str = "row",
        shard_grid: tuple[int, int] | None = None,
        transposed_tiles: bool = False,
        **placement: Any,
    ) -> Tensor:
        """A tensor with these values, which must fit `dtype`. `placement` is for islands."""
        refuse_unmodelled(transposed_tiles=transposed_tiles)
        is_idle = not self._native.has_live_run()
        if not is_idle and not is_later():
            try:
                self._native.require_idle("session.tensor")
            except KomorebiError as error:
                raise KomorebiError(f"{error}; with SUNFLECK_KOMOREBI=0.6 it works") from None
        array = real_array(data, "data")
        tensor = self.empty(array.shape, dtype, layout, shard_grid, **placement)
        if is_idle:
            tensor.write(array)
        else:
            self.write(tensor, formats.to_bytes(tensor._checked(array), tensor.dtype, layout)[0])
        return tensor

    def read(
        self,
        *tensors: Tensor,
        first: int = 0,
        pages: int | None = None,
        out: AnyArray | None = None,
    ) -> "list[NDArray[np.uint8]]":
        """The raw pages of each tensor, as `[pages, page_bytes]`. It works during a run."""
        if len(tensors) != 1 and (first != 0 or pages is not None or out is not None):
            raise KomorebiError("first, pages and out are for a read of one tensor")
        target = None if out is None else array_to_fill(out, "out")
        return [self._read_pages(tensor, first, pages, target) for tensor in tensors]

    def _read_pages(
        self, tensor: Tensor, first: int, pages: int | None, out: "NDArray[Any] | None"
    ) -> "NDArray[np.uint8]":
        count = tensor.pages - first if pages is None else pages
        if first < 0 or count < 1 or first + count > tensor.pages:
            raise KomorebiError(
                f"{count} pages from page {first} are not inside a tensor of {tensor.pages}"
            )
        shape = (count, tensor.page_bytes)
        size = count * tensor.page_bytes
        if out is None:
            out = np.empty(shape, np.uint8)
        elif not (out.flags.c_contiguous and out.flags.writeable and out.nbytes >= size):
            raise KomorebiError(f"out must be a writable, contiguous array of {size} bytes")
        elif out.shape != shape or out.dtype != np.uint8:
            out = out.reshape(-1).view(np.uint8)[:size].reshape(shape)
        tensor._read_raw(self._native, int(first), out)
        return out

    def read_chunks(
        self, tensor: Tensor, chunk_bytes: int = 2 << 20
    ) -> "Iterator[tuple[int, NDArray[np.uint8]]]":
        """Yields (first page, raw pages), a chunk at a time."""
        step = max(1, chunk_bytes // tensor.page_bytes)
        for first in range(0, tensor.pages, step):
            yield first, self._read_pages(tensor, first, min(step, tensor.pages - first), None)

    def read_bf16(self, *tensors: Tensor) -> "list[NDArray[np.float32]]":
        """The values of bfloat16 tile tensors. It works during a run."""
        return [
            dram.untilize_bf16(
                self._bf16_pages(tensor, 0, None),
                tensor.pages * 1024 // tensor.shape[-1],
                tensor.shape[-1],
            ).reshape(tensor.shape)
            for tensor in tensors
        ]

    def read_tiles_bf16(self, tensor: Tensor, first: int, pages: int) -> "NDArray[np.float32]":
        """Some tiles of a bfloat16 tile tensor, as `[pages, 32, 32]`."""
        tiles = formats.bf16_values(self._bf16_pages(tensor, first, pages).view(np.uint16))
        return formats.untilize(tiles, 32 * pages, 32).reshape(pages, 32, 32)

    def _bf16_pages(self, tensor: Tensor, first: int, pages: int | None) -> "NDArray[np.uint8]":
        if (tensor.dtype, tensor.layout) != ("bfloat16", "tile"):
            raise ValueError(f"{tensor!r} is not a bfloat16 tile tensor; use session.read")
        return self._read_pages(tensor, first, pages, None)

    def write(self, tensor: Tensor, pages: AnyArray, first: int = 0) -> None:
        """Writes raw pages, from page `first` on. It works during a run."""
        given = pages if isinstance(pages, bytes | CardArray) else as_array(pages, "pages")
        tensor._write_raw(self._native, whole(first, "first", 64), raw_bytes(given, "pages"))

    def read_buffer(self, core: int, index: int) -> BufferContents:
        """A core's circular buffer, during a run or as the last run left it, failed or not."""
        dtype, count, front, filled, raw, values = self._native.read_buffer(
            whole(core, "core"), whole(index, "index")
        )
        tiles = (
            np.frombuffer(values, formats.value_type(dtype)).reshape(-1, 32, 32) if values else None
        )
        return BufferContents(np.frombuffer(raw, np.uint8).reshape(count, -1), tiles, front, filled)

    def load(
        self,
        program: Program | Sequence[Program] | Mapping[Program, Any],
        depth: int | None = None,
        trace: int = 0,
        deadline: float = 1.0,
        wait: float = 2.0,
        idle: float = 0.0,
        kernel_idle: float = 0.0,
        start: float = 10.0,
        host_depth: int = 64,
        event_depth: int = 128,
        batch: int = 64,
        settle_microseconds: float = 1.0,
        image: Any = None,
        thread: str = "card",
        *,
        recover: bool | None = None,
        reserve: int | None = None,
        buffers: Any = None,
    ) -> Run:
        """Builds the kernels and starts them on every core.

        Times are seconds of card time, and 0 means no limit: `deadline` for each command, `wait`
        for each wait in a kernel, `idle` and `kernel_idle` for the wait for a command, and `start`
        for reaching `run`. `trace` is how many commands are traced. Those from `host_depth` to
        `settle_microseconds` tune a real card's transport, and change nothing here.

        A list of programs puts them all on every core, and a dict gives each its group: see
        docs/overlays.md. With `recover`, a late command is given up and the run goes on.
        """
        refuse_unmodelled(image=image, buffers=buffers)
        programs = list(program) if isinstance(program, Iterable) else [program]
        if not all(isinstance(each, Program) for each in programs):
            raise ProgramError(f"load takes km.Program objects. {CLASS_PROGRAMS}")
        on_host = thread == "host"
        if thread not in ("card", "host") and any(each.threads for each in programs):
            raise ValueError(f"thread is 'card' or 'host', not {thread!r}")
        options = _blackhole.LoadOptions(
            None if depth is None else whole(depth, "depth"),
            whole(trace, "trace"),
            float(deadline),
            float(wait),
            float(min(idle or kernel_idle, kernel_idle or idle)),
            float(start),
        )
        if recover is not None:
            options.recover = bool(recover)
        if reserve is not None:
            options.reserve = whole(reserve, "reserve")
        groups = program.values() if isinstance(program, Mapping) else ()
        native = self._native.load(
            [each._loadable(self.ranks, not on_host) for each in programs],
            [span_of(group, self.ranks) for group in groups],
            options,
        )
        for field, each in enumerate(programs):
            built = native.built(field)
            each.sizes, each.overlays_built = sizes_of(built), overlays_of(built)
        return self._run(programs, native, on_host)

    def _run(self, programs: list[Program], native: _blackhole.Run, on_host: bool) -> Run:
        return Run(self, programs, native, on_host)
