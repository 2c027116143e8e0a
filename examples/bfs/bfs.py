"""Breadth-first search by routed messages, over an edge list or a Matrix Market file.

With no file it searches a star whose hub has far more neighbours than a core has quota.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from graph_files import Graph, read_graph

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"
STOCK = Path("komorebi_native") / "kernels"
# A core's share must fit its L1: a word for each edge that leaves its vertices, and ten a vertex.
MOST_WORDS = 350_000
SCRATCH_WORDS = 9


def search(
    session: km.Session,
    vertices: int,
    edges: np.ndarray,
    root: int,
    ranks: int = 118,
    max_live: int = 16384,
) -> tuple[np.ndarray, float]:
    """Each vertex's distance along the rows (from, to) of `edges`, or -1; and the card's time."""
    each = -(-vertices // ranks)
    shares = _shares(edges, ranks, each)
    graph = session.tensor(shares, "uint32", shard_grid=session.grid)
    scratch = session.empty((len(shares), SCRATCH_WORDS * each), "int32", shard_grid=session.grid)
    kernels = {
        "reader": STOCK / "messages_reader.cpp",
        "compute": KERNELS / "compute.cpp",
        "writer": STOCK / "messages_writer.cpp",
    }
    program = km.Program("bfs", kernels=kernels, handlers={"search": 1})
    run = session.load(program.dynamic("search", max_live=max_live), deadline=60, wait=60)
    words = [graph.address, scratch.address, each, root]
    event = run.wait(run.submit("search", (0, ranks + 2), words, exclusive=True), timeout=120)
    run.stop()
    return scratch.read()[:ranks, :each].T.ravel()[:vertices], event.microseconds


def _shares(edges: np.ndarray, ranks: int, each: int) -> np.ndarray:
    """A row for each core: where each of its vertices' edges begin, and then their targets."""
    places = edges[:, 0] % ranks * each + edges[:, 0] // ranks
    degrees = np.bincount(places, minlength=ranks * each).reshape(ranks, each)
    totals = degrees.sum(axis=1)
    if (words := (SCRATCH_WORDS + 1) * each + totals.max()) > MOST_WORDS:
        raise ValueError(
            f"the graph is too large: one core would hold {each:,} vertices and {totals.max():,} "
            f"edges, which is {words:,} words of L1, and the most is {MOST_WORDS:,}"
        )
    shares = np.zeros((120, each + 1 + totals.max()), np.uint32)
    shares[:ranks, 1 : each + 1] = degrees.cumsum(axis=1)
    targets = edges[np.argsort(places, kind="stable"), 1]
    for rank, own in enumerate(np.split(targets, totals.cumsum()[:-1])):
        shares[rank, each + 1 : each + 1 + len(own)] = own
    return shares


def scipy_distances(vertices: int, edges: np.ndarray, root: int) -> np.ndarray:
    from scipy.sparse import csgraph, csr_matrix

    matrix = csr_matrix((np.ones(len(edges)), edges.T), shape=(vertices, vertices))
    found = csgraph.shortest_path(matrix, method="D", unweighted=True, indices=root)
    return np.where(np.isfinite(found), found, -1).astype(int)


def star(leaves: int) -> Graph:
    edges = np.stack([np.zeros(leaves, int), np.arange(1, leaves + 1)], axis=1)
    return Graph([str(vertex) for vertex in range(leaves + 1)], edges)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--root", help="a vertex as the file names it; by default the first")
    parser.add_argument("--directed", action="store_true", help="follow edges only forwards")
    parser.add_argument("--list", action="store_true", help="print each vertex and its distance")
    options = parser.parse_args()
    try:
        graph = read_graph(options.file) if options.file else star(20_000)
        if options.root is not None and options.root not in graph.names:
            raise ValueError(
                f"there is no vertex {options.root!r}; the first is {graph.names[0]!r}"
            )
        root = 0 if options.root is None else graph.names.index(options.root)
        both_ways = graph.symmetric or not options.directed
        edges = np.concatenate([graph.edges, graph.edges[:, ::-1]]) if both_ways else graph.edges
        with km.Session() as session:
            distances, microseconds = search(session, len(graph.names), edges, root)
    except (OSError, ValueError) as error:
        parser.exit(1, f"bfs: {error}\n")

    reached = distances[distances >= 0]
    print(
        f"{len(graph.names)} vertices, {len(graph.edges)} edges: {microseconds:.0f} us of card time"
    )
    print(
        f"{len(reached)} reached from {graph.names[root]}, the furthest at distance {reached.max()}"
    )
    if options.list:
        for name, distance in zip(graph.names, distances, strict=True):
            print(f"{name}\t{distance if distance >= 0 else 'unreachable'}")
    try:
        wrong = np.count_nonzero(distances != scipy_distances(len(graph.names), edges, root))
    except ImportError:
        print("not checked: SciPy is not installed")
        return 0
    print(f"{wrong} distances differ from SciPy's" if wrong else "every distance equals SciPy's")
    return int(wrong != 0)


if __name__ == "__main__":
    sys.exit(main())
