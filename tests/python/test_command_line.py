import json
import re
import subprocess

import pytest

from support import EXAMPLES, line_of, sunfleck_command


def test_run_passes_on_settings_arguments_and_the_exit_status(tmp_path):
    script = tmp_path / "my script é.py"
    script.write_text(
        "import os, sys\nprint(os.environ['SUNFLECK_WALL_LIMIT'], sys.argv[1:])\nsys.exit(3)"
    )
    done = sunfleck_command("run", "--wall-limit", 5, script, "--threads", "a b", check=False)
    assert (done.returncode, done.stdout) == (3, "5 ['--threads', 'a b']\n")
    missing = sunfleck_command("run", tmp_path / "missing.py", check=False)
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)


def test_calibrate_prints_measured_modelled_and_error():
    output = sunfleck_command("calibrate", "--only", "transfers", "--json").stdout
    row = json.loads(output.splitlines()[0])
    assert row["error"] == pytest.approx(row["modelled"] / row["measured"] - 1)


def test_a_cpp_host_program_builds_with_the_command(tmp_path):
    sunfleck_command("c++", EXAMPLES / "map" / "map.cpp", "-O0", "-o", tmp_path / "map")
    assert (
        "0 values wrong"
        in sunfleck_command("run", tmp_path / "map", EXAMPLES / "map" / "kernels").stdout
    )


def test_a_cpp_host_program_builds_with_cmake(tmp_path):
    package = sunfleck_command("c++", "--cmake-dir").stdout.strip()
    for command in (
        ["cmake", "-S", EXAMPLES / "map", "-B", tmp_path, f"-Dsunfleck_DIR={package}"],
        ["cmake", "--build", tmp_path],
        [tmp_path / "map", EXAMPLES / "map" / "kernels"],
    ):
        subprocess.run(command, check=True)


def test_the_demo_shows_a_result_a_time_and_a_bug_on_both_machines():
    output = sunfleck_command("demo").stdout
    host, ascend, blackhole = (
        re.search(rf"^{title}.*?(\S+e-\d+) +(\S+)", output, re.MULTILINE).groups()
        for title in ("this CPU", "Ascend Atlas A2", "Blackhole P150")
    )
    assert float(host[0]) < 1e-5 and float(ascend[0]) < 1e-5 and float(blackhole[0]) < 0.05
    assert float(ascend[1]) > 0 and float(blackhole[1]) > 0
    assert re.findall(r"(?:warning|error) \[(.*?)\]", output) == [
        "push-before-barrier",
        "race",
    ]
    for name in ("early_push.cpp", "missing_wait.asc"):
        assert line_of(EXAMPLES / "bugs" / name, "Too early") in output
