"""Shows the line of progress below a notebook's running cell, and takes it away at the end.

A thread looks at the line, so that native code never has to call Python: an interrupt that arose in
such a call would be lost.
"""

import os
import sys
import threading
import uuid
from typing import Any

from _sunfleck_native import _blackhole, progress


def _shell() -> Any:
    """IPython's, if this is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def shows_progress() -> bool:
    return _shell() is not None and not os.environ.get("CI")


class _Cell(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="sunfleck-progress", daemon=True)
        self.has_ended = threading.Event()
        self._display_id = uuid.uuid4().hex
        self._shown: str | None = None

    def run(self) -> None:
        while not self.has_ended.wait(progress.TICK_SECONDS):
            self._show(_blackhole.current_progress())
        self._show("")

    def _show(self, text: str) -> None:
        if text != (self._shown or ""):
            _shell().display_pub.publish(
                {"text/plain": text} if text else {},
                transient={"display_id": self._display_id},
                update=self._shown is not None,
            )
            self._shown = text


def watch() -> None:
    """For the cell that is running, and each later one."""
    if not shows_progress():
        return
    cells: list[_Cell] = []

    def begin(_info: object = None) -> None:
        _blackhole.restart_progress(is_long=False)
        cells.append(_Cell())
        cells[-1].start()

    def end(_result: object) -> None:
        while cells:
            cells[-1].has_ended.set()
            cells.pop().join()

    _shell().events.register("pre_run_cell", begin)
    _shell().events.register("post_run_cell", end)
    begin()
