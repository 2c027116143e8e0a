"""The open `with sunfleck.profile()` blocks of a process, which may nest and overlap.

A process records into one file at a time. So a new file is begun whenever a block opens or closes,
and each block reads those that were begun while it was open.
"""

import contextlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from _sunfleck_native import settings


@dataclass(eq=False)
class _Block:
    timeline: dict[str, str]
    files: list[Path] = field(default_factory=list)


_lock = threading.Lock()
_open: list[_Block] = []
#: What to undo when the last block has closed.
_undo = contextlib.ExitStack()


def _restore(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def _begin_file() -> None:
    descriptor, path = tempfile.mkstemp(prefix="sunfleck-profile-")
    os.close(descriptor)
    _undo.callback(Path(path).unlink, missing_ok=True)
    for block in _open:
        block.files.append(Path(path))
    for name, value in (_open[-1].timeline | settings.variable("profile", path)).items():
        _undo.callback(_restore, name, os.environ.get(name))
        os.environ[name] = value


@contextlib.contextmanager
def recording(timeline: dict[str, str], read: Callable[[list[Path]], None]) -> Iterator[None]:
    """`read` gets the block's files at its end."""
    block = _Block(timeline)
    try:
        with _lock:
            _open.append(block)
            _begin_file()
        yield
    finally:
        with _lock:
            _open.remove(block)
            try:
                read(block.files)
            finally:
                if _open:
                    _begin_file()
                else:
                    _undo.close()
