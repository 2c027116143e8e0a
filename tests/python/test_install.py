"""What `make wheel` has made, and the other ways to install, as a new user meets them."""

import subprocess
import sys
import tarfile
import zipfile

import pytest

import sunfleck
from _sunfleck_native import _blackhole, _matmul
from support import ROOT, WHEEL

KINDS = ["komorebi", "metal", "ascendc", "catlass"]


def made(pattern):
    found = [*ROOT.glob(f"dist/sunfleck-{sunfleck.__version__}{pattern}")]
    assert len(found) == 1, "run `make wheel` first"
    return found[0]


def wheel():
    return made("-cp310-abi3-manylinux_*.whl")


def try_install(python, source, kinds):
    subprocess.run([ROOT / "scripts/try-install", python, source, *kinds], check=True)


def try_every_kind(source):
    if WHEEL.exists():
        try_install(ROOT / ".venv-ttnn/bin/python", source, [*KINDS, "ttnn"])
    else:
        try_install(sys.executable, source, KINDS)
        pytest.skip("there is no ttnn wheel")


def committed(*folders):
    return set(subprocess.check_output(["git", "ls-files", *folders], cwd=ROOT, text=True).split())


def test_the_changelog_begins_with_this_version():
    headings = [line for line in (ROOT / "CHANGELOG.md").open() if line.startswith("## ")]
    assert headings[0].split()[1] == sunfleck.__version__


@pytest.mark.parametrize("extension", [_blackhole, _matmul])
def test_an_extension_lets_a_conda_python_choose_its_own_cpp_library(extension):
    tags = subprocess.check_output(["readelf", "-d", extension.__file__], text=True)
    assert "(RPATH)" in tags and "(RUNPATH)" not in tags


@pytest.mark.slow
def test_the_source_package_has_every_committed_file():
    with tarfile.open(made(".tar.gz")) as package:
        assert committed() - {name.partition("/")[2] for name in package.getnames()} == set()


@pytest.mark.slow
def test_the_wheel_has_every_module_header_and_example():
    expected = {name.removeprefix("python/") for name in committed("python", ":!python/bindings")}
    expected |= {
        f"sunfleck/{name}" for name in committed("device", "include", "kernels", "examples")
    }
    expected |= {f"sunfleck/licenses/{name}/LICENSE" for name in ("nanobind", "nlohmann-json")}
    with zipfile.ZipFile(wheel()) as package:
        assert expected - set(package.namelist()) == set()


@pytest.mark.slow
def test_every_kind_of_program_passes_from_the_wheel():
    try_every_kind(wheel())


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.10", "3.13"])
def test_the_wheel_works_in_another_python(version):
    found = subprocess.run([ROOT / "scripts/find-python", version], capture_output=True, text=True)
    if found.returncode != 0:
        pytest.skip(f"there is no Python {version}")
    try_install(found.stdout.strip(), wheel(), ["komorebi"])


@pytest.mark.soak
@pytest.mark.parametrize("way", ["source package", "git"])
def test_every_kind_of_program_passes_after_a_build_by_pip(way, monkeypatch):
    # The packaging is what is tested, and it is the same without the optimiser's minutes.
    monkeypatch.setenv("SKBUILD_CMAKE_BUILD_TYPE", "Debug")
    monkeypatch.setenv("CMAKE_ARGS", "-DCMAKE_CXX_FLAGS_DEBUG=-O0")
    # After "name @", older releases of pip take only a URL with a host.
    try_every_kind(f"git+file://localhost{ROOT}" if way == "git" else made(".tar.gz"))
