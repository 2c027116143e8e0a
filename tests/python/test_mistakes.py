"""What newcomers get wrong, in a new folder of each kind. Each gets one short message, or works."""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
from typing import NamedTuple

import pytest

from sunfleck import _cli
from sunfleck._commands import new
from support import ROOT, WHEEL, with_wheel

RUN = "sunfleck run program.py"
RUN_TTNN = "sunfleck run -- $TTNN/python program.py"
NO_COMPILER = "SUNFLECK_CACHE=cache SUNFLECK_CXX= CXX= PATH=/nowhere $BIN/sunfleck run program.py"
AS_ON_WINDOWS = r"sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' $(find . -type f)"
MOST_LINES = 14


class Mistake(NamedTuple):
    #: Each must be said exactly once.
    cause: str
    fix: str
    command: str = RUN
    #: A file, and what is replaced in it by what.
    edit: tuple[str, str, str] | None = None
    fails: bool = True


def edited(file, old, wrong, cause, fix, command=RUN):
    return Mistake(cause, fix, command, (file, old, wrong))


def typed(command, cause, fix):
    return Mistake(cause, fix, command)


def works(command, result, remark=None):
    return Mistake(result, remark or result, command, fails=False)


KOMOREBI = {
    "no compiler": typed(NO_COMPILER, "no C++ compiler", "apt install g++"),
    "a Python without Sunfleck": typed(
        "python -m venv --without-pip other; sunfleck run -- other/bin/python program.py",
        "Sunfleck is installed in another Python",
        "Install it in this one",
    ),
    "a misspelt script": typed("sunfleck run progam.py", "no script", "mean program.py?"),
    "the wrong folder": typed(f"cd kernels; {RUN}", "in this folder", "mean ../program.py?"),
    "a folder for a script": typed("sunfleck check .", "is a folder", "such as program.py"),
    "a kernel for a script": typed("sunfleck run kernels/reader.cpp", "is a kernel", "uses it"),
    "a notebook for a script": typed(
        "echo {} > my.ipynb; sunfleck run my.ipynb", "is a notebook", "-- jupyter execute my.ipynb"
    ),
    "a shell script without its mode": typed(
        "echo '#!/bin/sh' > go.sh; sunfleck run go.sh", "not executable", "chmod +x go.sh"
    ),
    "a shell script without #!": typed(
        "echo ls -l > go.sh; chmod +x go.sh; sunfleck run go.sh", "no #! line", "-- bash go.sh"
    ),
    "a space without quotes": typed(
        "cp program.py 'my sum.py'; sunfleck run my sum.py", "no script my", "quotes: 'my sum.py'"
    ),
    "no command": typed("sunfleck program.py", "is a file", "write sunfleck run program.py"),
    "a misspelt command": typed("sunfleck proflie program.py", "'proflie'", "mean profile?"),
    "a misspelt flag": typed("sunfleck run --treads 2 program.py", "--treads", "mean --threads?"),
    "a misspelt kind": typed("sunfleck new other --kind metl", "'metl'", "mean metal?"),
    "a kind without its flag": typed("sunfleck new other ttnn", "unrecognized", "--kind ttnn"),
    "a misspelt variable": works(f"SUNFLECK_TREADS=2 {RUN}", "= 3", "mean SUNFLECK_THREADS?"),
    "a flag after the script": works(f"{RUN} --check", "= 3", "put it before program.py"),
    "tests without pytest": typed(
        "sunfleck profile test_program.py", "none of the tests", "-- pytest test_program.py"
    ),
    "a misnamed kernel": typed(
        f"mv kernels/reader.cpp kernels/raeder.cpp; {RUN}", "no kernel source", "mean 'raeder.cpp'"
    ),
    "a misspelt folder": edited("program.py", '"kernels"', '"kernel"', "cannot read", "'kernels'"),
    "a misspelt handler": edited("program.py", 't("add"', 't("ad"', "handler 'ad'", "one of add"),
    "a misspelt dtype": edited("program.py", '"bfloat16"', '"bf16"', "is unknown", "use one of"),
    "a tensor for its address": edited(
        "program.py", "[left.address", "[left", "Tensor", "its .address"
    ),
    "a forgotten buffer": edited("program.py", "1, 16)", "1)", "buffer 16 is not", "declare it"),
    "a misspelt call": edited(
        "kernels/compute.cpp", "add_tiles(", "add_tile(", "compute.cpp:18:", "mean add_tiles?"
    ),
    "a missing header": edited(
        "kernels/compute.cpp",
        '#include "api/compute/eltwise_binary.h"',
        "",
        "compute.cpp:11:",
        'fix: #include "api/compute/eltwise_binary.h"',
    ),
}

METAL = {
    "no compiler": typed(NO_COMPILER, "no C++ compiler", "apt install g++"),
    "a misspelt kernel": edited(
        "program.py", "reader.cpp", "raeder.cpp", "no kernel source", "mean 'reader.cpp'"
    ),
    "a path from another folder": edited(
        "program.py", "KERNELS / ", "", "no kernel source", "starts at the working folder"
    ),
    "a count for the cores": edited("program.py", "range(cores)", "cores", "a count", "range(8)"),
    "a compute kernel as the writer": edited(
        "program.py", "dataflow/writer", "compute/matmul", "matmul.cpp:4:", "for compute kernels"
    ),
    "too few compile-time arguments": edited(
        "program.py", " + right.accessor_args()", "", "reader.cpp:", "more compile_args"
    ),
    "a forgotten argument": edited(
        "kernels/compute/matmul.cpp", "0, 0, 0", "0", "too few arguments", "matmul.cpp:22:"
    ),
    "tt-metal's host API": typed(
        "echo '#include <tt-metalium/host_api.hpp>' > host.cpp; sunfleck c++ host.cpp",
        "not its host API",
        "sunfleck.launch",
    ),
    "CRLF and a BOM": works(f"{AS_ON_WINDOWS}; {RUN}", "each sum is 512"),
}

TTNN = {
    "ttnn is not installed": typed(RUN, "No module named 'ttnn'", "pip install ttnn==0.81.1"),
    "a script called ttnn.py": typed(f"touch ttnn.py; {RUN}", "hides the package", "rename"),
    "a module for a script": typed("sunfleck run -m pytest", "unrecognized", "-- python -m"),
    "a command in quotes": typed("sunfleck run 'pytest -q'", "no script", "without quotes"),
    "another card": typed(f"ARCH_NAME=wormhole_b0 {RUN_TTNN}", "wormhole_b0", "unset it"),
    "plain python": typed("$TTNN/python program.py", "no card here", "sunfleck run --"),
    "a second device": edited("program.py", "id=0", "id=1", "no device 1", "device_id=0", RUN_TTNN),
    "a misspelt operation": edited(
        "program.py", "ttnn.linear", "ttnn.liner", "no attribute", "mean ttnn.linear?", RUN_TTNN
    ),
    "a wrong dtype": edited(
        "program.py", "ttnn.bfloat16", "ttnn.int32", "DataType::INT32", "is_floating", RUN_TTNN
    ),
}

ASCENDC = {
    "no compiler": typed(NO_COMPILER, "no C++ compiler", "apt install g++"),
    "a source for a program": typed("sunfleck check main.asc", "is a source", "c++ main.asc -o"),
    "a misspelt source": typed("sunfleck c++ mian.asc", "no source", "mean main.asc?"),
    "a copy that lost its mode": typed(
        "cp /bin/true add; chmod -x add; sunfleck run add", "not executable", "chmod +x add"
    ),
    "another architecture": typed(
        "sunfleck c++ main.asc --npu-arch=dav-3510", "not the Atlas A2", "use --npu-arch=dav-2201"
    ),
    "a misspelt flag": typed(
        "sunfleck c++ main.asc --npu_arch=dav-2201", "--npu_arch", "is --npu-arch=dav-2201"
    ),
    "another chip": typed("sunfleck run --ascend-chip 910C program.py", "'910C'", "'910B3'"),
    "a missing -I": typed(f"mkdir inc; mv host.h inc; {RUN}", "main.asc:2:", "with -I"),
    "UTF-16": typed(f"iconv -t utf16 main.asc -o main.asc; {RUN}", "UTF-16", "as UTF-8"),
    "a misspelt kernel": edited("main.asc", "swiglu<", "swigul<", "swigul<<<", "mean 'swiglu'?"),
    "a forgotten argument": edited(
        "main.asc", ">>>(gate, ", ">>>(", "requires 4 arguments", "fix: give the call"
    ),
    "a wrong dtype": edited(
        "swiglu.h",
        "<float> out = outQueue.AllocTensor<float>",
        "<half> out = outQueue.AllocTensor<half>",
        "('half' vs. 'float')",
        "fix: give the call",
    ),
    "a dtype changed on one side": edited(
        "program.py", "value], np.float32", "value], np.float64", "not hold", "same element types"
    ),
    "a high-level call": edited("swiglu.h", "::Exp(", "::Sigmoid(", "high-level", "basic API"),
    "a call for a launch": edited(
        "main.asc", "<<<BLOCK_NUM, nullptr, stream>>>", "", "no kernel was launched", "<<<...>>>"
    ),
    "too long a tile": edited("swiglu.h", "1024", "32768", "need 262144 bytes", "has 196608"),
    "CRLF and a BOM": works(f"{AS_ON_WINDOWS}; {RUN}", "= 1.4621"),
}

CATLASS = {
    "tiles that disagree": edited("main.cpp", "<64, 64, 128", "<64, 32, 128", "main.cpp:", "agree"),
    "a header of the checkout's": edited(
        "main.cpp", '"host.h"', '"helper.hpp"', "main.cpp:12:", "name a checkout"
    ),
    "a checkout's top folder": works(
        "mkdir -p top/include/catlass; sunfleck c++ -I top -E host.h -o /dev/null",
        "Sunfleck's templates",
        "write -I top/include",
    ),
}

TABLES = {
    "komorebi": KOMOREBI,
    "metal": METAL,
    "ttnn": TTNN,
    "ascendc": ASCENDC,
    "catlass": CATLASS,
}


def marks_of(kind, mistake):
    if "$TTNN" in mistake.command:
        return [with_wheel, pytest.mark.slow]
    compiles = mistake.edit or not mistake.fails
    return [pytest.mark.slow] if compiles and kind in ("metal", "ascendc") else []


def attempt(folder, kind, command, edit=None):
    new.main(argparse.ArgumentParser(), [str(folder), "--kind", kind])
    if edit:
        file, old, wrong = edit
        text = (folder / file).read_text()
        assert old in text
        (folder / file).write_text(text.replace(old, wrong, 1))
    scripts = sysconfig.get_path("scripts")
    variables = {"BIN": scripts, "TTNN": f"{ROOT}/.venv-ttnn/bin"}
    variables["PATH"] = f"{scripts}:{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def without_ttnns_log(said):
    said = re.sub(r"\x1b\[\d+m", "", said)  # It has colours where CI is set.
    log = r"\d{4}-\d\d-\d\d |Config\{|.*physical_grouping|TT_CLUSTER_NAME"
    return "\n".join(line for line in said.splitlines() if not re.match(log, line))


@pytest.mark.parametrize(
    ("kind", "mistake"),
    [
        pytest.param(kind, mistake, id=f"{kind}: {name}", marks=marks_of(kind, mistake))
        for kind, table in TABLES.items()
        for name, mistake in table.items()
    ],
)
def test_a_mistake_gets_one_message(tmp_path, kind, mistake):
    status, said = attempt(tmp_path / "my first é", kind, mistake.command, mistake.edit)
    said = without_ttnns_log(said)
    assert (status != 0) == mistake.fails, said
    assert (said.count(mistake.cause), said.count(mistake.fix)) == (1, 1), said
    assert len([line for line in said.splitlines() if line.strip(" ^~")]) <= MOST_LINES, said
    files = re.findall(r'File "(.*)", line', said)
    assert all(file.startswith((str(tmp_path), str(WHEEL), "<string>")) for file in files), said


def test_a_missing_pytest_is_named_with_its_cure(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sysconfig, "get_path", lambda _name: str(tmp_path))
    assert _cli.main(["new", str(tmp_path / "mine")]) == 0
    assert _cli.main(["run", "--", "pytest", "-q"]) == 1
    said = capsys.readouterr()
    assert all(f"{sys.executable} -m pip install pytest" in text for text in said)


def test_another_pythons_pytest_does_not_count(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(new, "find_spec", lambda _name: None)
    assert _cli.main(["new", str(tmp_path)]) == 0
    assert "pip install pytest" in capsys.readouterr().out


@with_wheel
def test_another_pythons_pytest_is_named(tmp_path):
    status, said = attempt(tmp_path, "komorebi", "sunfleck run -- $TTNN/pytest -q")
    assert status != 0 and said.count("whose pytest this is. Activate Sunfleck's") == 1


def test_pytest_is_found_in_an_environment_that_is_not_activated(tmp_path):
    command = "PATH=/nowhere $BIN/sunfleck run -- pytest --version"
    assert attempt(tmp_path, "metal", command) == (0, f"pytest {pytest.__version__}\n")


@pytest.mark.parametrize(
    ("short", "whole"),
    [(RUN, f"PYTHONDEVMODE=1 {RUN}"), ("pytest -q", "pytest -q --full-trace")],
)
def test_sunflecks_own_frames_are_shown_on_request(tmp_path, short, whole):
    edit = ("program.py", '"tile"', '"tiled"')
    assert "_session.py" not in attempt(tmp_path / "short", "komorebi", short, edit)[1]
    assert "_session.py" in attempt(tmp_path / "whole", "komorebi", whole, edit)[1]


@pytest.mark.parametrize(
    "code",
    [
        "raise KeyboardInterrupt",
        "import komorebi; raise KeyboardInterrupt",
        "import komorebi, sys; sys.excepthook(*sys.exc_info())",
        "import komorebi, sys; sys.excepthook = lambda *_: print('mine'); komorebi.Session(1, 2)",
        "import komorebi, resource as r; r.setrlimit(r.RLIMIT_NOFILE, (3, 3)); open('more')",
        "open('platform.py', 'w').write('print(42)'); 1 / 0",
    ],
)
def test_a_script_ends_as_in_plain_python(tmp_path, code):
    command = f'python -c "{code}"'
    plain = attempt(tmp_path / "plain", "metal", command)
    assert attempt(tmp_path / "ours", "metal", f"sunfleck run -- {command}") == plain


def test_a_script_may_still_ask_whether_ttnn_is_there(tmp_path):
    code = "import importlib.util; print(importlib.util.find_spec('ttnn'))"
    assert attempt(tmp_path, "ttnn", f'sunfleck run -- python -c "{code}"') == (0, "None\n")


def test_plain_pytest_is_told_how_to_reach_the_software_card(tmp_path):
    edit = (
        "program.py",
        "with km.Session()",
        "raise RuntimeError('No chips detected')\n    with 0",
    )
    assert "add --sunfleck-ttnn" in attempt(tmp_path, "komorebi", "pytest -q", edit)[1]


def test_a_buffer_of_the_wrong_dtype_is_suspected(tmp_path):
    edit = ("program.py", 'Buffer(cb, "bfloat16"', 'Buffer(cb, "float32"')
    status, said = attempt(tmp_path, "metal", RUN, edit)
    assert status == 1 and "is the format or page_bytes wrong?" in said.partition("KernelFailed")[2]
