"""Looks for a long Collatz chain, with the card deciding when to stop: as a graph and a stream."""

from pathlib import Path

import komorebi as km
from komorebi.engines.graph import Graph
from komorebi.engines.stream import Stream

KERNELS = Path(__file__).resolve().parent / "kernels"
LONGEST, BATCH, GOAL = 1, 2, 150


def search_graph() -> Graph:
    """Each round tries a batch on each of two cores. Registers 0 and 1 end with the answer."""
    graph = Graph(max_runs=1000)
    best, start, other_start, other = graph.registers(4)
    goal = graph.bindings("goal")
    prepare = graph.cpu()
    prepare.addi(other_start, start, BATCH)
    left = graph.command(LONGEST, (0, 1), args=[start, BATCH], result=best, after=[prepare])
    right = graph.command(LONGEST, (1, 1), args=[other_start, BATCH], result=other, after=[prepare])
    decide = graph.cpu(after=[left, right])
    keep = decide.forward()
    decide.jlt(other, best, keep)
    decide.mov(best, other)
    decide.bind(keep)
    decide.addi(start, other_start, BATCH)
    decide.lt(graph.again, best, goal)
    return graph


def search_stream(goal: int) -> Stream:
    """One batch at a time, on any free core. It halts with the first chain that is long enough."""
    stream = Stream()
    best, start = stream.registers(2)
    again = stream.label()
    stream.enqueue(LONGEST, 1, args=[start, BATCH], result=True)
    stream.addi(start, start, BATCH)
    stream.wait(0)
    stream.result(best)
    stream.jlt(best, stream.const(goal), again)
    stream.halt(best)
    return stream


def steps(number: int) -> int:
    return 0 if number <= 1 else 1 + steps(3 * number + 1 if number % 2 else number // 2)


def main() -> None:
    expected = next(count for count in map(steps, range(10**6)) if count >= GOAL)
    with km.Session() as session:
        run = session.load(km.Program("collatz", kernels=KERNELS))
        for name, engine, bindings in (
            ("graph", search_graph(), {"goal": GOAL}),
            ("stream", search_stream(GOAL), {}),
        ):
            by_host = run.run_hostfed(engine, bindings).events[-1]
            by_card = run.wait_engine(run.start(run.upload(engine), bindings))
            best, end = by_card.registers
            assert best == expected and by_host.registers == by_card.registers
            print(f"{name}: a chain of {best} steps starts below {end}")
            print(f"  fed by the host: {by_host.microseconds:5.0f} us of card time")
            print(f"  run by the card: {by_card.microseconds:5.0f} us")
        run.stop()


if __name__ == "__main__":
    main()
