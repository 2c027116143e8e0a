"""Living in someone else's process: signals, threads, forks, terminals and memory."""

import concurrent.futures
import gc
import os
import resource
import signal
import threading
import time
from pathlib import Path

import pytest

import komorebi as km
import support
from support import python, time_of

GOOD = support.program()
BUSY = "for (;;) { noc_async_read(get_noc_addr(0x20000), 0x30000, 64); noc_async_read_barrier(); }"
PREAMBLE = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
import support, komorebi as km
"""


def test_ctrl_c_ends_a_wait_while_other_threads_run():
    session = km.Session(wall_limit=60)
    run = session.load(support.program(BUSY), deadline=0)
    handle = run.submit(1)
    refusals = []

    def interrupt():
        while not refusals:  # This thread only gets here if the wait has released the GIL.
            try:
                session.l1()
                time.sleep(0.01)
            except km.KomorebiError as error:
                refusals.append(str(error))
        os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(0.05, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        run.wait(handle, timeout=1000)
    assert "one thread at a time" in refusals[0]
    with pytest.raises(km.WaitTimeout):
        run.wait(handle, timeout=0.0001)
    run.abort()


def test_sessions_run_side_by_side():
    def count(session):
        run = session.load(GOOD)
        return [time_of(run, group=None) for _ in range(20)]

    with (
        km.Session() as first,
        km.Session() as second,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        times = list(pool.map(count, (first, second)))
        assert times[0] == times[1]
        with pytest.raises(ValueError, match="another Session"):
            first.read(second.empty(4, "uint8"))


def test_sessions_left_in_reference_cycles_make_room():
    gc.disable()
    try:
        for _ in range(75):
            session = km.Session()
            session.cycle = session
        assert session.l1()[0] == 70656
    finally:
        gc.enable()


def test_a_forked_child_opens_its_own_session_and_crashes_stay_contained_under_faulthandler():
    script = """
import os
with km.Session(threads=2) as session:
    run = session.load(support.program())
    support.time_of(run, group=None)
    if os.fork() == 0:
        try:
            run.submit(0)
        except km.KomorebiError as error:
            print(error)
        with km.Session() as own:
            print(support.time_of(own.load(support.program()), group=None) > 0)
        sys.exit()
    print(os.wait()[1], support.time_of(run, group=None) > 0, flush=True)
    run.stop()
    try:
        support.time_of(session.load(support.program("*(volatile int*)c.a0 = 1;")), group=None)
    except km.KernelFailed:
        print("contained", flush=True)
import ctypes
ctypes.string_at(0)
"""
    done = python("-X", "faulthandler", "-c", PREAMBLE + script, check=False)
    assert done.stdout.splitlines()[1:] == ["True", "0 True", "contained"], done.stderr
    assert "before a fork" in done.stdout
    assert done.returncode == -signal.SIGSEGV
    assert done.stderr.count("Fatal Python error") == 1


def test_processes_share_one_cache_and_a_full_disk_raises(tmp_path):
    script = PREAMBLE + "print(support.time_of(km.Session().load(support.program())))"
    env = {"SUNFLECK_CACHE": str(tmp_path)}

    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    full = python("-B", "-c", script, env=env, check=False, preexec_fn=no_room)
    assert "SUNFLECK_CACHE" in full.stderr and "File too large" in full.stderr
    with concurrent.futures.ThreadPoolExecutor() as pool:
        outputs = list(pool.map(lambda _: python("-c", script, env=env).stdout, range(2)))
    assert outputs[0] == outputs[1]
    assert len(list(tmp_path.glob("*/*"))) == 5


@pytest.mark.parametrize("loads", [40, pytest.param(1000, marks=pytest.mark.soak)])
def test_loads_leave_memory_and_mappings_flat(session, loads):
    program = support.program(
        writer=support.role_file("writer", "k.result(++calls);", "int calls;")
    )

    def usage_after(count):
        for _ in range(count):
            run = session.load(program)
            assert support.result_of(run) == 1
            run.stop()
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
        mappings = Path("/proc/self/maps").read_text().count("\n")
        return resident_pages, mappings, len(os.listdir("/proc/self/fd"))

    before, after = usage_after(5), usage_after(loads)
    assert after[0] - before[0] < 500
    assert after[1] - before[1] < 5
    assert after[2] == before[2]
