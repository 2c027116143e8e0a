"""Routed messages: the wall time of a hop, against a plain loop that makes the same visits."""

import resource
import subprocess
import tempfile
from pathlib import Path

from harness import best_seconds, report

import komorebi as km
from _sunfleck_native import _blackhole
from sunfleck import _examples

MESSAGES, FORWARDS, RANKS = 10_000, 100, 118


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


class Walk:
    """The walk of examples/messages, loaded on 120 cores."""

    def __init__(self, threads: int) -> None:
        self.program = _examples.load("messages").walk_program()
        self.session = km.Session(threads=threads)
        self.tallies = self.session.empty((120, 4), "uint32", shard_grid=self.session.grid)
        self.run = self.session.load(self.program)

    def __call__(
        self,
        messages: int = MESSAGES,
        forwards: int = FORWARDS,
        handler: str = "walk",
        cores: int = RANKS + 2,
    ) -> None:
        words = [messages, forwards, self.tallies.address]
        self.run.wait(self.run.submit(handler, (0, cores), words, exclusive=True))


def against_the_loop(folder: Path) -> None:
    source, loop = Path(__file__).with_name("messages_loop.cpp"), folder / "loop"
    subprocess.run(_blackhole.compiler_command([str(source), "-o", str(loop)]), check=True)
    answers = []

    def plain() -> None:
        command = [loop, *map(str, (MESSAGES, FORWARDS, RANKS))]
        answers.append(subprocess.run(command, check=True, capture_output=True).stdout.split())

    one, two = Walk(1), Walk(2)
    times = best_seconds(one, two, plain, rounds=5)
    theirs = min(float(seconds) for seconds, _ in answers)
    for threads, walk, ours in ((1, one, times[0]), (2, two, times[1])):
        walk.run.stop()
        assert walk.tallies.read()[:RANKS, 2].sum() % 2**32 == int(answers[0][1])
        walk.session.close()
        report(
            f"10,000 messages x 100 forwards, {threads} thread(s): over a plain loop",
            ours / theirs,
            at_most=60,
            detail=f"{ours * 1e3:.0f} ms against {theirs * 1e3:.1f} ms",
        )
    report("the same: 2 workers against 1", times[0] / times[1], at_least=1.7)


def growth() -> None:
    walk = Walk(2)
    before = peak_mib()
    short, long = best_seconds(lambda: walk(MESSAGES, 30), lambda: walk(MESSAGES, 300), rounds=3)
    report("ten times the hops, over the shorter run", long / short, at_most=11)
    messages = walk.program.messages
    queues = 120 * messages.queue_messages * messages.message_bytes / 2**20
    taken = peak_mib() - before
    detail = f"{taken:.0f} MiB against {queues:.0f} MiB"
    report(
        "memory taken by those runs, over the queues' size",
        taken / queues,
        at_most=1.25,
        detail=detail,
    )

    # A walk of one message wakes one core at a time, however many wait.
    few, many = best_seconds(
        lambda: walk(1, 50_000, "ring", 22), lambda: walk(1, 50_000, "ring", 120), rounds=3
    )
    report("one message round 118 ranks, over as many hops round 20", many / few, at_most=1.5)
    walk.session.close()


def main() -> None:
    growth()
    with tempfile.TemporaryDirectory() as folder:
        against_the_loop(Path(folder))


if __name__ == "__main__":
    main()
