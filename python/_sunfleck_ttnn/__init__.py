"""Makes the ttnn wheel drive the software card.

This runs in whichever Python has ttnn, so it uses only the standard library and libsunfleck.
"""

import importlib.abc
import importlib.machinery
import importlib.metadata
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType

from . import _native, _operations, _root

RELEASE = "0.81.1"
#: Those that it has wheels for.
PYTHONS = ((3, 10), (3, 12))


def _installed_wheel() -> Path | None:
    spec = importlib.machinery.PathFinder.find_spec("ttnn")
    return Path(spec.origin).parent.resolve() if spec and spec.origin else None


def _folder_of(wheel: str | os.PathLike[str] | None) -> Path:
    folder = _installed_wheel() if wheel is None else Path(wheel).resolve()
    if folder is None or not (folder / "__init__.py").is_file():
        raise ImportError(
            f"there is no ttnn wheel {f'at {folder}' if folder else 'in this Python'}: pip install "
            f"ttnn=={RELEASE}, or give the folder site-packages/ttnn of a Python that has it"
        )
    return folder


def wheel_for(wanted: bool | str | os.PathLike[str] | None, sources: Iterable[Path]) -> Path | None:
    """The wheel's folder that `launch(ttnn=wanted)` builds those sources with, if any."""
    if wanted is None:
        wheel = _installed_wheel()
        is_inside = wheel and any(source.resolve().is_relative_to(wheel) for source in sources)
        return wheel if is_inside else None
    if isinstance(wanted, bool):
        return _folder_of(None) if wanted else None
    return _folder_of(wanted)


def kernel_root(wheel: str | os.PathLike[str] | None, prefix: Path) -> Path:
    folder = _folder_of(wheel)
    beside = importlib.metadata.distributions(name="ttnn", path=[str(folder.parent)])
    if (found := next((each.version for each in beside), "of no known release")) != RELEASE:
        raise ImportError(
            f"Sunfleck runs ttnn {RELEASE}, and this is {found}: pip install ttnn=={RELEASE}"
        )
    cache = Path(os.fsdecode(_native.library(prefix).sunfleck_ttnn_cache()))
    return _root.made(folder, prefix, cache)


class _Loader(importlib.machinery.SourceFileLoader):
    prefix: Path

    def exec_module(self, module: ModuleType) -> None:
        root = kernel_root(Path(self.path).parent, self.prefix)
        os.environ.update(_root.variables(root))
        _native.library(self.prefix).sunfleck_ttnn_set_root(os.fsencode(root))
        super().exec_module(module)
        _operations.watch(module, _native.library(self.prefix))


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "ttnn" else None
        if spec is None or spec.origin is None:
            return None
        if spec.submodule_search_locations is None:
            raise ImportError(f"{spec.origin} hides the package ttnn; rename that file")
        spec.loader = loader = _Loader(name, spec.origin)
        loader.prefix = self._prefix
        return spec


def enable(prefix: str | os.PathLike[str]) -> _Finder:
    """`prefix` is the folder of Sunfleck's lib/ and bin/."""
    for finder in sys.meta_path:
        if isinstance(finder, _Finder):
            return finder
    if "ttnn" in sys.modules:
        raise RuntimeError(
            "ttnn is imported already, and has chosen its card; enable Sunfleck before "
            "`import ttnn`. In a notebook, restart the kernel first"
        )
    sys.meta_path.insert(0, added := _Finder(Path(prefix)))
    return added


def card_microseconds(prefix: Path) -> float:
    return float(_native.library(prefix).sunfleck_ttnn_microseconds())
