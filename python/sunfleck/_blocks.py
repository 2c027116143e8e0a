"""The open `with profile()` or `with check()` blocks of a process, which may nest and overlap.

A process records into one file at a time. So a new file is begun whenever a block opens or closes,
and each block reads those that were begun while it was open.
"""

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class _Block:
    variables: dict[str, str]
    files: list[Path] = field(default_factory=list)


def _restore(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def _append(source: str, target: str) -> None:
    with open(source, "rb") as lines, open(target, "ab") as file:
        shutil.copyfileobj(lines, file)


class Blocks:
    """`variable` names the file. With `passes_on`, one that it named before gets the lines too."""

    def __init__(self, variable: str, passes_on: bool = False) -> None:
        self._variable = variable
        self._passes_on = passes_on
        self._lock = threading.Lock()
        self._open: list[_Block] = []
        #: What to undo when the last block has closed, the newest first.
        self._undo = contextlib.ExitStack()

    @contextlib.contextmanager
    def recording(
        self, variables: dict[str, str], read: Callable[[list[Path]], None]
    ) -> Iterator[None]:
        """`variables` hold within the block, and `read` gets its files at its end."""
        block = _Block(variables)
        try:
            with self._lock:
                self._open.append(block)
                self._begin_file()
            yield
        finally:
            with self._lock:
                self._open.remove(block)
                try:
                    read(block.files)
                finally:
                    if self._open:
                        self._begin_file()
                    else:
                        self._undo.close()

    def _begin_file(self) -> None:
        descriptor, path = tempfile.mkstemp(prefix=self._variable.lower().replace("_", "-") + "-")
        os.close(descriptor)
        self._undo.callback(Path(path).unlink, missing_ok=True)
        if self._passes_on and (earlier := os.environ.get(self._variable)):
            self._undo.callback(_append, path, earlier)
        for block in self._open:
            block.files.append(Path(path))
        for name, value in (self._open[-1].variables | {self._variable: path}).items():
            self._undo.callback(_restore, name, os.environ.get(name))
            os.environ[name] = value
