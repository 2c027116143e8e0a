"""The mistakes that are made in a Blackhole kernel's text, for tt-metal's calls in both styles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_BALANCED = r"(?:[^();]|\((?:[^();]|\((?:[^();]|\([^();]*\))*\))*\))*"
_STATEMENT = re.compile(
    rf"^ *(?P<whole>(?:(?P<object>\w+)\.(?:template )?)?(?P<name>\w+)(?P<template><[^;()]*>)?"
    rf"\((?P<arguments>{_BALANCED})\);)",
    re.MULTILINE,
)
_ON_BUFFER = re.compile(r"(cb_)?(wait_front|pop_front|reserve_back|push_back)")
_BARRIER = re.compile(r"(noc_)?async_(read_barrier|write_barrier|writes_flushed|atomic_barrier)")
_TRANSFER = re.compile(r"(noc_)?async_(read|write)(_multicast)?")
_INIT = re.compile(r"\w+_init(_short|_common)?")
_OTHER_STEP = re.compile(r"tile_regs_\w+|compute_kernel_hw_startup|\w+_uninit|\w*reconfig\w*")
_RESET = re.compile(r"(noc_semaphore_)?set")
_SIGNAL = re.compile(r"up|wait|wait_min|noc_semaphore_(inc|wait|wait_min)")
_OTHER_BARRIERS = {
    "read_barrier": ["write_barrier"],
    "write_barrier": ["read_barrier", "writes_flushed"],
    "writes_flushed": ["read_barrier"],
    "atomic_barrier": ["write_barrier"],
}
#: The least by which the NoC lets a size change.
_STEP_BYTES = 16


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    text: str
    object: str
    name: str
    template: str
    arguments: tuple[str, ...]

    def changed(self, name: str = "", owner: str = "", **arguments: str) -> str:
        """Its text, with another name, object, or arguments `first`, `third` or `last`."""
        words = list(self.arguments)
        for place, word in arguments.items():
            words[{"first": 0, "third": 2, "last": -1}[place]] = word
        head = f"{owner or self.object}." if self.object else ""
        return f"{head}{name or self.name}{self.template}({', '.join(words)});"


@dataclass(frozen=True)
class Change:
    kind: str
    #: Each statement that changes, with its new text.
    edits: tuple[tuple[Statement, str], ...]

    def line_in(self, text: str) -> int:
        return text.count("\n", 0, self.edits[0][0].start) + 1

    def applied_to(self, text: str) -> str:
        for statement, new in sorted(self.edits, key=lambda edit: -edit[0].start):
            text = text[: statement.start] + new + text[statement.end :]
        return text

    def __str__(self) -> str:
        statement, new = self.edits[0]
        return " ".join(f"{self.kind}: {statement.text} -> {new}".split())


def _split(arguments: str) -> tuple[str, ...]:
    words, depth = [""], 0
    for letter in arguments:
        depth += (letter in "({") - (letter in ")}")
        if letter == "," and depth == 0:
            words.append("")
        else:
            words[-1] += letter
    return tuple(word.strip() for word in words if word.strip())


def _statements(text: str) -> list[Statement]:
    # Comments become spaces, so that every offset stays.
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", lambda comment: re.sub(".", " ", comment[0]), text)
    return [
        Statement(
            *found.span("whole"),
            found["whole"],
            found["object"] or "",
            found["name"],
            found["template"] or "",
            _split(found["arguments"]),
        )
        for found in _STATEMENT.finditer(code)
        if "#" not in found["whole"] and code[: found.start()].rstrip()[-1:] not in "=,(\\"
    ]


def _buffer_of(statement: Statement) -> str:
    return statement.object or statement.arguments[0]


def _is_in_scope(text: str, earlier: Statement, later: Statement) -> bool:
    """Whether every name of the earlier one can be used in the later."""
    between, depth = text[earlier.end : later.start], 0
    for letter in between:
        depth += (letter == "{") - (letter == "}")
        if depth < 0:
            return False
    return not re.search(r"#\s*(else|elif|endif)", between)


def _changes_of(text: str, earlier: list[Statement], own: Statement) -> Iterator[tuple[str, str]]:
    """The kind, and the new text."""
    name = own.name
    kinds = (_ON_BUFFER, _BARRIER, _INIT, _OTHER_STEP, _RESET, _SIGNAL)
    if any(kind.fullmatch(name) for kind in kinds):
        yield "removed", ";"
    if _ON_BUFFER.fullmatch(name) and own.arguments:
        for sign in "+-":
            yield "count", own.changed(last=f"({own.arguments[-1]}) {sign} 1")
        others = [
            _buffer_of(other)
            for other in earlier
            if _ON_BUFFER.fullmatch(other.name)
            and other.arguments
            and bool(other.object) == bool(own.object)
            and _buffer_of(other) != _buffer_of(own)
            and _is_in_scope(text, other, own)
        ]
        for other in others[-1:]:
            yield "buffer", own.changed(owner=other) if own.object else own.changed(first=other)
    elif name.endswith(("wait", "wait_min")) and own.arguments:
        yield "count", own.changed(last=f"({own.arguments[-1]}) - 1")
    elif barrier := _BARRIER.fullmatch(name):
        for other in _OTHER_BARRIERS[barrier[2]] if not own.template else []:
            yield "barrier", own.changed(name.replace(barrier[2], other))
    elif _TRANSFER.fullmatch(name) and len(own.arguments) >= 3:
        for sign in "+-":
            yield "size", own.changed(third=f"({own.arguments[2]}) {sign} {_STEP_BYTES}")
    elif _INIT.fullmatch(name):
        yield (
            "init",
            "sin_tile_init();"
            if not own.arguments
            else f"tilize_init({own.arguments[0]}, 1, {own.arguments[0]});",
        )


def changes_in(text: str) -> Iterator[Change]:
    statements = _statements(text)
    for index, own in enumerate(statements):
        for kind, new in _changes_of(text, statements[:index], own):
            yield Change(kind, ((own, new),))
        for neighbour in (
            statements[max(index - 1, 0) : index + 2] if _RESET.fullmatch(own.name) else []
        ):
            first, second = sorted((own, neighbour), key=lambda each: each.start)
            if _SIGNAL.fullmatch(neighbour.name) and not re.search(
                "[{};#]", text[first.end : second.start]
            ):
                yield Change("moved", ((own, neighbour.text), (neighbour, own.text)))


def with_includes(text: str) -> str:
    """A kernel that can also call the inits which take the place of its own. No line moves."""
    headers = ["api/compute/tilize.h", "api/compute/eltwise_unary/trigonometry.h"]
    includes = "".join(f'#include "{header}"\n' for header in headers)
    return f"#ifdef COMPILE_FOR_TRISC\n{includes}#endif\n#line 1\n{text}"
