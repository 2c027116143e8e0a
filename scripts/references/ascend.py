"""The tables of docs/ascend.md: chips and costs, from their header."""

import re

from references.readers import ROOT
from references.readers.costs import cost_table
from references.readers.support import table

COSTS = "src/ascend/chip/costs.hpp"
CHIP = re.compile(r'Chip\{"(\w+)", (\d+), (\d+), (\d+)LL << 20, (\d+)LL << 30\}')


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
        ("ascend", "costs"): cost_table(COSTS),
    }
