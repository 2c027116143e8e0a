"""The setting `rules` by each of its routes, on both machines, and in `sunfleck check`."""

import json
import platform

import pytest

import check_cases
import komorebi as km
from support import python, source_file, sunfleck_command

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes are x86-64 code")

SCRIPT = check_cases.__file__
ASCEND_PROGRAM = """
#include <cstdio>

#include "kernel_operator.h"
#include "sunfleck/ascend.hpp"

int main() {
    try {
        sunfleck::ascend::launch(1, [] { AscendC::SetFlag<AscendC::HardEvent::M_FIX>(0); });
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 1;
    }
}
"""


@pytest.fixture(scope="module")
def ascend_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("ascend") / "program"
    sunfleck_command("c++", "-O0", source_file(ASCEND_PROGRAM, "main.cpp"), "-o", program)
    return program


@pytest.fixture(params=["blackhole", "ascend"])
def machine(request):
    """A program, the rule that it breaks, and one that only this machine cannot go on after."""
    if request.param == "ascend":
        return [request.getfixturevalue("ascend_program")], "flag-left-set", "misaligned"
    return [SCRIPT, "push_before_barrier", "broken"], "push-before-barrier", "dst-index"


def by_flag(rules, program):
    return sunfleck_command("run", "--rules", rules, *program, check=False)


def by_variable(rules, program):
    return sunfleck_command("run", *program, env={"SUNFLECK_RULES": rules}, check=False)


def checked(*arguments, **options):
    done = sunfleck_command("check", "--json", *arguments, check=False, **options)
    report = json.loads(done.stdout)
    found = [(finding["severity"], finding["rule"]) for finding in report["findings"]]
    return done.returncode, report["status"], found


@pytest.mark.parametrize("run", [by_flag, by_variable])
def test_a_route_sets_each_level_and_refuses_what_it_must(run, machine):
    program, rule, fatal = machine
    for rules, status, words in [
        (f"{rule}=error", 1, f"error [{rule}]"),
        (f"{rule}=warn", 0, f"warning [{rule}]"),
        (f"{rule[:-1]}=off", 1, f"the nearest is '{rule}'"),
        (f"{fatal}=warn", 1, f"{fatal} must stay an error"),
    ]:
        done = run(rules, program)
        assert (done.returncode, words in done.stderr) == (status, True), done.stderr
    done = run(f"{rule}=error, {rule}=off,", program)
    assert (done.returncode, done.stderr) == (0, "")


def test_check_counts_what_is_not_off(machine):
    program, rule, _ = machine
    assert checked("--rules", f"{rule}=error", *program) == (1, 1, [("error", rule)])
    assert checked("--rules", f"{rule}=warn,race=off", *program) == (1, 0, [("warning", rule)])
    assert checked("--rules", f"{rule}=off,race=off", *program) == (0, 0, [])


def test_the_keyword_takes_text_or_a_mapping_and_replaces_the_variable(monkeypatch):
    def warnings(**keyword):
        texts = []
        with km.Session(log=texts.append, **keyword) as session:
            check_cases.run_case(session, "push_before_barrier", broken=1)
        return len(texts)

    monkeypatch.setenv("SUNFLECK_RULES", "push-before-barrier=off")
    assert (warnings(), warnings(rules="race=off")) == (0, 1)
    with pytest.raises(km.KernelFailed, match=r"error \[push-before-barrier\]"):
        warnings(rules={"race": "off", "push-before-barrier": "error"})
    with pytest.raises(ValueError, match="the nearest is 'race'"):
        warnings(rules={"races": "off"})
    with pytest.raises(ValueError, match="must be error, warn or off"):
        warnings(rules={"race": False})


@pytest.mark.parametrize("rules", ["rac=off", "race", "race=maybe", "hang=off"])
def test_check_refuses_a_bad_setting_before_the_script_starts(rules):
    script = source_file("print('started')\n", "script.py")
    for flag, env in [(["--rules", rules], {}), ([], {"SUNFLECK_RULES": rules})]:
        done = sunfleck_command("check", *flag, script, env=env, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        assert done.stderr.startswith("sunfleck check: rules: ")


def test_a_read_of_unwritten_memory_follows_its_rule():
    case = SCRIPT, "never_written_term_of_a_sum", "broken"
    assert checked("--rules", "never-written=error", *case)[2] == [("error", "never-written")]
    assert checked("--rules", "never-written=off", *case) == (0, 0, [])


def test_a_sessions_keyword_reaches_what_check_itself_finds(tmp_path):
    (tmp_path / "script.py").write_text(
        "import check_cases, komorebi\n"
        "with komorebi.Session(rules={'schedule-dependent': 'warn'}) as session:\n"
        "    check_cases.run_case(session, 'schedule_decides_who_is_first', 1)\n"
    )
    env = {"PYTHONPATH": str(check_cases.FOLDER.parent)}
    found = checked("--schedules", 4, tmp_path / "script.py", env=env)
    assert found == (1, 0, [("warning", "schedule-dependent")])


def test_what_is_off_leaves_the_status_of_a_checked_program_alone():
    env = {"SUNFLECK_CHECK": "1", "SUNFLECK_RULES": "race=off"}
    assert python(SCRIPT, "race_two_cpus_of_a_core", "broken", env=env).stderr == ""
