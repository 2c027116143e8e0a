"""The chain of calls in a finding: as text, as JSON and as SARIF."""

import json
import platform

import pytest

import komorebi as km
import sunfleck
from support import line_of, source_file, sunfleck_command

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes are x86-64 code")

KERNEL = """#include "api/dataflow/dataflow_api.h"
HOW void inner(uint32_t index) { volatile uint32_t word = get_arg_val<uint32_t>(index); FAULT }
HOW void outer(uint32_t index) { inner(index); }
void kernel_main() {
    outer(0);
    outer(1);  // Wrong.
}
"""
CRASH = "if (index != 0) *reinterpret_cast<volatile int*>(word) = 1;"
SCRIPT = """
import komorebi as km, sunfleck
defines = {"HOW": "inline", "FAULT": ""}
sunfleck.launch(km.Session(), reader=sunfleck.Kernel("my [1].cpp", args=[0], defines=defines))
"""


@pytest.mark.parametrize("how", ["inline", "[[gnu::noinline]]"])
@pytest.mark.parametrize(("fault", "args"), [("", [0]), (CRASH, [0, 0])])
def test_a_finding_names_each_call_that_led_to_it(how, fault, args):
    source, said = source_file(KERNEL), []
    kernel = sunfleck.Kernel(source, args=args, defines={"HOW": how, "FAULT": fault})
    with km.Session(log=said.append) as session:
        try:
            sunfleck.launch(session, reader=kernel)
        except km.KernelFailed as error:
            said.append(str(error))
    (text,) = said
    lines = [line for line in text.splitlines() if ".cpp:" in line or "called from" in line]
    expected = [line_of(source, mark) for mark in ("void inner", "void outer", "Wrong")]
    assert [line.rpartition("/")[2] for line in lines] == expected


def reports_in(root, kernel):
    """Of a check that is run in a folder of the repository."""
    folder = root / "kernels"
    for each in (root / ".git", folder):
        each.mkdir(parents=True)
    (folder / "my [1].cpp").write_text(kernel)
    (folder / "script.py").write_text(SCRIPT)
    flags = "--json", "--sarif", "out.sarif"
    done = sunfleck_command("check", *flags, "script.py", cwd=folder, check=False)
    assert done.returncode == 1
    (run,) = json.loads((folder / "out.sarif").read_text())["runs"]
    return json.loads(done.stdout), run


def place_of(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_json_and_sarif_have_the_chain_and_a_fingerprint_survives_an_edit(tmp_path):
    report, run = reports_in(tmp_path / "one", KERNEL)
    (site,) = report["findings"][0]["sites"]
    assert [site["line"], *(caller["line"] for caller in site["callers"])] == [2, 3, 6]

    (result,) = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (result["ruleId"], rule["id"], result["level"]) == (*["no-such-argument"] * 2, "warning")
    uri = "kernels/my%20%5B1%5D.cpp"
    assert [*map(place_of, result["locations"] + result["relatedLocations"])] == [(uri, 2)] * 2
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [place_of(step["location"]) for step in steps] == [(uri, 6), (uri, 3), (uri, 2)]
    assert run["invocations"][0]["executionSuccessful"]

    (moved,) = reports_in(tmp_path / "two", "\n\n" + KERNEL)[1]["results"]
    assert place_of(moved["locations"][0]) == (uri, 4)
    assert moved["partialFingerprints"] == result["partialFingerprints"]


def test_a_hang_is_shown_where_its_kernel_waits(tmp_path):
    hangs = KERNEL.replace("outer(1);", "for (volatile int spins = 1; spins;) {}")
    _, run = reports_in(tmp_path, hangs)
    (result,) = run["results"]
    assert (result["ruleId"], place_of(result["locations"][0])[1]) == ("hang", 6)
    assert not run["invocations"][0]["executionSuccessful"]


def test_sarif_does_not_overwrite_another_kind_of_file(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("print()")
    done = sunfleck_command("check", "--sarif", script, script, check=False)
    assert "is no SARIF report" in done.stderr
    assert script.read_text() == "print()"
