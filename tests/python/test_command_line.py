import json
import shutil
import subprocess
import sys
import venv

import pytest

import sunfleck
from support import EXAMPLES, ROOT, python, sunfleck_command


def test_doctor_reports_a_sound_installation_and_a_missing_compiler():
    rows = dict(line.split("  ", 1) for line in sunfleck_command("doctor").stdout.splitlines())
    assert (rows["version"].strip(), rows["test build"].strip()) == (sunfleck.__version__, "ok")
    broken = sunfleck_command("doctor", env={"SUNFLECK_CXX": "no-such-c++"}, check=False)
    assert broken.returncode == 1
    assert "PROBLEM: no C++ compiler" in broken.stdout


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


@pytest.mark.slow
def test_a_wheel_of_what_is_committed_runs_the_map_outside_the_checkout(tmp_path, monkeypatch):
    # The packaging is what is tested, and it is the same without the optimiser's minutes.
    monkeypatch.setenv("SKBUILD_CMAKE_BUILD_TYPE", "Debug")
    monkeypatch.setenv("CMAKE_ARGS", "-DCMAKE_CXX_FLAGS_DEBUG=-O0")
    wheel = [sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path]
    subprocess.run([*wheel, f"git+file://{ROOT}"], check=True)
    (target,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "venv", with_pip=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", target], check=True)
    script = shutil.copytree(EXAMPLES / "map", tmp_path / "map") / "map.py"
    assert (
        subprocess.check_output([tmp_path / "venv/bin/python", script], text=True)
        == python(script).stdout
    )


def test_the_demo_multiplies_on_all_three_architectures():
    *_, host, ascend, blackhole = sunfleck_command("demo").stdout.splitlines()
    assert float(host[28:38]) < 1e-5 and float(ascend[28:38]) < 1e-5
    assert float(blackhole[28:38]) < 0.05
