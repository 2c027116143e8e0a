"""The tables of docs/kernel-api.md, from the headers of device/."""

import re
from collections import defaultdict

from references.readers.calls import (
    COMPUTE_HEADERS,
    DEVICE,
    Call,
    closing,
    compute_calls,
    mover_calls,
    split_at_commas,
)
from references.readers.vendor import ELSEWHERE, vendor_calls


def _is_ignored(argument: str, call: Call, calls: list[Call]) -> bool:
    """Whether the body never uses it, but to hand it to calls that ignore it too."""
    if argument == "...":
        return "..." not in call.body
    # A core's coordinates are the same on both NoCs.
    body = re.sub(r'"[^"]*"|my_[xy]\[noc\]', "", call.body)
    uses = len(re.findall(rf"(?<![.\w]){argument}\b", body))
    for use in re.finditer(r"(?<![.\w])(\w+)(?:<[\w, ]*>)?\(", body):
        given = split_at_commas(body[use.end() : closing(body, use.end() - 1)])
        fitting = [
            other
            for other in calls
            if other.name == use[1] and other is not call and len(other.arguments) >= len(given)
        ]
        if fitting and argument in given:
            callee = min(fitting, key=lambda other: len(other.arguments))
            uses -= sum(
                value == argument and _is_ignored(name, callee, calls)
                for value, name in zip(given, callee.arguments, strict=False)
            )
    return uses == 0


def _row(call: Call, calls: list[Call]) -> str:
    """All but the call's name."""
    template = f"<{', '.join(call.template_arguments)}>" if call.template_arguments else ""
    every = call.template_arguments + call.arguments
    ignored = [f"`{name}`" for name in every if _is_ignored(name, call, calls)]
    if "is_approximate(" in call.body:
        mode = " and a leading `VectorMode`" * ("leading_faces(" in call.body)
        ignored.insert(0, "`...` but the flag for approximation" + mode)
    does_nothing = not re.sub(r'asm volatile\(""[^)]*\);', "", call.body).strip()
    support = "no effect" if does_nothing else "modelled"
    return f"`{template}({', '.join(call.arguments)})` | {support} | {', '.join(ignored)}"


def _table(shown: list[Call], calls: list[Call], by_header: bool = True) -> str:
    vendor = set().union(*vendor_calls().values())
    rows: dict[tuple[str, str], list[str]] = defaultdict(list)
    for call in shown:
        mark = "" if call.name in vendor else "†"
        rows[call.header if by_header else "", _row(call, calls)].append(f"`{call.name}`{mark}")
    lines = ["| Calls | Arguments | Support | Ignored |", "|---|---|---|---|"]
    headers = list(dict.fromkeys(header for header, _ in rows))
    for header in headers:
        if header.startswith(("api/compute/", "api/debug/")):
            lines.append(f"| **{header.removeprefix('api/')}** | | | |")
        lines += [
            f"| {', '.join(names)} | {row} |" for (own, row), names in rows.items() if own == header
        ]
    return "\n".join(lines)


def refused_calls() -> dict[str, list[str]]:
    """By the header of tt-metal that has them."""
    refused = {}
    for header, names in vendor_calls().items():
        ours = {call.name for call in (mover_calls() if "dataflow" in header else compute_calls())}
        if header != ELSEWHERE and (lacking := [name for name in names if name not in ours]):
            refused[header] = lacking
    return refused


def _refused_table() -> str:
    lines = ["| Header under `api/` | Refused calls |", "|---|---|"]
    for header, names in refused_calls().items():
        mark = "" if (DEVICE / header).exists() else "‡"
        calls = ", ".join(f"`{name}`" for name in names)
        lines.append(f"| `{header.removeprefix('api/')}`{mark} | {calls} |")
    return "\n".join(lines)


def _is_of_the_vector_unit(header: str) -> bool:
    return bool(re.search(r'/(compute_vector|vector_call)\.h"', (DEVICE / header).read_text()))


def blocks() -> dict[tuple[str, str], str]:
    movers, compute = mover_calls(), compute_calls()
    shared = {call.header for call in movers} & {call.header for call in compute}
    vector = [call for call in compute if _is_of_the_vector_unit(call.header)]
    tables = {
        "common": _table([call for call in movers if call.header in shared], movers),
        "dataflow": _table([call for call in movers if call.header not in shared], movers),
        "compute": _table(
            [call for call in compute if call.header in COMPUTE_HEADERS and call not in vector],
            compute,
        ),
        "vector": _table(vector, compute, by_header=False),
        "refused": _refused_table(),
    }
    return {("kernel-api", name): table for name, table in tables.items()}
