"""A sweep's progress, which its points' own output must not run into."""

from __future__ import annotations

import contextlib
import os
import sys
import tty
from collections.abc import Callable, Iterator
from typing import NamedTuple

from _sunfleck_native import _blackhole, notebook, progress


class Relay:
    """A terminal for the points' processes. The sweep hides its line, and prints for them."""

    def __init__(self) -> None:
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)

    def fileno(self) -> int:
        return self._ours

    def take_over_output(self) -> None:
        """In a point's process."""
        for descriptor in filter(os.isatty, (1, 2)):
            os.dup2(self._theirs, descriptor)

    def pass_on(self) -> bool:
        """Whether there was anything."""
        try:
            output = os.read(self._ours, 1 << 16)
        except BlockingIOError:
            return False
        progress.hide()
        with open(2, "wb", closefd=False) as terminal:
            terminal.write(output)
        return True

    def close(self) -> None:
        while self.pass_on():
            pass
        os.close(self._ours)
        os.close(self._theirs)


class Display(NamedTuple):
    #: To be called when a point has ended, and several times a second.
    refresh: Callable[[], None]
    relay: Relay | None = None


@contextlib.contextmanager
def display(wanted: bool | None, total: int, done: Callable[[], int]) -> Iterator[Display]:
    """`wanted` is the sweep's argument `progress`."""
    if wanted is not None and not wanted:
        yield Display(lambda: None)
        return
    has_terminal = _blackhole.has_terminal()
    with contextlib.ExitStack() as stack:
        steps = stack.enter_context(progress.steps("sweep", total))
        logs = wanted and not (has_terminal or notebook.shows_progress())
        logged = None

        def refresh() -> None:
            nonlocal logged
            steps.show(done())
            if logs and logged != done():
                logged = done()
                print(steps.text(logged), file=sys.stderr, flush=True)

        if wanted:
            _blackhole.restart_progress(is_long=True)
        relay = stack.enter_context(contextlib.closing(Relay())) if has_terminal else None
        refresh()
        yield Display(refresh, relay)
