"""Plain tt-metal kernels, with no `km::` in them, run once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import _sunfleck_ttnn
import komorebi as km
from _sunfleck_native import _blackhole, descriptions
from _sunfleck_native.coerce import StrPath, pair, whole, words
from sunfleck.ttnn import kernel_root

_Core = int | tuple[int, int]


@dataclass(frozen=True)
class Names:
    """What a kernel knows by name: `args::`, `dfb::`, `sem::`, `tensor::` and `scratch::`.

    Each of `args` is one word for all cores, a dict by core, or a function of the core. Buffers
    and semaphores are given by number, and scratch memory in bytes.
    """

    _: KW_ONLY
    args: Mapping[str, int | Mapping[Any, int] | Callable[[Any], int]] = field(default_factory=dict)
    common_args: Mapping[str, int] = field(default_factory=dict)
    buffers: Mapping[str, int] = field(default_factory=dict)
    semaphores: Mapping[str, int] = field(default_factory=dict)
    tensors: Mapping[str, km.Tensor] = field(default_factory=dict)
    scratch: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Kernel:
    """A source and its arguments.

    `args` are the runtime arguments: one list for all cores, a dict by core, or a function of the
    core. Cores are spelt as they are in `launch(cores=...)`. `cores`, `common_args` and
    `compute_config` take the place of the launch's.
    """

    source: StrPath
    compile_args: Iterable[int] = ()
    args: Iterable[int] | Mapping[Any, Iterable[int]] | Callable[[Any], Iterable[int]] = ()
    named_compile_args: Mapping[str, int] = field(default_factory=dict)
    defines: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    cores: Iterable[_Core] | None = None
    common_args: Iterable[int] | None = None
    compute_config: Mapping[str, Any] | None = None
    noc: int | None = None
    include_paths: Iterable[StrPath] = ()
    names: Names | None = None


@dataclass(frozen=True)
class Buffer:
    """As `km.Buffer`, but on some `cores` only, with smaller tiles, or over other memory.

    `over` is the number of an earlier buffer, or a tensor with a `shard_grid`.
    """

    index: int
    format: str
    page_bytes: int
    pages: int
    _: KW_ONLY
    cores: Iterable[_Core] | None = None
    tile: tuple[int, int] = (32, 32)
    over: int | km.Tensor | None = None


class LaunchReport(NamedTuple):
    """Card time from the start until the last kernel has returned."""

    cycles: int
    microseconds: float


_Kernels = Kernel | StrPath | list[Kernel] | tuple[Kernel, ...] | None
#: Each core's number, and how the user has spelt it.
_Cores = list[tuple[int, _Core]]


def _index_of(core: _Core, grid: tuple[int, int]) -> int:
    if not isinstance(core, Iterable):
        return whole(core, "a core")
    x, y = pair(core, "a core")
    if x >= grid[0] or y >= grid[1]:
        raise ValueError(f"core {core} is not inside the grid {grid}")
    return y * grid[0] + x


def _cores(cores: Iterable[_Core], grid: tuple[int, int]) -> _Cores:
    if not isinstance(cores, Iterable):
        raise TypeError(f"cores is a list of cores, such as range({cores}); not a count")
    return [(_index_of(core, grid), core) for core in cores]


def _numbers(named: Mapping[str, int]) -> dict[str, int]:
    return {name: whole(value, name) for name, value in named.items()}


def _native_names(names: Names, cores: _Cores) -> _blackhole.KernelNames:
    if not isinstance(names, Names):
        raise TypeError(f"names is a sunfleck.Names, not {names!r}")

    def word_of(name: str, core: _Core) -> int:
        given = names.args[name]
        if isinstance(given, Mapping) and core not in given:
            raise ValueError(f"the argument {name} has no value for core {core}")
        if isinstance(given, Mapping):
            return whole(given[core], name)
        return whole(given(core) if callable(given) else given, name)

    return _blackhole.KernelNames(
        {name: {index: word_of(name, core) for index, core in cores} for name in names.args},
        _numbers(names.common_args),
        _numbers(names.buffers),
        _numbers(names.semaphores),
        {name: _native_tensor(tensor, name) for name, tensor in names.tensors.items()},
        _numbers(names.scratch),
    )


def _native_tensor(tensor: km.Tensor, name: str) -> _blackhole.Tensor:
    if not isinstance(tensor, km.Tensor):
        raise TypeError(f"{name} must be a tensor of the session, not {tensor!r}")
    return descriptions.tensor_of(tensor)


def _native_kernel(kernel: Kernel, source: Path, cores: _Cores) -> _blackhole.Kernel:
    given = kernel.args
    if isinstance(given, Mapping):
        lists = {index: words(given.get(core, ())) for index, core in cores}
    elif callable(given):
        lists = {index: words(given(core)) for index, core in cores}
    else:
        lists = dict.fromkeys(dict(cores), words(given))
    native = _blackhole.Kernel(
        source,
        words(kernel.compile_args, "compile_args"),
        _numbers(kernel.named_compile_args),
        lists,
        descriptions.macros(kernel.defines, km.Pattern),
    )
    native.cores = [index for index, _ in cores]
    if isinstance(kernel.include_paths, (str, Path)):
        raise TypeError("include_paths is a list of folders, not one folder")
    native.include_paths = [Path(folder) for folder in kernel.include_paths]
    if kernel.common_args is not None:
        native.common_args = words(kernel.common_args)
    if kernel.compute_config is not None:
        native.compute_options = descriptions.compute_options("launch", kernel.compute_config)
    if kernel.noc is not None:
        native.noc = whole(kernel.noc, "noc")
    if kernel.names is not None:
        native.names = _native_names(kernel.names, cores)
    return native


def _native_buffer(buffer: km.Buffer | Buffer, grid: tuple[int, int]) -> _blackhole.PlacedBuffer:
    if not isinstance(buffer, (km.Buffer, Buffer)):
        raise TypeError(f"buffers holds km.Buffer items, or sunfleck.Buffer; not {buffer!r}")
    native = _blackhole.PlacedBuffer(
        descriptions.buffer(buffer.index, buffer.format, buffer.page_bytes, buffer.pages)
    )
    if isinstance(buffer, Buffer):
        native.tile_rows, native.tile_columns = pair(buffer.tile, "tile")
        if buffer.cores is not None:
            native.cores = [index for index, _ in _cores(buffer.cores, grid)]
        if isinstance(buffer.over, km.Tensor):
            native.lay_over_tensor(descriptions.tensor_of(buffer.over))
        elif buffer.over is not None:
            native.lay_over_buffer(whole(buffer.over, "over"))
    return native


def _listed(given: _Kernels) -> list[Kernel]:
    every = given if isinstance(given, (list, tuple)) else [] if given is None else [given]
    return [each if isinstance(each, Kernel) else Kernel(each) for each in every]


def launch(
    session: km.Session,
    *,
    reader: _Kernels = None,
    compute: _Kernels = None,
    writer: _Kernels = None,
    cores: Iterable[_Core] | None = None,
    buffers: Iterable[km.Buffer | Buffer] = (),
    semaphores: Iterable[int] = (),
    common_args: Iterable[int] = (),
    compute_config: Mapping[str, Any] | None = None,
    deadline: float = 1.0,
    ttnn: bool | StrPath | None = None,
    name: str | None = None,
) -> LaunchReport:
    """Runs the kernels once on `cores`, given as numbers or (x, y), and returns the time.

    Each kind of kernel is one, or a list of them with `cores` of their own. The launch's cores are
    by default all that its kernels name, or else core 0. `semaphores` are the initial values, by
    id. `compute_config` is as `Program(compute=...)`.

    With `ttnn`, kernels get the wheel's kernel library and its functions for the vector unit. It is
    True for the installed wheel, or a wheel's folder; by default, True if a source lies in it.

    `name` is what a profile calls the launch; by default, the names of the kernels' files.

    Raises KernelFailed for a crash, a hang, or a run longer than `deadline` seconds of card time.
    """
    if name is not None and not isinstance(name, str):
        raise TypeError(f"name is a text, not {name!r}")
    kinds = {"readers": _listed(reader), "computes": _listed(compute), "writers": _listed(writer)}
    every = [kernel for kernels in kinds.values() for kernel in kernels]
    own = {id(each): _cores(each.cores, session.grid) for each in every if each.cores is not None}
    named = dict(core for listed in own.values() for core in listed)
    whole_launch = _cores(list(named.values()) or [0] if cores is None else cores, session.grid)

    native = _blackhole.Launch()
    sources = {id(each): Path(each.source) for each in every}
    wheel = _sunfleck_ttnn.wheel_for(ttnn, sources.values())
    if wheel is not None:
        native.ttnn_root = root = kernel_root(wheel)
        for key, source in sources.items():
            if source.resolve().is_relative_to(wheel / "ttnn"):
                sources[key] = root / source.resolve().relative_to(wheel)
    for kind, kernels in kinds.items():
        natives = [_native_kernel(k, sources[id(k)], own.get(id(k), whole_launch)) for k in kernels]
        setattr(native, kind, natives)
    native.cores = [index for index, _ in whole_launch]
    native.placed_buffers = [_native_buffer(buffer, session.grid) for buffer in buffers]
    native.semaphores = words(semaphores, "semaphores")
    native.common_args = words(common_args)
    native.compute_options = descriptions.compute_options("launch", compute_config or {})
    native.name = (name or "").encode(errors="backslashreplace").decode()
    native.deadline = float(deadline)
    return LaunchReport(*descriptions.session_of(session).launch(native))
