"""Plain C++ in kernels: globals, pointers, spins, printing."""

import numpy as np
import pytest

import komorebi as km
import sunfleck
import support
from support import result_of, time_of

WORDS = [km.Buffer(0, "uint32", 64, 1)]


def test_globals_are_private_to_a_cpu_and_fresh_at_each_load(session):
    top = """
        uint32_t calls;
        struct Seeded {
            uint32_t value = 100 * get_absolute_logical_x();
            ~Seeded() { calls = 0; }
        } seeded;
        inline uint32_t next() {
            static uint32_t count = 5;
            return ++count + ++calls + seeded.value;
        }
    """
    program = support.program(
        compute=support.role_file("compute", "km::l1(c.a0)[COMPILE_FOR_TRISC] = next();", top),
        writer=support.role_file("writer", "km::l1(c.a0)[3] = next();", top),
    )
    notes = session.empty((12, 4), "uint32", shard_grid=(12, 1))
    for _ in range(2):
        run = session.load(program)
        run.wait([run.submit(1, (0, count), [notes.address]) for count in (12, 3)])
        run.stop()
        expected = [[100 * core + (9 if core < 3 else 7)] * 4 for core in range(12)]
        np.testing.assert_array_equal(notes.read(), expected)


@pytest.mark.parametrize(("threads", "cxx"), [(1, "g++"), (7, "g++"), (2, "clang++")])
def test_raw_casts_of_l1_addresses_and_back(threads, cxx):
    writer = """
        auto* mine = reinterpret_cast<volatile tt_l1_ptr uint32_t*>(c.a0);
        auto* page = reinterpret_cast<volatile tt_l1_ptr uint32_t*>(get_read_ptr(0));
        for (uint32_t turn = 0; turn < 300; ++turn) {
            mine[0] = mine[0] + k.me();
        }
        page[0] = mine[0] + 1;
        noc_async_write((uint32_t)page, get_noc_addr((uint32_t)(mine + 4)), 4);
    """
    with km.Session(threads=threads, cxx=cxx) as session:
        notes = session.tensor(np.ones((120, 8)), "uint32", shard_grid=session.grid)
        run = session.load(support.program(writer=writer, buffers=WORDS))
        time_of(run, 1, notes.address, group=None)
        run.stop()
        np.testing.assert_array_equal(notes.read()[:, [0, 4]], 300 * np.c_[:120] + [1, 2])


def test_every_way_of_waiting_for_a_word_ends_when_it_is_set(session):
    reader = """
        if (k.me() == 0) {
            for (volatile uint32_t turn = 0; turn < 200000; turn = turn + 1) {}
            *km::l1(c.a0) = c.sequence;
            noc_inline_dw_write(k.core_noc(1, c.a0), c.sequence);
            noc_async_write_barrier();
        }
    """
    writer = """
        volatile uint32_t* flag = km::l1(c.a0);
        const uint32_t wanted = c.sequence;
        uint32_t turns = 0;
        if (km::handler(c) == 1) {
            while (*flag != wanted) {}
        } else if (km::handler(c) == 2) {
            for (; *flag != wanted; ++turns) { invalidate_l1_cache(); }
        } else if (km::handler(c) == 3) {
            noc_semaphore_wait(flag, wanted);
        } else if (km::handler(c) == 4) {
            return k.wait([&] { return *flag == wanted; });
        } else {
            const uint64_t end = km::wall64() + 2000000;
            k.poll([&] { return km::wall64() >= end; }, 0);
            k.result(k.poll([] { return false; }, 1));
        }
        flag[1] = turns;
    """
    flags = session.tensor(np.zeros((2, 2)), "uint32", shard_grid=(2, 1))
    run = session.load(support.program(reader, writer=writer))
    for handler, cycles in [(1, 1.6e6), (2, 1.6e6), (3, 1.6e6), (4, 1.6e6), (5, 2e6)]:
        time = time_of(run, handler, flags.address, group=(0, 2))
        assert time == pytest.approx(cycles / 1350, rel=0.02), handler
    assert result_of(run, 5, flags.address, group=(0, 2)) == km.abi.headers()["kGaveLimit"]


def test_prints_come_in_card_time_order():
    reader = r"""
        DPRINT << "core " << k.me() << ' ' << -3 << HEX() << " " << 255 << DEC() << SETW(4) << 7
               << FIXED() << SETPRECISION(2) << " " << BF16(0x3FC0) << ENDL();
    """
    compute = r"""
        for (volatile uint32_t turn = 0; turn < 999; turn = turn + 1) {}
        DPRINT_PACK("{} {:#06x} {:.1f} {{%s}} {}\n", "text", 26u, 2.25f, 'c');
        DPRINT_MATH(if (k.me() == 1) DPRINT << "no newline");
    """
    lines = []
    with km.Session(log=lines.append) as session:
        time_of(session.load(support.program(reader, compute)), group=(0, 2))
    assert lines == [
        *(f"core {core} reader: core {core} -3 ff   7 1.50" for core in (0, 1)),
        *(f"core {core} pack: text 0x001a 2.2 {{%s}} c" for core in (0, 1)),
        "core 1 math: no newline",
    ]


def test_sources_from_windows_in_an_odd_folder_with_defines_and_swapped_nocs(session, tmp_path):
    folder = tmp_path / "mes noyaux é 'x' $y"
    folder.mkdir()
    bodies = {
        "writer": "k.result(SCALE * get_compile_time_arg_val(0) + noc_index + (char(-1) > 0));"
    }
    for role in ("reader", "compute", "writer"):
        text = support.role_file(role, bodies.get(role, "")).read_text()
        (folder / f"{role}.cpp").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    options = {"defines": {"SCALE": 10}, "compile_args": {"writer": [4]}, "opt": {"writer": "O0"}}
    program = km.Program("odd", folder, noc={"reader": 1, "writer": 0}, **options)
    assert result_of(session.load(program)) == 41


def test_the_compiler_may_rely_on_an_assert(session):
    """The division becomes a shift, as it would if the failure's branch never came back."""

    def cycles(check):
        kernel = support.source_file(f"""
            #include "api/dataflow/dataflow_api.h"
            #include "api/debug/assert.h"
            void kernel_main() {{
                const uint32_t divisor = get_arg_val<uint32_t>(0);
                {check};
                for (volatile uint32_t sum = 0, turn = 0; turn < 1000; turn = turn + 1) {{
                    sum = sum + turn / divisor;
                }}
            }}
        """)
        return sunfleck.launch(
            session, reader=sunfleck.Kernel(kernel, args=lambda core: [32])
        ).cycles

    assert cycles("ASSERT(divisor == 32)") == pytest.approx(cycles("") - 15 * 1000, abs=1100)
