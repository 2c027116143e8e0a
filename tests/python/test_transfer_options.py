"""Virtual channels, the ids and counts of transfers, and the CPUs' mailboxes."""

import re

import pytest

import komorebi as km
import sunfleck
from support import source_file


def log_of(cores=(0,), **kernels):
    sources = {role: source_file(text) for role, text in kernels.items()}
    lines = []
    with km.Session(check=True, log=lines.append) as session:
        buffers = [km.Buffer(0, "uint32", 1024, 2)]
        sunfleck.launch(session, cores=cores, buffers=buffers, semaphores=[0], **sources)
    return lines


def rules_of(body, cores=(0,)):
    start = """const uint32_t here = get_write_ptr(0);
        auto* words = reinterpret_cast<volatile uint32_t*>(here);
        const uint64_t there = get_noc_addr(2, 2, here);
        if (get_absolute_logical_x() == 0) for (int at = 0; at < 512; ++at) words[at] = at;"""
    lines = log_of(cores, reader=f"void kernel_main() {{ {start}\n{body} }}")
    return re.findall(r"\[([\w-]+)\]", "".join(lines))


@pytest.mark.parametrize(
    ("write", "signal", "rules"),
    [
        ("noc_async_write(here, there, 1024, 0, 2)", 2, []),
        ("noc_async_write(here, there, 1024, 0, 2)", 1, ["race"]),
        (
            "noc_async_write_set_state(there, 0, 3); noc_async_write_with_state(here, here, 1024)",
            1,
            ["race"],
        ),
    ],
)
def test_a_signal_follows_only_the_writes_of_its_own_channel(write, signal, rules):
    body = f"""if (get_absolute_logical_x() == 0) {{
            {write};
            noc_semaphore_inc(get_noc_addr(2, 2, get_semaphore(0)), 1, 0, {signal});
            noc_async_full_barrier();
        }} else {{
            noc_semaphore_wait(reinterpret_cast<uint32_t*>(get_semaphore(0)), 1);
            words[300] = words[0];
        }}"""
    assert rules_of(body, [0, 1]) == rules


@pytest.mark.parametrize(("awaited", "rules"), [(3, []), (4, ["race"])])
def test_a_barrier_for_one_id_frees_only_the_writes_with_that_id(awaited, rules):
    body = f"""noc_async_write_one_packet_with_trid(here, there, 1024, 3);
        noc_async_write_one_packet_with_trid(here + 1024, there + 1024, 1024, 4);
        noc_async_write_barrier_with_trid({awaited});
        words[0] = 5;
        noc_async_write_barrier();"""
    assert rules_of(body) == rules


@pytest.mark.parametrize(("counted", "rules"), [(2, []), (1, ["wrong-barrier"])])
def test_reads_that_are_not_counted_must_be_made_up_for(counted, rules):
    body = f"""noc_async_read_one_packet_set_state(get_noc_addr(MEM_ZEROS_BASE), 64);
        noc_async_read_one_packet_with_state<false>(MEM_ZEROS_BASE, here);
        noc_async_read_one_packet_with_state<false>(MEM_ZEROS_BASE, here + 64);
        noc_async_read_inc_num_issued({counted});
        noc_async_read_barrier();
        asm volatile("fence");"""
    assert rules_of(body) == rules


def test_a_promise_of_one_packet_is_held_to():
    body = "noc_async_read<64>(get_noc_addr(here + 32768), here, 20000); noc_async_read_barrier();"
    with pytest.raises(km.KernelFailed, match="packet-size"):
        rules_of(body)


MAIL = '#include "ckernel.h"\n#include "api/debug/dprint.h"\nusing namespace ckernel;\n'


def test_mailboxes_keep_their_order_beyond_their_depth():
    writer = "void kernel_main() { for (int n = 1; n < 8; ++n) mailbox_write(MathThreadId, n); }"
    compute = """void kernel_main() {
        uint32_t digits = 0;
        MATH(for (int n = 1; n < 8; ++n) digits = digits * 10 + mailbox_read(BriscThreadId));
        MATH(mailbox_write(PackThreadId, digits));
        PACK(DPRINT << mailbox_read(MathThreadId) << ENDL());
    }"""
    assert log_of(writer=MAIL + writer, compute=MAIL + compute) == ["core 0 pack: 1234567"]


def test_a_mailbox_that_nobody_fills_is_named_in_the_hang():
    with pytest.raises(km.KernelFailed, match="a mailbox_write by CPU 2"):
        log_of(writer=MAIL + "void kernel_main() { mailbox_read(MathThreadId); }")
