"""A header gives the handlers that the compiler sees in it, or is refused by its name."""

import re
import subprocess

import pytest

import komorebi as km

U = "constexpr uint32_t"
#: Each with how C++ spells its handler `add`.
READABLE = {
    f"#define A\n#undef A\n#ifdef A\n{U} kHandlerAdd = 1;\n#else\n{U} kHandlerAdd = 2;\n#endif": "",
    f"#define KM_A 1\n#undef KM_A\n#define KM_A 2\n{U} kHandlerAdd = KM_A;": "",
    f"#define SUM 1 + 2\n{U} kHandlerAdd = SUM * 4;": "",
    "#ifndef ONCE\n#define ONCE 1\n#define kHandlerAdd 7\n#endif": "",
    f"// A comment goes on \\\n{U} kHandlerAdd = 1;\r// Old line ends.\r{U} kHandlerAdd = 2;": "",
    f'auto text = R"x(\n{U} kHandlerAdd = 1; )" )x"; const uint32_t kHandlerAdd{{2}};': "",
    f"namespace a {{ {U} k = 1; }} namespace b::c {{ {U} k = 2; }} {U} kHandlerAdd = b::c::k;": "",
    f"{U} k = 1; namespace a {{ {U} k = 2, kHandlerAdd = 10 * k + ::k; }}": "a::",
    f"{U} k = 1; namespace a {{ {U} k = 2; }} {U} kHandlerAdd = k;": "",
    f"namespace a {{ {U} k = 2; }} namespace z = a; using namespace z; {U} kHandlerAdd = k;": "",
    f"{U} k = 1; namespace a {{ {U} k(2), j(3); }}"
    f"namespace b {{ using a::k; {U} kHandlerAdd = k; }}": "b::",
    f"namespace a {{ inline namespace b {{ {U} k = 2; }} }} {U} kHandlerAdd = a::k;": "",
    f"{U} k = 1; struct A {{ static {U} k = 2; }};"
    f"struct B : A {{ enum {{ kHandlerAdd = k }}; }};": "B::",
    "enum Handler { kNone, kOther [[maybe_unused]] = 4, kHandlerAdd, };": "",
    "enum class [[nodiscard]] H : std::uint8_t { kNone, kHandlerAdd };": "H::",
    'extern "C" { typedef enum tag { kFirst = 3, kHandlerAdd = kFirst << 1 } handler_t; }': "",
    f"{U} k = 1; enum struct E {{ k = 5 }}; {U} kHandlerAdd = static_cast<uint32_t>(E::k) + k;": "",
    f'#include "other.h"\n{U} kHandlerAdd = kOther + MORE;': "",
    f"{U} kHandlerAdd = 3; inline bool is(const uint32_t h) {{ return kHandlerAdd == h; }}": "",
}
REFUSED = [
    f"#ifdef OUTSIDE\n{U} k = 1;\n#else\n{U} k = 2;\n#endif\n{U} kHandlerAdd = k;",
    f"#ifndef KM_BASE\n#define KM_BASE 4\n#endif\n{U} kHandlerAdd = KM_BASE;",
    f"#ifndef A\n#define A\n{U} kHandlerAdd = 1;\n#else\n{U} kHandlerAdd = 2;\n#endif",
    f"#define A\n#ifdef OUTSIDE\n#undef A\n#endif\n#ifdef A\n{U} kHandlerAdd = 1;\n#endif",
    f"{U} kHandlerAdd = 1\n#ifdef OUTSIDE\n+ 1\n#endif\n;",
    "enum { kNone,\n#ifdef OUTSIDE\nkMore,\n#endif\nkHandlerAdd };",
    f"{U} k = 1; namespace a {{ const int k = f(); {U} kHandlerAdd = k; }}",
    f"{U} k = 1; namespace a {{ {U} k(f()); {U} kHandlerAdd = k; }}",
    f"namespace a {{ {U} k = 1; }} {U} kHandlerAdd = b::k;",
    f"namespace a {{ {U} kHandlerAdd = 1; }} namespace b {{ {U} kHandlerAdd = 2; }}",
    f"{U} kHandlerAdd = 1, kHandlerADD = 2;",
    f"{U} kHandlerAdd = 1; template <int n> struct A {{ static {U} kHandlerSub = n; }};",
    f"{U} kHandlerAdd = 1;\n#define MORE(name) {U} kHandler##name = 2;\nMORE(Sub)",
    "#define TWO(a, b) a, b\nenum { TWO(kA, kB), kHandlerAdd };",
    "enum class Handler { Add = 1 };",
    f"{U} kHandlerAdd = 1;".encode("utf-16"),
    f"{U} kHandlerAdd = 1;".encode("utf-16-be"),
]


def handlers_in(folder, text):
    (folder / "other.h").write_text(f"#define MORE 2\n{U} kOther = 30;")
    (folder / "handlers.h").write_bytes(text if isinstance(text, bytes) else text.encode())
    return km.Program("p", folder, handlers=folder / "handlers.h").handlers


@pytest.mark.parametrize("text", READABLE, ids=range(len(READABLE)))
def test_the_compiler_agrees(tmp_path, text):
    ((name, number),) = handlers_in(tmp_path, text).items()
    assert name == "add"
    test = f"static_assert(uint32_t({READABLE[text]}kHandlerAdd) == {number});"
    source = f'#include <stdint.h>\n#include <cstdint>\n#include "handlers.h"\n{test}'
    command = ["g++", "-std=c++20", "-w", "-fsyntax-only", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, cwd=tmp_path, check=True)


@pytest.mark.parametrize("text", REFUSED, ids=range(len(REFUSED)))
def test_what_is_not_certain_is_refused(tmp_path, text):
    with pytest.raises(km.abi.HeaderError, match=re.escape(str(tmp_path / "handlers.h"))):
        handlers_in(tmp_path, text)


def test_constants_use_scopes_and_still_give_only_the_plain_ones(tmp_path):
    (tmp_path / "a.h").write_text("#define KM_A 2\nenum Kind { kBig = 4 };")
    (tmp_path / "b.h").write_text(
        f"struct S {{ static {U} kN = 3; }}; {U} kB = S::kN * kBig + KM_A;"
    )
    assert km.abi.constants(tmp_path / "a.h", tmp_path / "b.h") == {"KM_A": 2, "kB": 14}
