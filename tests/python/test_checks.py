"""Each rule has a faulty kernel that is reported at its lines, and a twin that is clean."""

import json
import platform
import re
from pathlib import Path

import pytest

import komorebi as km
import sunfleck
from check_cases import CASES, run_case
from support import line_of, program, python, role_file, source_file, sunfleck_command

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes are x86-64 code")

SCRIPT = Path(__file__).with_name("check_cases.py")
RACES = [name for name in CASES if name.startswith("race_")]
HABITS = [name for name in CASES if name.startswith("habit_")]
UNWRITTEN = [name for name in CASES if name.startswith("never_written_")]
ALWAYS_ON = [name for name, case in CASES.items() if case.group < 2]


def findings_of(name, broken, **settings):
    texts = []
    with km.Session(log=texts.append, **settings) as session:
        try:
            run_case(session, name, broken)
        except km.KernelFailed as error:
            texts.append(str(error))
    return texts


def lines_in(text):
    return {int(number) for number in re.findall(r" at \S*cases\.cpp:(\d+)", text)}


def checked(*arguments):
    done = sunfleck_command("check", "--json", *arguments, check=False)
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == bool(findings), done.stderr
    return findings


@pytest.mark.parametrize("name", ALWAYS_ON)
def test_a_rule_of_every_run(name):
    (text,) = findings_of(name, broken=1)
    assert f"[{name.replace('_', '-')}] on core 0" in text
    assert lines_in(text) == CASES[name].marked_lines
    assert findings_of(name, broken=0, check=True) == []


@pytest.mark.parametrize("schedule", [0, 1, 2])
@pytest.mark.parametrize("name", RACES)
def test_a_race_is_found_whatever_the_order(name, schedule):
    texts = findings_of(name, broken=1, check=True, schedule=schedule)
    assert texts
    for text in texts:
        assert re.search(r"\[race\] on cores? \d.*(buffer \d|tensor at)[^$]*fix: ", text)
        assert lines_in(text) == CASES[name].marked_lines
    assert findings_of(name, broken=0, check=True, schedule=schedule) == []


@pytest.mark.parametrize("name", HABITS)
def test_a_correct_habit_is_clean_and_checking_changes_nothing(name):
    with km.Session() as plain, km.Session(check=True) as watched:
        assert run_case(plain, name, 0) == run_case(watched, name, 0)
    for schedule in range(4):
        assert findings_of(name, 0, check=True, schedule=schedule) == []


def test_kernels_built_by_clang_are_checked_too():
    for name in RACES:
        assert "[race]" in findings_of(name, 1, check=True, cxx="clang++")[0], name
    for name in RACES + HABITS:
        assert findings_of(name, 0, check=True, cxx="clang++") == [], name


@pytest.mark.parametrize("name", UNWRITTEN)
def test_memory_never_written_that_reaches_an_output(name):
    (finding,) = checked(SCRIPT, name, "broken")
    assert finding["rule"] == "never-written"
    assert {site["line"] for site in finding["sites"]} == CASES[name].marked_lines
    assert findings_of(name, 0, check=True) == []


def test_memory_never_written_that_is_masked_is_no_finding():
    assert checked(SCRIPT, "habit_padding_masked_later") == []


def test_schedules_show_a_result_that_depends_on_the_order():
    (finding,) = checked("--schedules", 4, SCRIPT, "schedule_decides_who_is_first", "broken")
    assert finding["rule"] == "schedule-dependent"
    assert "uint32 tensor" in finding["message"]
    assert checked("--schedules", 2, SCRIPT, "schedule_decides_who_is_first") == []


def test_a_seed_replays_its_hang():
    case = ("schedule_loses_a_signal", "broken")
    rules = "semaphore-race=off"
    assert findings_of(case[0], 1, check=True, rules=rules) == []
    seed = next(
        seed for seed in range(1, 99) if findings_of(case[0], 1, schedule=seed, rules=rules)
    )
    (finding,) = checked("--schedule", seed, "--rules", rules, SCRIPT, *case)
    assert (finding["rule"], finding["schedule"]) == ("hang", seed)
    assert "waits for a semaphore" in finding["message"]


def test_identical_cores_are_grouped_and_the_summary_counts():
    done = sunfleck_command("check", SCRIPT, "race_two_cores_write_one_page", "broken", check=False)
    assert (done.returncode, done.stdout.split()[-1]) == (1, "cycles")
    assert done.stderr.endswith("sunfleck check: 1 finding\n")
    assert re.search(r"sunfleck check: warning \[race\] on cores ", done.stderr)


def test_the_order_of_findings_does_not_depend_on_wall_time():
    writer = """
        cb_wait_front(0, 1);
        const uint64_t own = get_noc_addr_from_bank_id<true>(0, c.a0 + 64 * k.me());
        noc_async_write(get_read_ptr(0), own, 64);
        cb_pop_front(0, 1);
        for (uint32_t turn = 0; turn < c.a1; ++turn) {
            noc_async_read(get_noc_addr_from_bank_id<true>(1, c.a0), get_write_ptr(1), 64);
            noc_async_read_barrier();
        }
        noc_async_write_barrier();
    """
    reader = """
        for (uint32_t page = 0; page < 2; ++page) {
            cb_reserve_back(0, 1);
            *km::l1(get_write_ptr(0)) = page;
            cb_push_back(0, 1);
        }
    """
    buffers = [km.Buffer(index, "uint32", 64, 1) for index in (0, 1)]

    def rules(turns):
        texts = []
        with km.Session(check=True, log=texts.append) as session:
            pages = session.empty((8, 16 * 120), "uint32")
            run = session.load(program(reader=reader, writer=writer, buffers=buffers))
            run.wait(run.submit(0, (0, 120), [pages.address, turns]))
            run.abort()
        return list(dict.fromkeys(re.findall(r"\[([a-z-]+)\]", " ".join(texts))))

    # The longer run is paused many times, for the host's sake, after its race.
    assert rules(0) == rules(300) == ["pop-before-flush", "race"]


def test_the_variable_checks_any_program_and_sets_its_status():
    case, on = "race_two_cpus_of_a_core", {"SUNFLECK_CHECK": "1"}
    done = python(SCRIPT, case, "broken", env=on, check=False)
    assert done.returncode == 1
    assert "[race]" in done.stderr
    assert "cycles" in done.stdout
    python(SCRIPT, case, env=on)
    assert python(SCRIPT, case, "broken").stderr == ""


def test_a_finding_fails_its_test_and_the_next_one_runs(tmp_path):
    (tmp_path / "test_user.py").write_text(
        "import pytest\nfrom check_cases import run_case\n"
        "@pytest.mark.parametrize('broken', [1, 0])\n"
        "def test_it(checked_session, broken):\n"
        "    run_case(checked_session, 'race_two_cpus_of_a_core', broken)\n"
    )
    done = python("-m", "pytest", cwd=tmp_path, env={"PYTHONPATH": str(SCRIPT.parent)}, check=False)
    assert "1 failed, 1 passed" in done.stdout
    assert "[race]" in done.stdout


def test_the_fixture_fails_on_a_warning_and_not_on_what_is_off(tmp_path):
    (tmp_path / "test_user.py").write_text(
        "import pytest\nfrom check_cases import run_case\n"
        "@pytest.mark.parametrize('case', ['race_two_cpus_of_a_core', 'print_format'])\n"
        "def test_off(checked_session, case):\n"
        "    run_case(checked_session, case, 1)\n"
        "def test_lowered(checked_session):\n"
        "    run_case(checked_session, 'assert', 1)\n"
    )
    rules = "race=off,print-format=off,assert=warn"
    env = {"PYTHONPATH": str(SCRIPT.parent), "SUNFLECK_RULES": rules}
    done = python("-m", "pytest", cwd=tmp_path, env=env, check=False)
    assert "1 failed, 2 passed" in done.stdout
    assert "warning [assert]" in done.stdout


def test_commands_are_ordered_by_a_wait_or_by_exclusive():
    reader = role_file(
        "reader",
        """
        if (k.me() != c.a1) return;
        *km::l1(get_write_ptr(0)) = 1;
        const uint64_t page = InterleavedAddrGen<true>{c.a0, 64}.get_noc_addr(0);
        noc_async_write(get_write_ptr(0), page, 64);  // The write.
        noc_async_write_barrier();
        """,
    )
    for exclusive in (False, True):
        texts = []
        with km.Session(check=True, log=texts.append) as session:
            out = session.empty((1, 16), "uint32")
            run = session.load(program(reader, buffers=[km.Buffer(0, "uint32", 64, 1)]))
            run.wait(run.submit(1, (2, 1), [out.address, 2]))
            for core in (0, 1):
                run.submit(1, (0, 2), [out.address, core], exclusive=exclusive)
        assert [text.count(line_of(reader, "The write.")) for text in texts] == [2] * (
            not exclusive
        )


@pytest.mark.parametrize(("role", "kibibytes"), [("reader", 8), ("compute", 4)])
def test_globals_must_fit_the_private_memory(session, role, kibibytes):
    source = source_file("volatile char table[BYTES];\nvoid kernel_main() { table[0] = 1; }\n")
    with pytest.raises(km.KernelSizeError, match=f"private-memory.*has {1024 * kibibytes}"):
        kernel = sunfleck.Kernel(source, defines={"BYTES": 1024 * kibibytes + 64})
        sunfleck.launch(session, **{role: kernel})
    sunfleck.launch(session, reader=sunfleck.Kernel(source, defines={"BYTES": 5000}))


@pytest.mark.parametrize(("marked", "is_reported"), [("store", False), ("call", True)])
def test_a_mark_excuses_its_own_line_and_not_what_that_line_calls(marked, is_reported):
    store, call = ("// sunfleck: deliberate race" * (marked == line) for line in ("store", "call"))
    kernel = source_file(f"""
        #include "api/dataflow/dataflow_api.h"
        [[gnu::noinline]] void fill(volatile uint64_t* word) {{
            *word = 1; {store}
        }}
        void kernel_main() {{
            fill(reinterpret_cast<volatile uint64_t*>(uintptr_t{{get_write_ptr(0)}})); {call}
        }}
    """)
    findings = []
    with km.Session(check=True, log=findings.append) as session:
        buffers = [km.Buffer(0, "uint32", 64, 1)]
        sunfleck.launch(
            session, reader=sunfleck.Kernel(kernel), writer=sunfleck.Kernel(kernel), buffers=buffers
        )
    assert any("[race]" in text for text in findings) == is_reported
