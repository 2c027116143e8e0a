"""Two cards with twice the work, against one: the sum of examples/cards."""

import sys

import numpy as np
from harness import best_seconds, peak_megabytes, report

import komorebi as km
from sunfleck import _examples

TILES_ON_A_CARD = 16_384


class Sum:
    def __init__(self, cards: int) -> None:
        session = km.Session(cards=range(cards), links=4 * (cards - 1))
        self.source = session.empty((cards * TILES_ON_A_CARD, 32, 32), "float32", "tile")
        ones = np.ones((256, 1024), np.float32)
        for first in range(0, self.source.pages, len(ones)):
            session.write(self.source, ones, first)
        self.total = session.empty((32, 32), "float32", "tile")
        self.run = session.load(_examples.load("cards").sum_program(self.source))

    def __call__(self) -> None:
        words = [self.source.address, self.source.pages, self.total.address]
        self.run.wait(self.run.submit("sum", args=words, exclusive=True))
        assert (self.run.session.read(self.total)[0].view(np.float32) == self.source.pages).all()


def main() -> None:
    one, two = best_seconds(Sum(1), Sum(2))
    detail = f"{two * 1e3:.0f} ms against {one * 1e3:.0f} ms"
    report(
        "two cards add twice the tiles: wall time over one card's",
        two / one,
        at_most=2.3,
        detail=detail,
    )
    one, two = (peak_megabytes(__file__, str(cards)) for cards in (1, 2))
    report(
        "the same: peak memory", two / one, at_most=2.3, detail=f"{two:.0f} MB against {one:.0f} MB"
    )


if __name__ == "__main__":
    Sum(int(sys.argv[1]))() if sys.argv[1:] else main()
