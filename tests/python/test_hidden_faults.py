"""Faults that a card would hide, in several shapes: the right rule and lines, and a clean twin."""

import json
import re

import numpy as np
import pytest

import check_cases
import komorebi as km
import sunfleck
from check_cases import NOC, SHAPES, rule_of, run_case
from support import only_on_x86, source_file, sunfleck_command

pytestmark = only_on_x86

OF_EVERY_RUN = [name for name, case in NOC.items() if case.group == 0]
HANGS = [name for name in SHAPES if rule_of(name) == "hang"]
ACROSS_RUNS = [name for name in SHAPES if rule_of(name) == "never-written"]
WHEN_CHECKED = [
    name for name in SHAPES if name not in [*OF_EVERY_RUN, *HANGS, *ACROSS_RUNS, "stack_size"]
]


def findings_of(name, broken, **settings):
    texts = []
    with km.Session(log=texts.append, l1_cache="stale_cache" in name, **settings) as session:
        try:
            run_case(session, name, broken)
        except km.KernelFailed as error:
            texts.append(str(error))
    return texts


def lines_in(text, name):
    return {int(number) for number in re.findall(rf"{SHAPES[name].source.name}:(\d+)", text)}


def shown_lines(text, name):
    """Without the lines that only called those."""
    sites = [line for line in text.splitlines() if not line.strip().startswith("called from")]
    return lines_in("\n".join(sites), name)


@pytest.mark.parametrize("name", OF_EVERY_RUN)
def test_a_fault_that_every_run_finds(name):
    (text,) = findings_of(name, broken=1)
    assert f"[{rule_of(name)}] on core 0" in text
    assert shown_lines(text, name) == SHAPES[name].marked_lines
    assert findings_of(name, broken=0, check=True) == []


@pytest.mark.parametrize("schedule", [0, 1, 2])
@pytest.mark.parametrize("name", WHEN_CHECKED)
def test_a_fault_that_a_checked_run_finds_in_any_order(name, schedule):
    if "stale_cache_as_a_poll" in name and schedule != 0:
        pytest.skip("a poll that succeeds at once never uses its cache")
    texts = [
        text
        for text in findings_of(name, 1, check=True, schedule=schedule)
        if "deadlock" not in text
    ]
    assert texts
    for text in texts:
        assert f"[{rule_of(name)}]" in text
        assert shown_lines(text, name) == SHAPES[name].marked_lines
    assert findings_of(name, 0, check=True, schedule=schedule) == []


def test_kernels_built_by_clang_show_the_same_faults():
    for name in [*WHEN_CHECKED, "stack_size"]:
        assert f"[{rule_of(name)}]" in findings_of(name, 1, check=True, cxx="clang++")[0], name
        assert findings_of(name, 0, check=True, cxx="clang++") == [], name


@pytest.mark.parametrize("name", HANGS)
def test_a_hang_begins_with_its_cause(name):
    (text,) = findings_of(name, broken=1)
    assert lines_in(text.splitlines()[1], name) >= SHAPES[name].marked_lines
    assert findings_of(name, broken=0, check=True) == []


@pytest.mark.parametrize("name", ACROSS_RUNS)
def test_junk_that_reaches_an_output(name):
    def findings(*arguments):
        done = sunfleck_command(
            "check", "--json", check_cases.__file__, name, *arguments, check=False
        )
        return json.loads(done.stdout)["findings"]

    (finding,) = findings("broken")
    assert finding["rule"] == "never-written"
    assert {site["line"] for site in finding["sites"]} == SHAPES[name].marked_lines
    assert findings() == []


def test_a_stack_beyond_private_memory_in_a_function_that_calls_nothing():
    (text,) = findings_of("stack_size", 1, check=True)
    assert re.search(r"\[stack-size\].* about 10\d{3} bytes.* has 8192", text)
    assert findings_of("stack_size", 0, check=True) == []


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("race_as_a_wait_on_an_old_value", "passes on an old value"),
        ("race_as_a_wait_that_saw_more_than_it_needed", "once it is done with these bytes"),
        ("race_as_an_increment_after_a_multicast", "between the write and the signal"),
        ("race_as_a_posted_write_behind_a_barrier", "no barrier waits for a posted write"),
        ("transfer_outstanding_as_an_increment", "noc_async_atomic_barrier"),
        ("transfer_outstanding_as_a_posted_write", "noc_async_posted_writes_flushed"),
    ],
)
def test_the_fix_is_not_what_the_code_does_already(name, advice):
    assert advice in findings_of(name, 1, check=True)[0].partition("fix: ")[2]


def test_an_overwritten_state_reads_what_the_card_would(session):
    values = np.arange(8 * 64).reshape(8, 64)
    for broken in 0, 1:
        run_case(session, "stale_state_as_a_read_between", broken)
        np.testing.assert_array_equal(
            session.read_buffer(0, 1).pages.view("uint32")[0], values[broken]
        )


GLOBAL_SEMAPHORE = source_file("""
    #include "api/dataflow/dataflow_api.h"
    void kernel_main() {
        const uint32_t flag = get_common_arg_val<uint32_t>(0), page = get_write_ptr(0);
        auto* words = reinterpret_cast<volatile uint32_t*>(uintptr_t{page});
        if (get_absolute_logical_x() == 0) {
            for (uint32_t index = 0; index < 32; ++index) words[index] = index;
            noc_async_write(page, get_noc_addr(2, 2, page), 128);
            noc_semaphore_inc(get_noc_addr(2, 2, flag), 1);
            noc_async_full_barrier();
        } else {
            for (volatile uint32_t n = get_common_arg_val<uint32_t>(2); n != 0; n = n - 1) {}
            auto* semaphore = reinterpret_cast<volatile uint32_t*>(uintptr_t{flag});
            noc_semaphore_wait_min(semaphore, get_common_arg_val<uint32_t>(1));
            words[0] = words[1];
        }
    }
""")


@pytest.mark.parametrize("delay", [0, 9000])
@pytest.mark.parametrize("second_count", [1, 2])
def test_a_count_left_from_the_last_launch_is_the_cause_of_its_race(second_count, delay):
    texts = []
    with km.Session(check=True, log=texts.append) as session:
        flag = session.tensor(np.zeros((2, 4)), "uint32", shard_grid=(2, 1))
        for count in 1, second_count:
            sunfleck.launch(
                session,
                reader=GLOBAL_SEMAPHORE,
                cores=range(2),
                buffers=[km.Buffer(0, "uint32", 128, 1)],
                common_args=[flag.address, count, delay],
            )
    assert bool(texts) == (second_count == 1)
    for text in texts:
        assert re.search(r"held 1 before the launch at .*kernel.cpp:14\b", text)


PAGE_WRITER = source_file("""
    #include "api/dataflow/dataflow_api.h"
    void kernel_main() {
        const TensorAccessor out(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0));
        auto* words = reinterpret_cast<volatile uint32_t*>(uintptr_t{get_write_ptr(0)});
        for (uint32_t index = 0; index < 64; ++index) words[index] = 7;
        for (uint32_t page = 0; page < 32; ++page) {
            if (get_arg_val<uint32_t>(1) >> page & 1) {
                noc_async_write_page(page, out, get_write_ptr(0), get_arg_val<uint32_t>(2));
            }
        }
        noc_async_write_barrier();
    }
""")


def write_pages(session, tensor, pages, size=256):
    words = [tensor.address, sum(1 << int(page) for page in pages), size]
    kernel = sunfleck.Kernel(PAGE_WRITER, tensor.accessor_args(), words)
    sunfleck.launch(session, writer=kernel, buffers=[km.Buffer(0, "uint32", 256, 1)])


@pytest.mark.parametrize("shards", [None, (10, 2)])
@pytest.mark.parametrize("seed", range(6))
def test_the_host_is_told_exactly_which_pages_nobody_wrote(seed, shards):
    random = np.random.default_rng(seed)
    blank, *launches = np.split(random.permutation(20), [seed, 9])
    texts = []
    with km.Session(check=True, log=texts.append) as session:
        out = session.empty((20, 64), "uint32", shard_grid=shards)
        for pages in launches:
            write_pages(session, out, pages)
        out.read()
    named = set()
    for text in texts:
        for run in re.search(r"but pages? (.*) of its 20", text)[1].split(", "):
            first, _, last = run.partition("-")
            named.update(range(int(first), int(last or first) + 1))
    assert named == set(blank)


@pytest.mark.parametrize(
    ("size", "is_reported"), [(4, False), (128, True), (240, True), (256, False)]
)
def test_a_page_that_lacks_its_end_is_reported_and_a_small_result_is_not(size, is_reported):
    texts = []
    with km.Session(check=True, log=texts.append) as session:
        out = session.empty((2, 64), "uint32")
        write_pages(session, out, [0, 1], size)
        out.read()
    assert [
        f"{256 - size} of the 256 bytes were never written, in 2" in text for text in texts
    ] == [True] * is_reported


def test_a_buffer_has_fewer_pages_than_its_counts_can_hold(session):
    kernel = source_file("void kernel_main() {}")
    sunfleck.launch(session, reader=kernel, buffers=[km.Buffer(0, "uint32", 16, 65535)])
    with pytest.raises(km.ProgramError, match=r"65536 pages.*16 bits"):
        sunfleck.launch(session, reader=kernel, buffers=[km.Buffer(0, "uint32", 16, 65536)])
