"""The examples that ship with the package."""

import functools
import importlib.util
from pathlib import Path
from types import ModuleType

from _sunfleck_native import _blackhole


def prefix() -> Path:
    """The folder that holds lib/, include/, device/ and examples/."""
    return Path(_blackhole.__file__).parents[1] / "sunfleck"


@functools.cache
def load(name: str) -> ModuleType:
    """examples/NAME/NAME.py as a module."""
    spec = importlib.util.spec_from_file_location(name, prefix() / "examples" / name / f"{name}.py")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
