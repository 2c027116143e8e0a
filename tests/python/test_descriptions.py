"""What needs no card: programs, patterns, headers and layout."""

from fractions import Fraction

import numpy as np
import pytest

import komorebi as km
import support
from komorebi import layout

TILE = ("bfloat16", 2048, 2)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"depth": 65}, ValueError, "1..64"),
        ({"handlers": {"a": 240}}, ValueError, "1..239"),
        ({"compile_args": {"unpack": []}}, ValueError, "unknown role"),
        ({"compile_args": {"reader": [-1]}}, ValueError, "32-bit"),
        ({"compile_args": {"movement": [], "reader": []}}, km.ProgramError, "beside"),
        ({"kernels": {"movement": "a", "writer": "b"}}, km.ProgramError, "beside"),
        ({"compute": {"speed": 1}}, km.ProgramError, "no setting 'speed'"),
        ({"compute": {"math_fidelity": "HiFi9"}}, km.ProgramError, "HiFi9"),
        ({"opt": {"reader": "O4"}}, km.ProgramError, "O4"),
        ({"noc": {"reader": 1}}, km.ProgramError, "both on NoC 1"),
        ({"defines": {"A": "1\n#error"}}, km.ProgramError, "one line"),
        ({"buffers": [km.Buffer(29, *TILE)]}, km.ProgramError, "0 to 28"),
        ({"buffers": [km.Buffer(1, *TILE), km.BufferPair(0, 1, *TILE)]}, km.ProgramError, "twice"),
        (
            {"buffers": [km.Buffer(0, *TILE), km.Buffer(1, "float16", 2048, 1)]},
            km.ProgramError,
            "float16",
        ),
    ],
)
def test_bad_programs_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        km.Program(**{"name": "p", "kernels": "nowhere", **options})


def test_patterns_and_pairs():
    assert [km.Pattern(text).word for text in ("A", "B", "AB", "AAAB")] == [
        0x1,
        0x101,
        0x202,
        0x804,
    ]
    pattern = km.Pattern("ABB")
    assert (pattern.share("B"), pattern.define(), str(pattern)) == (Fraction(2, 3), "0x603", "ABB")
    assert len({pattern, km.Pattern("ABB")}) == 1
    for count in range(8):
        assert pattern.blocks("B", count) == sum(pattern.owner(k) == "B" for k in range(count))
    for text in ("", "ab", "A" * 25, "A\0", 3):
        with pytest.raises(ValueError, match="1 to 24"):
            km.Pattern(text)
    assert [half.pages for half in km.BufferPair(0, 1, "uint8", 64, (3, 5)).halves()] == [3, 5]
    for arguments in ((2, 2, "uint8", 64, 1), (0, 1, "uint8", 64, (1, 0))):
        with pytest.raises(ValueError, match="pair"):
            km.BufferPair(*arguments)


HEADER = """\
#ifndef GUARD_H
#define GUARD_H
#define KM_BASE 0x10u  // constexpr uint32_t kInAComment = 1;
#define KM_CALL(x) (x)
namespace mine {
constexpr uint32_t kHandlerOnlyOne = 1'0 + 2 * 3, kTwo{2};
inline constexpr std::uint32_t kMixed = /* é */ (KM_BASE << kTwo | km::kGiven) / sizeof(Item) - 1;
enum : uint32_t { kFirst, kJump = kTwo + 5, kNext };
constexpr uint32_t twice(uint32_t x) { constexpr int kLocal = 2; return kLocal * x; }
struct Item { uint32_t a, b; uint32_t c = 0; };
}
#if 0
constexpr float kOff = 1;
#endif
#endif
"""


@pytest.mark.parametrize("saved", [HEADER, "\ufeff" + HEADER.replace("\n", "\r\n")])
def test_headers_are_read_however_they_were_saved(tmp_path, saved):
    path = tmp_path / "my héader.h"
    path.write_bytes(saved.encode())
    assert km.abi.constants(path, sizes={"Item": 12}, known={"kGiven": 9}) == {
        "KM_BASE": 16,
        "kHandlerOnlyOne": 16,
        "kTwo": 2,
        "kMixed": (16 << 2 | 9) // 12 - 1,
        "kFirst": 0,
        "kJump": 7,
        "kNext": 8,
    }
    assert km.abi.struct_fields(path, "Item") == ["a", "b", "c"]
    program = km.Program("p", tmp_path, handlers=path)
    assert program.handlers == {"only_one": 16}
    with pytest.raises(KeyError, match="p has no handler 'two'"):
        program.handler("two")


@pytest.mark.parametrize(
    "line",
    [
        "constexpr float kA = 1;",
        "constexpr uint32_t kA = 1 - 2;",
        "constexpr uint32_t kA = 1 << 32;",
        "constexpr uint32_t kA = 1 / 0;",
        "constexpr uint32_t kA = kUnknown;",
        "constexpr uint32_t kA = 5 % 2;",
        "constexpr uint32_t kA = " + "(" * 5000,
        "#ifdef OUTSIDE\nconstexpr uint32_t kA = 1;\n#endif",
    ],
    ids=range(8),
)
def test_what_needs_a_compiler_is_refused_with_its_line(tmp_path, line):
    (tmp_path / "a.h").write_text(line)
    with pytest.raises(km.abi.HeaderError, match=r"a\.h:[12]: cannot read kA"):
        km.abi.constants(tmp_path / "a.h")


def test_the_runtimes_own_headers():
    headers = km.abi.headers()
    assert (headers["KM_HANDLER_USER_MAX"], headers["kWhereData"]) == (239, 7)
    assert km.abi.struct_fields(headers.abi, "km_command_t")[:5] == [
        "sequence",
        "hdr",
        "group",
        "a0",
        "land1",
    ]


def test_partitions_match_numpy_and_rectangles_cover_their_group(session):
    nocs = session.nocs()
    assert (nocs.grid, nocs.panels, session.l1()) == ((12, 10), [(0, 5), (6, 11)], (70656, 1461120))
    random = np.random.default_rng(0)
    for first, items in random.integers(0, 120, (50, 2)).tolist():
        group = layout.Group(first, int(random.integers(1, 121 - first)))
        shares = np.array_split(np.arange(7, 7 + items), group.count)
        for rank, share in enumerate(shares):
            assert list(group.partition(range(7, 7 + items), rank)) == share.tolist()
        covered = []
        for x0, y0, x1, y1 in group.rectangles(nocs.grid, nocs.panels):
            assert x0 // 6 == x1 // 6
            covered += [y * 12 + x for y in range(y0, y1 + 1) for x in range(x0, x1 + 1)]
        assert sorted(covered) == list(group.indices)
    assert layout.split_range(5, [(0, 0), (1, 0)]) == {(0, 0): (0, 3), (1, 0): (3, 2)}


def test_missing_sources_and_misused_halves_are_found_at_the_load(session, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"p: no kernel source \[.*reader.cpp"):
        session.load(km.Program("p", tmp_path))
    top = "constexpr uint32_t kHalf = 1;"
    fills = support.role_file("reader", "cb_push_back(kHalf, 1); // cb_pop_front(kHalf, 1);", top)
    pair = [km.BufferPair(0, 1, *TILE)]
    with pytest.raises(km.ProgramError, match=r"buffer 1.* filled by both"):
        session.load(support.program(fills, "cb_reserve_back(1, 1);", buffers=pair))
    with pytest.raises(km.ProgramError, match=r"buffer 0.* both filled and drained"):
        session.load(support.program("cb_push_back(0, 1); cb_pop_front(0, 1);", buffers=pair))
