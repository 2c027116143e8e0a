"""Finds the functions in the preprocessed headers of device/."""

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
COMPUTE_DEFINES = ["COMPILE_FOR_TRISC", "TRISC_UNPACK", "TRISC_MATH", "TRISC_PACK"]
_NOISE = re.compile(r"^#.*$|__attribute__\(\(.*?\)\)+", re.MULTILINE)
_SCOPE = re.compile(r'(?:inline )?(namespace|class|struct|extern(?= "C))\s*([\w:]*\w|)')


@dataclass(frozen=True)
class Declaration:
    scope: tuple[str, ...]  # Its namespaces and classes, outermost first.
    header: str
    head: str  # All before the body.
    body: str | None  # None if it is defined elsewhere.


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


def preprocessed(headers: list[str], defines: list[str]) -> str:
    source = "".join(f'#include "{header}"\n' for header in headers)
    flags = [f"-D{name}" for name in defines]
    command = ["c++", "-std=c++20", "-E", "-CC", f"-I{DEVICE}", *flags, "-x", "c++", "-"]
    text = subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout
    # Strings stay, and so do the comments that are a single word.
    pieces = r'("(?:\\.|[^"\\\n])*"|/\*\w+\*/)|//[^\n]*|/\*.*?\*/'
    return re.sub(pieces, lambda piece: piece[1] or "", text, flags=re.DOTALL)


def declarations(text: str) -> Iterator[Declaration]:
    """What the headers under device/ declare in namespaces, and in the public parts of classes."""
    marks = re.compile(r'^# \d+ "(.*)".*$|\b(public|protected|private):(?!:)|[({};]', re.MULTILINE)
    scope: list[str] = []
    is_public = [True]  # At the top, and then in each scope.
    file = Path()
    start = at = 0
    while mark := marks.search(text, at):
        at = mark.end()
        if mark[1] is not None:
            file = Path(mark[1])
            continue
        if mark[0] == "(":
            at = closing(text, mark.start()) + 1
            continue
        head = _NOISE.sub("", text[start : mark.start()]).strip()
        if mark[2]:
            is_public[-1] = mark[2] == "public"
        elif mark[0] == "}":
            scope.pop()
            is_public.pop()
        elif mark[0] == "{" and (opened := _SCOPE.match(_split_template(head)[1])):
            scope.append(opened[2])
            is_public.append(opened[1] != "class")
        else:
            body = None
            if mark[0] == "{":
                at = closing(text, mark.start()) + 1
                body = _NOISE.sub("", text[mark.end() : at - 1])
            if all(is_public) and DEVICE in file.parents:
                yield Declaration(tuple(scope), str(file.relative_to(DEVICE)), head, body)
        start = at


def function_name(declaration: Declaration) -> str | None:
    """None for an operator, a constructor, and whatever is no function."""
    head = _split_template(declaration.head)[1]
    named = re.match(r"(?!,|using |friend |.*\boperator\b)[^=(]*[\s*&](\w+)\(", head)
    return named[1] if named and named[1] not in declaration.scope else None


def _split_template(head: str) -> tuple[str, str]:
    """The template's parameters, and the rest."""
    if not head.startswith("template"):
        return "", head
    end = closing(head, head.index("<"))
    return head[head.index("<") + 1 : end], head[end + 1 :].strip()


def _calls_in(text: str) -> Iterator[Call]:
    """The functions that are defined outside classes, in no namespace or in ckernel."""
    for each in declarations(text):
        is_function = each.head.endswith(")") and "= requires" not in each.head
        if is_function and each.body is not None and each.scope in ((), ("ckernel",)):
            yield _call(each.head, each.header, each.body)


def _call(head: str, header: str, body: str) -> Call:
    template, head = _split_template(head)
    declaration, arguments = head[:-1].split("(", 1)
    given = [name for name in _names(template) if name not in re.findall(r"\w+", arguments)]
    return Call(declaration.split()[-1], header, given, _names(arguments), body)


@functools.cache
def mover_calls() -> list[Call]:
    return list(_calls_in(preprocessed(MOVER_HEADERS, ["COMPILE_FOR_BRISC"])))


@functools.cache
def compute_calls() -> list[Call]:
    """Each body has the parts of all three CPUs."""
    return list(_calls_in(preprocessed(COMPUTE_HEADERS, COMPUTE_DEFINES)))
