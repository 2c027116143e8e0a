"""`sunfleck profile --what-if`, on scripts and on a built AscendC program."""

import re
from pathlib import Path

import numpy as np
import pytest

import sunfleck
from support import EXAMPLES, ROOT, line_of, sunfleck_command, with_wheel
from what_if_programs import KERNELS

LOOPS = KERNELS / "loops.asc"
#: The arguments of a slow loop, the first remedy, its memory, and the arguments with that remedy.
SLOW = {
    "one input buffer": ("vector 1 4 8", "the inputs in UB", "32 KiB more UB", "vector 2 4 8"),
    "one output buffer": ("vector 4 1 12", "the outputs in UB", "16 KiB more UB", "vector 4 2 12"),
    "one stage in L1": ("cube 1 2", "L1", "32 KiB more L1", "cube 2 2"),
}
SCRIPT = """
import sys
import komorebi as km
from what_if_programs import squares

with open("executions", "a") as file:
    file.write("x")
print("the script's own output")
print("and its complaint", file=sys.stderr)
with km.Session() as session:
    if squares(session, tiles=64, read_batch=1) < float(sys.argv[1]):
        raise SystemExit("too fast")
"""


@pytest.fixture(scope="module")
def loops(tmp_path_factory):
    program = tmp_path_factory.mktemp("what_if") / "loops"
    sunfleck_command("c++", LOOPS, "-o", program)
    return program


def report_of(*arguments, **options):
    done = sunfleck_command("profile", "--what-if", *arguments, **options)
    return done.stdout[done.stdout.index("What if") :]


def line_with(words, report):
    """The first such line, and the microseconds in it."""
    line = next(line for line in report.splitlines() if words in line)
    return line, float(re.search(r"([\d.]+) us", line)[1])


def plain_microseconds(*command):
    return line_with("in a plain run", report_of("--tries", 1, *command))[1]


@pytest.mark.parametrize("reason", SLOW)
def test_the_first_remedy_is_right_and_gives_its_time_by_hand(loops, reason):
    slow, buffers, memory, mended = SLOW[reason]
    report = report_of(loops, *slow.split())
    line, predicted = line_with(" 1. ", report)
    before = line_with("in a plain run", report)[1]
    by_hand = plain_microseconds(loops, *mended.split())
    print(f"{reason}: {before} us, predicted {predicted}, by hand {by_hand}")
    assert line.startswith(f" 1. another stage for {buffers}: ") and memory in line
    assert predicted == pytest.approx(by_hand, rel=0.1)
    assert by_hand < 0.9 * before


def test_a_barrier_of_all_pipes_in_a_loop_is_the_cause(loops):
    place = line_of(LOOPS, "// the barrier")
    slow = sunfleck_command("profile", "--what-if", loops, "barriers", 2, 2, 8).stdout
    assert f"at a barrier of all pipes at {place}" in slow
    line, predicted = line_with(" 1. no barrier", slow)
    assert place in line
    assert predicted == pytest.approx(plain_microseconds(loops, "vector", 2, 2, 8), rel=0.1)
    shallow = sunfleck_command("profile", loops, "vector", 1, 1, 8).stdout
    assert "barrier of all" not in shallow and re.search(r"=> vector 0 \w+ waits \d+% on", shallow)


def test_ascends_upper_bounds(loops):
    report = report_of(loops, "vector", 1, 2, 40)
    assert line_of(LOOPS, "// the first input") in report.partition("Upper bounds")[0]
    before, once, half = (plain_microseconds(loops, "vector", 1, 2, count) for count in (40, 1, 20))
    free = line_with(f"Add at {line_of(LOOPS, '// the repeated addition')} made free", report)[1]
    assert free == pytest.approx(once, rel=0.1)
    assert half < line_with("V of the vector cores twice as fast", report)[1] * 1.1 < before
    assert "clock" not in report


def test_a_stage_that_does_not_fit_is_no_remedy(loops):
    # Seven tiles of 16 KiB, and what is idle, in 192 KiB.
    assert " 1. another stage for the outputs" in report_of(loops, "vector", 3, 1, 12, 64)
    remedies, _, bounds = report_of(loops, "vector", 3, 1, 12, 65).partition("Upper bounds")
    assert "No remedy" in remedies
    assert "does not fit UB" in line_with("another stage for the outputs", bounds)[0]
    assert "does not fit the 8 ids of M_MTE1" in report_of(loops, "cube", 2, 2)
    assert "all 8 ids" in sunfleck_command("run", loops, "cube", 2, 3, check=False).stderr


def test_an_ascend_kernel_that_reads_the_clock_says_so(loops):
    line, _ = line_with(" 1. ", report_of(loops, "clock"))
    assert "reads the clock" in line


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    return {"cwd": tmp_path, "env": {"PYTHONPATH": str(Path(__file__).parent)}, "check": False}


def test_each_change_is_one_more_quiet_execution(script, tmp_path):
    done = sunfleck_command("profile", "--what-if", "--tries", 2, "script.py", 12, **script)
    assert done.returncode == 0
    assert done.stdout.count("own output") == done.stderr.count("its complaint") == 1
    assert (tmp_path / "executions").read_text() == "x" * 4
    assert done.stdout.index("the reader is the limit") < done.stdout.index("What if")
    line, _ = line_with(" 1. the reader's reads batched", done.stdout)
    assert line.endswith("the program then fails: too fast")


def test_an_opened_name_is_the_only_one_that_is_changed(script, tmp_path):
    more = "    from what_if_programs import komorebi_copy\n    komorebi_copy(session, batch=1)\n"
    (tmp_path / "script.py").write_text(SCRIPT + more)
    report = report_of("--tries", 1, "--open", "reader+compute+writer", "script.py", 0, **script)
    assert " 1. reader+compute+writer, the reader's reads batched" in report


def test_a_script_that_fails_anyway_gets_only_its_profile(script):
    done = sunfleck_command("profile", "--what-if", "script.py", "inf", **script)
    assert done.returncode == 1 and "no change is tried" in done.stderr
    assert "is the limit" in done.stdout and "What if" not in done.stdout


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--tries 3 script.py", "--tries needs --what-if"),
        ("--what-if --tries 0 script.py", "--tries is 0"),
        ("--what-if --timing off script.py", "with timing off"),
        ("--what-if saved.jsonl", "--what-if is for running a script"),
    ],
)
def test_bad_flags_are_refused_before_the_script_runs(script, tmp_path, flags, complaint):
    (tmp_path / "saved.jsonl").write_text('{"version":1}\n')
    done = sunfleck_command("profile", *flags.split(), **script)
    assert done.returncode == 1 and complaint in done.stderr
    assert not (tmp_path / "executions").exists()


@pytest.mark.slow
def test_another_stage_of_the_block_mmad_templates():
    a, b = np.ones((512, 2048), np.float16), np.ones((2048, 1024), np.float16)

    def product(stages=1):
        tiles = {"l1_tile": (128, 256, 256), "l0_tile": (128, 256, 64)}
        return sunfleck.time_matmul(a, b, stages=stages, arithmetic=False, **tiles).microseconds

    first = sunfleck.what_if(product).remedies[0]
    assert re.fullmatch("another stage for L1.*, loaded a turn ahead", first.change)
    assert first.microseconds_before == product()
    assert first.microseconds == pytest.approx(product(2), rel=0.1)


@with_wheel
@pytest.mark.slow
def test_a_lower_fidelity_for_one_of_ttnns_operations(tmp_path):
    command = ["--", ROOT / ".venv-ttnn/bin/python", ROOT / "tests/ttnn/product_and_sum.py"]
    report = report_of("--tries", 2, *command, "HiFi4", cwd=tmp_path)
    line, predicted = line_with(" 1. ttnn.matmul, fidelity HiFi2", report)
    assert "the results differ" in line and "of the whole" in line
    sunfleck_command("profile", "--save", "by_hand", *command, "HiFi2", cwd=tmp_path)
    by_hand = sunfleck.Profile(tmp_path / "by_hand")["ttnn.matmul"].total_microseconds
    assert predicted == pytest.approx(by_hand, rel=0.1)


@pytest.mark.slow
def test_a_built_komorebi_program(tmp_path):
    sunfleck_command("c++", EXAMPLES / "map/map.cpp", "-o", tmp_path / "map")
    report = report_of("--tries", 3, tmp_path / "map", cwd=EXAMPLES / "map")
    line, predicted = line_with("the reader's reads batched", report)
    assert "but" not in line
    assert predicted < line_with("in a plain run", report)[1]
