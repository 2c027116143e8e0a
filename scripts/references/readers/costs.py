"""Turns a header of `constexpr` costs into a table."""

import re

from . import ROOT

_FITTED = re.compile(r"SUNFLECK_FITTED\((\w+), (\w+),\s+([^;]+)\);")
_ITEM = re.compile(
    r"^(?P<comment>(?://(?!/).*\n)+)"
    r"|^(?P<meaning>(?:///.*\n)*)(?:inline )?constexpr [\w:]+ (?P<name>\w+) =\s+(?P<value>[^;]+);"
    r"(?P<source>.*(?:\n +//.*)*)",
    re.MULTILINE,
)


def _prose(comment: str) -> str:
    return " ".join(re.sub(r"//+<?", " ", comment).split())


def cost_table(header: str) -> str:
    """A row for each constant in the header's namespaces, with its comments.

    A `//` comment on lines of its own heads the rows after it. A `///` comment before a constant
    and any comment after it are its note.
    """
    text = _FITTED.sub(r"constexpr \1 \2 = \3;", (ROOT / header).read_text())
    lines = ["| Constant | Value | Meaning and source |", "|---|--:|---|"]
    for item in _ITEM.finditer(text, text.index("\nnamespace ")):
        if item["comment"]:
            lines.append(f"| | | **{_prose(item['comment'])}** |")
        else:
            note = _prose(item["meaning"] + item["source"])
            lines.append(f"| `{item['name']}` | {item['value']} | {note} |")
    return "\n".join(lines)
