"""Overlays: their slots, what the build refuses, and code that is added to a live run."""

import dataclasses
import random

import pytest

import komorebi as km
from komorebi.session import state
from support import line_of, program, result_of, role_file, source_file, time_of

TOP = '#include "komorebi/device/overlays/km_overlay.hpp"\n'
CALL, HELD, ALONE, UNLOADED, OTHER, ALL_PARTS, MEMBERS = range(1, 8)
KERNELS = {
    "reader": role_file(
        "reader",
        """
        km::Overlay o(k, c.a0 + (km::handler(c) == 5));
        if (km::handler(c) == 1 || km::handler(c) == 5) o.load();
        if (km::handler(c) == 6 && o.load()) o.call(c.a1);
        """,
        TOP,
    ),
    "compute": role_file(
        "compute", "km::Overlay o(k, c.a0); if (km::handler(c) == 6 && o.load()) o.call(c.a1);", TOP
    ),
    "writer": role_file(
        "writer",
        """
        km::Overlay o(k, c.a0);
        if (km::handler(c) == 2) return k.result(o.held()), true;
        if (km::handler(c) == 7) return k.result(km::overlay_members_held(k.args().control,
            c.a0)), true;
        if (km::handler(c) != 4 && !o.load()) return false;  // loads
        k.result(o.call(c.a1));
        """,
        TOP,
    ),
}


def part(body, top="", role="Writer", argument="uint32_t"):
    text = f"{TOP}{top}\nuint32_t km_overlay(km::{role}& k, const {argument}& x) {{ {body} }}\n"
    return source_file(text, "part.cpp")


SCALED = {
    "writer": part("static volatile uint32_t calls; calls = calls + 1; return x * FACTOR + calls;")
}


def with_overlays(overlays=3, **slots):
    made = program(
        **KERNELS, buffers=[km.Buffer(0, "uint32", 64, 1), km.Buffer(16, "uint32", 64, 1)]
    )
    for number in range(1, overlays + 1):
        made.overlay(f"times_{number}", SCALED, number, {"FACTOR": 10 * number})
    return made.slots(**slots)


@pytest.mark.parametrize("slots", [1, 2, 3])
def test_the_least_recently_used_part_leaves(session, slots):
    run = session.load(with_overlays(4, count=slots))
    held, choose = [], random.Random(slots)
    for _ in range(30):
        number = choose.randint(1, 4)
        assert result_of(run, CALL, number, 5) == 50 * number + 1
        held = [*(other for other in held if other != number), number][-slots:]
        assert [n for n in (1, 2, 3, 4) if result_of(run, HELD, n)] == sorted(held)


def test_a_load_takes_time_only_when_it_fetches(session):
    made = with_overlays()
    run = session.load(made)
    assert result_of(run, MEMBERS, 1) == 0
    first, second = time_of(run, CALL, 1), time_of(run, CALL, 1)
    assert first > second + 0.5 and result_of(run, MEMBERS, 1) == 1
    assert sorted(made.overlays_built.images) == [(1, "writer"), (2, "writer"), (3, "writer")]
    largest = max(map(len, made.overlays_built.images.values()))
    assert made.overlays_built.slots == {"writer": (3, -(-largest // 64) * 64)}
    assert list(made.sizes.text) == list(state.ROLES) and made.sizes.total < made.sizes.limit


def test_all_five_parts_work_together():
    parts = {
        "reader": part(
            "k.reserve(0, 1); *km::l1(get_write_ptr(0)) = x + 1; cb_push_back(0, 1); return 0;",
            role="Reader",
        ),
        "compute": part(
            """
            k.wait_front(0, 1);
            const uint32_t word = read_tile_value(0, 0, 0);
            cb_pop_front(0, 1);
            k.reserve_back(16, 1);
            PACK((*km::l1(place) = 3 * word));
            cb_push_back(16, 1);
            return 0;
            """.replace("place", "sunfleck::device::common().write_pointer(16)"),
            role="Compute",
        ),
        "writer": part(
            "k.wait_front(16, 1); uint32_t y = *km::l1(get_read_ptr(16)); cb_pop_front(16, 1); "
            "return y;"
        ),
    }
    lines = []
    with km.Session(check=True, log=lines.append) as session:
        run = session.load(with_overlays(1, count=1).overlay("all", parts, 9))
        for value in (4, 5):
            assert result_of(run, ALL_PARTS, 9, value, group=(0, 9)) == 3 * (value + 1)
            assert result_of(run, CALL, 1, value) == 10 * value + 1
    assert lines == []


@pytest.mark.parametrize(
    ("handler", "number", "where"),
    [
        (CALL, 40, "overlay_find"),
        (UNLOADED, 1, "overlay_find"),
        (ALONE, 1, "overlay_meet"),
        (OTHER, 1, "overlay_meet"),
    ],
)
def test_a_misuse_gives_up_at_its_line(session, handler, number, where):
    run = session.load(with_overlays(), deadline=0.01, wait=0.001)
    with pytest.raises(km.CommandTimeout) as late:
        run.wait(run.submit(handler, (0, 1), [number]))
    core = late.value.cores[0]
    assert where in [core[role]["where"] for role in ("reader", "writer") if core[role]]
    assert where != "overlay_meet" or line_of(KERNELS["writer"], "// loads") in str(late.value)


def test_a_load_from_the_only_slot_gives_up(session):
    nested = {"reader": part("return km::Overlay(k, 8).load();", role="Reader")}
    made = program(**KERNELS).overlay("outer", nested, 9).overlay("inner", nested, 8).slots(count=1)
    run = session.load(made, deadline=0.01, wait=0.001)
    with pytest.raises(km.CommandTimeout) as late:
        run.wait(run.submit(ALL_PARTS, (0, 1), [9]))
    assert late.value.cores[0]["reader"]["where"] == "overlay_slots"


@pytest.mark.parametrize(
    ("source", "slots", "text"),
    [
        (part("return resident(x);", "uint32_t resident(uint32_t);"), {}, "resident"),
        (
            part("return *p;", "uint32_t y = 1; uint32_t* volatile p = &y;"),
            {},
            "position-independent",
        ),
        (part("return t[x];", "volatile uint32_t t[100] = {1};"), {"bytes": 64}, "slot"),
        (source_file(TOP, "part.cpp"), {}, "km_overlay"),
        (part("return x;", role="Reader"), {}, "its own kernel"),
        (part("static int y; static int* volatile p = &y; return *p;"), {}, r"km_overlay.*::p"),
        (part("return ++noc_reads_num_issued;", "uint32_t noc_reads_num_issued;"), {}, "own copy"),
    ],
)
def test_a_part_that_cannot_run_from_a_slot_is_refused(session, source, slots, text):
    with pytest.raises(km.OverlayError, match=text):
        session.load(with_overlays(0, **slots).overlay("bad", {"writer": source}, 1))


def test_bad_descriptions_are_refused(session):
    for number in (0, 63, 1, None):
        with pytest.raises(ValueError, match="number"):
            with_overlays().overlay("other", SCALED, number)
    with pytest.raises(ValueError, match="multiple of 64"):
        with_overlays(bytes=100)
    with pytest.raises(km.L1BudgetError) as error:
        session.load(with_overlays(3, count=3, bytes=200 << 10))
    assert "slots" in error.value.table


def test_code_is_added_to_a_live_run(session):
    run = session.load(with_overlays(1, count=2).slots(bytes=1024), recover=True)
    assert run.addon("more", SCALED, defines={"FACTOR": 30}) == 2
    assert result_of(run, CALL, 2, 2) == 61
    handler = {"writer": part("k.result(x.a0 + 8); return 1;", argument="km_command_t")}
    number = run.add("plus", handler, handler=True, number=20)
    assert result_of(run, number, 1, group=(0, 120)) == 9
    run.reset_core(0)
    assert result_of(run, number, 2) == 10
    assert dataclasses.asdict(run.added["plus"])["number"] == 20 and run.added["plus"].write_s > 0
    for name, options in (("more", {}), ("new", {"number": 1}), ("new", {"number": 70})):
        with pytest.raises(km.ProgramError):
            run.addon(name, SCALED, defines={"FACTOR": 30}, **options)
    assert list(run.added) == ["more", "plus"] and result_of(run, CALL, 1, 1) == 11


@pytest.mark.parametrize(
    ("slots", "options"), [({}, {}), ({"count": 2, "bytes": 1024}, {"reserve": 0})]
)
def test_added_code_needs_slots_and_dram(session, slots, options):
    run = session.load(with_overlays(1, **slots), **options)
    with pytest.raises(km.ProgramError, match="reserve" if slots else "slots"):
        run.addon("more", SCALED, defines={"FACTOR": 30})
