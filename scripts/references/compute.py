"""The tables of docs/compute.md: the vector unit's functions, and the units' costs."""

import re

from references.readers.calls import DEVICE, closing, compute_calls, split_at_commas
from references.readers.costs import cost_table

_STORES = {
    "kTruncate": "truncated",
    "kRound": "nearest even",
    "kRoundAway": "nearest, ties away",
    "kBits": "truncated",
}


def _vector_table() -> str:
    table = (DEVICE / "sunfleck_device/compute_vector_table.h").read_text().replace("\\\n", "\n")
    lines = [
        "| Calls | Results | Into a 16-bit Dst | Cycles | Approximate | Source of the cycles |",
        "|---|---|---|--:|--:|---|",
    ]
    rows: dict[str, list[str]] = {}
    for row in re.finditer(r"^ +ROW\(", table, re.MULTILINE):
        cells = split_at_commas(table[row.end() : closing(table, row.end() - 1)])
        function, _, store, error, cycles, approximate, source = cells
        calls = [call.name for call in compute_calls() if re.search(rf"\b{function}\b", call.body)]
        if not calls:
            raise ValueError(f"no call uses the row {function}")
        results = "exact" if float(error) == 0 else error
        cells = [results, _STORES[store], cycles, "" if approximate == cycles else approximate]
        rows.setdefault(" | ".join([*cells, source.strip('"')]), []).extend(calls)
    for cells_text, calls in rows.items():
        names = ", ".join(f"`{name.removesuffix('_tile')}`" for name in dict.fromkeys(calls))
        lines.append(f"| {names} | {cells_text} |")
    return "\n".join(lines)


def blocks() -> dict[tuple[str, str], str]:
    return {
        ("compute", "vector-functions"): _vector_table(),
        ("compute", "costs"): cost_table("src/blackhole/compute/costs.hpp"),
    }
