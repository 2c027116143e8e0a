"""A check passes only if kernels ran, all were checked to their end, and none had a fault."""

import json
import platform
import subprocess
from pathlib import Path

import pytest

from support import python, sunfleck_command

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes are x86-64 code")

TESTS = {"PYTHONPATH": str(Path(__file__).parent)}
TOP = """
import concurrent.futures, multiprocessing, os, signal, subprocess, sys
import sunfleck

def run(broken, **settings):
    import komorebi as km
    from check_cases import run_case
    with km.Session(**settings) as session:
        run_case(session, "race_two_cpus_of_a_core", broken)
    return 1

def in_fork(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()

def killed_in_a_kernel():
    import komorebi as km, support
    source = support.source_file('#include "api/debug/dprint.h"\\n'
                                 "void kernel_main() { DPRINT << 1 << ENDL(); }")
    sunfleck.launch(km.Session(log=lambda _: os.kill(os.getpid(), signal.SIGKILL)), reader=source)

def never_waits():
    import komorebi as km, support
    km.Session().load(support.program()).submit(0)
"""
#: Each has a fault if BROKEN is 1, and none if it is 0.
ELSEWHERE = {
    "sweep": "sunfleck.sweep(run, {'broken': [0, BROKEN]})",
    "fork": "in_fork(lambda: run(BROKEN))",
    "pool": "concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context('spawn'))"
    ".submit(run, BROKEN).result()",
    "subprocess": "subprocess.run([sys.executable, '-c', 'import script; script.run(BROKEN)'], "
    "env=dict(os.environ))",
    "exit_at_once": "run(BROKEN); os._exit(0)",
    "resumed": "sunfleck.sweep(run, {'broken': [BROKEN]}, csv='done.csv')",
}
GAPS = {
    "pass": "nothing was checked",
    "run(0); run(0, check=False)": "1 of 2 programs ran unchecked",
    "run(0); in_fork(killed_in_a_kernel)": "not checked to their end",
    "never_waits()": "not checked to their end",
}


def write_script(folder, body):
    (folder / "script.py").write_text(f"{TOP}\nif __name__ == '__main__':\n    {body}\n")


def by_command(folder, *flags):
    return sunfleck_command("check", *flags, "script.py", cwd=folder, env=TESTS, check=False)


def by_variable(folder):
    return python("script.py", cwd=folder, env=TESTS | {"SUNFLECK_CHECK": "1"}, check=False)


@pytest.mark.parametrize("checked", [by_command, by_variable])
@pytest.mark.parametrize("where", ELSEWHERE)
def test_a_finding_counts_wherever_it_arises(tmp_path, where, checked):
    for broken in (0, 1):
        write_script(tmp_path, ELSEWHERE[where].replace("BROKEN", str(broken)))
        if where == "resumed":
            python("script.py", cwd=tmp_path, env=TESTS)
        done = checked(tmp_path)
        assert (done.returncode, "[race]" in done.stderr) == (broken, broken), done.stderr


@pytest.mark.parametrize("checked", [by_command, by_variable])
@pytest.mark.parametrize("body", GAPS)
def test_a_check_with_a_gap_fails_and_names_it(tmp_path, body, checked):
    write_script(tmp_path, body)
    done = checked(tmp_path)
    assert done.returncode == 1
    assert GAPS[body] in done.stderr


@pytest.mark.parametrize(
    "loss",
    [
        "os.environ['SUNFLECK_CHECK_JOURNAL'] = '/dev/full'; in_fork(lambda: run(1))",
        "run(1); os.truncate(os.environ['SUNFLECK_CHECK_JOURNAL'], 0)",
    ],
)
def test_a_finding_that_the_journal_has_lost_fails_the_check(tmp_path, loss):
    write_script(tmp_path, loss)
    done = by_command(tmp_path, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["findings"]) == (1, 0, [])
    assert "did not reach the check's journal" in report["gaps"][-1]


@pytest.mark.parametrize("checked", [by_command, by_variable])
def test_an_ascend_kernel_counts_as_checked_and_the_hosts_matmul_does_not(tmp_path, checked):
    for status, call in enumerate(["time_matmul", "matmul"]):
        write_script(
            tmp_path, f"import numpy; a = numpy.ones((64, 64), 'f2'); sunfleck.{call}(a, a)"
        )
        assert checked(tmp_path).returncode == status


def test_commands_that_run_no_kernel_do_not_fail_the_variable(tmp_path):
    on = TESTS | {"SUNFLECK_CHECK": "1"}
    assert "sunfleck" in sunfleck_command("--version", env=on).stdout
    write_script(tmp_path, "run(0)")
    sunfleck_command("run", "script.py", cwd=tmp_path, env=on)
    write_script(tmp_path, "pass")
    assert sunfleck_command("run", "script.py", cwd=tmp_path, env=on, check=False).returncode == 1


FORKS = r"""
#include <sys/wait.h>
#include <unistd.h>
#include "sunfleck/sunfleck.hpp"
int main(int, char** words) {
    if (fork() == 0) {
        sunfleck::Session().launch({.reader = sunfleck::Kernel{.source = words[1]}});
        _exit(0);
    }
    wait(nullptr);
}
"""


def test_a_cpp_program_answers_for_its_children(tmp_path):
    (tmp_path / "forks.cpp").write_text(FORKS)
    (tmp_path / "sound.cpp").write_text("void kernel_main() {}")
    (tmp_path / "faulty.cpp").write_text(
        "void kernel_main() { volatile float f = 3e9; f = int(f); }"
    )
    sunfleck_command(
        "c++", "-O0", "forks.cpp", "-o", "forks", cwd=tmp_path, env={"SUNFLECK_CHECK": "1"}
    )
    for status, kernel in enumerate(["sound.cpp", "faulty.cpp"]):
        command = ["env", "SUNFLECK_CHECK=1", "./forks", kernel]
        assert subprocess.run(command, cwd=tmp_path).returncode == status


USER_TESTS = """
import pytest, komorebi as km, support
from script import *

@pytest.fixture
def tensor(checked_session):
    made = checked_session.tensor([7], "uint32")
    yield made
    assert made.read()[0] == 7

def leave_pages(session):
    pushes = support.program("cb_reserve_back(0, 1); cb_push_back(0, 1);",
                             buffers=[km.Buffer(0, "uint32", 64, 1)])
    session.load(pushes).submit(1, (0, 1))

def test_teardown(tensor): pass
def test_stop(checked_session, tmp_path): leave_pages(checked_session)
def test_stop_in_teardown(checked_session, tensor): leave_pages(checked_session)
def test_sound_child(checked_session): in_fork(lambda: run(0, check=True))
def test_faulty_child(checked_session): in_fork(lambda: run(1, check=True))
def test_killed_child(checked_session): run(0, check=True); in_fork(killed_in_a_kernel)
def test_unchecked(checked_session): run(1)
"""


def test_the_fixture_answers_for_the_whole_test(tmp_path):
    write_script(tmp_path, "pass")
    (tmp_path / "test_user.py").write_text(USER_TESTS)
    said = python("-m", "pytest", "-rfE", cwd=tmp_path, env=TESTS, check=False).stdout
    summary = [line.split()[:2] for line in said.splitlines() if "test_user.py::" in line]
    assert {line[1].partition("::")[2]: line[0] for line in summary if len(line) == 2} == {
        "test_stop": "FAILED",
        "test_stop_in_teardown": "ERROR",
        "test_faulty_child": "FAILED",
        "test_killed_child": "FAILED",
        "test_unchecked": "FAILED",
    }
    assert "nothing was checked" in said


def test_the_variable_sees_the_workers_of_pytest(tmp_path):
    write_script(tmp_path, "pass")
    for broken in (0, 1):
        (tmp_path / "test_user.py").write_text(
            f"import script\ndef test_it(): script.run({broken})"
        )
        on = TESTS | {"SUNFLECK_CHECK": "1"}
        done = python("-B", "-m", "pytest", "-n", 1, cwd=tmp_path, env=on, check=False)
        assert (done.returncode, "1 passed" in done.stdout) == (broken, True)
