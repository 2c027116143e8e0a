"""The two ways to run a sweep's points. Each yields (index, outcome) as points end."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError, Executor, Future, as_completed
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from sunfleck._sweep.trials import Outcome, evaluate, failure

Points = Mapping[int, Mapping[str, Any]]
Outcomes = Generator[tuple[int, Outcome], None, None]


def in_processes(function: Callable[..., Any], points: Points, jobs: int | None) -> Outcomes:
    """A forked process for each point: the function need not pickle, and a crash costs only one."""
    cpus = len(os.sched_getaffinity(0))
    jobs = max(1, min(jobs or cpus, len(points)))
    context = multiprocessing.get_context("fork")
    waiting = list(points)[::-1]
    running: dict[Any, tuple[int, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                index = waiting.pop()
                receiver, sender = context.Pipe(duplex=False)
                child = context.Process(
                    target=_serve, args=(function, points[index], max(1, cpus // jobs), sender)
                )
                child.start()
                sender.close()
                running[receiver] = index, child
            for ready in wait(list(running)):
                outcome = _collect(ready, running[ready][1])
                yield running.pop(ready)[0], outcome
    finally:
        for connection, (_, process) in running.items():
            process.kill()
            process.join()
            connection.close()


def _serve(
    function: Callable[..., Any], point: Mapping[str, Any], threads: int, sender: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its children.
    os.environ.setdefault("SUNFLECK_THREADS", str(threads))
    sender.send(evaluate(function, point))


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


def on_executor(function: Callable[..., Any], points: Points, executor: Executor) -> Outcomes:
    futures: dict[Future[Outcome], int] = {}
    refused: dict[int, Outcome] = {}
    try:
        for index, point in points.items():
            try:
                futures[executor.submit(evaluate, function, point)] = index
            except Exception as error:
                refused[index] = failure(error)
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except (Exception, CancelledError) as error:
                outcome = failure(error)
            yield futures[future], outcome
        yield from refused.items()
    finally:
        for future in futures:
            future.cancel()
