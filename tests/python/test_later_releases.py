"""The names of Komorebi's later releases, and where SUNFLECK_KOMOREBI chooses between two."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import komorebi as km
from komorebi import layout, power
from komorebi.bench import power as later_power
from komorebi.device import dram, native
from komorebi.program import Dynamic
from komorebi.session import aiclk_mhz, state
from support import program, result_of, role_file, source_file, sunfleck_command

ECHO = program(writer="k.result(100 * km::handler(c) + c.a0);")


@pytest.fixture(params=["0.1", "0.6"])
def is_later(request, monkeypatch):
    monkeypatch.setenv("SUNFLECK_KOMOREBI", request.param)
    return request.param == "0.6"


def test_another_release_is_refused(monkeypatch):
    monkeypatch.setenv("SUNFLECK_KOMOREBI", "0.4")
    with pytest.raises(ValueError, match=r"0\.1.*0\.6"):
        km.Session()


def test_events_and_counts(is_later, session):
    run = session.load(ECHO, trace=3)
    handles = run.submit_many(np.array([1, 2, 3, 4]), [0, 2, 4, 6], 2, [[7]])
    event = run.wait(run.submit(2, args=[5], result=True))
    assert (event.result, event.ticks, len(event)) == (
        (205, 205, 6) if is_later else (205, None, 5)
    )
    assert event.tick_mhz == 50 and pickle.loads(pickle.dumps(event)) == event
    assert (run.stopped, run.ranks, session.ranks, session.card) == (False, 120, 120, 0)
    result = run.stop()
    assert (result["commands"], result["error"], result["rejected"]) == (5 + is_later, 0, 0)
    assert len(result["x280_cores"]) == km.abi.headers()["KMD_H_WORDS"]
    assert session.pll_mhz == (1350 if is_later else 1000)
    assert km.abi.headers()["KM_RING_SLOTS"] == (64 if is_later else 16)

    trace = run.trace()
    assert trace.rows.shape == (120, 3, trace.h["kTraceWords"]) and trace.mhz == 1350
    np.testing.assert_array_equal(
        trace.rows[2:4, run.sequence(handles[1]) - 1], trace.command(handles[1])
    )
    assert not trace.rows[4:, 1].any()
    assert (
        state.wrap(
            trace.rows[0, 0, trace.h["kTraceSent"]] - trace.rows[0, 0, trace.h["kTraceSeen"]]
        )
        > 0
    ).all()
    assert trace.command(None) is trace.phases(None) is trace.lead(None, handles[0]) is None
    if is_later:
        assert trace.command(handles[3]) is None


def test_a_faster_x280_clock_shortens_a_command():
    def time_at(megahertz):
        with km.Session(pll_mhz=megahertz) as session:
            run = session.load(ECHO)
            return run.wait(run.submit(0)).microseconds

    assert time_at(200) > time_at(1000) > time_at(1750)


def test_transfers_during_a_run(is_later, session):
    values = np.arange(40 * 64).reshape(40, 64)
    run = session.load(ECHO)
    if not is_later:
        with pytest.raises(km.KomorebiError, match=r"SUNFLECK_KOMOREBI=0\.6"):
            session.tensor(values, "uint32")
        return
    earlier = run.submit(1)
    tiles, rows = (
        session.tensor(values, "uint32", "tile"),
        session.tensor(values[:4], "uint32", shard_grid=(4, 1)),
    )
    assert run.event(earlier).kind == "done" and run.submit(1) > earlier + 1
    for tensor, given in ((tiles, values), (rows, values[:4])):
        read = km.formats.from_bytes(session.read(tensor)[0], given.shape, "uint32", tensor.layout)
        np.testing.assert_array_equal(read[: len(given)], given)
    with pytest.raises(km.KomorebiError):
        tiles.read()


def test_without_a_channel_some_transfers_are_refused(later):
    with km.Session(channel=0) as session:
        rows, in_l1 = (
            session.empty((4, 16), "uint32"),
            session.empty((1, 16), "uint32", shard_grid=(1, 1)),
        )
        session.load(ECHO)
        session.write(rows, np.ones((4, 16), np.uint32))
        assert session.read(rows)[0].view(np.uint32).all()
        for call in (lambda: session.read(in_l1), lambda: session.write(rows, bytes(64), first=1)):
            with pytest.raises(km.ChannelError):
                call()


def test_the_kernel_buffer_grows(is_later, session):
    top = "const volatile uint32_t table[30000] = {1};"
    large = program(
        writer=role_file("writer", "k.result(table[c.a0]);", top.replace("volatile ", ""))
    )
    if is_later:
        assert (
            result_of(session.load(large), 1, 0) == 1
            and large.sizes.limit >= large.sizes.total > 120_000
        )
    else:
        with pytest.raises(km.KernelSizeError):
            session.load(large)


def test_a_row_across_the_panels(is_later, session):
    nocs = session.nocs()
    arguments = (
        nocs.grid,
        nocs.panels,
        (0, 120),
        (0, 0, 12, 9),
        "row",
        0,
        nocs.noc0,
        nocs.noc_xy,
        (0, 0, 2, 1),
    )
    if is_later:
        fields = layout.broadcast_args(*arguments)
        assert sum(own["rank"] == 0 for own in fields.values()) == 18 and len(fields[0]) == 14
    else:
        with pytest.raises(ValueError, match=r"SUNFLECK_KOMOREBI=0\.6"):
            layout.broadcast_args(*arguments)


def test_dynamic_takes_one_handler_and_has_methods(is_later):
    for options in (
        Dynamic(3, max_live=120),
        Dynamic(handler=3, max_live=120),
        Dynamic(handlers=(3,), max_live=120),
    ):
        assert (options.handler, options.handlers, options.ranks(8), options.quota(8)) == (
            3,
            (3,),
            6,
            20,
        )
        assert options.quota == ("group" if is_later else "grid")


def test_small_modules(is_later):
    record = {"a": 1}
    assert (power.clocked(record) is record) == is_later
    assert later_power.clocked(record) is record and record == {"a": 1, "aiclk_mhz": aiclk_mhz(0)}
    assert later_power.clocked([1]) == [1] and km.bench.power is later_power
    assert state.wrap([-1, 5]).tolist() == [2**32 - 1, 5] and state.Trace is km.Trace
    assert dram.untilize_bf16 is km.dram.untilize_bf16 and native.image_path().stat().st_size > 0
    assert issubclass(km.L1LayoutError, km.L1BudgetError) and issubclass(
        km.SlowCodeError, km.ProgramError
    )


@pytest.mark.parametrize(
    ("dtype", "form"),
    [("bfloat16", "tile"), ("bfloat8_b", "tile"), ("float32", "row"), ("uint16", "row")],
)
def test_bytes_are_those_of_a_tensor(session, dtype, form):
    values = np.random.default_rng(0).uniform(0, 99, (2, 40, 34))
    values = values.round() if "int" in dtype else values
    tensor = session.tensor(values, dtype, form)
    raw, shape = km.formats.to_bytes(values, dtype, form)
    assert shape == tensor.shape and raw.tobytes() == tensor.read_bytes().tobytes()
    np.testing.assert_array_equal(km.formats.from_bytes(raw, shape, dtype, form), tensor.read())


def test_a_stop_that_runs_out_of_time(session):
    run = session.load(program("for (volatile uint32_t i = 0; i < 100000; i = i + 1) {}"))
    run.submit(1, (0, 1))
    with pytest.raises(km.StopTimeout):
        run.stop(timeout=1e-5)
    assert run.stop()["error_name"] == "none"


def test_polls_stand_in_for_barriers():
    reader = """
        const TensorAccessor rows(TensorAccessorArgs<0>(), c.a0);
        const uint32_t page = get_write_ptr(0), limit = k.args().wait_limit;
        noc_async_read_page(k.me(), rows, page);
        const bool early = ncrisc_noc_reads_flushed(noc_index);
        k.poll([] { return ncrisc_noc_reads_flushed(noc_index); }, limit);
        for (uint32_t add : {1U, 10U}) km::l1(page)[0] += add;
        km::l1(page)[1] = early + 2 * km::item_fits(0, page + 64, 1) + 4 * km::item_fits(0,
            page + 64, 2);
        noc_async_write_page(k.me(), rows, page);
        k.poll([] { return ncrisc_noc_nonposted_writes_sent(noc_index); }, limit);
        km::l1(page)[0] = c.seq + KM_F_RESULT + KM_F_EXCL;
        k.poll([] { return ncrisc_noc_nonposted_writes_flushed(noc_index); }, limit);
    """
    lines = []
    with km.Session(check=True, log=lines.append) as session:
        rows = session.tensor(np.ones((120, 16)), "uint32")
        made = program(
            reader,
            buffers=[km.Buffer(0, "uint32", 64, 2)],
            compile_args={"reader": rows.accessor_args()},
        )
        run = session.load(made)
        run.submit_many(1, 0, 120, [[rows.address]] * 3)
        run.stop()
        assert rows.read()[:, :2].tolist() == [[34, 2]] * 120
    assert lines == []


def test_what_is_not_modelled_is_refused_by_name(session):
    for text, call in (
        ("merge", lambda: km.merge(ECHO, ECHO)),
        ("chains", lambda: km.chain.build([])),
        ("chains", lambda: session.load(ECHO).chain([], 1)),
        ("Python classes", lambda: session.load(type("Add", (), {}))),
    ):
        with pytest.raises(km.KomorebiError, match=text):
            call()
    with pytest.raises(ImportError, match="Python classes"):
        import komorebi.dsl  # noqa: F401


def test_kmr():
    def kmr(*arguments):
        return subprocess.run(
            [Path(sys.executable).with_name("kmr"), *arguments], capture_output=True, text=True
        )

    rows = dict(line.split(maxsplit=1) for line in kmr("doctor").stdout.splitlines())
    assert list(rows)[:4] == ["komorebi", "python", "package", "include"]
    assert (Path(rows["include"]) / "kmx.h").exists()
    assert (
        "nothing is needed" in kmr("setup", "--card", "0").stdout
        and kmr("build", "x").returncode == 2
    )
    assert (
        kmr("prebuild", "--cards", "0,1", source_file("print(6 * 7)", "script.py")).stdout == "42\n"
    )


SCRIPT = """
import sys
import komorebi as km
from support import program
with km.Session() as session:
    out = session.tensor([[0] * 16], "uint32")
    options = dict(buffers=[km.Buffer(0, "uint32", 64, 1)],
        compile_args={"reader": out.accessor_args()})
    run = session.load(program('''*km::l1(get_write_ptr(0)) = 1;
        noc_async_write_page(0, TensorAccessor(TensorAccessorArgs<0>(), c.a0), get_write_ptr(0));
        noc_async_write_barrier();''', **options))
    run.wait(run.submit(1, (0, 1), [out.address]))
    run.stop()
    out.read()
    for role in sys.argv[1:]:
        run = session.load(program(**{role: "cb_wait_front(0, 1);"}, **options), deadline=0.001)
        try:
            run.wait(run.submit(1, (0, 1)))
        except km.CommandTimeout:
            pass
"""


def checked(*roles):
    script, path = source_file(SCRIPT, "script.py"), str(Path(__file__).parent)
    return sunfleck_command("check", script, *roles, check=False, env={"PYTHONPATH": path}).stderr


def test_check_names_the_first_unwritten_byte():
    assert (
        "byte 4 of page 0 of buffer 0 on core 0 was never written, nor were the next 59"
        in checked()
    )


def test_check_lists_each_deadlock():
    text = checked("reader", "writer")
    assert "reader waits for 1 page" in text and "writer waits for 1 page" in text


def test_the_oldest_spellings_are_aliases(session):
    compute = role_file(
        "compute",
        """
        km::Dyn dyn(k, c);
        const uint32_t message[16] = {};
        if (dyn.seeding()) dyn.send(0, message);
        while (const km::Packet packet = dyn.next()) {
            for (uint32_t i = 0; i < packet.n; ++i) dyn.consume();
            dyn.done(packet);
        }
        """,
        '#include "komorebi/device/km_dyn.hpp"',
    )
    stock = {role: f"/komorebi_native/kernels/dyn_{role}.cpp" for role in ("reader", "writer")}
    run = session.load(km.Program("old", stock | {"compute": compute}).dynamic(1))
    run.wait(run.submit(1, (0, 7), exclusive=True))
    checks = run.stop()["x280_cores"][km.abi.headers()["KMD_H_MESSAGES_CHECKS"]]
    assert run.state()[0]["dynamic"]["consumed"] == 5 and checks >= 2
