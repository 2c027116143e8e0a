"""X280 ports, and the pull."""

import numpy as np
import pytest

import komorebi as km
from support import only_on_x86
from test_threads import BAD, OK
from thread_support import CALL, HEAR, PULL, thread_file, threaded, words_of

pytestmark = only_on_x86
COLLECT = """
static void collect(int cluster, int core, uint64_t arg) {
    kmx_message m;
    for (int i = 0; i < kmx_port_cores(); ++i)
        if (kmx_port_told(i, &m) == KMX_OK) ((uint32_t*)kmx_region(0, 0))[16 * i] = m.w[0];
}
"""
SERVE = """
static void serve(int cluster, int core, uint64_t arg) {
    kmx_message m;
    while (kmx_port_open())
        for (int i = 0; i < kmx_port_cores(); ++i)
            if (kmx_port_owner(i) == core && kmx_port_asked(i, &m) == KMX_OK) {
                kmx_port_answer(i, m.sequence,
                    m.w[0] * m.w[1] + m.w[2] + arg * (4 * cluster + core), 0, 0);
                kmx_port_tell(i, 5, 0, 0);
            }
    collect(cluster, core, arg);
}
"""


def told(run):
    run.stop()
    return sum(own.read("data").view(np.uint32)[::16].astype(int) for own in run.threads.values())


@pytest.mark.parametrize("check", [False, True])
def test_twelve_x280_cores_serve_the_grid(check):
    source = thread_file(
        f"""
        if (kmx_cluster() != kmx_lead()) return kmx_serve();
        km_command_t c;
        kmx_event e;
        kmx_command(&c, 0, {CALL}, 0, 120);
        c.a0 = 3;
        const int before = kmx_port_open(), status = kmx_port_run(&c, serve, 1000, &e);
        REPORT(before, status, e.kind, kmx_port_open(), kmx_port_asked(119, 0),
            kmx_port_answer(0, 0, 0, 0, 0));
        """,
        COLLECT + SERVE,
    )
    lines = []
    with km.Session(check=check, log=lines.append) as session:
        run = session.load(threaded(source, None, clusters=(1, 2, 3), regions={"data": 120 * 64}))
        assert run.thread_results(1)[1].words == [0, OK, 0, 0, BAD, BAD]
        assert told(run).tolist() == [
            3 * core + 21 + 3000 * (4 + core // 10) for core in range(120)
        ]
    assert lines == []


def test_a_kernel_looks_and_waits(session):
    words = words_of(
        session,
        f"""
        km_command_t c;
        kmx_event e;
        kmx_command(&c, 0, {HEAR} | KM_FLAG_RESULT << 8, 7, 1);
        const int status = kmx_port_run(&c, serve, 0, &e);
        REPORT(status, e.ticks, kmx_port_owner(7), kmx_port_owner(8));
        """,
        COLLECT + SERVE,
        ports={7: (1, 2)},
    )
    assert words == [OK, 5, 2, 2**32 - 1]


PICKS = """
static uint32_t pick(int core, uint32_t index, uint64_t arg) {
    return index < arg ? core + 8 * index : KMX_PULL_NONE; }
static uint64_t pick_word(int core, uint32_t index, uint64_t arg) {
    return KMX_PULL_WORD(pick(core, index, arg), 1000); }
"""
PULLS = thread_file(
    f"""
    if (kmx_cluster() != kmx_lead()) return kmx_serve();
    km_command_t c;
    kmx_event e;
    kmx_command(&c, 0, {PULL}, 0, 8);
    kmx_pull pull = {{WORD(0), WORD(1), WORD(2), 1, WORD(3) & 1 ? pick : 0, 2,
        WORD(3) & 2 ? pick_word : 0}};
    int status = kmx_pull_run(&c, &pull, &e);
    if (WORD(4)) {{
        pull.mode = KMX_PULL_REPLAY, pull.pick = 0;
        status += kmx_pull_run(&c, &pull, &e);
    }}
    kmx_parallel_all(collect, 0);
    return status;
    """,
    COLLECT + PICKS,
)


def pulled(session, *words):
    serve = {core: (1 + core % 2, core // 2) for core in range(8)}
    regions = {"data": 8 * 64, "log": 4096}
    run = session.load(threaded(PULLS, serve, clusters=(1, 2), regions=regions, words=words))
    return run.thread_results(1)[1].code, told(run).tolist()


def test_a_pull_hands_out_each_unit_once(session):
    status, sums = pulled(session, 1003, 10, 0, 0, 0)
    assert status == OK and sum(sums) == sum(range(1003)) and min(sums) > 0


@pytest.mark.parametrize(("mode", "picker", "replay"), [(0, 1, 0), (0, 2, 0), (1, 1, 1)])
def test_a_pull_hands_out_what_is_picked_or_was_logged(session, mode, picker, replay):
    word = 1000 * (picker == 2)
    sums = [
        sum(3 * r + unit + word for r in (core, core + 8) for unit in range(3)) for core in range(8)
    ]
    assert pulled(session, 100, 3, mode, picker, replay) == (OK, sums)


@pytest.mark.parametrize("words", [(9, 0, 0, 0), (9, 1, 3, 0), (9, 1, 0, 3)])
def test_a_bad_pull_submits_nothing(session, words):
    assert pulled(session, *words, 0) == (BAD, [0] * 8)


def test_an_unserved_core_gives_up(session):
    run = session.load(threaded(thread_file("return 0;"), {0: (1, 0)}), deadline=0.001)
    with pytest.raises(km.CommandTimeout, match="no X280 core serves this core"):
        run.wait(run.submit(CALL, (1, 1), [1]))


def test_bad_ports_are_refused(session):
    source = thread_file("return 0;")
    for serve in ({120: (1, 0)}, {0: (2, 0)}, {0: (1, 4)}):
        with pytest.raises(km.ProgramError, match="ports"):
            session.load(threaded(source, serve))
    for call in (lambda p: p.ports({}), lambda p: p.ports(noc=2), lambda p: p.ports().ports()):
        with pytest.raises(ValueError, match="ports"):
            call(threaded(source))
