"""The two ways to run a sweep's points. Each yields (index, outcome) as points end."""

from __future__ import annotations

import contextlib
import ctypes
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from concurrent.futures import CancelledError, Executor, Future
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, cast

from _sunfleck_native.progress import TICK_SECONDS
from sunfleck._sweep.display import Display, Relay
from sunfleck._sweep.trials import Outcome, evaluate, failure

Points = Mapping[int, Mapping[str, Any]]
Outcomes = Generator[tuple[int, Outcome], None, None]

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1


class _Terminated(BaseException):
    pass


def _raise_terminated(number: int, _frame: object) -> None:
    raise _Terminated(number)


@contextlib.contextmanager
def unwinding_when_terminated() -> Iterator[None]:
    """A signal that would end the process at once ends it after the block's cleanup instead."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [x for x in _ENDING_SIGNALS if is_main and signal.getsignal(x) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, _raise_terminated)
        yield
    except _Terminated as terminated:
        _restore_signals()
        signal.raise_signal(terminated.args[0])
        raise SystemExit(128 + terminated.args[0]) from None  # A container's first process.
    finally:
        if taken:
            _restore_signals()


def _restore_signals() -> None:
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) is _raise_terminated:
            signal.signal(number, signal.SIG_DFL)


# A point's process, or an executor's, must not unwind the sweep's stack.
os.register_at_fork(after_in_child=_restore_signals)


def in_processes(
    function: Callable[..., Any], points: Points, jobs: int | None, display: Display
) -> Outcomes:
    """A forked process for each point: the function need not pickle, and a crash costs only one."""
    cpus = len(os.sched_getaffinity(0))
    jobs = max(1, min(jobs or cpus, len(points)))
    context = multiprocessing.get_context("fork")
    relays = [display.relay.fileno()] if display.relay else []
    waiting = list(points)[::-1]
    running: dict[Any, tuple[int, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                index = waiting.pop()
                receiver, sender = context.Pipe(duplex=False)
                child = context.Process(
                    target=_serve,
                    args=(function, points[index], max(1, cpus // jobs), sender, display.relay),
                )
                child.start()
                sender.close()
                running[receiver] = index, child
            woken: list[Any] = wait([*running, *relays], TICK_SECONDS)
            if display.relay:
                display.relay.pass_on()
            display.refresh()
            for ready in filter(running.__contains__, woken):
                outcome = _collect(ready, running[ready][1])
                yield running.pop(ready)[0], outcome
    finally:
        for connection, (_, process) in running.items():
            process.kill()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(cast(int, process.pid), signal.SIGKILL)
            process.join()
            connection.close()


def _serve(
    function: Callable[..., Any],
    point: Mapping[str, Any],
    threads: int,
    sender: Connection,
    relay: Relay | None,
) -> None:
    # The sweep ends this group, with all that the point has started. If the sweep is killed, the
    # kernel ends at least this process.
    os.setpgid(0, 0)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if (parent := multiprocessing.parent_process()) is None or os.getppid() != parent.pid:
        return
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # It may still print to the terminal.
    os.environ.setdefault("SUNFLECK_THREADS", str(threads))
    if relay:
        relay.take_over_output()
    outcome = evaluate(function, point)
    # Once it has the outcome the sweep waits for this process, and passes nothing on meanwhile.
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, ValueError, OSError):
            stream.flush()
    sender.send(outcome)


def _collect(receiver: Any, process: BaseProcess) -> Outcome:
    outcome: Outcome | None = None
    try:
        outcome = receiver.recv()
    except EOFError:
        pass
    finally:
        receiver.close()
    process.join()
    status = process.exitcode or 0
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return outcome or ("failed", {}, f"its process ended: {how}")


def on_executor(
    function: Callable[..., Any], points: Points, executor: Executor, display: Display
) -> Outcomes:
    futures: dict[Future[Outcome], int] = {}
    refused: dict[int, Outcome] = {}
    try:
        for index, point in points.items():
            try:
                futures[executor.submit(evaluate, function, point)] = index
            except Exception as error:
                refused[index] = failure(error)
        for future in _as_completed(futures, display):
            try:
                outcome = future.result()
            except (Exception, CancelledError) as error:
                outcome = failure(error)
            yield futures[future], outcome
        yield from refused.items()
    finally:
        for future in futures:
            future.cancel()


def _as_completed(
    futures: Collection[Future[Outcome]], display: Display
) -> Iterator[Future[Outcome]]:
    """The library's own cannot go on after a timeout."""
    ended: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    left = len(futures)
    while left:
        try:
            future = ended.get(timeout=TICK_SECONDS)
        except queue.Empty:
            display.refresh()
        else:
            left -= 1
            yield future
