"""Random walks over the cores: each message picks its next core from its own state."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"
STOCK = Path("komorebi_native") / "kernels"
MESSAGES, FORWARDS, RANKS = 2000, 20, 118


def walk_program() -> km.Program:
    kernels = {
        "reader": STOCK / "messages_reader.cpp",
        "compute": KERNELS / "compute.cpp",
        "writer": STOCK / "messages_writer.cpp",
    }
    program = km.Program("walk", kernels=kernels, handlers=KERNELS / "messages.h")
    return program.dynamic("walk", "ring", max_live=16384, queue_messages=16384)


def replay(messages: int, forwards: int, ranks: int) -> np.ndarray:
    """Each rank's visits, messages ended, and sum of their last states."""
    shares = [len(km.layout.partition(messages, rank, ranks)) for rank in range(ranks)]
    where = np.repeat(np.arange(ranks), shares)
    state = np.arange(1, messages + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)
    tally = np.zeros((3, ranks), np.uint32)
    for hop in range(forwards + 1):
        where = state % ranks if hop else where
        np.add.at(tally[0], where, 1)
        state ^= state << 13
        state ^= state >> 17
        state ^= state << 5
    np.add.at(tally[1], where, 1)
    np.add.at(tally[2], where, state)
    return tally.T


def main() -> None:
    with km.Session() as session:
        tallies = session.empty((120, 4), "uint32", shard_grid=session.grid)
        run = session.load(walk_program())
        words = [MESSAGES, FORWARDS, tallies.address]
        event = run.wait(run.submit("walk", (0, RANKS + 2), words, exclusive=True))
        run.stop()
        counted = tallies.read()[:RANKS, :3]
    np.testing.assert_array_equal(counted, replay(MESSAGES, FORWARDS, RANKS))
    visits = counted[:, 0]
    print(f"{visits.sum()} visits in {event.microseconds:.0f} us of card time")
    print(f"from {visits.min()} to {visits.max()} a core, each as in NumPy's replay")


if __name__ == "__main__":
    main()
