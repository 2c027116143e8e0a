import subprocess

import pytest

from support import EXAMPLES, python, sunfleck_command


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("ports", "24 tiles moved 5 cores on"),
        ("reduce", "every total equals NumPy's"),
        ("broadcast", "each of the 120 cores holds the sum"),
        ("messages", "42000 visits"),
        ("graph", "stream: a chain of 170 steps starts below 704"),
        ("bfs", "20001 reached from 0, the furthest at distance 1\nevery distance equals SciPy's"),
    ],
)
def test_the_example_checks_itself(name, says):
    done = python(EXAMPLES / name / f"{name}.py")
    assert says in done.stdout and not done.stderr


def test_a_cpp_host_runs_messages_from_a_stream(tmp_path):
    folder, host = EXAMPLES / "messages", tmp_path / "messages"
    sunfleck_command("c++", "-O0", folder / "messages.cpp", "-o", host)
    done = subprocess.run([host, folder / "kernels"], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("31500 visits of 31500")
