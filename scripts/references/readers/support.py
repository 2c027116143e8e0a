"""Tables of how each call is supported, judged from its definitions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from .calls import Declaration, function_name

MODELLED = "modelled"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def support_rows(group: str, support_by_name: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Names with the same support share a row. Only the first row says the group."""
    names = defaultdict(list)
    for name, support in support_by_name.items():
        names[support].append(name)
    ordered = sorted(names, key=lambda support: support != MODELLED)
    return [(group * (each == ordered[0]), as_code(names[each]), each) for each in ordered]


def overloads(found: Iterable[Declaration]) -> dict[tuple[str, str], list[Declaration]]:
    """By scope and name."""
    functions = defaultdict(list)
    for declaration in found:
        if name := function_name(declaration):
            functions["::".join(declaration.scope), name].append(declaration)
    return functions


def _only_refuses(form: Declaration) -> bool:
    return bool(re.match(r"\s*detail::(refuse_|reject\(\")", form.body or ""))


def support_of(forms: Sequence[Declaration]) -> str:
    """Of a C++ function. Overloads that only refuse are for the forms of other chips."""
    working = [form for form in forms if not _only_refuses(form)]
    if not working:
        return "refused if run"
    bodies = [form.body for form in working if form.body is not None]
    if bodies and all(re.fullmatch(r"\s*(return (0|ACL_SUCCESS);\s*)?", body) for body in bodies):
        return "no effect"
    refused = dict.fromkeys(re.findall(r'refuse_unmodelled\("([^"]+)"', "".join(bodies)))
    if refused and not re.search(r"issue\(|set_register\(", "".join(bodies)):
        return f"no effect; refused if run: {' and '.join(refused)}"
    heads = "".join(form.head for form in working)
    unnamed = dict.fromkeys(re.findall(r"/\*(\w+)\*/", heads))
    ignored = [name for name in unnamed if not re.search(rf" {name}\b", heads)]
    notes = [f"ignores {as_code(ignored)}"] if ignored else []
    notes += [f"refused if run: {case}" for case in refused]
    return "; ".join([MODELLED, *notes]).replace("<", "&lt;")
