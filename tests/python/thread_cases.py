"""For each hazard of threads, a program that has it if its first word is 1, and is clean if 0."""

from typing import NamedTuple

from test_threads import SUBMITS
from thread_support import BOTH_SEND, GET, HANG, PUT, TELL, WRITER, thread_file, threaded

TOP = (
    SUBMITS
    + """
#define BROKEN WORD(0)
#define REGION ((volatile uint32_t*)kmx_region(0, 0))
"""
)


class Case(NamedTuple):
    rule: str
    main: str
    """The line to be reported ends with `// here`, here or in `top`."""
    top: str = ""
    fields: tuple = ()
    checked: bool = False


def telling(handler, count, server):
    main = f"""
        km_command_t c;
        kmx_command(&c, 0, {handler}, 0, 1);
        c.a0 = {count};
        kmx_port_run(&c, serve, 0, 0);
    """
    top = (
        f"static void serve(int cluster, int core, "
        f"uint64_t arg) {{\nkmx_message m;\nif (core != 0) return;\n{server}\n}}"
    )
    return main, top, (("ports", {0: (1, 0)}),)


CASES = {
    "T1": Case("thread-stuck", "if (BROKEN) for (;;) {}  // here"),
    "T2": Case(
        "thread-misaligned", "*(volatile uint32_t*)((char*)REGION + 4 - BROKEN) = 1;  // here"
    ),
    "T2 wide": Case("thread-misaligned", "return *(volatile uint64_t*)(REGION + BROKEN);  // here"),
    "T3": Case("outside-region", "REGION[1023 + BROKEN] = 1;  // here"),
    "T3 null": Case("null-pointer", "*(volatile int*)kmx_region(BROKEN, 0) = 1;  // here"),
    "T3 stack": Case(
        "private-memory",
        "if (BROKEN) deep();",
        """
        __attribute__((noinline)) static void deep(void) {
            volatile uint32_t large[16384];
            large[0] = kmx_cluster();  // here
        }
        """,
    ),
    "T4": Case(
        "stale-cache",
        f"""
        const uint32_t before = REGION[0];
        run({PUT}, 6, ADDRESS, 5);
        if (!BROKEN) kmx_invalidate(0);
        return before + REGION[0];  // here
        """,
        checked=True,
    ),
    "T5": Case(
        "missing-flush",
        f"""
        REGION[0] = 1;  // here
        if (!BROKEN) kmx_flush(0);
        run({GET}, 6, ADDRESS, 0);
        """,
        checked=True,
    ),
    "T5 evicted": Case(
        "missing-flush",
        f"""
        REGION[0] = 1;  // here
        (void)REGION[32768];
        if (!BROKEN) kmx_flush(0);
        run({GET}, 6, ADDRESS, 0);
        """,
        fields=(("regions", {"data": 256 << 10}),),
        checked=True,
    ),
    "T6": Case(
        "lost-write",
        f"""
        REGION[0] = 1;  // here
        if (!BROKEN) kmx_flush(0);
        run({PUT}, 6, ADDRESS, 5);
        kmx_invalidate(0);
        """,
        checked=True,
    ),
    "T7": Case(
        "thread-call",
        "kmx_parallel(work, 0);",
        (
            "static void work(int core, void* arg) {\nif (BROKEN && core == 2) kmx_join(1); "
            " // here\n}"
        ),
    ),
    "T8": Case("thread-result", "kmx_result(0, kmx_region(0, 0), 48 + BROKEN);  // here"),
    "T9": Case(
        "not-serving",
        """
        if (kmx_cluster() != kmx_lead()) return BROKEN ? 0 : kmx_serve();
        kmx_parallel_all(work, 0);  // here
        """,
        "static void work(int cluster, int core, uint64_t arg) {}",
        (("clusters", (1, 2)), ("deadline", 0.01)),
    ),
    "T10": Case(
        "command-unset",
        """
        km_command_t c;
        c.hdr = 0, c.group = 1 << 16;
        c.a0 = c.a1 = c.a2 = c.a3 = c.a4 = c.a5 = c.a6 = c.a7 = c.a8 = 0;
        if (!BROKEN) c.a9 = 0;
        kmx_submit(&c, 0);  // here
        """,
    ),
    "T11": Case(
        "command-late",
        f"""
        km_command_t c;
        kmx_event e;
        kmx_command(&c, 0, BROKEN ? {HANG} : 0, 0, 1);
        kmx_submit(&c, 0);
        kmx_wait(1, SOON, &e);  // here
        """,
    ),
    "T12": Case(
        "events-lost",
        """
        km_command_t c;
        uint32_t handle;
        kmx_command(&c, 0, 0, 0, 1);
        for (uint32_t i = 0; i < 33 + BROKEN; ++i) {
            kmx_submit(&c, &handle);
            for (const uint64_t end = kmx_time() + 250; kmx_time() < end;) {}
        }
        kmx_wait(handle, SOON, 0);  // here
        """,
    ),
    "T13": Case(
        "tell-overwritten",
        *telling(
            TELL,
            "1 + BROKEN",
            "kmx_port_told(0, &m);\nwhile (kmx_port_open()) {}\nkmx_port_told(0, &m);  // here",
        ),
    ),
    "T13 last": Case(
        "tell-missed",
        *telling(
            TELL,
            1,
            (
                "kmx_port_told(0, &m);  // here\nwhile (kmx_port_open()) {}\nif (!BROKEN) "
                "kmx_port_told(0, &m);"
            ),
        ),
    ),
    "T14": Case("port-shared", *telling(BOTH_SEND, "BROKEN", "")),
    "race of two cores": Case(
        "race",
        "kmx_parallel(work, 0);",
        "static void work(int core, void* arg) {\nREGION[BROKEN ? 0 : core] += core;  // here\n}",
        checked=True,
    ),
    "race on a global": Case(
        "race",
        "kmx_parallel(work, 0); return total;",
        """
        static uint32_t total DATA = 1;
        static void work(int core, void* arg) {
            if (BROKEN || core == 1) total += core;  // here
        }
        """,
        checked=True,
    ),
    "race with a kernel": Case(
        "race",
        f"""
        km_command_t c;
        kmx_command(&c, 0, {PUT}, 0, 1);
        c.a0 = 6, c.a1 = ADDRESS;
        kmx_submit(&c, 0);
        if (!BROKEN) kmx_wait(1, SOON, 0);
        for (const uint64_t end = kmx_time() + 2500; kmx_time() < end;) {{}}
        return REGION[3] * 3;  // here
        """,
        checked=True,
    ),
}


def source_of(name):
    return thread_file(CASES[name].main, TOP + CASES[name].top)


def marked_line(name):
    """The file, and the marker of the line in it."""
    return (WRITER, "// shares") if name == "T14" else (source_of(name), "// here")


def run_thread_case(session, name, broken=1):
    made = threaded(source_of(name), words=[broken], **dict(CASES[name].fields))
    run = session.load(made, deadline=0.001)
    run.thread_result(0.02)
    run.stop()
