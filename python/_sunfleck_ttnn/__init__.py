"""Makes the ttnn wheel drive the software card.

This runs in whichever Python has ttnn, so it uses only the standard library and libsunfleck.
"""

import importlib.abc
import importlib.machinery
import importlib.metadata
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from . import _native, _operations, _root

RELEASE = "0.81.1"


class _Loader(importlib.machinery.SourceFileLoader):
    prefix: Path

    def exec_module(self, module: ModuleType) -> None:
        if (found := importlib.metadata.version("ttnn")) != RELEASE:
            raise ImportError(
                f"Sunfleck runs ttnn {RELEASE}, and this is {found}: pip install ttnn=={RELEASE}"
            )
        library = _native.library(self.prefix)
        cache = Path(os.fsdecode(library.sunfleck_ttnn_cache()))
        os.environ.update(_root.variables(Path(self.path).parent, self.prefix, cache))
        super().exec_module(module)
        _operations.watch(module, library)


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "ttnn" else None
        if spec is None or spec.origin is None:
            return None
        spec.loader = loader = _Loader(name, spec.origin)
        loader.prefix = self._prefix
        return spec


def enable(prefix: str | os.PathLike[str]) -> None:
    """`prefix` is the folder of Sunfleck's lib/ and bin/."""
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    if "ttnn" in sys.modules:
        raise RuntimeError(
            "ttnn is imported already, and has chosen its card; enable Sunfleck before "
            "`import ttnn`. In a notebook, restart the kernel first"
        )
    sys.meta_path.insert(0, _Finder(Path(prefix)))


def card_microseconds(prefix: Path) -> float:
    return float(_native.library(prefix).sunfleck_ttnn_microseconds())
