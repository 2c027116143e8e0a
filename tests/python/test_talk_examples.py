import re
import subprocess

import pytest

from support import EXAMPLES, only_on_x86, python, sunfleck_command


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("ports", "24 tiles moved 5 cores on"),
        ("reduce", "every total equals NumPy's"),
        ("broadcast", "each of the 120 cores holds the sum"),
        ("messages", "42000 visits"),
        ("overlays", "every word equals NumPy's"),
        ("programs", "both results equal NumPy's"),
        ("recovery", "cores that were reset: [3]\nthe next command was right both times"),
        ("cards", "both totals equal NumPy's"),
        pytest.param("thread", "equals NumPy's\n32 commands", marks=only_on_x86),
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


@pytest.mark.parametrize(
    ("name", "shows"),
    [
        pytest.param("thread", r"x280 0 +busy(.|\n)*its command N .*search\.c", marks=only_on_x86),
        ("overlays", r"\(zone overlay load\) .* reader\.cpp"),
        ("cards", r"sum on island 1(.|\n)*Link \d to island 0: 4,\d\d\d bytes"),
    ],
)
def test_the_profile_shows_threads_overlays_and_links(name, shows, tmp_path):
    outputs = "--html", tmp_path / "page.html", "--trace", tmp_path / "trace.json"
    done = sunfleck_command("profile", *outputs, EXAMPLES / name / f"{name}.py")
    assert re.search(shows, done.stdout + done.stderr)
    assert ("cluster 1" in outputs[3].read_text()) == (name == "thread")


@pytest.mark.parametrize("name", [pytest.param("thread", marks=only_on_x86), "programs"])
def test_clang_builds_threads_and_parts(name):
    done = python(EXAMPLES / name / f"{name}.py", env={"SUNFLECK_CXX": "clang++"})
    assert "NumPy's" in done.stdout and not done.stderr


@only_on_x86
@pytest.mark.parametrize("name", ["thread", "overlays", "programs", "cards"])
def test_the_example_has_no_finding(name):
    sunfleck_command("check", EXAMPLES / name / f"{name}.py")
