"""How the islands of a session are linked."""

from _sunfleck_native import _blackhole

__all__ = ["Graph", "line_pairs"]


def line_pairs(count: int) -> list[tuple[int, int]]:
    """For `Session(graph=)`: each island is linked to the next."""
    return [(island, island + 1) for island in range(count - 1)]


class Graph:
    """A session's islands, and their flat ranks."""

    def __init__(self, native: _blackhole.Session) -> None:
        self._groups = native.islands()
        self._neighbours = [native.neighbours(island) for island in range(len(self._groups))]
        self.islands = len(self._groups)
        self.ranks = native.ranks()

    def first(self, island: int) -> int:
        return self._groups[island][0]

    def count(self, island: int) -> int:
        return self._groups[island][1]

    def neighbours(self, island: int) -> list[int]:
        return list(self._neighbours[island])

    def core_of(self, rank: int) -> tuple[int, int]:
        """Its island, and its core there."""
        for island, (first, count) in enumerate(self._groups):
            if first <= rank < first + count:
                return island, rank - first
        raise ValueError(f"rank {rank} is not one of {self.ranks}")
