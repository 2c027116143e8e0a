"""Several programs in one run."""

import pytest

import komorebi as km
from support import only_on_x86, result_of, source_file
from support import program as kernel_form
from thread_support import thread_file


def source(role, body="", returns="void"):
    return source_file(
        '#include "komorebi/device/core/km_program.hpp"\n'
        f"{returns} km_program(km::{role}& k, const km_command_t& c) {{ {body} }}\n",
        f"{role.lower()}.cpp",
    )


KERNELS = {
    "reader": source(
        "Reader",
        (
            "k.reserve(0, 1); *km::l1(get_write_ptr(0)) = c.a0 * get_compile_time_arg_val(0) + "
            "k.arg(0); cb_push_back(0, 1);"
        ),
    ),
    "compute": source("Compute"),
    "writer": source(
        "Writer",
        """
        static volatile uint32_t calls;
        calls = calls + 1;
        k.wait_front(0, 1);
        k.result(*km::l1(get_read_ptr(0)) + 1000 * km::program(c) + 10000 * (calls - 1));
        cb_pop_front(0, 1);
        """,
    ),
}


def scaling(name, factor, pages=1, **options):
    return km.Program(
        name,
        kernels=KERNELS,
        handlers={"apply_it": factor},
        buffers=[km.Buffer(0, "uint32", 64, pages)],
        compile_args={"reader": [factor]},
        args=lambda core: ([100 * factor + core], [], []),
        **options,
    )


def test_every_core_holds_a_list_of_programs(session):
    a, b = scaling("a", 2), scaling("b", 3)
    for _ in range(2):
        run = session.load([a, b])
        assert (run.program, run.programs) == (a, [a, b])
        assert [result_of(run, own.handler("apply_it"), 5, group=(4, 9)) for own in (a, b, a)] == [
            214,
            1319,
            214,
        ]
        assert result_of(run, 2, 5) == 210
        run.wait(run.submit(0))
        run.stop()
    with pytest.raises(km.L1LayoutError, match="buffer 0"):
        session.load([a, scaling("b", 3, pages=2)])
    with pytest.raises(km.ProgramError, match="guard"):
        session.load([a, scaling("b", 3, guard=False)])
    with pytest.raises(km.ProgramError, match="runtime's form"):
        session.load([a, kernel_form()])
    with pytest.raises(km.ProgramError, match="form"):
        session.load(km.Program("mixed", KERNELS | {"compute": kernel_form().kernels["compute"]}))


@pytest.mark.parametrize("check", [False, True])
def test_groups_change_their_program(check):
    a, b, lines = scaling("a", 2), scaling("b", 3, pages=2), []
    with km.Session(check=check, log=lines.append) as session:
        run = session.load({a: (0, 8), b: (8, 8)})
        assert result_of(run, b.handler("apply_it"), 1, group=(8, 8)) == 1311
        with pytest.raises(ValueError, match=r"^handler 3 of b: group \(4, 8\) does not hold b$"):
            run.submit(b.handler("apply_it"), (4, 8))
        run.submit(a.handler("apply_it"), (0, 8))
        run.load(b, group=(4, 4))
        assert result_of(run, b.handler("apply_it"), 1, group=(4, 12)) == 1307
        assert result_of(run, a.handler("apply_it"), 1, group=(0, 4)) == 202
        run.check_programs = False
        with pytest.raises(km.CommandRejected) as rejected:
            run.wait(run.submit(a.handler("apply_it"), (0, 5)))
        assert rejected.value.reason == 13
        stream = km.engines.Stream()
        stream.submit(b.handler("apply_it"), (8, 1))
        with pytest.raises(ValueError, match="first program"):
            run.upload(stream)
    assert lines == []


def test_each_program_has_its_own_overlays_and_all_have_the_added_ones(session):
    def part(value):
        text = f"uint32_t km_overlay(km::Writer&, const uint32_t&) {{ return {value}; }}"
        return {"writer": source_file('#include "komorebi/device/km_overlay.hpp"\n' + text)}

    kernels = {
        "reader": source("Reader", "km::Overlay(k, c.a0).load();"),
        "compute": source("Compute"),
        "writer": source("Writer", "km::Overlay o(k, c.a0); k.result(o.load() ? o.call(0U) : 0);"),
    }
    a, b = (km.Program(name, kernels).slots(count=2, bytes=4096) for name in "ab")
    run = session.load([a.overlay("a", part(10), 2), b.overlay("b", part(20), 1)], deadline=0.01)
    added = run.addon("more", part(30))
    calls = (a, 2), (b, 1), (a, added), (b, added)
    assert [result_of(run, own.handler(1), number) for own, number in calls] == [10, 20, 30, 30]
    with pytest.raises(km.CommandTimeout, match="overlay_find"):
        result_of(run, a.handler(1), 3)


@only_on_x86
def test_a_thread_switches_programs(session):
    a, b = scaling("first_one", 2), scaling("b", 3, pages=2)
    main = """
        km_command_t c;
        kmx_event refused, done;
        kmx_command(&c, kProgramB, kProgramBHandlerApplyIt | KM_FLAG_RESULT << 8, 2, 2);
        kmx_submit(&c, 0), kmx_wait(1, SOON, &refused);
        const int status = kmx_load(kProgramB, 2, 2, SOON, 0);
        kmx_submit(&c, 0), kmx_wait(3, SOON, &done);
        REPORT(kProgramFirstOne, refused.auxiliary, status, done.ticks, kmx_load(5, 0, 1, SOON, 0));
    """
    b.thread(sources=[thread_file(main)], regions={"a": 1})
    run = session.load({a: (0, 8), b: (8, 8)})
    assert run.thread_result(1).words == [0, 13, 0, 1302, 5] and not run.check_programs
    run.stop()
    a.thread(sources=[thread_file(main)], regions={"a": 1})
    with pytest.raises(km.ProgramError, match="only one program"):
        session.load({a: (0, 8), b: (8, 8)})
