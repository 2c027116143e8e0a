"""The line of progress, on a terminal that pyte draws.

No test counts on how long anything takes. The work is held up until the test has seen what it waits
for.
"""

import contextlib
import fcntl
import os
import re
import select
import shutil
import subprocess
import sys
import termios
import time

import pyte
import pytest

from support import ROOT, with_wheel
from test_process import BUSY, PREAMBLE

#: As if the work before had been long.
AT_ONCE = "from _sunfleck_native import _blackhole; _blackhole.restart_progress(is_long=True)\n"
#: Runs without end, until the line has been made. With SIGINT it then ends the wait.
ENDLESS = f"""{PREAMBLE}
import os, signal, threading, time
run = km.Session(threads=1).load(support.program({BUSY!r}), deadline=0)
{AT_ONCE}
def interrupt():
    while "card time" not in _blackhole.current_progress():
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    run.wait(run.submit(1), timeout=1000)
except KeyboardInterrupt:
    run.abort()
    print("interrupted", file=sys.stderr)
"""


class Terminal:
    def __init__(self, descriptor, child):
        self._descriptor, self.child = descriptor, child
        self.screen = pyte.Screen(100, 24)
        self._stream = pyte.ByteStream(self.screen)
        self.received = b""
        self._deadline = time.monotonic() + 240

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def _read(self):
        left = self._deadline - time.monotonic()
        assert left > 0 and select.select([self._descriptor], [], [], left)[0], self.text
        try:
            data = os.read(self._descriptor, 1 << 16)
        except OSError:  # The last writer has gone.
            return False
        self.received += data
        self._stream.feed(data)
        return True

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def wait_for(self, pattern):
        while not re.search(pattern, self.text):
            assert self._read(), self.text

    def last_screen(self):
        while self._read():
            pass
        assert self.child.wait() == 0, self.text
        return self.text


@contextlib.contextmanager
def terminal(*arguments, env=None, **options):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "CI": "", "JPY_PARENT_PID": "", "TERM": "xterm", **(env or {})},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        **{"stdin": theirs, "stdout": theirs, "stderr": theirs, **options},
    ) as child:
        os.close(theirs)
        try:
            yield Terminal(ours, child)
        finally:
            child.kill()
            os.close(ours)


def held_until(gate):
    """A statement for a script."""
    return f"[time.sleep(0.01) for _ in iter(pathlib.Path({str(gate)!r}).exists, True)]"


def held_compiler(gate):
    """It compiles a kernel only once that file is there."""
    path = gate.with_name("held-compiler")
    path.write_text(
        f'#!/bin/sh\ncase "$*" in *inputs.d*) until [ -e "{gate}" ]; do sleep 0.05; done; esac\n'
        f'exec {shutil.which("g++")} "$@"\n'
    )
    path.chmod(0o755)
    return path


def launch_script(folder):
    (folder / "hello.cpp").write_text(
        '#include "api/debug/dprint.h"\nvoid kernel_main() { DPRINT << "hello" << ENDL(); }\n'
    )
    return (
        "import komorebi as km, sunfleck\n"
        f"session = km.Session(cxx={str(held_compiler(folder / 'gate'))!r}, cache='cache')\n"
        "sunfleck.launch(session, reader=sunfleck.Kernel('hello.cpp'))\n"
    )


def test_a_long_build_shows_after_what_the_program_has_printed_and_leaves_no_trace(tmp_path):
    script = "print('so far:', end='', flush=True)\n" + launch_script(tmp_path)
    with terminal("-c", script, cwd=tmp_path) as shown:
        shown.wait_for("0/1")
        seconds = re.fullmatch(r"so far: \[(\d+) s\] launch: building kernels, 0/1", shown.text)
        assert seconds and int(seconds[1]) >= 2, shown.text
        (tmp_path / "gate").touch()
        assert shown.last_screen() == "so far:core 0 reader: hello"


def test_a_long_wait_shows_its_card_time_and_an_interrupt_takes_that_away():
    with terminal("-c", ENDLESS) as shown:
        assert shown.last_screen() == "interrupted"
    assert re.search(rb"\] test: running, at [\d.]+ s of card time", shown.received)


@pytest.mark.parametrize(
    "options",
    [{"env": {"CI": "true"}}, {"env": {"TERM": "dumb"}}, {"stdout": subprocess.PIPE}],
    ids=["in CI", "dumb", "with a pipe after it"],
)
def test_a_terminal_that_is_a_log_gets_nothing(options):
    with terminal("-c", ENDLESS, **options) as shown:
        shown.last_screen()
    assert shown.received == b"interrupted\r\n"


def test_a_pipe_gets_nothing():
    with terminal("-c", ENDLESS, stderr=subprocess.PIPE) as shown:
        assert shown.child.stderr.read() == b"interrupted\n"
        assert shown.last_screen() == ""


def sweep_script(gate, arguments):
    return f"""
import concurrent.futures, os, pathlib, time, sunfleck
def point(x):
    if x == 2:
        {held_until(gate)}
    if {"jobs" in arguments}:
        os.write(x % 2 + 1, b"p%d\\n" % x)
    return x
print(len(sunfleck.sweep(point, {{"x": range(4)}}, {arguments})), "points")
"""


def test_a_sweeps_line_gives_way_to_what_its_points_print(tmp_path):
    with terminal("-c", sweep_script(tmp_path / "gate", "jobs=1")) as shown:
        shown.wait_for(r"^p0\np1\n \[\d+ s\] sweep, 2/4")
        (tmp_path / "gate").touch()
        assert shown.last_screen() == "p0\np1\np2\np3\n4 points"


def test_a_sweep_on_an_executor_shows_at_once_if_asked(tmp_path):
    arguments = "concurrent.futures.ThreadPoolExecutor(1), progress=True"
    with terminal("-c", sweep_script(tmp_path / "gate", arguments)) as shown:
        shown.wait_for(r"^ \[\d+ s\] sweep, 2/4")
        (tmp_path / "gate").touch()
        assert shown.last_screen() == "4 points"
    assert b"sweep, 0/4" in shown.received


def test_a_sweep_can_be_silenced(tmp_path):
    (tmp_path / "gate").touch()
    script = AT_ONCE + sweep_script(tmp_path / "gate", "jobs=1, progress=False")
    with terminal("-c", script) as shown:
        assert shown.last_screen() == "p0\np1\np2\np3\n4 points"
    assert b"\033" not in shown.received


def test_a_checks_further_runs_show(tmp_path):
    (tmp_path / "script.py").write_text(
        f"{PREAMBLE}import os, pathlib, time\n"
        "with km.Session() as session:\n    session.load(support.program())\n"
        f"if os.environ['SUNFLECK_SCHEDULE'] == '2':\n    {held_until(tmp_path / 'gate')}\n"
    )
    with terminal("-m", "sunfleck", "check", "--schedules=2", tmp_path / "script.py") as shown:
        shown.wait_for(r"\] further runs, 1/2")
        (tmp_path / "gate").touch()
        assert shown.last_screen() == "sunfleck check: no findings in 3 schedules"


@with_wheel
@pytest.mark.slow
def test_a_models_short_operations_add_up_to_long_work(tmp_path):
    (tmp_path / "model.py").write_text(
        "import os, ttnn\n"
        "device = ttnn.open_device(device_id=0)\n"
        "x = ttnn.ones((32, 32), ttnn.bfloat16, ttnn.TILE_LAYOUT, device)\n"
        "print('tokens:', end='', flush=True)\n"
        "while not os.path.exists('gate'): ttnn.add(x, x)\n"
        "print(' done')\n"
    )
    command = "-m", "sunfleck", "run", "--", ROOT / ".venv-ttnn/bin/python", "model.py"
    with terminal(*command, cwd=tmp_path) as shown:
        shown.wait_for(r"tokens: \[\d+ s, \d\d+ runs.*\] ttnn.add at model.py:5")
        (tmp_path / "gate").touch()
        assert "tokens: done" in shown.last_screen().splitlines()
