"""The tables of docs/ascend.md: chips and costs from their header, vector calls as built."""

import re
from collections.abc import Iterable, Sequence

from references.readers import ROOT
from references.readers.costs import cost_table

from _sunfleck_native import _matmul

COSTS = "src/ascend/chip/costs.hpp"
CHIP = re.compile(r'Chip\{"(\w+)", (\d+), (\d+), (\d+)LL << 20, (\d+)LL << 30\}')


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def blocks() -> dict[tuple[str, str], str]:
    header = (ROOT / COSTS).read_text()
    chips = CHIP.findall(header)
    if len(chips) != header.count("Chip{"):
        raise SystemExit(f"{COSTS}: write each chip in the form of the others")
    return {
        ("ascend", "chips"): table(
            ("Chip", "Cube cores", "MHz", "L2", "GM"),
            [
                (name, cores, f"{int(megahertz):,}", f"{l2} MiB", f"{hbm} GiB")
                for name, cores, megahertz, l2, hbm in sorted(chips)
            ],
        ),
        ("ascend", "vector-calls"): table(
            ("Call", "Result", "Types", "Cycles a repeat"),
            [
                (", ".join(f"`{name}`" for name in names.split()), *rest)
                for names, *rest in _matmul.ascend_vector_calls()
            ],
        ),
        ("ascend", "costs"): cost_table(COSTS),
    }
