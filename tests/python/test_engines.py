# ruff: noqa: F811
import random

import pytest

import komorebi as km
from komorebi.engines.graph import Graph
from komorebi.engines.stream import Stream
from support import program
from talk_support import seeds, session, warnings  # noqa: F401

WORD = 2**32
MIX, HANG = 1, 2
# The leader answers with a word made of its first two arguments, after counting to the third.
WRITER = """
    if (km::handler(c) == 2) return false;
    for (volatile uint32_t turn = 0; turn < c.a2; turn = turn + 1) {}
    k.result(c.a0 * 31 + c.a1);"""


def answer(command):
    return (command.args[0] * 31 + command.args[1]) % WORD


@pytest.fixture
def run(session):
    return session.load(program(writer=WRITER, depth=16))


def on_card(run, engine, bindings=()):
    try:
        return run.wait_engine(run.start(run.upload(engine), bindings))
    except km.EngineError as error:
        return error.event


def everywhere(run, engine, bindings=None):
    """The last event of a dry run, of the host's run and of the card's; all must agree."""
    decoded = type(engine).decode(engine.encode())
    assert decoded.encode() == engine.encode()
    dry, fed = decoded.simulate(bindings, answer), run.run_hostfed(engine, bindings)
    events = dry.events[-1], fed.events[-1], on_card(run, engine, bindings)
    assert len({(e.kind, e.value, e.reason, e.pc, e.node, e.all_registers) for e in events}) == 1
    assert sorted(c.args for c in dry.commands) == sorted(c.args for c in fed.commands)
    return fed, events[-1]


def xorshift(state):
    state ^= state << 13 & WORD - 1
    state ^= state >> 17
    return state ^ state << 5 & WORD - 1


def random_operation(choose, code, registers, values):
    """Adds an operation to `code`, and does the same to `values`."""
    a, b, c = choose.choices(registers, k=3)
    x, y, word = values[b], values[c], choose.getrandbits(choose.choice([3, 32]))
    name, operands, value = choose.choice(
        [
            ("set", [word], word), ("mov", [b], x), ("add", [b, c], x + y), ("sub", [b, c], x - y),
            ("mul", [b, c], x * y), ("and_", [b, c], x & y), ("addi", [b, -3], x - 3),
            ("mod", [b, c], x % y) if y else ("addi", [b, word], x + word),
            ("shr", [b, word], x >> word % 32), ("lt", [b, c], x < y), ("ge", [b, c], x >= y),
            ("rand", [], xorshift(values[15])),
        ]
    )  # fmt: skip
    jump, tested, skips = choose.choice(
        [(None, [], False)] * 6
        + [("jmp", [], True), ("jlt", [b, c], x < y), ("jeq", [b, c], x == y), ("jnz", [b], x != 0)]
    )
    after = code.forward()
    if jump:
        getattr(code, jump)(*tested, after)
    getattr(code, name)(a, *operands)
    code.bind(after)
    if not skips:
        values[a] = value % WORD
        values[15] = value if name == "rand" else values[15]


@pytest.mark.parametrize("seed", seeds(10, 300))
def test_any_stream_agrees_with_a_replay(run, seed):
    choose = random.Random(seed)
    stream, values, progress = Stream(seed=seed + 1), [0] * 15 + [seed + 1], []
    registers = stream.registers(15)
    for _ in range(30):
        for _ in range(choose.choice([1, 5, 70])):
            random_operation(choose, stream, registers, values)
        a, b, c = choose.choices(registers, k=3)
        count = choose.randint(1, 120)
        stream.enqueue(MIX, count, [a, 0, choose.randint(0, 300)])
        stream.submit(MIX, (120 - count, count), [b, c], choose.random() < 0.5, result=True)
        stream.wait(0)
        stream.result(a)
        stream.event(a)
        values[a] = (values[b] * 31 + values[c]) % WORD
        progress.append(values[a])
    stream.halt(registers[3])
    fed, end = everywhere(run, stream)
    assert (fed.status, fed.error, fed.registers) == ("ended", None, values)
    assert (end.kind, end.value, list(end.progress)) == ("end", values[3], progress)
    assert [event.value for event in fed.events] == [*progress, values[3]]


@pytest.mark.parametrize("seed", seeds(10, 300))
def test_any_graph_agrees_with_a_replay(run, seed):
    """Each node writes a register of its own, from those of its predecessors."""
    choose = random.Random(seed)
    graph = Graph(max_runs=4)
    start, rounds = graph.bindings("start", "rounds")
    nodes, steps = [(graph.join(), start)], []
    for target in graph.registers(13):
        (left, a), (right, b), (gate, skip) = choose.choices(nodes, k=3)
        when = {"after": [left, right, gate], "skip_if_zero": choose.choice([None, skip])}
        is_cpu = choose.random() < 0.3
        if is_cpu:
            node = graph.cpu(**when)
            node.sub(target, a, b)
        else:
            place = choose.choice(
                [{"count": choose.randint(1, 120)}, {"group": (choose.randint(0, 9), 3)}]
            )
            node = graph.command(
                MIX, args=[a, b, choose.randint(0, 500)], result=target, **place, **when
            )
        nodes.append((node, target))
        steps.append((target, a, b, when["skip_if_zero"], is_cpu))
    last = nodes[0][0]
    for node, _ in nodes:
        last = graph.join(after=[last, node])
    end = graph.cpu(after=[last])
    end.add(start, start, nodes[-1][1])
    end.addi(rounds, rounds, -1)
    end.mov(graph.again, rounds)

    bindings = {"start": choose.getrandbits(32), "rounds": choose.randint(1, 4)}
    values = [bindings["start"]] + [0] * 15
    for _ in range(bindings["rounds"]):
        for target, a, b, skip, is_cpu in steps:
            if skip is None or values[skip]:
                values[target] = (
                    values[a] - values[b] if is_cpu else values[a] * 31 + values[b]
                ) % WORD
        values[0] = (values[0] + values[14]) % WORD
    fed, end = everywhere(run, graph, bindings)
    assert (fed.status, fed.registers, fed.runs) == ("ended", values, bindings["rounds"])
    assert end.registers == (values[0] & 0xFFFFFF, 0)


def test_independent_nodes_overlap_and_the_card_saves_the_round_trips(run):
    def microseconds(chained, hostfed=False):
        graph, nodes = Graph(), []
        for core in range(8):
            nodes.append(
                graph.command(MIX, (core, 1), args=[0, 0, 5000], after=nodes[-1:] * chained)
            )
        return (run.run_hostfed(graph).events[-1] if hostfed else on_card(run, graph)).microseconds

    assert 4 * microseconds(False) < microseconds(True) < microseconds(True, hostfed=True)


def looping(count, submit, **options):
    stream = Stream(**options)
    turn = stream.register()
    again = stream.label()
    submit(stream, turn)
    stream.addi(turn, turn, 1)
    stream.jlt(turn, stream.const(count), again)
    stream.halt(turn)
    return stream


def test_more_commands_than_slots_or_queue_wait_their_turn(run):
    def submit(stream, turn):
        stream.enqueue(MIX, 50, [turn, 0, 2000])

    fed, end = everywhere(run, looping(200, submit))
    assert end.value == 200 and {command.first for command in fed.commands} == {0, 50}
    handles = [run.start(run.upload(looping(100, submit, req=req))) for req in range(4)]
    assert run.stop()["commands"] == 800
    assert [run.wait_engine(handle).value for handle in handles] == [100] * 4


def test_a_small_job_overtakes_one_that_does_not_fit(run):
    handles = [run.submit(MIX, count, [0, 0, 20_000], queued=True) for count in (100, 100, 20)]
    run.drain()
    assert [run.sequence(handle) for handle in handles] == [1, 3, 2]


def test_time_counts_ticks(run):
    stream = Stream()
    before, after = stream.registers(2)
    stream.time(before)
    stream.submit(MIX, (0, 1), [0, 0, 100_000])
    stream.wait(0)
    stream.time(after)
    stream.sub(after, after, before)
    stream.halt(after)
    alone = run.wait(run.submit(MIX, (0, 1), [0, 0, 100_000])).ticks
    for end in on_card(run, stream), run.run_hostfed(stream).events[-1]:
        assert end.value == pytest.approx(alone, rel=0.02)


@pytest.mark.parametrize(
    ("add", "reason", "name", "pc"),
    [
        (lambda s, r: s.mod(r, r, r), 7, "mod_zero", 1),
        (lambda s, r: s.jmp(s.label()), 6, "steps", 1),
        (lambda s, r: s.mov(r, r), 3, "jump", 2),
        (lambda s, r: s.submit(MIX, (0, r)), 11, "group", 1),
        (lambda s, r: s.submit(MIX, (s.const(WORD - 1), 2)), 11, "group", 1),
        (lambda s, r: s.enqueue(MIX, 121), 9, "never_fits", 1),
    ],
)
def test_a_streams_error_leaves_the_run_usable(run, add, reason, name, pc):
    stream = Stream(max_steps=1000)
    stream.submit(MIX, (0, 4), [0, 0, 1000])
    add(stream, stream.register())
    fed, end = everywhere(run, stream)
    assert (fed.status, fed.error) == ("error", (reason, pc))
    assert (end.reason_name, end.pc, end.node) == (name, pc, None)
    assert run.wait(run.submit(MIX)).kind == "done"


def test_a_graphs_limits_are_errors(run):
    graph = Graph(max_runs=3, step_limit=10)
    spins = graph.bindings("spins")
    node = graph.cpu(after=[graph.join()])
    node.set(graph.again, 1)
    node.jnz(spins, node.label())
    assert everywhere(run, graph, {"spins": 1})[0].error == (6, 1)
    fed, end = everywhere(run, graph, {"spins": 0})
    assert (fed.runs, end.reason_name) == (3, "runs")
    with pytest.raises(km.EngineError, match=r"graph 1 failed at node 1 \(runs\).*max_runs"):
        run.wait_engine(run.start(run.upload(graph), graph.binding_values(spins=0)))


@pytest.mark.parametrize("hostfed", [False, True])
def test_a_missed_deadline_ends_the_run(run, warnings, hostfed):
    graph = Graph(deadline_microseconds=100)
    graph.command(HANG, (3, 1), after=[graph.command(MIX, (0, 1))])
    end = run.run_hostfed(graph).events[-1] if hostfed else on_card(run, graph)
    assert (end.reason_name, end.node) == ("deadline", 1)
    assert run.result()["error_name"] == "deadline" and 100 < run.result()["last"] / 50 < 120
    assert not hostfed or "timed out" in warnings.pop()


def test_a_timeout_leaves_it_running_until_it_is_cancelled(run):
    def submit(stream, turn):
        stream.submit(MIX, (0, 2))
        stream.event(turn)

    stream = looping(10**5, submit)
    handle = run.start(run.upload(stream))
    with pytest.raises(km.EngineTimeout):
        run.wait_engine(handle, timeout=0.001)
    assert [event.value for event in run.engine_events(handle)[:3]] == [0, 1, 2]
    run.cancel(handle)
    with pytest.raises(km.EngineError, match="cancelled"):
        run.wait_engine(handle)
    with pytest.raises(ValueError, match="has been waited for"):
        run.wait_engine(handle)
    with pytest.raises(km.WaitTimeout):
        run.run_hostfed(stream, timeout=0.001)


def doubler(**options):
    graph = Graph(**options)
    total, x = graph.register(), graph.bindings("x")
    node = graph.cpu()
    node.add(total, total, x)
    node.add(total, total, x)
    return graph


def rejected(call, *arguments):
    with pytest.raises(km.EngineRejected) as caught:
        call(*arguments)
    return caught.value.reason_name


def test_kept_graphs_restart_from_fresh_registers(run):
    uploads = [run.upload(doubler(req=req, keep=True)) for req in range(9)]
    for upload in uploads[:8]:
        assert run.wait_engine(run.start(upload, {"x": 4})).registers == (8, 4)
    assert rejected(run.start, uploads[8], {"x": 1}) == "kept_full"
    assert run.wait_engine(run.restart(3, doubler().binding_values(x=5))).registers == (10, 5)
    assert run.wait_engine(run.restart(3, {"x": 6})).registers == (12, 6)
    with pytest.raises(ValueError, match="binding 'x'"):
        run.restart(3)
    run.release(uploads[3])
    assert rejected(run.restart, 3, {"x": 1}) == "req"
    with pytest.raises(ValueError, match="released"):
        run.start(uploads[3], {"x": 1})
    run.wait_engine(run.start(uploads[8], {"x": 1}))


def test_the_card_refuses_a_third_graph_a_doubled_req_and_bad_bytes(run):
    uploads = [run.upload(doubler(req=req)) for req in range(3)]
    run.start(uploads[0], [0, 1])
    assert rejected(run.start, uploads[0], [0, 1]) == "req"
    run.start(uploads[1], [0, 1])
    assert rejected(run.start, uploads[2], [0, 1]) == "busy"
    run.drain()
    assert rejected(run.start, run.upload(uploads[2].bytes[:-1], "graph")) == "header"
    with pytest.raises(ValueError, match="kind"):
        run.upload(uploads[2].bytes)
    assert run.wait_engine(run.start(run.upload(uploads[2].bytes, "graph"), [0, 1])).value == 1


@pytest.mark.parametrize(
    ("build", "error", "cause"),
    [
        (lambda g, s: g.registers(17), ValueError, "16 are left"),
        (lambda g, s: [s.const(n // 2) for n in range(31)], ValueError, "15 registers"),
        (lambda g, s: [g.join() for _ in range(257)], ValueError, "256 nodes"),
        (lambda g, s: g.join([g.join() for _ in range(5)]), ValueError, "at most 4 others"),
        (lambda g, s: g.join([Graph().join()]), ValueError, "another graph"),
        (
            lambda g, s: [g.command(n // 2 + 1, count=1) for n in range(129)],
            ValueError,
            "64 distinct",
        ),
        (
            lambda g, s: [node.lt(*[g.again] * 3) for node in [g.cpu()] * 1025],
            ValueError,
            "4096 operations",
        ),
        (lambda g, s: [s.wait(0) for _ in range(65536)], ValueError, "65535 operations"),
        (lambda g, s: g.command(1), ValueError, "either a group"),
        (lambda g, s: g.command(1, (0, 1), 1), ValueError, "either a group"),
        (lambda g, s: g.command(240, count=1), ValueError, "handler 240"),
        (lambda g, s: s.submit("name", (0, 1)), TypeError, "program.handler"),
        (lambda g, s: s.submit(1, (0, 1), range(11)), ValueError, "11 arguments"),
        (lambda g, s: s.submit(1, (0, 1), s.registers(5)), ValueError, "at most 4"),
        (lambda g, s: s.add(s.register(), 1, 2), TypeError, "not a register"),
        (lambda g, s: s.set(*s.registers(2)), TypeError, "not the register r1"),
        (lambda g, s: s.halt(g.register()), ValueError, "another graph or stream"),
        (lambda g, s: g.cpu().jmp(g.cpu().label()), ValueError, "other code"),
        (lambda g, s: (s.jmp(s.forward()), s.encode()), ValueError, "never bound"),
        (lambda g, s: s.bind(s.label()), ValueError, "bound already"),
        (lambda g, s: (g.cpu(), g.encode()), ValueError, "no operations"),
        (lambda g, s: (g.bindings("x"), g.binding_values()), ValueError, "'x' has no value"),
        (lambda g, s: g.binding_values(y=1), ValueError, "no binding 'y'"),
        (lambda g, s: Stream(seed=0), ValueError, "seed"),
        (lambda g, s: Stream.decode(doubler().encode()), ValueError, "hold a graph"),
    ],
)
def test_the_builders_refuse(build, error, cause):
    with pytest.raises(error, match=cause):
        build(Graph(), Stream())
