"""Python's part of the line of progress: see src/base/progress.hpp."""

import contextlib
import threading
import time
from collections.abc import Iterator

from _sunfleck_native import _blackhole

#: How often one who only waits should refresh the line.
TICK_SECONDS = 0.2


class Steps:
    """Work in `total` steps, or in a number that is not known. Builds and runs show behind it."""

    def __init__(self, task: _blackhole.ProgressTask, name: str, total: int | None) -> None:
        self._task, self._name, self._total = task, name, total
        #: When the first count was given, and that count.
        self._first: tuple[float, int] | None = None
        #: The latest count, and when the end was then expected.
        self._latest = 0, 0.0

    def show(self, done: int) -> None:
        """Nothing may be printed from now on without `hide`, until the block ends."""
        self._task.show(self.text(done))

    def text(self, done: int) -> str:
        now = time.monotonic()
        began, first = self._first = self._first or (now, done)
        if self._total is None:
            return f"{self._name}, {done} done"
        if done != self._latest[0] and done > first:
            self._latest = done, now + (now - began) / (done - first) * (self._total - done)
        left = self._latest[1] - now
        return f"{self._name}, {done}/{self._total}" + f", about {left:.0f} s left" * (left >= 1)


@contextlib.contextmanager
def steps(name: str, total: int | None) -> Iterator[Steps]:
    with contextlib.closing(_blackhole.ProgressTask()) as task:
        yield Steps(task, name, total)


@contextlib.contextmanager
def ticking() -> Iterator[None]:
    """Keeps the line up to date while this thread waits for a process whose output is hidden."""
    has_ended = threading.Event()

    def tick() -> None:
        while not has_ended.wait(TICK_SECONDS):
            task.show("")

    with contextlib.closing(_blackhole.ProgressTask()) as task:
        (thread := threading.Thread(target=tick)).start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()


hide = _blackhole.hide_progress
