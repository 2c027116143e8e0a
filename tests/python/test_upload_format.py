"""Graphs and streams in Komorebi's public format, read here by its published layout alone."""

import random
import struct

import pytest

import komorebi as km
from komorebi.engines import Graph, Stream, graph, stream
from support import program, result_of

ECHO = program(writer="k.result(c.a0 + 1);")


def a_stream():
    made = Stream(deadline_microseconds=900, max_steps=50, seed=3, req=7)
    total = made.register()
    made.submit(2, (4, 5), [6, made.const(40)], result=True)
    made.wait()
    made.result(total)
    made.event(total)
    made.halt(total)
    return made


def a_graph():
    made = Graph(max_runs=3, req=2, keep=True)
    value = made.bindings("value")
    step = made.command(1, (0, 2), args=[value], result=value)
    made.cpu(after=[step]).lt(made.again, value, made.const(3))
    return made


def test_a_streams_layout(later):
    data = a_stream().encode()
    assert struct.unpack_from("<8I32s", data) == (0x4B4D5354, 1, 6, 1, 50, 900, 7, 3, bytes(32))
    operations = [struct.unpack_from("<4BI8s", data, 64 + 16 * pc) for pc in range(6)]
    codes = (
        stream.OP_SET,
        stream.OP_SUBMIT,
        stream.OP_WAIT,
        stream.OP_RESULT,
        stream.OP_EVENT,
        stream.OP_HALT,
    )
    assert (
        tuple(own[0] for own in operations) == codes == (1, 32, 40, 41, 48, 20)
        and operations[0][4] == 40
    )
    template = struct.unpack_from("<16I16B", data, 192)
    assert (template[1], template[2], template[3]) == (2 | 4 << 8, 4 | 5 << 16, 6)
    assert (template[16], template[20], template[24:27], len(data)) == (
        1,
        operations[0][1],
        (255, 255, 1),
        320,
    )


def test_a_graphs_layout(later):
    data = a_graph().encode()
    header = dict(zip(graph.HEADER_FIELDS, graph.HEADER.unpack_from(data), strict=True))
    assert (header["magic"], header["node_count"], header["edge_count"], header["flags"]) == (
        0x4B4D4752,
        2,
        1,
        1,
    )
    assert [data[64 + graph.NODE_BYTES * node] for node in range(2)] == [1, 2]
    assert struct.unpack_from("<H", data, 2 * graph.LINE) == (1,) and graph.check(data) is None


def damaged(source, offset, value):
    data = bytearray(source.encode())
    data[offset : offset + 1] = value
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "offset", "value", "reason", "place"),
    [
        (a_stream, 64 + 2 * 16, b"\x63", stream.ERROR_OPCODE, 2),
        (a_graph, 1000, b"\0", stream.ERROR_HEADER, None),
        (a_graph, 128, b"\0", graph.ERROR_EDGE, 0),
        (a_graph, 64 + 4, b"\1", stream.ERROR_TEMPLATE, 0),
        (a_graph, 192, bytes([stream.OP_SUBMIT]), stream.ERROR_OPCODE, 1),
    ],
)
def test_damage_is_an_error_of_the_wait_and_the_run_goes_on(
    later, session, make, offset, value, reason, place
):
    data, kind = damaged(make(), offset, value), make.__name__[2:]
    run = session.load(ECHO)
    handle = run.start(run.upload(data, kind))
    with pytest.raises(km.EngineError) as failed:
        run.wait_engine(handle)
    error = failed.value
    assert (error.reason, error.pc if kind == "stream" else error.node, error.handle) == (
        reason,
        place,
        handle,
    )
    assert kind == "stream" or graph.check(data) == (
        reason,
        graph.NO_NODE if place is None else place,
    )
    assert result_of(run, 1, 4) == 5 and run.stop()["commands"] == 2


@pytest.mark.parametrize("release", ["0.1", "0.6"])
def test_handles_events_and_dry_runs(monkeypatch, release):
    monkeypatch.setenv("SUNFLECK_KOMOREBI", release)
    is_later = release == "0.6"
    with km.Session() as session:
        run = session.load(ECHO)
        upload = run.upload(a_stream())
        assert upload.data == a_stream().encode() and upload.bytes == (
            len(upload.data) if is_later else upload.data
        )
        handle = run.start(upload)
        assert (handle.kind, handle.req, handle.upload, handle.end) == ("stream", 7, upload, None)
        assert run.wait_engine(handle) == handle.end
        assert [(e.kind, e.value) for e in handle.events] == [
            ("event" if is_later else "progress", 7),
            ("end", 7),
        ]

        made = a_graph()
        run.wait_engine(run.start(run.upload(made), made.binding_values(value=2)))
        again = run.restart(2, {"value": 0})
        run.wait_engine(again)
        assert [(e.kind, e.value) for e in again.events] == [
            ("round", 1),
            ("round", 2),
        ] * is_later + [("end", 3)]
    dry = made.simulate({"value": 0}, core_count=2, result=lambda command: command.args[0] + 1)
    assert [command.run - is_later for command in dry.commands] == [
        0,
        1,
        2,
    ] and dry.status == "ended"
    assert made.simulate({"value": 0}, max_passes=1).status == "stuck"


@pytest.mark.parametrize("seed", range(4))
def test_no_damage_harms_the_run(later, session, seed):
    choose = random.Random(seed)
    run = session.load(ECHO)
    outcomes = set()
    for _ in range(300):
        make = choose.choice([a_stream, a_graph])
        data = bytearray(make().encode())
        for _ in range(choose.randint(1, 3)):
            data[choose.randrange(4, len(data))] = choose.choice(
                [0, 1, 2, 15, 16, 255, choose.randrange(256)]
            )
        upload = run.upload(
            bytes(data[: choose.choice([None] * 9 + [choose.randrange(len(data))])]),
            make.__name__[2:],
        )
        try:
            handle = run.start(upload, kept=False)
            outcomes.add(run.wait_engine(handle, timeout=0.001).kind)
        except km.EngineError as error:
            outcomes.add(error.reason_name)
        except km.EngineTimeout:
            run.cancel(handle)
            with pytest.raises(km.EngineError):
                run.wait_engine(handle)
        run.release(upload)
    assert {"end", "header", "opcode"} <= outcomes and result_of(run, 1, 4) == 5
