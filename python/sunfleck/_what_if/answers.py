"""What a process is asked to change, and what it answers: see src/host/what_if.hpp."""

from __future__ import annotations

import contextlib
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

#: The variable of the private setting.
VARIABLE = "SUNFLECK_WHAT_IF"

#: Runs the program with more variables in its environment. Returns why it failed, or "".
Program = Callable[[dict[str, str]], str]


@dataclass(frozen=True)
class Answer:
    """Of one run."""

    name: str
    #: Stands for the name in a request.
    key: int
    microseconds: float
    facts: dict[str, Any]

    @property
    def work(self) -> int | None:
        """A digest of the places in DRAM that it has touched, and of the amount of arithmetic."""
        return self.facts.get("work")

    @property
    def results(self) -> int | None:
        """A digest of the bytes that it has written to DRAM."""
        return self.facts.get("results")


@dataclass(frozen=True)
class Answers:
    """Of one execution of the program."""

    runs: list[Answer]
    failure: str

    @property
    def names(self) -> list[str]:
        return [run.name for run in self.runs]

    def microseconds(self, name: str | None = None) -> float:
        return sum(run.microseconds for run in self.runs if name in (None, run.name))


@contextlib.contextmanager
def asking(
    *, surveys: bool = False, key: int | None = None, change: Mapping[str, Any] | None = None
) -> Iterator[tuple[dict[str, str], Callable[[], list[Answer]]]]:
    """The variables that make `change` to the runs of that `key`, and what reads their answers."""
    with tempfile.NamedTemporaryFile(prefix="sunfleck-what-if-") as file:
        request = {"answers": file.name, "surveys": surveys, "key": key, "change": change or {}}
        yield {VARIABLE: json.dumps(request)}, lambda: _read(Path(file.name))


def ask(program: Program, **request: Any) -> Answers:
    """Executes the program. `request` is as for `asking`."""
    with asking(**request) as (variables, read):
        failure = program(variables)
        return Answers(read(), failure)


def _read(path: Path) -> list[Answer]:
    # What follows the last newline is from a process that was ended as it wrote.
    records = map(json.loads, path.read_bytes().split(b"\n")[:-1])
    return [Answer(each["name"], each["key"], each["microseconds"], each) for each in records]
