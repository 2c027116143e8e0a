"""Programs that repeat published measurements. Each module here with a `rows()` gives some.

A kernel's card time follows from its instructions, so an edit under kernels/ moves rows. Several of
them do what an example does; they are kept apart so that the examples are free to change.
"""

import importlib
import pkgutil
from collections.abc import Iterator

from sunfleck._calibration.row import Row


def suites() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name != "row")


def rows_of(suite: str) -> Iterator[Row]:
    yield from importlib.import_module(f"{__name__}.{suite}").rows()
