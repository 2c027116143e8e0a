"""Commands and small computations that start when those before them are done."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import raw_bytes
from _sunfleck_native.coerce import whole
from komorebi.engines._code import (
    Builder,
    Code,
    Operand,
    Register,
    deadline_of,
    register_of,
    word_of,
)
from komorebi.engines._results import NO_NODE
from komorebi.layout import Group

__all__ = ["NO_NODE", "CpuNode", "Fault", "Graph", "Node", "check"]

# The upload format, and the reasons of an EngineError that only a graph has.
HEADER = struct.Struct("<12I16x")
HEADER_FIELDS = (
    "magic",
    "version",
    "node_count",
    "edge_count",
    "op_count",
    "command_count",
    "req",
    "again_register",
    "max_runs",
    "deadline_microseconds",
    "step_limit",
    "flags",
)
NODE_BYTES = 16
LINE = 64
ERROR_NODE, ERROR_EDGE = 12, 13


class Fault(NamedTuple):
    reason: int
    node: int


def check(data: bytes) -> Fault | None:
    """What is first wrong with an encoded graph."""
    damage = _blackhole.check_upload(raw_bytes(data, "data").tobytes())
    return None if damage is None else Fault(*damage)


class Node:
    """A node of a graph. Its `index` is the `node` of results and errors."""

    def __init__(self, native: _blackhole.Node) -> None:
        self._node = native
        self.index = native.index

    def __index__(self) -> int:
        return self.index

    def __repr__(self) -> str:
        return f"node {self.index}"


class CpuNode(Node, Code):
    """A node of operations, of which it needs at least one."""

    def __init__(self, native: _blackhole.CpuNode) -> None:
        super().__init__(native.node())
        self._native = native


_After = Iterable[Node] | Node


def _optional(register: Register | None) -> _blackhole.Register | None:
    return None if register is None else register_of(register)


def _when(after: _After, skip_if_zero: Register | None) -> _blackhole.When:
    nodes = list(after) if isinstance(after, Iterable) else [after]
    if not all(isinstance(node, Node) for node in nodes):
        raise TypeError(f"after holds nodes of this graph, not {after!r}")
    return _blackhole.When([node._node for node in nodes], _optional(skip_if_zero))


class Graph(Builder[_blackhole.Graph]):
    """At most 256 nodes, run in up to `max_runs` rounds on 16 registers.

    A node starts after the (at most 4) nodes in `after`, and counts as done at once if its
    `skip_if_zero` register is 0. `deadline_microseconds` is for each command; 0 means the load's.
    """

    def __init__(
        self,
        deadline_microseconds: float = 0,
        max_runs: int = 1,
        step_limit: int = 4096,
        req: int = 1,
        keep: bool = False,
        *,
        deadline_us: float | None = None,
    ) -> None:
        limits = whole(max_runs, "max_runs"), whole(step_limit, "step_limit")
        deadline = deadline_of(deadline_microseconds, deadline_us)
        super().__init__(_blackhole.Graph(deadline, *limits, whole(req, "req"), bool(keep)))

    @property
    def max_runs(self) -> int:
        return self._native.options()[1]

    @property
    def step_limit(self) -> int:
        return self._native.options()[2]

    @property
    def keep(self) -> bool:
        return self._native.options()[4]

    def bindings(self, *names: str) -> Any:
        """Registers whose values are given at every run: one, or a tuple for several names."""
        if not all(isinstance(name, str) for name in names):
            raise TypeError(f"the names of bindings are strings, not {names!r}")
        self._require_registers(len(names))
        registers = tuple(self._wrap(self._native.binding(name)) for name in names)
        return registers[0] if len(registers) == 1 else registers

    @property
    def again(self) -> Register:
        """If this register is not 0 at the end of a round, another round starts."""
        return self._wrap(self._native.again())

    def command(
        self,
        handler: int,
        group: Sequence[Operand] | Group | None = None,
        count: Operand | None = None,
        args: Iterable[Operand] = (),
        after: _After = (),
        result: Register | None = None,
        exclusive: bool = False,
        skip_if_zero: Register | None = None,
    ) -> Node:
        """A command for `group`, or queued for `count` cores. `result` gets its result word."""
        call = self._call(handler, group, count, args, exclusive)
        return Node(self._native.command(call, _when(after, skip_if_zero), _optional(result)))

    def cpu(self, after: _After = (), skip_if_zero: Register | None = None) -> CpuNode:
        return CpuNode(self._native.cpu(_when(after, skip_if_zero)))

    def join(self, after: _After = (), skip_if_zero: Register | None = None) -> Node:
        """A node with no work."""
        return Node(self._native.join(_when(after, skip_if_zero)))

    def binding_values(self, /, **values: int) -> list[int]:
        """The first values of the registers, for `Run.start`. Every binding must be named."""
        return self._named_values(values)

    def _named_values(self, values: Mapping[str, int]) -> list[int]:
        return self._native.binding_values(
            {str(name): word_of(value, f"binding {name!r}") for name, value in values.items()}
        )
