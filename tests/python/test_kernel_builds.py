"""The cache gives only what the compiler would give now, and the compiler's warnings are shown."""

import os

import pytest

import komorebi as km
import sunfleck
from support import line_of, source_file

COMPILERS = ["g++", "clang++"]


class Bench:
    """A kernel that stores VALUE, and a compiler that counts its builds."""

    def __init__(self, folder, compiler):
        self.folder = folder
        self.compiler = self.write(
            "bin/cxx", f'#!/bin/sh\necho "$@" >> {folder}/calls\nexec {compiler} "$@"\n'
        )
        self.compiler.chmod(0o700)
        self.paths = []

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#define VALUE {text}\n" if isinstance(text, int) else text)
        return path

    def kernel(self, top):
        store = "*reinterpret_cast<volatile uint32_t*>(get_write_ptr(0)) = VALUE;"
        text = f'#include "api/dataflow/dataflow_api.h"\n{top}\nvoid kernel_main() {{ {store} }}'
        self.source = self.write("kernels/reader.cpp", text)

    def value(self):
        with km.Session(cache=self.folder / "cache", cxx=str(self.compiler)) as session:
            reader = sunfleck.Kernel(self.source, include_paths=self.paths)
            sunfleck.launch(session, reader=reader, buffers=[km.Buffer(0, "uint32", 16, 1)])
            return session.read_buffer(0, 0).pages[0, 0]

    def cached_value(self):
        """Built if need be, and then taken from the cache."""
        built = self.value()
        (self.folder / "calls").write_text("")
        assert (self.value(), (self.folder / "calls").read_text()) == (built, "")
        return built


@pytest.fixture(params=COMPILERS)
def bench(request, tmp_path):
    return Bench(tmp_path, request.param)


@pytest.mark.parametrize("include", ['#include "sub/v.h"', '#define V "sub/v.h"\n#include V'])
def test_a_header_is_rebuilt_when_it_is_edited_or_hidden(bench, monkeypatch, include):
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(bench.folder / "system"))
    monkeypatch.setenv("CPATH", str(bench.folder / "not yet"))
    bench.kernel(include)
    for value, folder in enumerate(["system", "system", "not yet", "kernels"]):
        bench.write(f"{folder}/sub/v.h", value)
        assert bench.cached_value() == value
    (bench.folder / "kernels/sub/v.h").unlink()
    assert bench.value() == 2


@pytest.mark.parametrize("test", ["__has_include( <local.h> )", "__has_include(NAME)"])
def test_a_header_that_is_only_asked_for(bench, test):
    bench.paths = [bench.write("more/other.h", "").parent]
    bench.kernel(
        f'#define NAME "local.h"\n#if {test}\n#define VALUE 2\n#else\n#define VALUE 1\n#endif'
    )
    assert bench.value() == 1
    bench.write("more/local.h", "")
    assert bench.value() == 2


def test_the_same_path_may_lead_elsewhere(bench, monkeypatch):
    bench.kernel("#include <v.h>")
    for value in (1, 2):
        os.utime(bench.write(f"{value}/include/v.h", value), (0, 0))
    link = bench.folder / "a link with a long name"
    for variable in ("include", str(link / "include")):
        monkeypatch.setenv("CPLUS_INCLUDE_PATH", variable)
        for value in (1, 2):
            monkeypatch.chdir(bench.folder / str(value))
            link.unlink(missing_ok=True)
            link.symlink_to(str(value))
            assert bench.value() == value


def test_a_compiler_behind_a_script_may_change(tmp_path, monkeypatch):
    bench = Bench(tmp_path, "wrapped")
    bench.kernel("")
    for value in (1, 2):
        wrapped = bench.write(f"{value}/wrapped", f'#!/bin/sh\nexec g++ -DVALUE={value} "$@"\n')
        wrapped.chmod(0o700)
        monkeypatch.setenv("PATH", str(wrapped.parent), prepend=":")
        assert bench.cached_value() == value


WARNS = """#include "api/compute/common.h"
int no_result(int) {}
uint32_t address_of(char* pointer) { return (uint32_t)pointer; }
char* pointer_to(uint32_t address) { return (char*)address; }
void kernel_main() { volatile int count = 0; count++; float half = 0.1; count = half; }
"""


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_warning_is_shown_once_in_each_session_and_only_if_the_card_would_mind(compiler):
    source = source_file(WARNS)
    for _ in range(2):
        said = []
        with km.Session(log=said.append, cxx=compiler) as session:
            for _ in range(2):
                sunfleck.launch(session, compute=source)
        (warning,) = said
        assert line_of(source, "no_result") in warning
        assert "return" in warning


def test_an_error_is_not_buried_in_warnings(session):
    with pytest.raises(km.ProgramError, match="undeclared_name") as raised:
        sunfleck.launch(session, compute=source_file(WARNS + "int x = undeclared_name;"))
    assert "warning" not in str(raised.value)
