"""Several cards, and one card in pieces."""

import random
from pathlib import Path

import numpy as np
import pytest

import komorebi as km
from komorebi import layout
from sunfleck import _examples
from support import line_of, only_on_x86, program, role_file
from talk_support import seeds
from thread_support import thread_file

KERNELS = Path(__file__).parent / "island_kernels"
FACTS, SCALE, RING, GATHER, ALL_REDUCE, PUT, HANG, RAW_ADDRESS = range(1, 9)
ONE, TWO = {"cards": [0], "links": 0}, {"cards": [0, 1]}
LINE = {"islands": 3, "graph": km.islands.line_pairs(3)}


def island_program(session):
    return program(
        reader=KERNELS / "reader.cpp",
        writer=KERNELS / "writer.cpp",
        buffers=[
            km.Buffer(0, "uint32", 4096, 1),
            km.Buffer(1, "uint32", 64, 2),
            km.Buffer(2, "uint32", 64, 1),
        ],
        compile_args={"reader": session.empty((1, 16), "uint32").accessor_args()},
    )


def rows_in_l1(session):
    cores = session.grid[0] * session.grid[1]
    rows = session.tensor(
        np.zeros((len(session.sessions) * cores, 64)), "uint32", shard_grid=session.grid
    )
    places = [
        island * cores + core for island, core in map(session.graph.core_of, range(session.ranks))
    ]
    return rows.address, lambda: rows.read()[places]


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        (ONE, [120]),
        (TWO, [118, 118]),
        (TWO | {"links": 1}, [119, 119]),
        ({"islands": 2}, [59, 59]),
        ({"islands": 3}, [38, 38, 38]),
        ({"islands": 4}, [27] * 4),
        ({"islands": 3, "line": True}, [39, 38, 39]),
    ],
)
def test_links_take_cores(options, counts):
    with km.Session(**options) as session:
        assert [session.graph.count(i) for i in range(len(session.sessions))] == counts
        assert session.ranks == session.graph.ranks == sum(counts)
        assert session.graph.core_of(session.ranks - 1) == (len(counts) - 1, counts[-1] - 1)


def test_a_plain_session_has_no_graph_and_bad_options_are_refused():
    assert not hasattr(km.Session(), "graph") and km.Session(dispatcher="tensix").ranks == 119
    for options in (
        {"islands": 5},
        TWO | {"links": 9},
        TWO | {"links": 0},
        {"cards": [0, 0]},
        {"islands": 3, "graph": [(0, 1)]},
        {"pll_mhz": 7},
    ):
        with pytest.raises(ValueError):
            km.Session(**options)


def test_kernels_know_their_islands():
    with km.Session(**LINE) as session:
        assert session.graph.neighbours(1) == [0, 2]
        address, read = rows_in_l1(session)
        run = session.load(island_program(session))
        events = run.wait(run.submit(FACTS, (37, 43), [address, 100], result=True))
        assert [event.result for event in events] == [37, 39, 77] and (
            events.kind,
            events.result,
        ) == ("done", 37)
        assert [own["commands"] for own in run.stop().islands] == [1, 1, 1]
        assert read()[[38, 39, 79], :11].tolist() == [
            [38, 0, 3, 2, 1, 2, 1, 2, 3, 3, 77],
            [39, 1, 3, 2, 1, 1, 0, 38, 3, 1, 77],
            [79, 2, 3, 2, 0, 0, 2, 3, 3, 3, 77],
        ]


def test_tensors_are_split_or_copied():
    values = np.arange(2 * 70 * 96).reshape(2, 70, 96)
    padded = np.pad(values, [(0, 0), (0, 26), (0, 0)])
    with km.Session(**LINE) as session:
        whole = session.tensor(values, "uint32", "tile", split=2, group=(38, 3))
        assert whole.placement.parts == ((0, 1), (1, 2), (3, 0)) and whole.parts[2] is None
        np.testing.assert_array_equal(whole.parts[1].read(), padded[..., 32:])
        np.testing.assert_array_equal(whole.read(), padded)
        pages = km.formats.to_bytes(values, "uint32", "tile")[0].reshape(18, -1)
        np.testing.assert_array_equal(session.read(whole, first=2, pages=9)[0], pages[2:11])
        session.write(whole, pages[:4], first=3)
        np.testing.assert_array_equal(session.island(1).read(whole.parts[1])[0][2:4], pages[1:3])
        assert (
            session.empty(values.shape, "uint32", "tile", like=whole).placement == whole.placement
        )
        copies = session.tensor(values[0] % 100, "bfloat16", "tile", copy=True)
        for array in (*(part.read() for part in copies.parts), session.read_bf16(copies)[0]):
            np.testing.assert_array_equal(array[:70], values[0] % 100)
        with pytest.raises(km.KomorebiError, match="32 tensors"):
            _ = [session.empty((4, 4), "uint32") for _ in range(32)]


@pytest.mark.parametrize("seed", seeds(3, 40))
def test_random_programs_agree_on_any_islands_and_workers(seed):
    choose = random.Random(seed)
    pages = choose.randint(1, 400)
    values = np.random.default_rng(seed).integers(0, 2**32, (pages, 16), np.uint32)
    steps = [
        (choose.random(), choose.random(), choose.randrange(pages), choose.randrange(1, 99, 2))
        for _ in range(5)
    ]
    expected = values
    for _, _, shift, factor in steps:
        expected = (
            np.roll(expected, -shift, axis=0) * np.uint32(factor)
            + np.arange(pages, dtype=np.uint32)[:, None]
        )
    for options in (ONE, TWO, LINE):
        times = []
        for threads in (1, 3):
            with km.Session(threads=threads, **options) as session:
                a, b = session.tensor(values, "uint32"), session.empty(values.shape, "uint32")
                run = session.load(island_program(session))
                times.append([])
                for start, length, shift, factor in steps:
                    first = int(start * session.ranks)
                    group = first, 1 + int(length * (session.ranks - first))
                    times[-1].append(
                        run.wait(
                            run.submit(SCALE, group, [a.address, b.address, pages, shift, factor])
                        ).ticks
                    )
                    a, b = b, a
                run.stop()
                np.testing.assert_array_equal(a.read(), expected)
        assert times[0] == times[1]


@pytest.mark.parametrize("options", [TWO, LINE, LINE | {"check": True}])
def test_a_reduce_crosses_the_links(options):
    tiles, lines = np.random.default_rng(0).integers(-9, 10, (300, 32, 32)), []
    with km.Session(log=lines.append, **options) as session:
        source, total = (
            session.tensor(tiles, "float32", "tile"),
            session.empty((32, 32), "float32", "tile"),
        )
        run = session.load(_examples.load("cards").sum_program(source))
        for group, count in (
            ((0, session.ranks), 300),
            ((30, 60), 7),
            ((session.graph.first(1) - 1, 2), 50),
        ):
            run.wait(run.submit(1, group, [source.address, count, total.address], exclusive=True))
            got = km.formats.from_bytes(session.read(total)[0], (32, 32), "float32", "tile")
            np.testing.assert_array_equal(got, tiles[:count].sum(axis=0))
    assert lines == []


@pytest.mark.parametrize(("unawaited", "in_stack"), [(0, 0), (0, 1), (1, 0)])
def test_a_write_to_a_far_core_races_unless_it_is_awaited(unawaited, in_stack):
    lines = []
    with km.Session(check=True, rules={"race": "warn"}, log=lines.append, **TWO) as session:
        address, read = rows_in_l1(session)
        run = session.load(island_program(session))
        run.wait(run.submit(RING, (116, 4), [address, 2, unawaited, in_stack], exclusive=True))
        run.stop()
        assert read()[116:120, 16].tolist() == [118, 119, 116, 117]
    assert (
        (line_of(KERNELS / "reader.cpp", "// may race") in "".join(lines))
        == bool(unawaited)
        == bool(lines)
    )


@pytest.mark.parametrize("options", [ONE, TWO, LINE])
def test_collectives(options):
    with km.Session(**options) as session:
        count = len(session.sessions)
        parts = np.random.default_rng(0).integers(0, 99, (count, 50, 16))
        gathered, summed, some, scratch = (
            session.empty((50, 16), "int32", copy=True) for _ in range(4)
        )
        for tensor in (gathered, summed, some):
            for part, values in zip(tensor.parts, parts, strict=True):
                part.write(values)
        run = session.load(island_program(session))
        assert (
            (run.all_gather(gathered) is None)
            == (run.all_reduce(summed, scratch) is None)
            == (count == 1)
        )
        run.wait(
            run.submit(ALL_REDUCE, None, [some.address, 10, 5, scratch.address], exclusive=True)
        )
        run.wait(run.submit(GATHER, None, [some.address, 20, count], exclusive=True))
        run.stop()
        shares = np.concatenate([parts[i, layout.partition(50, i, count)] for i in range(count)])
        for island, own in enumerate(parts):
            np.testing.assert_array_equal(gathered.parts[island].read(), shares)
            np.testing.assert_array_equal(summed.parts[island].read(), parts.sum(axis=0))
            expected = own.copy()
            expected[10:15] = parts[:, 10:15].sum(axis=0)
            expected[20 : 20 + count] = [parts[i, 20 + i] for i in range(count)]
            np.testing.assert_array_equal(some.parts[island].read(), expected)


def test_the_hosts_wait_orders_commands_of_two_islands():
    lines = []
    with km.Session(check=True, log=lines.append, **TWO) as session:
        page = session.tensor(np.ones((1, 16)), "uint32")
        run = session.load(island_program(session))
        for rank in (0, 200, 1):
            run.wait(run.submit(SCALE, (rank, 1), [page.address, page.address, 1, 0, 2]))
        assert session.read(page)[0][0, 0] == 8 and lines == []


def test_a_dispatcher_forwards_the_far_part():
    with km.Session(**TWO) as session:
        run = session.load(island_program(session), deadline=0.01, wait=0.001)
        far = run.island(1)
        event = far.wait(far.submit(PUT, (110, 20), [0, 0], result=True))
        assert (event.kind, event.result) == ("done", 129)
        with pytest.raises(km.CommandRejected) as rejected:
            far.wait(far.submit(0, (110, 20), exclusive=True))
        assert rejected.value.reason == 2
        tickets = run.submit_many(0, [0, 100, 200], 30, None)
        run.send()
        assert [len(events) for events in run.wait(tickets)] == [1, 2, 1]
        with pytest.raises(km.CommandTimeout, match="not on island 1"):
            run.wait(run.submit(PUT, (110, 20), [0, 1]))


def test_a_late_part_is_named_by_its_rank_and_the_run_goes_on():
    with km.Session(**TWO) as session:
        run = session.load(island_program(session), deadline=0.01, recover=True)
        ticket = run.submit(HANG, (116, 8), [0, 121])
        assert km.errors.describe_core(run.inspect((121, 1))[0]).startswith(
            "rank 121 (island 1, core 3)"
        )
        with pytest.raises(km.CommandTimeout, match=r"rank 121 \(island 1, core 3\)") as late:
            run.wait(ticket)
        assert (late.value.island, late.value.given_up, late.value.recovered) == (1, True, [])
        assert [core["core"] for core in late.value.cores] == list(range(116, 124))
        near = run.island(0)
        handle = near.submit(HANG, (116, 8), [0, 121])
        near.drain()
        assert (near.event(handle).kind, near.event(handle).auxiliary) == ("timeout", 0x81)
        assert run.wait(run.submit(HANG, (116, 8))).kind == "done"
        assert [own["error_name"] for own in run.stop()] == ["none", "none"]


def raw_address(session, rank=130):
    address, _ = rows_in_l1(session)
    run = session.load(island_program(session))
    run.wait(run.submit(RAW_ADDRESS, (0, 1), [address, rank]))


def test_what_sees_only_its_own_card_is_reported(later):
    lines = []
    for rank in (100, 130):
        with km.Session(log=lines.append, **TWO) as session:
            raw_address(session, rank)
    assert (
        len(lines) == 1
        and "crosses-island" in lines[0]
        and line_of(KERNELS / "reader.cpp", "// raw") in lines[0]
    )
    body = "TensorAccessor(TensorAccessorArgs<0>(), c.a0);"
    with km.Session(**TWO) as session:
        options = {"compile_args": {"reader": session.empty((1, 16), "uint32").accessor_args()}}
        session.load(program(body + "  // km: own island", **options)).stop()
    with (
        km.Session(**TWO) as session,
        pytest.raises(km.ProgramError, match=line_of(role_file("reader", body), "TensorAccessor")),
    ):
        session.load(program(body, **options))


@only_on_x86
def test_threads_reach_across_the_cards():
    source = thread_file(
        """
        if (kmx_island() == 1) return 0;
        km_command_t c;
        kmx_event far, grid;
        kmx_command(&c, 0, 1 | KM_FLAG_RESULT << 8, KM_GROUP_CLUSTER(KMX_THREAD(1, 1)), 1);
        kmx_submit(&c, 0), kmx_wait(1, SOON, &far);
        kmx_command(&c, 0, KM_FLAG_RESULT << 8, 200, 5);
        kmx_submit(&c, 0), kmx_wait(2, SOON, &grid);
        const kmx_dram all = {WORD(0), KM_COPY_INTERLEAVED, 64, 0};
        REPORT(far.ticks, grid.ticks, kmx_islands(), kmx_island_of(4), kmx_fetch(0, 0, &all,
            300 * 64, 0, 4, SOON, 0));
        """,
        "uint32_t kmx_program(const km_command_t* c) { return 70 + kmx_island(); }",
    )
    values = np.arange(300 * 16, dtype=np.uint32).reshape(300, 16)
    with km.Session(**TWO) as session:
        tensor, made = session.tensor(values, "uint32"), island_program(session)
        made.thread(sources=[source], regions={"all": values.nbytes}, words=[tensor.address])
        run = session.load(made)
        assert run.thread_results(1)[1].words == [71, 200, 2, 1, 0] and list(run.threads) == [1, 4]
        assert run.wait(run.submit(1, cluster=4, result=True)).result == 71
        run.stop()
        np.testing.assert_array_equal(run.thread.read("all"), values.view(np.uint8).reshape(-1))
    with km.Session(islands=2) as session, pytest.raises(km.ProgramError, match="thread"):
        session.load(made)


@pytest.mark.parametrize("window", [1, 3])
def test_a_broadcast_is_passed_on(later, window):
    reader = role_file(
        "reader",
        """
        km::Broadcast cast(k, c, 0);
        for (uint32_t block = 0; cast.included() && block < 6; ++block) {
            if (cast.sender()) {
                if (!cast.reserve(block)) return;
                *km::l1(get_write_ptr(0)) = block * block;
                if (!cast.cast(block)) return;
            } else if (!cast.arrive(block)) return;
        }
        cast.finish();
        """,
        '#include "komorebi/device/km_broadcast.hpp"',
    )
    writer = role_file(
        "writer",
        """
        for (uint32_t block = 0; k.arg(2) != 0xFF && block < 6 && k.wait_front(0, 1); ++block) {
            *km::l1(c.a0) += *km::l1(get_read_ptr(0));
            cb_pop_front(0, 1);
        }
        """,
    )
    with km.Session(**LINE) as session:
        address, read = rows_in_l1(session)
        rects = {0: (1, 0, 1, 5), 1: (0, 2, 1, 1), 2: (2, 1, 1, 3)}
        fields = layout.island_broadcast_args(
            session.graph, session.nocs(), (0, session.ranks), rects, "column", 0, (0, 0, window, 1)
        )
        words = {rank: list(own.values()) for rank, own in fields.items()}
        run = session.load(
            program(
                reader,
                "",
                writer,
                buffers=[km.Buffer(0, "uint32", 64, window)],
                args=lambda rank: (words[rank], words[rank], []),
            )
        )
        for _ in range(2):
            run.wait(run.submit(1, None, [address], exclusive=True))
        run.stop()
        assert read()[:, 0].tolist() == [
            0 if own["rank"] == 0xFF else 110 for own in fields.values()
        ]
        assert np.count_nonzero(read()) == 9


@pytest.mark.parametrize("crosses", [False, True])
def test_only_a_page_that_crosses_is_limited_in_size(crosses):
    with km.Session(**TWO) as session:
        large = session.tensor(np.ones((2, 2048)), "uint32", group=(117, 2))
        made = program(
            reader=KERNELS / "reader.cpp",
            buffers=[km.Buffer(0, "uint32", 8192, 1)],
            compile_args={"reader": large.accessor_args()},
        )
        run = session.load(made, deadline=0.01)
        ticket = run.submit(SCALE, (117, 2), [large.address, large.address, 2, crosses, 5])
        if crosses:
            with pytest.raises(km.CommandTimeout, match="8192 bytes cannot cross"):
                run.wait(ticket)
        else:
            run.stop()
            assert large.read()[:, 0].tolist() == [5, 6]
