"""A kernel gets nothing of the host but a small C library, and its waits cost the host nothing."""

import gc
import itertools
import re
import weakref

import pytest

import komorebi as km
import sunfleck
import support

HEADERS = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include "api/dataflow/dataflow_api.h"
#include "api/debug/dprint.h"
"""


def source_of(body, top=""):
    """In `body`, `w` points to a buffer, `me` is the core and `word` an argument."""
    return support.source_file(
        f"{HEADERS}{top}\nvoid kernel_main() {{\n"
        "auto* w = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));\n"
        "const uint32_t me = get_arg_val<uint32_t>(0), word = get_arg_val<uint32_t>(1);\n"
        f"{body}\n}}\n"
    )


def launch(session, source, cores=(0,), word=0, **options):
    reader = sunfleck.Kernel(source, args=lambda core: [core, word])
    buffers = [km.Buffer(0, "uint32", 4096, 2)]
    return sunfleck.launch(session, reader=reader, cores=cores, buffers=buffers, **options)


def test_what_belongs_to_the_host_is_refused_by_name_and_line(session):
    calls = ["w[0] = rand();", "sleep(1);", "free((void*)w);", "w[1] = time(0);", "exit(0);"]
    source = source_of("\n".join(calls))
    with pytest.raises(km.ProgramError, match="no operating system") as refusal:
        launch(session, source)
    for name in ("rand", "sleep", "free", "time", "exit"):
        line = support.line_of(source, f"{name}(")
        assert re.search(rf"{line}: undefined reference to .{name}'", str(refusal.value))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("static thread_local uint32_t count; w[0] = ++count;", "no thread_local"),
        ('asm volatile("syscall");', "'syscall' reaches the host"),
    ],
)
def test_threads_and_system_calls_are_refused(session, body, words):
    source = source_of(f"{body}  // here")
    with pytest.raises(km.ProgramError, match=f"{support.line_of(source, '// here')}.*{words}"):
        launch(session, source)


def test_a_library_call_costs_by_its_bytes(session):
    source = source_of("memcpy((char*)w + 4096, (char*)w, word);")
    cycles = [launch(session, source, word=size).cycles for size in (0, 400, 4000)]
    assert (cycles[1] - cycles[0], cycles[2] - cycles[0]) == (400, 4000)


def test_globals_beyond_any_memory_are_refused():
    source = source_of("w[0] = huge[word]++;", "uint32_t huge[20 << 20];")
    session = km.Session(rules="private-memory=off")
    with session, pytest.raises(km.KernelSizeError, match="83886080 bytes"):
        launch(session, source)


POLLS = """
    if (me == 1) {
        for (volatile uint32_t turn = 0; turn < 300000; turn = turn + 1) {}
        noc_inline_dw_write(get_noc_addr(1, 2, get_write_ptr(0) + 4 * 7), 1);
        noc_async_write_barrier();
        return;
    }
    memset((void*)w, 0, 64);
    if (word == 0) while (w[0] != 1 && w[7] != 1) invalidate_l1_cache();  // two words
    if (word == 1) while (!any_set(w)) {}
    if (word == 2) while (w[7] != 1) {}
"""
ANY_SET = """
    __attribute__((noinline)) bool any_set(volatile uint32_t* flags) {
        for (uint32_t flag = 0; flag < 8; ++flag) if (flags[flag] == 1) return true;
        return false;
    }
"""


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_a_poll_of_any_shape_is_parked_and_ends_in_time(cxx):
    source = source_of(POLLS, ANY_SET)
    with km.Session(cxx=cxx) as session:
        cycles = [launch(session, source, (0, 1), word).cycles for word in range(3)]
        assert max(cycles) - min(cycles) < 150
        for word in (0, 1):
            with pytest.raises(km.KernelFailed, match=r"(?s)deadlock.*loop that spins"):
                launch(session, source, range(2, 120), word)


def test_lines_come_in_the_order_of_card_time_on_any_number_of_workers():
    source = source_of(
        """
        for (uint32_t i = 0; i < 60; ++i) {
            noc_async_read(get_noc_addr(1 + (me + i) % 7, 2, (uint32_t)w), (uint32_t)w + 512, 64);
            noc_async_read_barrier();
            for (volatile uint32_t t = 0; t < (me * 7 + i * 13) % 90; t = t + 1) w[0] = t;
            printf("%llu\\n", (unsigned long long)sunfleck::device::common().clock());
        }
        """
    )
    logs = {threads: [] for threads in (1, 2, 5)}
    for threads, log in logs.items():
        with km.Session(threads=threads, log=log.append) as session:
            launch(session, source, range(120))
    assert logs[1] == logs[2] == logs[5]
    times = [int(line.split()[-1]) for line in logs[1]]
    assert len(times) == 60 * 120
    # A few instructions lie between the reading of the clock and the print.
    assert all(later > earlier - 10 for earlier, later in itertools.pairwise(times))


def test_twenty_sessions_are_open_at_once():
    source = source_of("w[0] = word + me;")
    sessions = [km.Session() for _ in range(20)]
    for number, session in enumerate(sessions):
        launch(session, source, range(120), 1000 * number)
    for number, session in enumerate(sessions):
        assert session.read_buffer(119, 0).pages.view("uint32")[0, 0] == 1000 * number + 119
        session.close()


def test_under_an_address_limit_the_error_gives_the_whole_need():
    script = (
        "import resource, sys, komorebi\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + int(float(sys.argv[1]) * 2**30),) * 2)\n"
        "komorebi.Session(threads=1)"
    )
    assert "needs 32.3 GiB" in support.python("-c", script, "32.1", check=False).stderr
    support.python("-c", script, "32.3")


def test_a_session_whose_log_is_its_owners_method_is_collected():
    class Owner:
        def __init__(self):
            self.session = km.Session(log=self.note)

        def note(self, line):
            pass

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None
