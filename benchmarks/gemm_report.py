"""The rows that bench_gemm.py prints, and their summary for docs/performance.md."""

from __future__ import annotations

import os
import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
BEGIN, END = "<!-- bench_gemm.py writes from here -->", "<!-- to here -->"
PEERS = ("OpenBLAS", "oneDNN")


@dataclass
class Row:
    shape: str
    threads: int
    speeds: dict[str, float]  # GFLOP/s
    peers: list[str]

    def peer(self, library: str) -> float:
        """The speed of the library's faster routine, or 0 if it did not run."""
        return max((v for name, v in self.speeds.items() if name.startswith(library)), default=0)

    def ratio(self, name: str) -> float:
        return self.speeds[name] / max(map(self.peer, PEERS))

    def __str__(self) -> str:
        cells = (
            f"{name} {speed:5.1f}"
            + ("" if name.startswith(PEERS) else f" ({self.ratio(name):.2f}x)")
            for name, speed in self.speeds.items()
        )
        return f"{self.shape:>16} on {self.threads}: " + "  ".join(cells)


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _processor() -> str:
    fields = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in fields:
        return os.uname().machine
    return (
        f"{fields['model name']} (family {fields.get('cpu family')}, model {fields.get('model')})"
    )


def summary(rows: list[Row], types: list[str], disturbance: float) -> str:
    """`disturbance` is the share of the CPUs that other programs took during the run."""

    def cells(name: str) -> list[str]:
        worst = min(rows, key=lambda row: row.ratio(name))
        mean = statistics.geometric_mean(row.ratio(name) for row in rows)
        where = f"{worst.shape} on {worst.threads}"
        return [name, f"{mean:.2f}x", f"{worst.ratio(name):.2f}x", where]

    shapes = {row.shape for row in rows}
    threads = dict.fromkeys(str(row.threads) for row in rows)
    best = [max(map(row.peer, PEERS)) for row in rows]
    cpus = len(os.sched_getaffinity(0))
    isa = os.environ.get("SUNFLECK_ISA")
    setting = f" with SUNFLECK_ISA={isa}" if isa else ""
    return (
        f"Measured on {cpus} CPUs of an {_processor()}{setting},\n"
        f"against {' and '.join(rows[0].peers)},\n"
        f"over {len(shapes)} shapes on {' and '.join(threads)} threads.\n"
        f"The faster peer ran at {min(best):.0f} to {max(best):.0f} GFLOP/s.\n"
        f"Other programs took {disturbance:.0%} of the CPUs meanwhile.\n\n"
        + _table(["Type", "Geometric mean", "Worst", "Worst shape, threads"], map(cells, types))
    )


def write_docs(text: str) -> None:
    before, _, rest = PAGE.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise SystemExit(f"{PAGE} must have the lines {BEGIN} and {END}")
    PAGE.write_text(before + "\n\n".join([BEGIN, text, END]) + after)
