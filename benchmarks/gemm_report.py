"""The tables and the plot of bench_gemm.py."""

from __future__ import annotations

import os
import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import gemm_peers

DOCS = Path(__file__).resolve().parents[1] / "docs"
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

    cpus = len(os.sched_getaffinity(0))
    isa = os.environ.get("SUNFLECK_ISA")
    setting = f" with SUNFLECK_ISA={isa}" if isa else ""
    return (
        f"Measured on {cpus} CPUs of an {_processor()}{setting},\n"
        f"against {' and '.join(rows[0].peers)}.\n"
        f"Other programs took {disturbance:.0%} of the CPUs meanwhile.\n\n"
        + _table(["Type", "Geometric mean", "Worst", "Worst shape, threads"], map(cells, types))
    )


def _details(rows: list[Row], types: list[str]) -> str:
    def cells(row: Row) -> list[str]:
        peers = (f"{row.peer(library):.0f}" for library in PEERS)
        return [row.shape, str(row.threads), *peers, *(f"{row.ratio(t):.2f}x" for t in types)]

    header = ["M x N x K", "Threads", *(f"{library}, GFLOP/s" for library in PEERS), *types]
    return _table(header, map(cells, rows))


def _plot(rows: list[Row], types: list[str], path: Path) -> None:
    gemm_peers.install("matplotlib")
    import matplotlib
    from matplotlib.figure import Figure

    counts = sorted({row.threads for row in rows})
    figure = Figure(figsize=(9, 1.6 + 2.3 * len(counts)), layout="constrained")
    panels = figure.subplots(len(counts), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, threads in zip(panels, counts, strict=True):
        chosen = [row for row in rows if row.threads == threads]
        for name, marker in zip(types, "osx^", strict=False):
            ratios = [row.ratio(name) for row in chosen]
            axes.plot([row.shape for row in chosen], ratios, marker, label=name)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set_yscale("log", base=2)
        axes.set_yticks([0.75, 1, 1.5, 2, 3, 4, 6, 8])
        axes.yaxis.set_major_formatter("{x:g}x")
        axes.grid(alpha=0.25)
        axes.set_title(f"{threads} thread{'s' if threads > 1 else ''}", loc="left")
    panels[-1].set_xlabel("M x N x K")
    for label in panels[-1].get_xticklabels():
        label.set(rotation=45, horizontalalignment="right")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    figure.supylabel("Speed over the faster peer's float32")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sunfleck"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def write_docs(rows: list[Row], types: list[str], heading: str) -> None:
    page = DOCS / "performance.md"
    before, _, rest = page.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise SystemExit(f"{page} must have the lines {BEGIN} and {END}")
    _plot(rows, types, DOCS / "matmul-speed.svg")
    picture = "![The speed of each type at each shape, over the faster peer's](matmul-speed.svg)"
    parts = [BEGIN, heading, picture, _details(rows, types), END]
    page.write_text(before + "\n\n".join(parts) + after)
