"""The CPUs that are loaded, on either machine."""

import json
from typing import Any

import gdb

from . import board

#: What a user may call a CPU, and the CPUs that each name stands for.
NAMES = {
    **{name: {name} for name in ("reader", "writer", "unpack", "math", "pack")},
    "compute": {"unpack", "math", "pack"},
    "cube": {"cube"},
    "vector": {"vector", "vector0", "vector1"},
    **{name: {name} for name in ("vector0", "vector1")},
    "x280": {f"x280_{number}" for number in range(4)},
    **{f"x280_{number}": {f"x280_{number}"} for number in range(4)},
}


class Cpu:
    """`facts` do not change while it is loaded; `cpu["name"]` reads a live field."""

    def __init__(self, facts: dict[str, Any]) -> None:
        self.facts = facts
        self.name: str = facts["cpu"]
        self.is_ascend: bool = facts["machine"] == "ascend"

    def __getitem__(self, field: str) -> int:
        return board.value_of(self.facts[field])

    def __str__(self) -> str:
        return f"{self.home}, {self.name}"

    @property
    def core(self) -> int | None:
        """As findings number it: on Ascend, the block that it runs. None for an X280's."""
        if not self.is_ascend:
            return self.facts.get("core")
        block = self["block"]
        return int(block if block < self.facts["blocks"] else block - self.facts["block_step"])

    @property
    def home(self) -> str:
        return str(self.facts.get("thread") or f"core {self.core}")

    def is_in(self, state: str) -> bool:
        return bool(self["state"] == self.facts["states"][state])

    def has_on_stack(self, address: int) -> bool:
        return bool(self.facts["stack_bottom"] <= address <= self.facts["stack_top"])

    def siblings(self) -> list["Cpu"]:
        """The CPUs of its core, with itself."""
        window, core = self.facts.get("window"), self.core
        return [cpu for cpu in loaded() if cpu.facts.get("window") == window and cpu.core == core]


_loaded: dict[tuple[int, int], list[Cpu]] = {}


def loaded() -> list[Cpu]:
    now = board.current()
    if now is None:
        return []
    key = (gdb.selected_inferior().pid, now.edition)
    if key not in _loaded:
        found = [Cpu(json.loads(text)) for text in board.listings(now)]
        _loaded.clear()
        _loaded[key] = sorted(
            found, key=lambda cpu: (cpu.facts.get("core", 0), cpu.facts["number"])
        )
    return _loaded[key]


def running() -> Cpu | None:
    """The one whose fiber the selected thread is on."""
    if not (cpus := loaded()):
        return None
    stack_pointer = int(gdb.newest_frame().read_register("sp"))
    return next((cpu for cpu in cpus if cpu.has_on_stack(stack_pointer)), None)


def require_loaded() -> list[Cpu]:
    if not (cpus := loaded()):
        raise gdb.GdbError("no kernel is loaded now; stop in one first, with `sunfleck break`")
    return cpus


def require_name(name: str) -> str:
    if name not in NAMES:
        raise gdb.GdbError(f"there is no CPU named {name!r}; there are {', '.join(NAMES)}")
    return name


def of_core(core: int) -> list[Cpu]:
    if not (cpus := [cpu for cpu in require_loaded() if cpu.core == core]):
        raise gdb.GdbError(f"core {core} has no kernel now; `sunfleck where all` lists the cores")
    return cpus
