"""Text for a terminal."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """With control characters spelt out, so that a user's name cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """`alignments` has a < or a > for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(map("{:{}{}}".format, row, alignments, widths)).rstrip() for row in cells
    )
