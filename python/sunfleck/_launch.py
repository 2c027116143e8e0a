"""Plain tt-metal kernels, with no `km::` in them, run once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from _sunfleck_native import _blackhole, descriptions
from _sunfleck_native.coerce import StrPath, pair, whole, words
from komorebi import Buffer, Pattern, Session

_Core = int | tuple[int, int]


@dataclass(frozen=True)
class Kernel:
    """A source and its arguments.

    `args` are the runtime arguments: one list for all cores, a dict by core, or a function of the
    core. Cores are spelt as they are in `launch(cores=...)`.
    """

    source: StrPath
    compile_args: Iterable[int] = ()
    args: Iterable[int] | Mapping[Any, Iterable[int]] | Callable[[Any], Iterable[int]] = ()
    named_compile_args: Mapping[str, int] = field(default_factory=dict)
    defines: Mapping[str, Any] = field(default_factory=dict)

    def _native(self, cores: Mapping[int, _Core]) -> _blackhole.Kernel:
        given = self.args
        if isinstance(given, Mapping):
            lists = {index: words(given.get(core, ())) for index, core in cores.items()}
        elif callable(given):
            lists = {index: words(given(core)) for index, core in cores.items()}
        else:
            lists = dict.fromkeys(cores, words(given))
        named = {name: whole(value, name) for name, value in self.named_compile_args.items()}
        compile_args = words(self.compile_args, "compile_args")
        return _blackhole.Kernel(
            Path(self.source),
            compile_args,
            named,
            lists,
            descriptions.macros(self.defines, Pattern),
        )


class LaunchReport(NamedTuple):
    """Card time from the start until the last kernel has returned."""

    cycles: int
    microseconds: float


def _index_of(core: _Core, grid: tuple[int, int]) -> int:
    if not isinstance(core, Iterable):
        return whole(core, "a core")
    x, y = pair(core, "a core")
    if x >= grid[0] or y >= grid[1]:
        raise ValueError(f"core {core} is not inside the grid {grid}")
    return y * grid[0] + x


def _native_buffer(buffer: Buffer) -> _blackhole.Buffer:
    if not isinstance(buffer, Buffer):
        raise TypeError(f"buffers holds km.Buffer items, not {buffer!r}")
    return descriptions.buffer(buffer.index, buffer.format, buffer.page_bytes, buffer.pages)


def launch(
    session: Session,
    *,
    reader: Kernel | StrPath | None = None,
    compute: Kernel | StrPath | None = None,
    writer: Kernel | StrPath | None = None,
    cores: Iterable[_Core] = (0,),
    buffers: Iterable[Buffer] = (),
    semaphores: Iterable[int] = (),
    common_args: Iterable[int] = (),
    compute_config: Mapping[str, Any] | None = None,
    deadline: float = 1.0,
) -> LaunchReport:
    """Runs up to three kernels once on `cores`, given as numbers or (x, y), and returns the time.

    `semaphores` are the initial values, by id. `compute_config` is as `Program(compute=...)`.
    Raises KernelFailed for a crash, a hang, or a run longer than `deadline` seconds of card time.
    """
    if not isinstance(cores, Iterable):
        raise TypeError(f"cores is a list of cores, such as range({cores}); not a count")
    spelt = list(cores)
    indices = [_index_of(core, session.grid) for core in spelt]
    by_index = dict(zip(indices, spelt, strict=True))
    native = _blackhole.Launch()
    for role, kernel in (("reader", reader), ("compute", compute), ("writer", writer)):
        if kernel is not None:
            described = kernel if isinstance(kernel, Kernel) else Kernel(kernel)
            setattr(native, role, described._native(by_index))
    native.cores = indices
    native.buffers = [_native_buffer(buffer) for buffer in buffers]
    native.semaphores = words(semaphores, "semaphores")
    native.common_args = words(common_args)
    native.compute_options = descriptions.compute_options("launch", compute_config or {})
    native.deadline = float(deadline)
    return LaunchReport(*descriptions.session_of(session).launch(native))
