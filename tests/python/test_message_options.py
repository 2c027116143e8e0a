"""Routed messages with handlers as overlays, direct sends, X280 ranks, and over islands."""

import numpy as np
import pytest

import komorebi as km
from support import only_on_x86, source_file
from thread_support import thread_file

TOP = '#include "komorebi/device/messages/km_messages.hpp"\n'
# A message has its hops left in word 1 and a sum in word 2. A rank adds up the sums that end on it.
WALK = """
    for (uint32_t i = 0; i < packet.count; ++i) {
        uint32_t m[16] = {0, packet[i][1] - 1, packet[i][2] + WEIGHT * messages.rank()};
        const uint32_t to = (messages.rank() + messages.command().a2) % (messages.count() +
            messages.x280());
        if (packet[i][1] == 0) {
            UNPACK((*km::l1(messages.command().a0) += m[2]));
            messages.consume();
        } else {
            SEND;
        }
    }
"""
SEED = (
    "const uint32_t m[16] = {0, messages.command().a1}; messages.send(messages.rank(), m HANDLER);"
)


def handler_part(weight, following):
    walk = WALK.replace("WEIGHT", str(weight)).replace(
        "SEND", f"messages.forward(to, m, {following})"
    )
    seed = SEED.replace("HANDLER", "")
    text = (
        f"void km_message(km::Messages& messages, "
        f"km::Packet& packet) {{\nif (messages.seeding()) {{ {seed} return; }}\n{walk}}}\n"
    )
    return source_file(TOP + text, "part.cpp")


def walker(send="messages.forward(to, m)"):
    walk = WALK.replace("WEIGHT", "1").replace("SEND", send)
    compute = source_file(
        TOP
        + f"""
        void kernel_main() {{
            km::Compute compute;
            compute.run([&](const km_command_t& c) {{
                km::Messages messages(compute, c);
                if (messages.seeding()) {{ {SEED.replace("HANDLER", "")} }}
                while (const km::Packet packet = messages.next()) {{
                    {walk} messages.done(packet); }}
            }});
        }}
        """,
        "compute.cpp",
    )
    stock = {
        role: f"/none/komorebi_native/kernels/messages_{role}.cpp" for role in ("reader", "writer")
    }
    return km.Program("walk", stock | {"compute": compute})


def walked(session, made, group, hops, step, runs=2, **options):
    """The total of all sums, from several runs."""
    cores = session.grid[0] * session.grid[1] * len(getattr(session, "sessions", [0]))
    sums = session.tensor(np.zeros((cores, 4)), "uint32", shard_grid=session.grid)
    run = session.load(made, **{"deadline": 0.1} | options)
    for _ in range(runs):
        run.wait(run.submit(1, group, [sums.address, hops, step], exclusive=True))
    run.stop()
    return run, int(sums.read().sum()) // runs


def expected(starts, ranks, hops, step, weights=(1,)):
    return sum(
        weights[hop % len(weights)] * ((start + hop * step) % ranks)
        for start in range(starts)
        for hop in range(hops + 1)
    )


def parts_program(tmp_path, last_follower=1):
    for name, weight, following in (
        ("first", 1, 2),
        ("second", 10, 3),
        ("third", 100, last_follower),
    ):
        (tmp_path / f"{name}.cpp").symlink_to(handler_part(weight, following))
    handlers = {"first": 1, "second": 2, "third": 3}
    return km.Program("parts", kernels=None, handlers=handlers).dynamic(*handlers, parts=tmp_path)


@pytest.mark.parametrize(("slots", "check"), [(None, False), (1, False), (2, True)])
def test_handlers_as_overlays(tmp_path, slots, check):
    lines = []
    with km.Session(check=check, log=lines.append) as session:
        made = parts_program(tmp_path).slots(count=slots)
        assert walked(session, made, (3, 12), 20, 3)[1] == expected(10, 10, 20, 3, (1, 10, 100))
    assert lines == []


def test_only_the_first_four_handlers_start_a_run(session):
    made = km.Program("parts").dynamic(1, 2, 3, 4, 5, parts=(handler_part(1, 2),) * 5)
    with pytest.raises(ValueError, match="only the first 4"):
        session.load(made).submit(5)


def test_a_handler_is_added_or_else_missed(later, session, tmp_path):
    made = parts_program(tmp_path, last_follower=4).slots(bytes=8192)
    sums = session.tensor(np.zeros((120, 4)), "uint32", shard_grid=session.grid)
    run = session.load(made, deadline=0.01)
    assert run.addon("fourth", {"compute": handler_part(7, 1)}, message=True) == 4
    run.wait(run.submit(1, (0, 6), [sums.address, 9, 1], exclusive=True))
    run.stop()
    assert sums.read().sum() == expected(4, 4, 9, 1, (1, 10, 100, 7))
    with pytest.raises(km.MessagesGaveUp, match="; the run was given up by core") as failed:
        walked(session, made, (0, 6), 9, 1, deadline=0.01)
    assert failed.value.gave["where"] == "handler"
    assert (
        failed.value.result["x280_cores"][km.abi.headers()["KMD_H_MESSAGES_GAVE"]]
        == 1 + failed.value.gave["core"]
    )


@pytest.mark.parametrize("direct", [(5,), {rank: [(rank + 5) % 118] for rank in range(118)}])
def test_direct_sends_are_faster_and_use_no_queue(session, direct):
    made = walker("while (!messages.direct(to, m)) {}").dynamic(1, direct=direct)
    run, total = walked(session, made, (0, 120), 30, 5)
    assert total == expected(118, 118, 30, 5)
    assert {core["dynamic"]["head"] for core in run.state()[:118]} == {2}
    assert (
        run.result()["last"]
        < walked(session, walker().dynamic(1), (0, 120), 30, 5)[0].result()["last"]
    )


@pytest.mark.parametrize(
    "options",
    [
        {"direct": [(0, 1), (0, 1)]},
        {"direct": [(0, 118)]},
        {"direct": (1,), "x280_ranks": 1},
        {"x280_ranks": 5},
    ],
)
def test_bad_options_are_refused(session, options):
    with pytest.raises((ValueError, km.ProgramError), match=r"direct|x280_ranks|X280"):
        session.load(walker().dynamic(1, **options))


@pytest.mark.parametrize(
    ("options", "group", "ranks", "more"),
    [
        ({"cards": [0, 1]}, (100, 40), 36, {}),
        ({"islands": 3, "line": True, "check": True}, (30, 60), 54, {}),
        ({"cards": [0, 1]}, None, 232, {"hold_links": True}),
    ],
)
def test_messages_cross_the_links(options, group, ranks, more):
    lines = []
    with km.Session(log=lines.append, **options) as session:
        assert walked(session, walker().dynamic(1, **more), group, 12, 17)[1] == expected(
            ranks, ranks, 12, 17
        )
    assert lines == []


RANKS = thread_file(
    """
    int status = 0;
    for (uint32_t run = 0; run < 2; ++run) status += kmx_messages_run(walk, 0, -1);
    REPORT(status, kmx_ranks(), totals[0] + totals[1] + totals[2] - 3, kmx_args_get()->nregions);
    """,
    """
    static uint32_t totals[3] DATA = {1, 1, 1};
    static void walk(int core, kmx_messages* messages, void* arg) {
        const uint32_t seed[16] = {0, 0, 1000};
        kmx_messages_send(messages, core, seed, 1);
        for (const volatile uint32_t* got; (got = kmx_messages_next(messages));) {
            uint32_t m[16] = {0, got[1] - 1, got[2] + messages->rank};
            if (got[1] == 0) totals[core] += m[2], kmx_messages_consume(messages);
            else kmx_messages_forward(messages,
                (messages->rank + WORD(0)) % (messages->count + 3), m, messages->handler);
        }
    }
    """,
)


@only_on_x86
@pytest.mark.parametrize(
    ("options", "group", "ranks"),
    [({}, (0, 10), 8), ({"check": True}, (0, 10), 8), ({"cards": [0, 1]}, (112, 12), 8)],
)
def test_x280_cores_are_ranks(options, group, ranks):
    made, lines = walker().dynamic(1, x280_ranks=3, x280_cluster=2), []
    thread = made.thread(2, sources=[RANKS], regions={"own": 1}, words=[4])
    with km.Session(log=lines.append, **options) as session:
        run, total = walked(session, made, group, 9, 4)
        status, count, ended_there, regions = run.thread_result(1).words
        assert (status, count, regions) == (0, 3, 2) and lines == []
        assert total + ended_there // 2 == expected(ranks, ranks + 3, 9, 4) + 3003
        thread.words = [1]
        with pytest.raises(km.MessagesGaveUp, match="only to the Tensix ranks"):
            walked(session, made, group, 9, 1, deadline=0.001)
