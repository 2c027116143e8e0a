"""Findings from Python, the tables of a notebook, and a real Jupyter kernel."""

import json
import os
import random
import re
import shutil
import sys

import numpy as np
import pytest

import komorebi as km
import sunfleck
import support
from notebook_support import Markup, open_notebook
from support import ROOT, line_of, sunfleck_command
from test_process import BUSY, PREAMBLE
from test_progress import AT_ONCE, ENDLESS, launch_script
from transcripts import BLOCK

MANUAL = (ROOT / "docs/notebooks.md").read_text()
HOSTILE = '<img src=x onerror="alert(1)"> $x$ &amp; </td>'
TABLE_TAGS = {"div", "p", "b", "br", "code", "table", "thead", "tbody", "tr", "th", "td"}
RACE = support.source_file(
    '#include "api/dataflow/dataflow_api.h"\n'
    "void kernel_main() {\n"
    "    const InterleavedAddrGen<true> numbers{get_arg_val<uint32_t>(0), 64};\n"
    "    auto* word = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));\n"
    "    noc_async_read(numbers.get_noc_addr(0), get_write_ptr(0), 64);\n"
    f"    word[16] = word[0];  // early {HOSTILE}\n"
    "    noc_async_read_barrier();\n"
    "}\n"
)


def race(session):
    numbers = session.tensor([range(16)], "uint32")
    reader = sunfleck.Kernel(RACE, args=[numbers.address])
    sunfleck.launch(session, reader=reader, cores=[0, 1], buffers=[km.Buffer(0, "uint32", 128, 1)])


def race_in_a_new_session(**settings):
    with km.Session(**settings) as session:
        race(session)


def test_a_block_gives_the_findings_with_their_lines_as_text():
    before = dict(os.environ)
    with sunfleck.check() as findings:
        race_in_a_new_session()
        assert not findings.passed
    assert os.environ == before
    (finding,) = findings
    assert (finding.severity, finding.rule, finding.cores) == ("warning", "race", [0, 1])
    assert (finding.sites[0].file, finding.sites[0].line) == (str(RACE), 6)
    assert not findings.passed and findings.gaps == []
    assert repr(findings) == str(findings) == f"{finding}\n1 finding"
    shown = Markup(findings._repr_html_())
    rule, what, where = shown.rows[1]
    assert rule == "race\nwarning\ncores 0, 1" and "fix: call noc_async_read_barrier()" in what
    assert f"{line_of(RACE, 'early')}\nword[16] = word[0];  // early {HOSTILE}\n" in where
    assert shown.tags <= TABLE_TAGS


def test_an_error_ends_the_block_and_is_a_finding_of_each_block_around_it():
    with sunfleck.check() as outer:
        with pytest.raises(km.KernelFailed), sunfleck.check() as inner:
            race_in_a_new_session(rules={"race": "error"})
        with sunfleck.check() as later:
            race_in_a_new_session(rules={"race": "off"})
    assert [each.severity for each in inner] == ["error"] and list(outer) == list(inner)
    assert later.passed and str(later) == "no findings"


def test_a_block_that_has_checked_nothing_does_not_pass(session):
    with sunfleck.check() as empty:
        pass
    with sunfleck.check() as unchecked:
        race(session)
    for findings, reason in (empty, "nothing was checked"), (unchecked, "ran unchecked"):
        assert len(findings) == 0 and not findings.passed
        assert reason in findings.gaps[0] and reason in Markup(findings._repr_html_()).text


def test_a_block_follows_a_process_and_hides_nothing_from_the_command(tmp_path):
    racing = f"{PREAMBLE}import test_notebooks; test_notebooks.race_in_a_new_session()"
    (tmp_path / "script.py").write_text(
        "import subprocess, sys, sunfleck\n"
        "with sunfleck.check() as findings:\n"
        f"    subprocess.run([sys.executable, '-c', {racing!r}], check=True)\n"
        "assert [each.rule for each in findings] == ['race'] and not findings.gaps\n"
    )
    done = sunfleck_command("check", "--json", tmp_path / "script.py", check=False)
    report = json.loads(done.stdout)
    assert (report["status"], report["gaps"]) == (0, [])
    assert [each["rule"] for each in report["findings"]] == ["race"]


def test_a_rankings_table_is_bounded_and_owns_up_to_failures():
    trials = [sunfleck.Trial({"size": size}, "ok", {"us": size / 2}, "") for size in range(100)]
    failed = sunfleck.Trial({"size": -1}, "failed", {}, "ValueError: no")
    ranking = sunfleck.Ranking([*trials, failed])
    shown = Markup(ranking._repr_html_())
    assert shown.rows == [["size", "us", ""], *([f"{n}", f"{n / 2:g}", ""] for n in range(30))]
    assert "and 71 more (1 failed)" in shown.text and "and 71 more (1 failed)" in repr(ranking)
    assert (len(repr(ranking).splitlines()), len(str(ranking).splitlines())) == (32, 102)


def test_any_text_in_a_table_stays_text():
    generator = random.Random(0)
    pieces = [*"<>&\"'$/= ", "<script>", "</table>", "&lt;", "<!--", "é", "a"]
    for _ in range(200):
        name, value, note = ("".join(generator.choices(pieces, k=6)) for _ in range(3))
        ranking = sunfleck.Ranking([sunfleck.Trial({name: value}, "failed", {}, note)])
        shown = Markup(ranking._repr_html_())
        assert shown.rows == [[name, ""], [value, f"failed: {note}"]] and shown.tags <= TABLE_TAGS


def test_a_matmuls_report_is_a_table():
    report = sunfleck.MatmulReport(np.zeros(1), 8.0, {"M": 2.0, "MTE2": 6.0, "V": 0.0}, "910B3")
    shown = Markup(report._repr_html_())
    assert shown.rows[1:] == [["MTE2", "6.0", "75%"], ["M", "2.0", "25%"]]
    assert shown.text.startswith("8.0 us modelled of a 910B3")


def test_a_what_ifs_table_has_remedies_first():
    bound = sunfleck.Gain("add", "line 3 takes no time", "", "", 2.0, 10.0, 0.4, ())
    remedy = sunfleck.Gain("add", "a deeper buffer", HOSTILE, "+4 KB", 5.0, 10.0, 0.25, ("it may",))
    shown = Markup(
        sunfleck.WhatIf(sunfleck.Profile(), 20.0, [bound, remedy], ["1 more"])._repr_html_()
    )
    change = f"a deeper buffer\n+4 KB\nbut it may\nEdit: {HOSTILE}"
    assert shown.rows[1:] == [
        ["remedy", "add", change, "50% faster", "10.0", "5.0", "25.0%"],
        ["upper bound", "add", "line 3 takes no time", "80% faster", "10.0", "2.0", "40.0%"],
    ]
    assert shown.text.endswith("1 more")


def test_an_embedded_page_keeps_to_its_size_and_a_saved_one_has_all(monkeypatch, tmp_path):
    with sunfleck.profile() as profile:
        for _ in range(3):
            race_in_a_new_session()
    monkeypatch.setattr("sunfleck._profile.embedding.MOST_BYTES", 1)
    assert profile._repr_html_().count("cyclesPerMicrosecond&quot;") == 1
    assert Markup(profile._repr_html_()).rows[1][:2] == ["kernel", "3"]
    profile.save_html(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count('cyclesPerMicrosecond"') == 3


def test_a_program_that_has_only_imported_ipykernel_is_no_notebook():
    script = "import ipykernel, sunfleck, threading; print(threading.active_count())"
    assert support.python("-c", script).stdout == "1\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("nb")


@pytest.fixture(scope="module")
def notebook(folder):
    with open_notebook(folder) as opened:
        yield opened


def cells_of_the_manual():
    for language, text in BLOCK.findall(MANUAL):
        if language in ("cpp", "python"):
            yield text.replace("// FILE:", "%%writefile")


def test_the_manuals_cells_give_tables_and_a_page(notebook):
    cells = [notebook.run(code) for code in cells_of_the_manual()]
    assert [cell.error for cell in cells if cell.error] == []
    findings, profile, gains, ranking = (Markup(c.result["text/html"]) for c in cells if c.result)
    assert "warning [push-before-barrier]" in cells[1].printed
    assert "fetch.cpp:14\ncb_push_back(0, batch);" in findings.rows[1][2]
    assert "iframe" in profile.tags and profile.rows[1][:2] == ["fetch", "1"]
    assert gains.rows[1][1] == "fetch" and "faster" in gains.rows[1][3]
    assert [row[0] for row in ranking.rows] == ["batch", "64", "16", "4", "1"]


def test_a_cell_shows_a_long_build_and_then_only_what_the_kernel_prints(notebook, folder):
    def open_the_gate(cell):
        if cell.displays:
            (folder / "gate").touch()

    cell = notebook.run(launch_script(folder), open_the_gate)
    assert re.fullmatch(r"\[\d+ s\] launch: building kernels, 0/1", cell.displays[0]["text/plain"])
    assert cell.displays[-1] == {} and cell.printed == "core 0 reader: hello\n"
    assert notebook.run("1").displays == []


def test_an_interrupt_ends_a_run_and_the_next_cell_works(notebook):
    def interrupt(cell):
        if len(cell.displays) == 1 and not cell.error:
            notebook.interrupt()

    notebook.run(f"{PREAMBLE}run = km.Session().load(support.program({BUSY!r}), deadline=0)")
    cell = notebook.run(f"{AT_ONCE}run.wait(run.submit(1), timeout=1000)", interrupt)
    assert cell.error.startswith("KeyboardInterrupt") and cell.displays[-1] == {}
    cell = notebook.run("run.abort(); support.time_of(km.Session().load(support.program())) > 0")
    assert cell.result["text/plain"] == "True"


def test_ttnn_is_reached_from_the_package_and_calls_a_cell_by_its_number(notebook):
    cell = notebook.run(
        "import sys, sunfleck; sunfleck.ttnn.enable\n"
        "print(sys.modules['_sunfleck_ttnn']._operations._file_of(sys._getframe()).decode())"
    )
    assert re.fullmatch(r"In\[\d+\]\n", cell.printed), cell.error


def test_a_shell_command_draws_no_line_on_the_terminal_that_ipython_gives_it(notebook, folder):
    (folder / "endless.py").write_text(ENDLESS)
    assert notebook.run(f"!{sys.executable} endless.py").printed == "interrupted\r\n"


@pytest.mark.slow
def test_an_ascendc_programs_findings_and_profile_reach_the_notebook(notebook, folder):
    shutil.copy(ROOT / "examples/ascendc/device_array.h", folder)
    source = (ROOT / "examples/ascendc/axpy.asc").read_text()
    # The vector unit now reads x without waiting for it.
    unordered = source.replace("xQueue.EnQue(xTile);", "").replace("yQueue.EnQue(yTile);", "")
    notebook.run("%%writefile add.asc\n" + re.sub(r".Tile = [xy]Queue.DeQue.*", "", unordered))
    sunfleck_command("c++", "add.asc", "-o", "add", cwd=folder)
    block = re.search(r"with sunfleck.check\(\) as findings, .*\n.*", MANUAL)[0]
    block = block.replace("!", "!SUNFLECK_RULES=race=warn ")  # A failed launch has no profile.
    findings = Markup(notebook.run(f"import sunfleck\n{block}\nfindings").result["text/html"])
    assert findings.rows[1][0].startswith("race") and "Muls(zTile" in findings.rows[1][2]
    assert Markup(notebook.run("profile").result["text/html"]).rows[1][:2] == ["axpy", "1"]
