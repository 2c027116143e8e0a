"""The ttnn wheel on the software card. The scripts of tests/ttnn run in the wheel's own Python."""

import json
import os
import re

import pytest

import sunfleck
from support import ROOT, line_of, python, sunfleck_command, with_wheel

FOLDER = ROOT / "tests/ttnn"
PYTHON = ROOT / ".venv-ttnn/bin/python"


def run(script, *arguments, **options):
    done = sunfleck_command("run", "--", PYTHON, FOLDER / script, *arguments, **options)
    lines = [line for line in done.stdout.splitlines() if line.startswith('{"')]
    return [json.loads(line) for line in lines], done.stderr


@with_wheel
def test_a_seeded_part_of_the_operations_agrees_with_numpy(tmp_path):
    # rms_norm pops more pages than it waits for, and pooling breaks a rule.
    named = ["add", "matmul", "max_pool2d", "rms_norm", "mac", "softmax_in_place, sharded"]
    cases, log = run("run_cases.py", *named, "--sample", 4, "--seed", 1, cwd=tmp_path)
    assert len(cases) == 10
    assert [case for case in cases if case["error"]] == []
    assert "warning [pack-overruns-buffer]" in log
    assert f"ttnn.max_pool2d at {FOLDER}/cases_layers.py:" in log
    assert "us of card time" in log
    assert os.listdir(tmp_path) == []


@with_wheel
def test_a_users_kernel_runs_and_its_mistakes_are_exceptions(tmp_path):
    recording = str(tmp_path / "recording")
    variables = {"SUNFLECK_RULES": "push-before-barrier=error", "SUNFLECK_PROFILE": recording}
    [outcomes], _ = run("own_kernel.py", env=variables)
    assert "copy_kernel" in sunfleck.Profile(recording)
    assert outcomes["none"] is True and outcomes["afterwards"] is True
    call = f"ttnn.generic_op at {FOLDER}/" + line_of(FOLDER / "own_kernel.py", "# the call")
    for mistake, marker in ("no barrier", "push"), ("hang", "hang"), ("wild store", "wild store"):
        assert line_of(FOLDER / "copy_kernel.cpp", f"// the {marker}") in outcomes[mistake]
        assert call in outcomes[mistake]
    caller = line_of(FOLDER / "own_kernel.py", "copied = ")
    assert f"{call}\n    called from {FOLDER}/{caller}" in outcomes["wild store"]
    assert outcomes["ports"] == []
    assert "cannot capture ttnn's traces" in outcomes["trace"]


@with_wheel
@pytest.mark.slow
def test_the_gpt2_example_gives_numpys_tokens():
    example = ROOT / "examples/ttnn/gpt2.py"
    # After this prompt NumPy's best token leads by far more than bfloat16's error.
    done = sunfleck_command("check", "--", PYTHON, example, "Sunfleck", "--random", "--tokens", 3)
    assert "NumPy gives the same tokens" in done.stdout
    errors = re.findall(r"logits off by (.*)%", done.stdout)
    assert len(errors) == 3 and max(map(float, errors)) < 3


@pytest.fixture
def other_release(tmp_path):
    """The environment of a Python that has a ttnn of another release."""
    (tmp_path / "ttnn").mkdir()
    (tmp_path / "ttnn/__init__.py").touch()
    (tmp_path / "ttnn-0.60.0.dist-info").mkdir()
    (tmp_path / "ttnn-0.60.0.dist-info/METADATA").write_text("Name: ttnn\nVersion: 0.60.0\n")
    (tmp_path / "test_model.py").write_text("import ttnn\n")
    return {"env": {"PYTHONPATH": str(tmp_path)}, "cwd": tmp_path, "check": False}


@pytest.mark.parametrize(
    "start",
    [
        ["-m", "sunfleck", "run", "test_model.py"],
        ["-m", "pytest", "--sunfleck-ttnn"],
        ["-c", "import sunfleck.ttnn; sunfleck.ttnn.enable(); import ttnn"],
    ],
)
def test_each_way_in_refuses_another_release(other_release, start):
    done = python(*start, **other_release)
    assert done.returncode != 0
    assert "this is 0.60.0: pip install ttnn==0.81.1" in done.stdout + done.stderr


def test_enabling_after_the_import_is_refused(other_release):
    done = python("-c", "import ttnn, sunfleck.ttnn; sunfleck.ttnn.enable()", **other_release)
    assert "enable Sunfleck before `import ttnn`" in done.stderr


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").touch()
    (tmp_path / "script.py").write_text("import sitecustomize; print(sitecustomize.__file__)")
    done = sunfleck_command("run", tmp_path / "script.py", env={"PYTHONPATH": str(tmp_path)})
    assert done.stdout == f"{tmp_path}/sitecustomize.py\n"
