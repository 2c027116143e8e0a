"""What `time_matmul` returns, on either software machine. All times are modelled microseconds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from sunfleck import _html


class Span(NamedTuple):
    """An instruction at work, or a pipe held up by a wait."""

    core: int
    pipe: str
    name: str
    waits: bool
    file: str
    line: int
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class MatmulReport:
    """The result of a matmul, and the time that the card would take for it."""

    output: NDArray[Any] = field(repr=False)
    #: The whole run, with the cost of starting it.
    microseconds: float
    #: For each pipe, the time that it had work in flight, as the mean over the cores.
    busy: Mapping[str, float]
    #: The chip that was modelled.
    chip: str = ""
    #: Each core's own time.
    core_microseconds: Sequence[float] = field(default=(), repr=False)
    #: Bytes moved to and from global memory: "read", "read_from_l2" and "written".
    traffic: Mapping[str, int] = field(default_factory=dict, repr=False)
    #: The earliest spans, if they were asked for, and how many more there were.
    timeline: Sequence[Span] = field(default=(), repr=False)
    timeline_left_out: int = field(default=0, repr=False)

    def __str__(self) -> str:
        lines = (
            f"  {pipe:<11} busy {time:9.1f} us {time / self.microseconds:5.0%}"
            for pipe, time in self._pipes()
        )
        return "\n".join([self._heading(), *lines])

    def _repr_html_(self) -> str:
        rows = (
            [pipe, f"{time:.1f}", f"{time / self.microseconds:.0%}"] for pipe, time in self._pipes()
        )
        return _html.output(
            _html.paragraph(_html.Strong(self._heading())),
            _html.table(["", "us busy", "share"], rows, "<>>"),
        )

    def _heading(self) -> str:
        cores = f" on {len(self.core_microseconds)} cores" if self.core_microseconds else ""
        chip = f" of a {self.chip}" if self.chip else ""
        return f"{self.microseconds:.1f} us modelled{cores}{chip}"

    def _pipes(self) -> list[tuple[str, float]]:
        """Those that had work, the busiest first."""
        return sorted((item for item in self.busy.items() if item[1] > 0), key=lambda x: -x[1])
