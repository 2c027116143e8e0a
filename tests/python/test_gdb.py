"""`sunfleck debug`, in a real gdb: the sessions of docs/debugging.md, and what they leave out."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

import komorebi as km
import support
from sunfleck._gdb import values
from test_progress import terminal
from transcripts import BLOCK

PAGE = (support.ROOT / "docs" / "debugging.md").read_text()
SESSIONS = [text for language, text in BLOCK.findall(PAGE) if language == "text"]
MAP = support.EXAMPLES / "map"


@pytest.fixture(scope="module")
def folder():
    """The page's files. The path stays the same, so that the kernels are built only once."""
    path = (
        support.source_file(PAGE, "page.md").parent / f"my work {os.getenv('PYTEST_XDIST_WORKER')}"
    )
    path.mkdir(exist_ok=True)
    for _, text in BLOCK.findall(PAGE):
        named = re.match(r"(?://|#) FILE: (.+)", text)
        if named and not (path / named[1]).exists():
            (path / named[1]).write_text(text)
    return path


def sunfleck(*arguments, cwd=None, env=None):
    """Its two streams as one, in their order."""
    done = subprocess.run(
        [sys.executable, "-m", "sunfleck", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=240,
    )
    if "ptrace: Operation not permitted" in done.stdout:
        pytest.skip("this system lets nothing be debugged")
    assert "Python Exception" not in done.stdout and "_gdb/" not in done.stdout, done.stdout
    return done.stdout


def debug(commands, *arguments, **options):
    """What gdb says after each command."""
    orders = [word for each in commands for word in ("--ex", r"echo @@\n", "--ex", each)]
    said = sunfleck("debug", "--batch", *orders, *arguments, **options).split("@@\n")[1:]
    assert len(said) == len(commands), said
    return said


def assert_shows(said, lines):
    """The lines are among those said, in their order. Three dots stand for anything."""
    left = iter(said.splitlines())
    for line in lines:
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert any(re.fullmatch(pattern, each) for each in left), f"{line!r} is not in\n{said}"


def steps_of(text, prompt):
    """Each command after that prompt, with the lines up to the next."""
    parts = re.split(f"^{re.escape(prompt)} ", text, flags=re.MULTILINE)[1:]
    return [(part.partition("\n")[0], part.partition("\n")[2]) for part in parts]


def numbers_in(table):
    """The rows of a printed tile."""
    rows = re.findall(r"^ *\d+:(.*)", table, re.MULTILINE)
    return np.array([row.split() for row in rows], float)


def test_the_pages_sessions_go_as_shown(folder):
    lines = steps_of("".join(SESSIONS), "$")
    assert len(lines) > 5
    for line, rest in lines:
        _, name, *arguments = shlex.split(line)
        if steps := steps_of(rest, "(gdb)"):
            said = debug([command for command, _ in steps], *arguments, cwd=folder)
            for answer, (_, shown) in zip(said, steps, strict=True):
                assert_shows(answer, shown.splitlines())
        else:
            assert_shows(sunfleck(name, *arguments, cwd=folder), rest.splitlines())


def test_whole_tiles_equal_numpys_and_looking_changes_nothing(folder):
    commands = [
        "sunfleck break square.cpp:16 core 3 cpu pack",
        "sunfleck break nowhere.cpp:1",
        "sunfleck break mover.cpp:12 if values[0] == 0x3f80 && address != 0",
        "run",
        "continue",
        "sunfleck dst",
        "sunfleck tile 16 back",
        "sunfleck where all",
        "sunfleck cpu 0 reader",
        "continue",
    ]
    said = debug(commands, "square.py", cwd=folder)
    assert "[core 1, reader]" in said[3]  # 0x3f80 is 1 in bfloat16.
    assert "[core 3, pack]" in said[4]
    tile = 3.0 + np.add.outer(range(32), range(32))
    tile[0, 1] = 0
    np.testing.assert_allclose(numbers_in(said[5]), tile @ tile, rtol=2**-12)
    np.testing.assert_allclose(numbers_in(said[6]), tile @ tile, rtol=2**-8)
    assert_shows(said[-1], support.python("square.py", cwd=folder).stdout.splitlines())
    assert_shows(said[-1], ["Breakpoint 2 was never reached: nowhere.cpp:1"])


@pytest.mark.slow
def test_a_core_and_a_part_may_be_written_in_each_natural_way(folder):
    commands = [
        *("sunfleck break mover.cpp:12 core 2", "run", "sunfleck tile 0 back [3]"),
        *("sunfleck tile 0 back flat [3]", "sunfleck tile 0 values[0]>>15 back[3,1:2]"),
        *("sunfleck where core 1", "sunfleck cpu core 1 cpu pack"),
    ]
    said = debug(commands, "square.py", cwd=folder)
    np.testing.assert_array_equal(numbers_in(said[2]), [5 + np.arange(32)])
    assert [numbers_in(each).item() for each in said[3:5]] == [5, 6]
    assert said[5].startswith("core 1:\n") and said[6].startswith("[core 1, pack]\n")


@pytest.mark.slow
def test_ctrl_c_in_a_childs_gdb_spares_the_script_which_then_has_the_terminal_again(folder):
    sunfleck("c++", "-g", "-O0", "halves.asc", "-o", "interrupted", cwd=folder)
    script = "./interrupted && echo passed && read -r word && echo got $word"
    arguments = "-m", "sunfleck", "debug", "--child", "--", "sh", "-c", script
    with terminal(*arguments, cwd=folder) as screen:
        screen.wait_for(r"\(gdb\)$")
        for keys, answer in [
            ("sunfleck break halves.asc:12 core 3\nrun\n", r"\[core 3, vector]\n\(gdb\)$"),
            ("\x03", r"Quit\n\(gdb\)$"),
            ("\x1asunfleck tensor ramp [3]\n", r"3: 151.5\n\(gdb\)$"),
            ("continue\n", r"exited normally]\n\(gdb\)$"),
            ("quit\n", "passed$"),
        ]:
            screen.type(keys)
            screen.wait_for(answer)
        screen.type("this\n")
        assert screen.last_screen().endswith("got this")


@pytest.mark.slow
def test_a_line_that_the_compiler_copies_stops_on_every_core(folder):
    commands = ["sunfleck break wrong.cpp:9 if word != 0", "run", *["continue"] * 3]
    said = debug(commands, "wrong.py", cwd=folder)
    assert "cannot be tested" not in "".join(said)
    assert sorted(re.findall(r"\[core (.), reader]", "".join(said))) == list("0123")


@pytest.mark.slow
def test_a_wrong_command_gets_one_line(folder):
    before = {
        "sunfleck where": "no kernel is loaded now; stop in one first, ...",
        "sunfleck brake": "there is no `sunfleck brake`; ...",
        "sunfleck break mover.cpp:12 core": "Usage: sunfleck break ...",
        "sunfleck break mover.cpp:12 cpu brisc": "there is no CPU named 'brisc'; ...",
    }
    after = {
        "sunfleck tile 5": "core 0 has no buffer 5; it has 0, 16",
        "sunfleck tile 0 2": "buffer 0 has 2 pages, so no page 2",
        "sunfleck tile 0 [0:33,0]": "there are 32 rows, and so no 0:33",
        "sunfleck tile": "Usage: sunfleck tile ...",
        "sunfleck buffer cb_in": 'No symbol "cb_in" in current context.',
        "sunfleck dst": "Dst is free now: ...",
        "sunfleck dst 4": "one acquire gives tiles 0 to 3 of this Dst",
        "sunfleck where 9": "core 9 has no kernel now; ...",
        "sunfleck cpu writer": "no kernel is loaded on a writer there; there are reader, unpack...",
        "print *(int*) 0x500000000": "Cannot access memory at address 0x500000000",
    }
    start = ["sunfleck break mover.cpp:8 core 0 if pgae == 1", "run"]
    said = debug([*before, *start, *after], "square.py", cwd=folder)
    assert_shows(said[len(before) + 1], ["Stopping, since `pgae == 1` cannot be tested here: ..."])
    answers = said[: len(before)] + said[-len(after) :]
    for answer, line in zip(answers, [*before.values(), *after.values()], strict=True):
        assert answer.count("\n") == 1
        assert_shows(answer, [line])


FAULTY = """\
uint32_t total = 7;

void kernel_main() {
    auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));
    words[0] = 100 + get_arg_val<uint32_t>(0);
    total += words[0];
    cb_reserve_back(0, 1);  // stops
    if (words[0] == 1) {
        cb_push_back(5, 1);  // no such buffer
    }
    if (words[0] == 2) {
        words[1 << 20] = 1;  // crashes
    }
    words[1] = total;
}
"""
LAUNCHES = """\
import komorebi as km, sunfleck

def test_launches():
    for _ in range(3):
        with km.Session() as session:
            kernel = sunfleck.Kernel({kernel!r}, args=lambda core: [core])
            buffers = [km.Buffer(0, "uint32", 16, 1)]
            try:
                sunfleck.launch(session, reader=kernel, cores=range(3), buffers=buffers)
                print("got", session.read_buffer(1, 0).pages[0, 4])
            except km.KernelFailed:
                print("failed")
"""


@pytest.mark.slow
def test_assignments_reach_the_core_and_errors_stop_in_its_frame_under_pytest(tmp_path):
    kernel = support.source_file(FAULTY)
    (tmp_path / "test_it.py").write_text(LAUNCHES.format(kernel=str(kernel)))
    commands = [
        f"sunfleck break {support.line_of(kernel, '// stops')} core 1",
        *("run", "print total", "set variable total = 42", "continue"),
        *("set variable words[0] = 1", "continue", "continue"),
        *("set variable *words = 2", "continue", "continue", "print *words", "continue"),
    ]
    pytest_command = shutil.which("pytest", path=os.path.dirname(sys.executable))
    said = debug(commands, "--", pytest_command, "-qs", cwd=tmp_path)
    assert said[2] == "$1 = 108\n"
    assert_shows(said[4], ["got 42", "[core 1, reader]"])
    assert_shows(
        said[6], ["error [no-such-buffer] ...", "[core 1, reader]", "...// no such buffer"]
    )
    assert_shows(said[9], ["...SIGSEGV...", "...// crashes", "[core 1, reader]"])
    assert_shows(said[10], ["error [bad-address] ...", "[core 1, reader]", "...// crashes"])
    assert said[11] == "$2 = 2\n"
    assert "1 passed" in said[12]


FORGETS = """\
void kernel_main() {
    auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));
    const uint32_t lost = words[0];
    words[1] = lost;
    cb_reserve_back(0, 1);
    noc_async_read_barrier();
    words[2] = 1;  // stops
}
"""


@pytest.mark.slow
def test_a_condition_on_a_lost_variable_names_the_fix(tmp_path):
    kernel = support.source_file(FORGETS)
    (tmp_path / "it.py").write_text(LAUNCHES.format(kernel=str(kernel)) + "test_launches()\n")
    stop = support.line_of(kernel, "// stops")
    said = debug([f"sunfleck break {stop} if lost == 3", "run"], tmp_path / "it.py")
    assert_shows(said[1], ["...optimized out", "`sunfleck debug -O0` keeps every variable."])


@pytest.mark.slow
def test_komorebi_kernels_that_run_ahead_keep_their_times():
    stop = support.line_of(MAP / "kernels" / "reader.cpp", "cb_push_back(kLeft")
    commands = [
        f"sunfleck break {stop} core 0 if tile == 100",
        *("run", "print command.a3", "sunfleck where", "sunfleck tile kLeft back"),
        *("delete", "continue"),
    ]
    said = debug(commands, MAP / "map.py")
    assert said[2] == "$1 = 1024\n"
    assert_shows(said[3], [f"* reader is running, at {stop} (ahead of the card's time)"])
    left, _ = np.random.default_rng(0).integers(-100, 100, (2, 1024, 1024))
    np.testing.assert_array_equal(numbers_in(said[4]), left[96:128, 128:160])
    assert_shows(said[-1], support.python(MAP / "map.py").stdout.splitlines())


@pytest.mark.slow
def test_a_command_that_hangs_stops_before_its_kernels_are_told_to_leave(tmp_path):
    reader = support.role_file("reader", "if (k.me() == 1) k.wait_front(0, 1);  // hangs")
    (tmp_path / "hang.py").write_text(
        "import support, pathlib, komorebi as km\n"
        f"program = support.program(pathlib.Path({str(reader)!r}), "
        "buffers=[km.Buffer(0, 'uint32', 16, 1)])\n"
        "run = km.Session().load(program)\n"
        "run.wait(run.submit(0, (0, 2)))\n"
    )
    paths = {"PYTHONPATH": str(support.ROOT / "tests" / "python")}
    said = debug(["run", "sunfleck where", "continue"], tmp_path / "hang.py", env=paths)
    assert_shows(said[0], ["[core 1, reader]", "...// hangs"])
    assert_shows(said[1], ["* reader waits for 1 page in buffer 0, which holds 0 of 1, at ..."])
    assert_shows(said[2], ["...CommandTimeout...", "[Inferior 1 ... exited with code 01]"])


@pytest.mark.slow
def test_cube_and_vector_cores_are_told_apart(tmp_path):
    source, program = support.EXAMPLES / "ascendc" / "matmul_relu.asc", tmp_path / "program"
    sunfleck("c++", "-g", "-O0", source, "-o", program)
    commands = [
        f"sunfleck break {support.line_of(source, 'LeakyRelu(rows')} core 2 cpu vector1",
        *("run", "sunfleck tensor rows [0:128]", "sunfleck tensor c [0:128]", "sunfleck where 3"),
        *("delete", "continue"),
    ]
    said = debug(commands, program)

    def some_numbers(rows, seed):
        """As in the example's device_array.h."""
        states = [seed := (seed * 1664525 + 1013904223) % 2**32 for _ in range(rows * 256)]
        return (np.array(states).reshape(rows, 256) >> 28) - 8

    row = some_numbers(256, 1)[2 * 64 + 32] @ some_numbers(128, 2).T
    assert "[core 2, vector1]" in said[1]
    for listing in said[2:4]:
        np.testing.assert_array_equal(numbers_in(listing).ravel(), row)
    assert_shows(said[4], ["  cube has returned", "  vector0 ... at matmul_relu.asc:..."])
    assert "results are right" in said[-1]


@pytest.mark.slow
def test_an_ascend_race_stops_at_its_later_access(tmp_path):
    source = support.EXAMPLES / "bugs" / "missing_wait.asc"
    sunfleck("c++", source, "-o", tmp_path / "program")
    (tmp_path / "orders").write_text("run\n")
    said = sunfleck("debug", "--batch", "--commands", tmp_path / "orders", tmp_path / "program")
    assert_shows(said, ["error [race] ...", "[core 0, vector]", "...// Too early."])
    (said,) = debug(["run"], "--", "sh", "-c", '"$0"; true', tmp_path / "program")
    assert_shows(said, ["sunfleck debug: ... use `sunfleck debug --child SCRIPT`"])


@pytest.mark.slow
@support.only_on_x86
def test_a_thread_stops_too():
    script = support.EXAMPLES / "thread" / "thread.py"
    stop = support.line_of(script.with_name("search.c"), "kmx_result")
    commands = [f"sunfleck break {stop} cpu x280", "run", "print args->words[1]", "continue"]
    said = debug(commands, script)
    assert_shows(said[1], ["[thread ..., x280_0]"])
    assert said[2] == f"$1 = {120 * 256 // 2}\n"
    assert_shows(said[3], support.python(script).stdout.splitlines())


@pytest.mark.parametrize(
    "dtype", ["float32", "float16", "bfloat16", "bfp8_b", "bfp4_b", "int32", "uint16", "uint8"]
)
def test_tiles_print_as_the_host_reads_them(dtype):
    random = np.random.default_rng(0)
    array = random.integers(0, 256, (32, 32)) if "int" in dtype else random.normal(size=(32, 32))
    with km.Session() as session:
        tensor = session.tensor(array, dtype, "tile")
        page, expected = tensor.read_bytes(), tensor.read()
    rows = values.decode_tile(dtype, values.TileShape(), bytes(page))
    np.testing.assert_array_equal(rows, expected)
    printed = numbers_in(values.table(rows, dtype, "", None)).astype(np.float32)
    np.testing.assert_allclose(printed, expected, rtol=0 if dtype == "float32" else 1e-5)


def test_a_tiny_tile_has_its_faces_side_by_side_and_a_wide_table_is_cut():
    stored = np.arange(64, dtype=np.int32).tobytes()
    rows = values.decode_tile("int32", values.TileShape(face_rows=2, faces_down=1), stored)
    assert rows[1] == [*range(16, 32), *range(48, 64)]
    lines = values.table(rows, "int32", "", 80).splitlines()
    assert len(lines) == 6 and lines[-1].split() == ["1:", *map(str, range(48, 64))]
    assert values.decode("int4", b"\x7f\x08") == [-1, 7, -8, 0]


@pytest.mark.parametrize(
    ("fake", "cause"),
    [
        (None, "there is no gdb"),
        ("echo Python scripting is not supported in this copy of GDB. >&2", "cannot run Python"),
        ("echo False", "is too old"),
    ],
)
def test_a_missing_or_unfit_gdb_gets_one_message(fake, cause, tmp_path):
    if fake:
        (tmp_path / "gdb").write_text(f"#!/bin/sh\n{fake}\n")
        (tmp_path / "gdb").chmod(0o755)
    (line,) = sunfleck("debug", MAP / "map.py", env={"PATH": str(tmp_path)}).splitlines()
    assert cause in line and "apt install gdb" in line
