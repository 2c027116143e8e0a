"""Writing threads in tests."""

import textwrap

import komorebi as km
from support import program, role_file, source_file

_HELPERS = """
#include "kmx.h"
#define DATA __attribute__((section(".data")))
#define SOON (kmx_time() + KMX_TICKS_PER_SECOND / 100)
#define REPORT(...) do { uint32_t w[] = {__VA_ARGS__}; kmx_result(0, w, sizeof w / 4); } while (0)
#define WORD(i) (kmx_args_get()->words[i])
"""

# One set of kernels serves every test. Each handler's arguments are in its comment.
EMPTY, DOUBLE, PUT, GET, HANG, BLOCK, CALL, TELL, PULL, HEAR, BOTH_SEND, SLOW = range(12)
_TOP = """
#include "komorebi/device/km_x280.hpp"
volatile uint32_t* scratch() { return km::l1(get_write_ptr(0)); }
"""
READER = source_file(
    '#include "komorebi/device/km_worker.hpp"\n'
    + _TOP
    + """
void kernel_main() {
    km::Reader k;
    km::X280Port port(k);
    k.run([&](const km_command_t& c) {
        km::X280Msg m{};
        uint32_t sum = 0, first = 0, word = 0;
        const uint64_t place = get_noc_addr_from_bank_id<true>(c.a0 % 8, c.a1);
        switch (km::handler(c)) {
            case 1: sum = 2 * c.a0 + c.a9; break;
            case 2:  // bank, address, value: fills a line
                for (uint32_t i = 0; i < 16; ++i) scratch()[i] = c.a2 + i;
                noc_async_write(get_write_ptr(0), place, 64);  // the kernel writes
                noc_async_write_barrier();
                break;
            case 3:  // bank, address: gives the word there
                noc_async_read(place, get_write_ptr(0), 64);  // the kernel reads
                noc_async_read_barrier();
                sum = scratch()[0];
                break;
            case 4: k.reserve(1, 1), cb_push_back(1, 1), k.reserve(1, 1); return;
            case 5:
                for (uint32_t i = 0; i < k.block(c).bytes / 4; ++i) sum += k.block(c).words[i];
                break;
            case 6:  // count: adds up the answers, and tells that
                for (uint32_t i = 0; i < c.a0 && port.call(k.me(), i, 7, m); ++i) sum += m.w[0];
                port.tell(sum, port.served(), 0);
                break;
            case 7:  // count
                for (uint32_t i = 1; i <= c.a0; ++i) port.tell(i, 0, 0);
                break;
            case 8:
                for (uint32_t n; (n = port.next(first, word)) != 0;) {
                    for (uint32_t i = 0; i < n; ++i) sum += first + i + word;
                }
                port.tell(sum, port.pull_gave_up(), 0);
                break;
            case 9: {
                const uint32_t asked = port.ask(1, 2, 3);
                const bool early = port.answered(asked, m) || port.told(m);
                port.wait_answer(asked, m);
                port.wait_told(m);
                sum = m.w[0] + 100 * early + 1000 * port.told(m);
                break;
            }
            case 10: port.tell(1, 0, 0); break;
            case 11: for (volatile uint32_t i = 0; i < c.a0; i = i + 1) {}
        }
        k.reserve(0, 1);
        scratch()[0] = sum;
        cb_push_back(0, 1);
    });
}
""",
    "reader.cpp",
)
WRITER = role_file(
    "writer",
    """
    if (!k.wait_front(0, 1)) return false;
    k.result(*km::l1(get_read_ptr(0)));
    cb_pop_front(0, 1);
    if (km::handler(c) == 10 && c.a0 != 0) km::X280Port(k, km::kStWriter).tell(2, 0, 0);  // shares
    """,
    _TOP,
)


def thread_file(main="", top=""):
    """`main` is the body of kmx_main, if it has one."""
    text = _HELPERS + textwrap.dedent(top)
    if main:
        text += f"\nint kmx_main(int core) {{\n{textwrap.dedent(main)}\nreturn 0;\n}}\n"
    return source_file(text, "thread.c")


def threaded(source, ports=False, **fields):
    made = program(
        reader=READER,
        writer=WRITER,
        buffers=[km.Buffer(0, "uint32", 64, 1), km.Buffer(1, "uint32", 64, 1)],
    )
    made.thread(sources=[source], **{"regions": {"data": 4096}} | fields)
    return made if ports is False else made.ports(ports)


def words_of(session, main, top="", load=None, **fields):
    """What the thread reports. It must end well."""
    run = session.load(threaded(thread_file(main, top), **fields), **load or {})
    result = next(iter(run.thread_results(5).values()))
    run.stop()
    return result.words
