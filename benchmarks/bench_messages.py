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


def against_the_loop(walk, folder: Path) -> int:
    """Returns the loop's checksum."""
    source, loop = Path(__file__).with_name("messages_loop.cpp"), folder / "loop"
    subprocess.run(_blackhole.compiler_command([str(source), "-o", str(loop)]), check=True)
    answers = []

    def plain() -> None:
        command = [loop, *map(str, (MESSAGES, FORWARDS, RANKS))]
        answers.append(subprocess.run(command, check=True, capture_output=True).stdout.split())

    ours, _ = best_seconds(lambda: walk(MESSAGES, FORWARDS), plain, rounds=5)
    theirs = min(float(seconds) for seconds, _ in answers)
    detail = f"{ours * 1e3:.0f} ms against {theirs * 1e3:.1f} ms"
    report(
        "10,000 messages x 100 forwards, over a plain loop",
        ours / theirs,
        at_most=60,
        detail=detail,
    )
    return int(answers[0][1])


def main() -> None:
    program = _examples.load("messages").walk_program()
    with km.Session() as session, tempfile.TemporaryDirectory() as folder:
        tallies = session.empty((120, 4), "uint32", shard_grid=session.grid)
        run = session.load(program)

        def walk(
            messages: int, forwards: int, handler: str = "walk", cores: int = RANKS + 2
        ) -> None:
            run.wait(
                run.submit(
                    handler, (0, cores), [messages, forwards, tallies.address], exclusive=True
                )
            )

        before = peak_mib()
        checksum = against_the_loop(walk, Path(folder))
        run.stop()
        assert tallies.read()[:RANKS, 2].sum() % 2**32 == checksum

        run = session.load(program)
        short, long = best_seconds(
            lambda: walk(MESSAGES, 30), lambda: walk(MESSAGES, 300), rounds=3
        )
        report("ten times the hops, over the shorter run", long / short, at_most=11)
        queues = 120 * program.messages.queue_messages * program.messages.message_bytes / 2**20
        growth = peak_mib() - before
        detail = f"{growth:.0f} MiB against {queues:.0f} MiB"
        report(
            "memory taken by all those runs, over the queues' size",
            growth / queues,
            at_most=1.25,
            detail=detail,
        )

        # A walk of one message wakes one core at a time, however many wait.
        few, many = best_seconds(
            lambda: walk(1, 50_000, "ring", 22), lambda: walk(1, 50_000, "ring", 120), rounds=3
        )
        report("one message round 118 ranks, over as many hops round 20", many / few, at_most=1.5)


if __name__ == "__main__":
    main()
