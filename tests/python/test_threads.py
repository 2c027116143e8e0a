"""Threads: their results, regions, cores and commands."""

import numpy as np
import pytest

import komorebi as km
from support import only_on_x86, source_file
from thread_support import DOUBLE, GET, PUT, thread_file, threaded, words_of

pytestmark = only_on_x86
OK, FULL, STOPPED, LATE, NONE, BAD = range(6)


def test_a_thread_reports_what_it_was_given(session):
    source = thread_file("""
        const kmx_args* args = kmx_args_get();
        uint64_t bytes = 1, none = 1;
        const uint32_t* data = kmx_region(1, &bytes);
        const int missing = kmx_region(2, &none) == 0;
        kmx_progress(7);
        uint32_t words[] = {args->words[0] + args->words[1], args->nwords, args->nregions,
            args->cluster, args->deadline, args->region[1].bytes, bytes, data[2], missing, none,
            (uintptr_t)data % 64, kmx_cluster(), kmx_lead(), kmx_clusters(), kmx_island(),
            kmx_islands(), kmx_island_of(2), kmx_island_of(1), kmx_stop_requested(), SCALE};
        kmx_result(9, words, 20);
        return 4;
    """)
    regions = {"a": 10, "b": np.arange(5, dtype=np.uint32)}
    run = session.load(
        threaded(source, cluster=2, regions=regions, words=[3, 4], deadline=2, defines={"SCALE": 5})
    )
    result = run.thread_result(1)
    assert result[:4] == (True, "done", "none", 9) and not result.stuck and result.where == 7
    assert result.words == [
        7,
        2,
        2,
        2,
        10**8,
        20,
        20,
        2,
        1,
        0,
        0,
        2,
        2,
        4,
        0,
        1,
        0,
        2**32 - 1,
        0,
        5,
    ]
    assert 0 < result.where_microseconds < result.microseconds < 20
    assert list(run.threads) == [2] and run.thread.regions.address("b")[0] == 7
    assert run.thread.regions.address("b")[1] - run.thread.regions.address("a")[1] == 4096
    with pytest.raises(RuntimeError, match=r"regions are read after run.stop\(\)"):
        run.thread.read("a")
    assert run.stop()["error"] == 0
    assert run.thread.read("a").tolist() == [0] * 10


@pytest.mark.parametrize("check", [False, True])
def test_four_cores_work_through_a_region_larger_than_the_cache(check):
    source = thread_file(
        """
        struct job job = {kmx_region(0, 0), kmx_region(1, 0), WORD(0)};
        return kmx_parallel(work, &job) + calls[0] + calls[3];
        """,
        """
        struct job { const uint32_t* in; uint64_t* out; uint32_t count; };
        static volatile uint32_t calls[4] DATA = {1, 1, 1, 1};
        static void work(int core, void* arg) {
            const struct job* job = arg;
            for (uint32_t i = job->count * core / 4; i < job->count * (core + 1) / 4; ++i)
                job->out[i] = (uint64_t)job->in[i] * job->in[job->count - 1 - i];
            calls[core] += core;
        }
        """,
    )
    values = np.random.default_rng(0).integers(0, 2**32, 50_001, np.uint32)
    lines = []
    with km.Session(check=check, log=lines.append) as session:
        regions = {"in": values, "out": 8 * len(values)}
        run = session.load(threaded(source, regions=regions, words=[len(values)]))
        assert run.thread_result(5).code == 5
        run.stop()
        wide = values.astype(np.uint64)
        np.testing.assert_array_equal(run.thread.read("out").view(np.uint64), wide * wide[::-1])
    assert lines == []


def test_spawned_cores_are_busy_until_they_return(session):
    words = words_of(
        session,
        """
        uint32_t total = 0;
        const int first = kmx_spawn(2, slow, &total), again = kmx_spawn(2, slow, &total);
        const int all = kmx_parallel(slow, &total), early = total;
        go = 2;
        const int joined = kmx_join(2);
        REPORT(first, again, all, early, joined, total, kmx_join(1), kmx_spawn(0, slow, 0),
            kmx_join(4));
        """,
        """
        static volatile int go DATA = 1;
        static void slow(int core, void* total) {
            while (go == 1) {} *(uint32_t*)total = 10 * core; }
        """,
    )
    assert words == [OK, FULL, FULL, 0, OK, 20, OK, BAD, BAD]


def test_three_clusters_run_one_image_with_their_own_globals(session):
    source = thread_file(
        """
        if (kmx_cluster() != kmx_lead()) return 10 + kmx_serve();
        const int status = kmx_parallel_all(fill, 100) + kmx_parallel_all(fill, 1000);
        static uint32_t line[16] DATA __attribute__((aligned(64))) = {77};
        REPORT(status, kmx_serve(), kmx_clusters(), kmx_push(3, 0, 64, line, 64), kmx_push(3,
            0, 4, line, 64));
        """,
        """
        static uint32_t seen[4] DATA = {1, 1, 1, 1};
        static void fill(int cluster, int core, uint64_t arg) {
            ((uint32_t*)kmx_region(0, 0))[core] = seen[core] += arg * cluster + core;
        }
        """,
    )
    run = session.load(threaded(source, clusters=(1, 2, 3)))
    results = run.thread_results(1)
    assert [result.code for result in results.values()] == [0, 10, 10]
    assert results[1].words == [OK, NONE, 0b1110, OK, BAD]
    run.stop()
    for cluster, thread in run.threads.items():
        expected = [1 + 1100 * cluster + 2 * core for core in range(4)]
        assert thread.read("data").view(np.uint32)[:4].tolist() == expected
    assert run.threads[3].read("data")[64] == 77


def test_two_clusters_share_a_region_on_their_bank(session):
    made = threaded(
        thread_file("*(uint32_t*)kmx_region(1, 0) += 5; kmx_flush(1);"), cluster=2, shared=["both"]
    )
    made.region("both", np.array([10], np.uint32))
    reader = thread_file("""
        volatile uint32_t* word = kmx_region(1, 0);
        while (*word == 10) kmx_invalidate(1);
        return *word;
    """)
    made.thread(3, sources=[reader], regions={"own": 64}, shared=["both"])
    run = session.load(made)
    assert run.thread_results(1)[3].code == 15
    run.stop()
    made.thread(1, sources=[reader], regions={"own": 64}, shared=["both"])
    with pytest.raises(km.ProgramError, match="two banks"):
        session.load(made)


SUBMITS = """
static uint32_t run(uint32_t handler, uint32_t a0, uint32_t a1, uint32_t a2) {
    km_command_t c;
    kmx_event event;
    uint32_t handle;
    kmx_command(&c, 0, handler | KM_FLAG_RESULT << 8, 0, 1);
    c.a0 = a0, c.a1 = a1, c.a2 = a2;
    return kmx_submit(&c, &handle) || kmx_wait(handle, SOON, &event) ? -1 : event.ticks;
}
#define ADDRESS ((uint32_t)kmx_args_get()->region[0].offset)
"""


def test_the_cache_keeps_stale_and_dirty_lines_until_it_is_told(session):
    words = words_of(
        session,
        f"""
        volatile uint32_t* data = kmx_region(0, 0);
        uint32_t w[8];
        w[0] = data[0];
        run({PUT}, 6, ADDRESS, 50);
        w[1] = data[0];
        kmx_invalidate_at(0, 0, 1);
        w[2] = data[1];
        data[16] = 9;
        w[3] = run({GET}, 6, ADDRESS + 64, 0);
        kmx_flush_at(0, 64, 4);
        w[4] = run({GET}, 6, ADDRESS + 64, 0);
        data[32] = 8;
        w[5] = data[32 + (128 << 10) / 4];  // It evicts that line.
        w[6] = run({GET}, 6, ADDRESS + 128, 0);
        data[48] = 7;
        kmx_evict();
        w[7] = run({GET}, 6, ADDRESS + 192, 0);
        kmx_result(0, w, 8);
        """,
        SUBMITS,
        regions={"data": 256 << 10},
    )
    assert words == [0, 0, 51, 0, 9, 0, 8, 7]


def test_the_host_writes_a_region_during_the_run(session):
    source = thread_file("""
        volatile uint32_t* data = kmx_region(0, 0);
        while (data[1] == 0 && !kmx_stop_requested()) kmx_invalidate(0);
        return data[1];
    """)
    run = session.load(threaded(source))
    run.wait(run.submit(0))
    run.thread.write("data", np.array([6], np.uint32), offset=4)
    assert run.thread_result(1).code == 6
    with pytest.raises(ValueError, match="not inside"):
        run.thread.write("data", b"ab", offset=4095)


def test_commands_from_a_thread_are_answered_or_refused(session):
    words = words_of(
        session,
        """
        uint32_t w[24], n = 0, first, second;
        km_command_t c;
        kmx_event e;
        const uint32_t bad[][2] = {{250, 1 << 16}, {1 << 8, 1 << 16}, {0, 119 | 2 << 16},
                                   {1 << 24, 1 << 16}, {0, KM_GROUP_CLUSTER(3)}};
        for (int i = 0; i < 5; ++i) {
            kmx_command(&c, 0, 0, 0, 0);
            c.hdr = bad[i][0], c.group = bad[i][1];
            kmx_submit(&c, &first), kmx_wait(first, SOON, &e);
            w[n++] = 100 * e.kind + e.auxiliary;
        }
        kmx_command(&c, 0, 11 | KM_FLAG_EXCLUSIVE << 8, 3, 4);
        c.a0 = 2000;
        kmx_submit(&c, &first), kmx_submit(&c, &second);
        w[n++] = kmx_wait(first, kmx_time() + 1, &e);
        w[n++] = kmx_wait(first, SOON, &e), w[n++] = e.handle, w[n++] = e.auxiliary,
            w[n++] = e.ticks > 2000 * 8 / 27;
        w[n++] = kmx_poll(&e), w[n++] = e.handle, w[n++] = e.auxiliary;
        w[n++] = kmx_poll(&e), w[n++] = e.kind, w[n++] = kmx_poll(&e);
        uint32_t* data = kmx_region(0, 0);
        data[16] = 30, data[17] = 12;
        kmx_flush(0);
        kmx_command(&c, 0, 5 | (KM_FLAG_RESULT | KM_FLAG_QUEUE) << 8, 0, 2);
        w[n++] = kmx_block(&c, 0, 4, 8), w[n++] = kmx_block(&c, 0, 64, 8);
        kmx_submit(&c, &first), kmx_wait(first, SOON, &e);
        w[n++] = e.ticks;
        kmx_result(0, w, n);
        """,
    )
    assert words[:5] == [301, 302, 303, 313, 303]
    assert words[5:10] == [LATE, OK, 6, 3 | 1 << 8, 1]
    assert words[10:] == [OK, 7, 11, OK, 0x12, NONE, BAD, OK, 42]


SERVER = """
static uint32_t total DATA = 100;
uint32_t kmx_program(const km_command_t* command) {
    if (kmx_handler(command) == kHandlerBigStep) return total += command->a0 + command->a9;
    if (kmx_handler(command) == kHandlerAsk) return run(1, command->a0, 0, 0);
    for (const uint64_t end = kmx_time() + command->a0; kmx_time() < end;) {}
    return 1;
}
"""


def test_commands_to_a_thread(session):
    handlers = {"big_step": 7, "ask": 8, "sleep": 9}
    run = session.load(
        threaded(thread_file("", SUBMITS + SERVER), handlers=handlers), deadline=0.001
    )

    def ask(name, *args):
        return run.wait(run.submit(name, cluster=1, args=args, result=True))

    assert [ask("big_step", 5, *[0] * 8, n).result for n in (1, 2)] == [106, 113]
    assert ask("ask", 21).result == 42
    assert ask("sleep", 60_000).kind == "timeout"
    assert ask("big_step", 1).result == 114
    assert 100 < run.wait(run.submit("sleep", cluster=1, args=[5000])).microseconds < 105
    handles = [run.submit("sleep", cluster=1, args=[1000]) for _ in range(9)]
    with pytest.raises(km.CommandRejected) as rejected:
        run.wait(handles[8])
    assert rejected.value.reason_name == "thread"
    for options, reason in (
        ({"cluster": 1, "exclusive": True}, 2),
        ({"cluster": 2}, 3),
        ({"cluster": 0}, 3),
    ):
        with pytest.raises(km.CommandRejected) as rejected:
            run.wait(run.submit(7, **options))
        assert rejected.value.reason == reason
    with pytest.raises(ValueError, match="group"):
        run.submit(7, (0, 1), cluster=1)
    with pytest.raises(KeyError):
        run.submit("other", cluster=1)
    assert run.stop()["rejected"] == 4 and run.thread_result(1).ran


def test_a_thread_commands_another(session):
    made = threaded(
        thread_file("""
            km_command_t c;
            kmx_event e;
            uint32_t handle;
            kmx_command(&c, 0, 4 | KM_FLAG_RESULT << 8, KM_GROUP_CLUSTER(3), 1);
            c.a1 = 6;
            kmx_submit(&c, &handle), kmx_wait(handle, SOON, &e);
            return e.ticks;
        """)
    )
    server = "uint32_t kmx_program(const km_command_t* c) { return c->a1 * kmx_handler(c); }"
    made.thread(3, sources=[thread_file("", server)], regions={"none": 1})
    assert session.load(made).thread_result(1).code == 24


def test_tensix_cores_fetch_and_store_for_a_thread(session):
    values = np.arange(40 * 512, dtype=np.uint32).reshape(40, 512)
    given, out = session.tensor(values, "uint32"), session.tensor(0 * values, "uint32")
    source = thread_file("""
        const kmx_dram in = {WORD(0), KM_COPY_INTERLEAVED, 2048, 3}, out = {WORD(1),
            KM_COPY_INTERLEAVED, 2048, 1};
        const kmx_dram bank = {WORD(0), 2};
        uint32_t* data = kmx_region(0, 0);
        uint32_t handle, w[8];
        kmx_event e;
        w[0] = data[0];
        w[1] = kmx_fetch(0, 0, &in, 30 * 2048, 2, 7, SOON, &e);
        for (int i = 0; i < 30 * 512; ++i) data[i] += 1;
        w[2] = kmx_store(0, 0, &out, 29 * 2048, 0, 3, SOON, 0);
        w[3] = kmx_fetch_clean(1, 64, &bank, 64, 0, 2, SOON, 0);
        w[4] = kmx_fetch(0, 32, &in, 2048, 0, 1, SOON, 0) + kmx_fetch(1, 0, &in, 2048, 0, 1,
            SOON, 0);
        w[5] = kmx_fetch_submit(1, 0, &bank, 64, 5, 1, &handle) + kmx_wait(handle, SOON, &e);
        const kmx_dram last = {WORD(1), KM_COPY_INTERLEAVED, 2048, 30};
        w[6] = kmx_store_submit(0, 29 * 2048, &last, 2048, 0, 1, &handle) + kmx_wait(handle,
            SOON, &e);
        kmx_result(0, w, 7);
    """)
    regions = {"data": 30 * 2048, "small": 128}
    run = session.load(threaded(source, regions=regions, words=[given.address, out.address]))
    assert run.thread_result(1).words == [0, OK, OK, OK, 2 * BAD, OK, OK]
    run.stop()
    np.testing.assert_array_equal(out.read()[1:31], values[3:33] + 1)
    assert run.thread.read("small").view(np.uint32).tolist() == 2 * values[2, :16].tolist()


def test_the_vector_intrinsics_agree_with_numpy(session):
    source = thread_file(
        "hash(kmx_region(0, 0), WORD(0));",
        """
        #include <riscv_vector.h>
        __attribute__((target("arch=+v"))) static void hash(uint32_t* data, size_t count) {
            for (size_t n; count != 0; data += n, count -= n) {
                n = __riscv_vsetvl_e32m8(count);
                vuint32m8_t x = __riscv_vle32_v_u32m8(data, n);
                x = __riscv_vxor_vv_u32m8(x, __riscv_vsrl_vx_u32m8(x, 15, n), n);
                x = __riscv_vadd_vx_u32m8(__riscv_vmul_vx_u32m8(x, 2246822519u, n), 3, n);
                __riscv_vse32_v_u32m8(data, x, n);
            }
        }
        """,
    )
    values = np.random.default_rng(1).integers(0, 2**32, 1000, np.uint32)
    run = session.load(threaded(source, regions={"data": values}, words=[len(values)]))
    run.thread_results(1), run.stop()
    expected = (values ^ values >> 15) * np.uint32(2246822519) + np.uint32(3)
    np.testing.assert_array_equal(run.thread.read("data").view(np.uint32), expected)


def test_plain_c_is_not_blamed_for_the_hosts_compiler(session):
    words = words_of(
        session,
        """
        const uint8_t* odd = (const uint8_t*)kmx_region(0, 0) + 1;
        const uint32_t* pair = (const uint32_t*)(odd + 3);
        uint32_t copied;
        char own[4];
        __builtin_memcpy(&copied, odd, 4);
        memset(own, 9, 4);
        __sync_synchronize();
        REPORT(odd[0] | odd[1] << 8 | odd[2] << 16 | odd[3] << 24, copied,
               (pair[0] | (uint64_t)pair[1] << 32) / 3 >> 8, own[3],
               __builtin_fmaf(__builtin_sqrtf(odd[8]), odd[1], 1));
        """,
        """
        __attribute__((noinline)) void* memset(void* to, int value, size_t bytes) {
            while (bytes != 0) ((volatile char*)to)[--bytes] = value;
            return to;
        }
        """,
        regions={"data": np.arange(16, dtype=np.uint8)},
    )
    assert words == [0x04030201, 0x04030201, (0x0B0A090807060504 // 3 >> 8) % 2**32, 9, 7]


def test_a_stop_lets_a_short_thread_finish(session):
    main = f"for (int i = 0; i < 30; ++i) *(uint32_t*)kmx_region(0, 0) += run({DOUBLE}, 1, 0, 0);"
    run = session.load(threaded(thread_file(main, SUBMITS)))
    run.stop()
    assert run.thread.read("data")[0] == 60


WAITS = "kmx_event e; kmx_progress(3); return kmx_wait(1, -1, &e);"


def test_the_deadline_and_the_stop_end_a_wait(session, monkeypatch):
    run = session.load(threaded(thread_file(WAITS), deadline=0.01))
    result = run.thread_result(1)
    assert (*result[:4], result.stuck) == (False, "failed", "late", LATE, False)
    run.stop()
    run = session.load(threaded(thread_file(WAITS)))
    result = run.thread_result(0.01)
    assert result[:4] == (False, "failed", "stopped", STOPPED)
    assert "waits for the event of its command 1, at " in result.detail
    assert result.detail.endswith(
        "the stop came while core 0 waited for the event of its command 1"
    )
    monkeypatch.setenv("SUNFLECK_KOMOREBI", "0.6")
    with pytest.raises(km.ThreadFailed, match="error stopped") as failed:
        run.thread_result(0.01)
    assert (failed.value.cluster, failed.value.results) == (1, {1: result})


def test_the_first_failure_stops_the_other_threads(session):
    made = threaded(thread_file(WAITS))
    made.thread(2, sources=[thread_file(WAITS)], regions={"a": 1}, deadline=0.001)
    with pytest.raises(km.ThreadFailed) as failed:
        session.load(made).thread_results(5)
    assert failed.value.cluster == 2
    assert [result.error for result in failed.value.results.values()] == ["stopped", "late"]


def test_the_host_can_stand_in_for_a_thread(session):
    def fallback(regions, words, run):
        regions["data"][1] = run.wait(run.submit(DOUBLE, (0, 1), words, result=True)).result
        return 3, [4]

    made = threaded(source_file("no C", "thread.c"), words=[8], host_fallback=fallback)
    run = session.load(made, thread="host")
    run.stop()
    assert run.thread_result(1)[:5] == (True, "done", "none", 3, [4])
    assert run.thread.read("data")[4] == 16
    with pytest.raises(km.ProgramError, match="no ports"):
        session.load(made.ports(), thread="host")


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"regions": {}}, "1 to 16 regions, shared ones included"),
        ({"cluster": 4}, "cluster 4: work clusters are 1 to 3"),
        ({"words": [0] * 65}, "at most 64 words"),
        ({"words": [-1]}, "words are 32-bit unsigned"),
        ({"deadline": 61}, "at most 60 seconds"),
        ({"clusters": (1, 1)}, "has a thread already"),
        ({"handlers": {"a": 240}}, "not in 1..239"),
        ({"prefetch": "more"}, "'documented' or 'keep'"),
    ],
)
def test_a_bad_description_is_refused(fields, text):
    with pytest.raises(ValueError, match=text):
        threaded("thread.c", **fields)


@pytest.mark.parametrize(
    ("main", "top", "text"),
    [
        ("return count++;", "volatile int count;", "count would lie in .bss"),
        ('return puts("a");', "int puts(const char*);", r"thread.c:\d+.*puts(.|\n)*no C library"),
        (
            "struct big* p = kmx_region(0, 0); p[0] = p[1];",
            "struct big { char c[9000]; };",
            "memcpy",
        ),
        ("return table[WORD(0)];", "char table[200000] DATA = {1};", "126976"),
        ("return other;", "", r"thread.c:\d+.*other"),
        ("", "int unused(void) { return 1; }", "neither kmx_main nor kmx_program"),
    ],
)
def test_what_would_not_link_on_the_card_is_refused(session, main, top, text):
    with pytest.raises(km.BuildError, match=text):
        session.load(threaded(thread_file(main, top)))
