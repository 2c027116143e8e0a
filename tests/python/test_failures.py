"""Each failure names its cause and its line, and leaves the session able to run a good program."""

import re

import numpy as np
import pytest

import komorebi as km
import support
from support import line_of, time_of

GOOD = support.program()
READER = support.role_file(
    "reader",
    """
    const TensorAccessor tensor(TensorAccessorArgs<0>(), c.a0);
    const uint32_t page = get_write_ptr(0);
    uint32_t local[16] = {};
    switch (km::handler(c)) {
        case 1: noc_async_read_page(0, tensor, 1572864 - 64); break;  // past L1
        case 2: noc_async_read_page(4, tensor, page); break;  // past the tensor
        case 3: noc_async_read(get_noc_addr_from_bank_id<true>(0, 1 << 30), page, 64); break;  // nowhere
        case 4: noc_async_write(page, get_noc_addr(1, 2, 1572864), 64); break;  // past a remote L1
        case 5: noc_async_write((uint32_t)local, get_noc_addr(page), 16); break;  // from the stack
        case 6: noc_async_read(get_noc_addr(8, 4, page), page, 64); break;  // no core
        case 7: noc_async_read(tensor.get_noc_addr(0), page + 16, 64); break;  // misaligned
        case 8: *reinterpret_cast<volatile uint32_t*>(c.a1) = 1; break;  // null
        case 9: km::l1(page)[0] = recurse(local); break;
        case 10: km::l1(page)[0] = 7 / c.a1; break;  // by zero
        case 11: ASSERT(c.a1 == 5); break;  // assertion
        case 12: km::l1(page)[400000] = 1; break;  // beyond L1
        case 13: reinterpret_cast<void (*)()>(c.a1)(); break;  // wild call
        case 14: cb_reserve_back(5, 1); break;  // no buffer
        case 20: while (true) {}  // empty loop
        case 21: for (volatile uint32_t turn = 0;; turn = turn + 1) {}  // counting loop
        case 22: for (auto* flag = km::l1(page); *flag != 12345;) {} break;  // spin
        case 23: for (;;) { noc_async_read_page(0, tensor, page); noc_async_read_barrier(); }  // busy
        case 24: for (uint32_t tile = 0; tile < c.a1 && k.reserve(0, 1); ++tile) cb_push_back(0, 1); break;  // pushes
        case 25: k.reserve(0, 3); break;  // too many
    }
    """,
    """
    __attribute__((noinline)) uint32_t recurse(volatile uint32_t* p) { uint32_t a[99]; a[0] = *p; return recurse(a) + a[1]; }  // recursion
    """,
)
WRITER = support.role_file(
    "writer",
    """
    for (uint32_t tile = 0; tile < c.a2; ++tile) {
        if (!k.wait_front(0, 1)) return false;  // waits
        cb_pop_front(0, 1);
    }
    """,
)


def fail(session, handler, *words, error=km.KernelFailed, group=(3, 2), **options):
    tensor = session.tensor(np.zeros((4, 512)), "uint32")
    buffers = [km.Buffer(0, "uint32", 2048, 2)]
    compile_args = {"reader": tensor.accessor_args()}
    program = support.program(READER, writer=WRITER, buffers=buffers, compile_args=compile_args)
    run = session.load(program, **options)
    with pytest.raises(error) as caught:
        time_of(run, handler, tensor.address, *words, group=group)
    assert time_of(session.load(GOOD)) > 0
    return str(caught.value)


@pytest.mark.parametrize(
    ("handler", "marker", "cause"),
    [
        (1, "past L1", "outside L1"),
        (2, "past the tensor", "page 4 .* which has 4 pages"),
        (3, "nowhere", "outside every tensor"),
        (4, "past a remote L1", "outside L1"),
        (5, "from the stack", "stack or global variable"),
        (6, "no core", r"coordinates \(8, 4\)"),
        (7, "misaligned", "modulo 64"),
        (8, "null", "null pointer"),
        (9, "recursion", "stack overflow"),
        (10, "by zero", "division by zero. RISC-V does not trap"),
        (11, "assertion", r"ASSERT\(c.a1 == 5\)"),
        (12, "beyond L1", "past the end of L1"),
        (13, "wild call", "null pointer"),
        (14, "no buffer", "buffer 5"),
    ],
)
def test_a_fault_names_the_cause_the_core_and_the_line(session, handler, marker, cause):
    text = fail(session, handler)
    assert re.search(cause, text), text
    assert "on core 3" in text
    assert text.endswith(line_of(READER, f"// {marker}"))


def test_a_stack_overflow_names_the_same_core_in_every_session():
    texts = set()
    for _ in range(4):
        with km.Session() as own:
            texts.add(fail(own, 9, group=(0, 12)))
    assert len(texts) == 1


@pytest.mark.parametrize(
    ("handler", "marker", "doing"),
    [
        (20, "empty loop", "endless loop"),
        (21, "counting loop", "still running"),
        (22, "spin", "spins"),
    ],
)
def test_an_endless_loop_on_every_core_misses_the_deadline(session, handler, marker, doing):
    text = fail(session, handler, error=km.CommandTimeout, group=None)
    assert re.search(rf"cores 0-119: reader .*{doing}.*{line_of(READER, '// ' + marker)}", text), (
        text
    )


def test_a_deadlock_says_who_waits_for_what(session):
    text = fail(session, 24, 2, 3, error=km.CommandTimeout)
    summary, heading, cause, *_ = text.splitlines()
    assert summary.endswith("core 4 reader gave up (stop) in next writer gave up (stop) in data")
    assert heading == "Deadlock:"
    assert cause.startswith("  cores 3-4: writer waits for 1 page in buffer 0")
    assert f"{line_of(WRITER, '// waits')}; reader has finished after pushing 2" in cause


def test_the_other_ways_to_give_up(session):
    text = fail(session, 24, 8, 0, error=km.CommandTimeout)
    assert "reader gave up (stop) in data writer gave up (stop) in cdone" in text
    session = km.Session()
    text = fail(session, 24, 0, 1, error=km.CommandTimeout, wait=0.001)
    assert "writer gave up (limit) in data" in text
    assert line_of(WRITER, "// waits") in text
    session = km.Session()
    text = fail(session, 25, error=km.CommandTimeout)
    assert "gave up (bad_item) in data" in text
    assert "run past the end of buffer 0" in text


def test_the_wall_limit_ends_a_run_and_says_where_it_was():
    with km.Session(wall_limit=0.2) as session:
        text = fail(session, 23, error=km.WallLimitExceeded, group=None, deadline=0)
    assert "SUNFLECK_WALL_LIMIT" in text
    assert line_of(READER, "// busy") in text


@pytest.mark.parametrize(
    ("program", "error", "words"),
    [
        (support.program("misspelt();"), km.ProgramError, r"reader.cpp:7.*misspelt"),
        (support.program("llk_pack_init();"), km.ProgramError, "llk_pack_init is low-level"),
        (support.program("void nowhere(); nowhere();"), km.ProgramError, "undefined reference"),
        (
            support.program("*km::l1(c.a0) = 1.0f / c.a1;"),
            km.KernelInstructionError,
            "reader.cpp:7",
        ),
        (
            support.program("static const char big[99999] = {1}; *km::l1(c.a0) = big[c.a1];"),
            km.KernelSizeError,
            "kernel_bytes",
        ),
        (
            support.program(buffers=[km.Buffer(0, "uint8", 1024, 1427)]),
            km.L1BudgetError,
            "1461248 bytes of L1",
        ),
        (support.program(args=lambda core: [1]), km.ProgramError, "three lists"),
        (
            support.program(support.source_file("void kernel_main() {}")),
            km.StartError,
            "reader has returned",
        ),
        (support.program(support.source_file("int x;")), km.KernelFailed, "no void kernel_main"),
    ],
)
def test_a_failed_load_names_its_cause(session, program, error, words):
    with pytest.raises(error, match=words):
        session.load(program)
    assert time_of(session.load(GOOD)) > 0


def test_no_compiler_and_no_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with (
        km.Session(cache=tmp_path / "file" / "cache") as session,
        pytest.raises(km.KomorebiError, match="SUNFLECK_CACHE"),
    ):
        session.load(GOOD)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    with km.Session() as session, pytest.raises(km.ProgramError, match=r"no C\+\+ compiler"):
        session.load(GOOD)


@pytest.mark.parametrize(
    ("name", "value"),
    [("THREADS", "0"), ("THREADS", "two"), ("NUMERICS", "exact"), ("WALL_LIMIT", "-1")],
)
def test_bad_settings_are_named(monkeypatch, name, value):
    monkeypatch.setenv(f"SUNFLECK_{name}", value)
    with pytest.raises(ValueError, match=f"SUNFLECK_{name} is '{value}'"):
        km.Session()
