"""Tables for a notebook. They have no colours or style sheets, and so suit any theme."""

import html
import itertools
from collections.abc import Iterable, Sequence

from sunfleck._text import printable

MOST_ROWS = 30
LONGEST_TEXT = 2000


class Code(str):
    """A text to be set as source code."""


class Strong(str):
    """A text to be set in bold."""


#: Several texts stand one below the other.
Cell = str | Sequence[str]


def _markup(text: str) -> str:
    kept = text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
    escaped = html.escape("\n".join(map(printable, kept.split("\n"))))
    if isinstance(text, Code):
        return f"<code>{escaped}</code>"
    return f"<b>{escaped}</b>" if isinstance(text, Strong) else escaped


def _row(tag: str, cells: Sequence[Cell], alignments: str) -> str:
    styles = {"<": "left;white-space:pre-wrap", ">": "right;white-space:nowrap"}
    parts = []
    for cell, alignment in zip(cells, alignments, strict=True):
        lines = map(_markup, [cell] if isinstance(cell, str) else filter(None, cell))
        style = f"vertical-align:top;max-width:none;text-align:{styles[alignment]}"
        parts.append(f'<{tag} style="{style}">{"<br>".join(lines)}</{tag}>')
    return f"<tr>{''.join(parts)}</tr>"


def table(head: Sequence[str], rows: Iterable[Sequence[Cell]], alignments: str) -> str:
    """Of the first MOST_ROWS rows. `alignments` has a < or a > for each column."""
    body = "".join(_row("td", row, alignments) for row in itertools.islice(rows, MOST_ROWS))
    return body and (
        f'<table style="margin-left:0;table-layout:auto"><thead>{_row("th", head, alignments)}'
        f"</thead><tbody>{body}</tbody></table>"
    )


def paragraph(text: str) -> str:
    return text and f"<p>{_markup(text)}</p>"


def left_out(count: int, remark: str = "") -> str:
    """What to say below the first MOST_ROWS of `count` rows."""
    return f"and {count - MOST_ROWS:,} more{remark}; print() shows all" if count > MOST_ROWS else ""


def output(*parts: str) -> str:
    # The classes keep MathJax 2 and 3 from taking what stands between two $ for a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
