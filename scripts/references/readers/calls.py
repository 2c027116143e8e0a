"""Finds the kernel API's functions in the preprocessed headers of device/."""

import functools
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import ROOT

DEVICE = ROOT / "device"
MOVER_HEADERS = ["api/dataflow/dataflow_api.h"]
COMPUTE_HEADERS = [
    *sorted(str(path.relative_to(DEVICE)) for path in DEVICE.glob("api/compute/**/*.h")),
    "api/debug/dprint_tensix.h",
]


@dataclass(frozen=True)
class Call:
    name: str
    header: str
    template_arguments: list[str]  # Those that are not deduced; "..." for a pack.
    arguments: list[str]
    body: str


def closing(text: str, start: int) -> int:
    """Where the bracket at `start` closes."""
    pair = {"(": "()", "{": "{}", "<": "<>"}[text[start]]
    depth = 0
    for bracket in re.compile(f"[{pair}]").finditer(text, start):
        depth += 1 if bracket[0] == pair[0] else -1
        if depth == 0:
            return bracket.start()
    raise ValueError(f"this bracket never closes: {text[start : start + 80]}")


def split_at_commas(text: str) -> list[str]:
    """Commas in brackets and in strings do not count."""
    parts, depth = [""], 0
    for token in re.findall(r'"[^"]*"|.', text, re.DOTALL):
        depth += (token in ("(", "{")) - (token in (")", "}"))
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [" ".join(part.split()) for part in parts if part.strip()]


def _names(parameters: str) -> list[str]:
    """An unused parameter's name stands in a comment."""
    declared = (part.split("=")[0] for part in split_at_commas(parameters))
    return ["..." if "..." in part else re.findall(r"\w+", part)[-1] for part in declared]


def _preprocessed(headers: list[str], defines: list[str]) -> str:
    source = "".join(f'#include "{header}"\n' for header in headers)
    flags = [f"-D{name}" for name in defines]
    command = ["c++", "-std=c++20", "-E", "-CC", f"-I{DEVICE}", *flags, "-x", "c++", "-"]
    text = subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout
    # Strings stay, and so do the comments that are a single word.
    pieces = r'("(?:\\.|[^"\\\n])*"|/\*\w+\*/)|//[^\n]*|/\*.*?\*/'
    return re.sub(pieces, lambda piece: piece[1] or "", text, flags=re.DOTALL)


def _calls_in(text: str) -> Iterator[Call]:
    """The functions that are defined outside classes, in no namespace or in ckernel."""
    marks = re.compile(r'^# \d+ "(.*)".*$|[({};]', re.MULTILINE)
    namespaces: list[str] = []
    file = ""
    start = at = 0
    while mark := marks.search(text, at):
        at = mark.end()
        if mark[1] is not None:
            file = mark[1]
            continue
        if mark[0] == "(":
            at = closing(text, mark.start()) + 1
            continue
        head = re.sub(r"(?m)^#.*$|__attribute__\(\(\w+\)\)", "", text[start : mark.start()]).strip()
        if mark[0] == "}":
            namespaces.pop()
        elif mark[0] == "{" and head.startswith(("namespace", 'extern "C')):
            namespaces.append(head.split()[-1])
        elif mark[0] == "{":
            at = closing(text, mark.start()) + 1
            if (
                head.endswith(")")
                and "= requires" not in head
                and namespaces in ([], ["ckernel"])
                and DEVICE in Path(file).parents
            ):
                body = re.sub(r"(?m)^#.*$", "", text[mark.end() : at - 1])
                yield _call(head, str(Path(file).relative_to(DEVICE)), body)
        start = at


def _call(head: str, header: str, body: str) -> Call:
    template = ""
    if head.startswith("template"):
        end = closing(head, head.index("<"))
        template, head = head[head.index("<") + 1 : end], head[end + 1 :]
    declaration, arguments = head[:-1].split("(", 1)
    given = [name for name in _names(template) if name not in re.findall(r"\w+", arguments)]
    return Call(declaration.split()[-1], header, given, _names(arguments), body)


@functools.cache
def mover_calls() -> list[Call]:
    return list(_calls_in(_preprocessed(MOVER_HEADERS, ["COMPILE_FOR_BRISC"])))


@functools.cache
def compute_calls() -> list[Call]:
    """Each body has the parts of all three CPUs."""
    roles = ["COMPILE_FOR_TRISC", "TRISC_UNPACK", "TRISC_MATH", "TRISC_PACK"]
    return list(_calls_in(_preprocessed(COMPUTE_HEADERS, roles)))
