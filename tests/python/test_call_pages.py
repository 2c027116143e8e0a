"""What docs/ascendc-api.md and komorebi-api.md say of a call, against the call itself."""

import functools
import re
import subprocess

import pytest

import komorebi as km
from support import ROOT, program


def rows_of(page, block):
    """Each row's group, names and last cell. A row with no group has that of the row above."""
    text = (ROOT / "docs" / page).read_text()
    table = re.search(f"generated: {block} -->\n(.*?)\n<!-- end", text, re.S)[1]
    group = ""
    for line in table.splitlines()[2:]:
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        group = cells[0] or group
        yield group, re.findall(r"`(\w+)", cells[1]), cells[-1]


def test_ascendc_declares_the_listed_functions_and_not_the_refused():
    rows = rows_of("ascendc-api.md", "calls")
    present = {name for group, names, _ in rows if group[0] != "`" for name in names}
    absent = {name for _, names, _ in rows_of("ascendc-api.md", "refused") for name in names}
    assert len(present) > 100 and len(absent) > 100
    source = ['#include "kernel_operator.h"', "using namespace AscendC;"]
    source += ["using namespace AscendC::Std;"]
    source += [f"namespace present {{ using ::{name}; }}" for name in present]
    # A variable clashes with a function or a type of its name, or makes its own use ambiguous.
    source += [f"int {name}; static_assert(sizeof {name});" for name in absent]
    command = ["c++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}/device", "-x", "c++", "-"]
    built = subprocess.run(command, input="\n".join(source), text=True, capture_output=True)
    assert built.returncode == 0, built.stderr


def test_komorebi_refuses_what_its_page_says():
    tried = set()
    with km.Session() as session:
        calls = {
            "Session": km.Session,
            "tensor": functools.partial(session.tensor, [[1]], "uint32"),
            "load": functools.partial(session.load, program()),
        }
        owners = {"`km`": km, "`km.chain`": km.chain, "`km.Run`": session.load(program())}
        for group, names, support in rows_of("komorebi-api.md", "host"):
            attempts = {}
            if support == "refused":
                attempts = {
                    name: functools.partial(getattr(owners[group], name), []) for name in names
                }
            elif keywords := re.search("refuses ([^;]+)", support):
                for keyword in re.findall(r"\w+", keywords[1]):
                    attempts[keyword] = functools.partial(calls[names[0]], **{keyword: 1})
            for name, attempt in attempts.items():
                with pytest.raises(km.KomorebiError, match=r"not model"):
                    attempt()
                tried.add(name)
    assert {"merge", "chain", "Chain", "device", "image", "transposed_tiles"} <= tried
