"""The tables of docs/ascendc-api.md, from the headers, the vector calls and the driver."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from references.readers import ROOT
from references.readers.calls import Declaration, closing, declarations, preprocessed
from references.readers.support import as_code, overloads, support_of, support_rows, table

from _sunfleck_native import _matmul

KERNEL_HEADERS = ["kernel_operator.h", "kernel_operator_list_tensor_intf.h"]
HOST_HEADERS = ["acl/acl.h", "tiling/platform/platform_ascendc.h"]
# What the functions of each header are for. Methods go by their class.
TOPICS = {
    "allocators": "Buffers",
    "copy": "Copies",
    "cube": "The cube",
    "vector": "The vector unit's state",
    "sync": "Identity, and a core's pipes",
    "cross_core": "Among cores",
    "scalar": "The scalar unit",
    "utility": "Numbers",
    "kernel_operator": "Numbers",
    "debug": "Debugging",
    "unmodelled": "Others",
    "acl": "`acl/acl.h`",
}
REFUSED = {
    "kHighLevelNames": "The high-level libraries",
    "kMissingNames": "The basic API and the operator framework",
}


def _group(scope: str, forms: list[Declaration]) -> str:
    if scope not in ("", "AscendC", "AscendC::Std"):
        name = scope.split("::")[-1]
        return as_code(["TQue", name] if name == "TQueBind" else [name])
    headers = [re.sub(r"^vector_.*", "vector", Path(form.header).stem) for form in forms]
    return TOPICS[min(headers, key=list(TOPICS).index)]


def _with_library_body(name: str, form: Declaration, library: str) -> Declaration:
    if form.body is None and (found := re.search(rf"^\w.* ({name}\([^)]*\)) \{{", library, re.M)):
        body = library[found.end() : closing(library, found.end() - 1)]
        return replace(form, head=found[1], body=body)
    return form


def _calls_table(headers: list[str], listed_elsewhere: set[str]) -> str:
    text = preprocessed(headers, ["ASCENDC_TIME_STAMP_ON"])
    library = "".join(path.read_text() for path in sorted(ROOT.glob("src/acl/*.cpp")))
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for (scope, name), forms in overloads(declarations(text)).items():
        if "detail" not in scope and not (scope == "AscendC" and name in listed_elsewhere):
            defined = [_with_library_body(name, form, library) for form in forms]
            groups[_group(scope, forms)][name] = support_of(defined)
    topics = list(TOPICS.values())
    classes_first = sorted(groups, key=lambda group: topics.index(group) if group in topics else -1)
    rows = [row for group in classes_first for row in support_rows(group, groups[group])]
    return table(("For", "Calls", "Support"), rows)


def _refused_table() -> str:
    source = (ROOT / "src/language/high_level.cpp").read_text()
    rows = []
    for constant, meaning in REFUSED.items():
        names = re.findall(r"\w+", source.split(f"{constant} =")[1].split(";")[0])
        rows.append((meaning, as_code(names)))
    return table(("Of", "Names"), rows)


def blocks() -> dict[tuple[str, str], str]:
    vector_calls = _matmul.ascend_vector_calls()
    vector_names = {name for names, *_ in vector_calls for name in names.split()}
    tables = {
        "calls": _calls_table(KERNEL_HEADERS, vector_names),
        "vector-calls": table(
            ("Call", "Result", "Types", "Cycles a repeat"),
            [(as_code(names.split()), *rest) for names, *rest in vector_calls],
        ),
        "host": _calls_table(HOST_HEADERS, set()),
        "refused": _refused_table(),
    }
    return {("ascendc-api", name): text for name, text in tables.items()}
