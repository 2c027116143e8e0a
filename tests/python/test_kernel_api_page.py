"""The calls of docs/kernel-api.md exist, in the vendor's headers, and the refused ones do not."""

import re
import subprocess

from references.readers.vendor import vendor_calls

from support import ROOT
from test_compute_functions import EVERY
from test_compute_vector import CALLS

DEFINES = """NOC_INDEX=0 SUNFLECK_COLUMNS=1 SUNFLECK_ROWS=1 SUNFLECK_COMPILE_ARGS=
    SUNFLECK_NAMED_ARGS= SUNFLECK_BUFFER_FORMATS= SUNFLECK_FIDELITY=1 SUNFLECK_DST_32BIT=0
    SUNFLECK_DST_FULL_SYNC=0 SUNFLECK_APPROX=0"""


def rows_of(*blocks):
    page = (ROOT / "docs/kernel-api.md").read_text()
    texts = (re.search(f"generated: {name} -->(.*?)<!-- end", page, re.S)[1] for name in blocks)
    return [line.split("|")[1:] for text in texts for line in text.strip().splitlines()[2:]]


def names_in(cells):
    return {*re.findall(r"`(\w+)`", "".join(cells))}


def assert_declared(headers, roles, present, absent):
    present, absent = names_in(present), names_in(absent)
    assert len(present) > 40 and len(absent) > 10
    source = [f'#include "{header}"' for header in headers]
    source += [f"namespace present {{ using ::{name}; }}" for name in present]
    # A variable clashes with a function of its name, or makes its own use ambiguous.
    source += [f"int {name}; static_assert(sizeof {name});" for name in absent]
    flags = [f"-D{name}" for name in [*DEFINES.split(), *roles]]
    command = ["c++", "-std=c++20", "-fsyntax-only", f"-I{ROOT}/device", *flags, "-x", "c++", "-"]
    built = subprocess.run(command, input="\n".join(source), text=True, capture_output=True)
    assert built.returncode == 0, built.stderr


def test_a_mover_has_the_listed_calls_and_not_the_refused():
    present = [row[0] for row in rows_of("common", "dataflow")]
    absent = [row[1] for row in rows_of("refused") if "dataflow/" in row[0]]
    assert_declared(["api/dataflow/dataflow_api.h"], ["COMPILE_FOR_BRISC"], present, absent)


def test_compute_has_the_listed_calls_and_not_the_refused():
    headers = [*(ROOT / "device").glob("api/compute/**/*.h"), "api/debug/dprint_tensix.h"]
    present = [row[0] for row in rows_of("common", "compute", "vector")]
    absent = [row[1] for row in rows_of("refused") if "compute/" in row[0]]
    assert_declared(headers, ["COMPILE_FOR_TRISC", "TRISC_MATH"], present, absent)


def test_the_vendors_header_of_each_listed_call_exists():
    ours = names_in(row[0] for row in rows_of("common", "dataflow", "compute", "vector"))
    entries = vendor_calls().items()
    needed = {header for header, names in entries if header.endswith(".h") and ours & {*names}}
    assert len(needed) > 20
    assert {header for header in needed if not (ROOT / "device" / header).exists()} == set()


def test_each_vector_call_has_a_case_against_numpy():
    calls = names_in(row[0] for row in rows_of("vector"))
    code = "".join([*CALLS.values(), *(case.code for case in EVERY.values())])
    assert calls - {*re.findall(r"\w+", code)} == {"sfpu_reduce_format_supported"}
