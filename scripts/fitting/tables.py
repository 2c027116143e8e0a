"""The fitted constants, as the cost tables declare them."""

import re
from pathlib import Path
from typing import NamedTuple

SOURCES = Path(__file__).parents[2] / "src"
_FITTED = re.compile(r"(SUNFLECK_FITTED\((\w+), (\w+),\s+)([\d.'e]+)\)")


class Constant(NamedTuple):
    name: str
    value: float
    is_whole: bool

    def nearest(self, value: float) -> float:
        """What the table can hold."""
        return max(1, round(value)) if self.is_whole else float(f"{value:.4g}")


def _tables(machine: str) -> list[Path]:
    return sorted((SOURCES / machine).rglob("costs.hpp"))


def constants_of(machine: str) -> list[Constant]:
    return [
        Constant(name, float(value.replace("'", "")), kind != "double")
        for table in _tables(machine)
        for _, kind, name, value in _FITTED.findall(table.read_text())
    ]


def write(machine: str, values: dict[str, float]) -> None:
    def replace(match: re.Match[str]) -> str:
        return f"{match[1]}{values[match[3]]:g})" if match[3] in values else match[0]

    for table in _tables(machine):
        table.write_text(_FITTED.sub(replace, table.read_text()))
