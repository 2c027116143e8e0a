"""For each rule of Blackhole, a program that breaks it. test_rules.py runs them all.

Most are cases that other tests look at more closely, so they cost no further kernel build.
Ascend's are in tests/cpp/report/ascend_rules_test.cpp.
"""

import check_cases
import sunfleck
import test_broadcast
import test_compute_modes
import test_compute_rules
import test_islands
import test_messages
import test_ports
import thread_cases
from check_cases import CASES, SHAPES, rule_of, run_case
from compute_bench import Bench
from support import source_file


def dataflow(name):
    return lambda session: run_case(session, name, broken=1)


def compute(name):
    def run(session):
        kernel = test_compute_rules.INCLUDES, test_compute_rules.CASES, test_compute_rules.FORMATS
        Bench(session, None, *kernel, start_up=False)(name, test_compute_rules.A)

    return run


def messages(mistake):
    def run(session):
        loaded = session.load(test_messages.plain_program().dynamic(1))
        loaded.wait(loaded.submit(1, (0, 8), [mistake, 6], exclusive=True))

    return run


def reader(text, **defines):
    kernel = sunfleck.Kernel(source_file(text), defines=defines)
    return lambda session: sunfleck.launch(session, reader=kernel)


def hazard(name):
    return lambda session: thread_cases.run_thread_case(session, name)


def overlapping_commands(session):
    tiles = session.empty((8, 32, 32), "uint32", "tile")
    run = session.load(test_ports.ports.rotate_program(tiles))
    run.wait([run.submit("rotate", (0, 8), [tiles.address, tiles.address, 0]) for _ in range(2)])


def unfinished_broadcast(session):
    relay = test_broadcast.Relay(session, group=(0, 6))
    relay.run.wait(relay.submit(4, option=test_broadcast.NO_FINISH))
    relay.run.abort()


LARGE_GLOBALS = "volatile char table[BYTES];\nvoid kernel_main() { table[0] = 1; }\n"
NO_STATE = """#include "api/dataflow/dataflow_api.h"
void kernel_main() { noc_async_read_with_state(0, 0, 64); }
"""
_HAZARDS = [*(f"T{number}" for number in range(1, 13)), "T13 last", "T14"]
_NOT_RULES = ("race_", "habit_", "never_written_", "schedule_", "fatal_")

#: By rule: a function of a session.
TRIGGERS = {
    # In check_kernels, a case has the name of its rule.
    **{rule_of(name): dataflow(name) for name in SHAPES if rule_of(name) != "stale-cache"},
    **{name.replace("_", "-"): dataflow(name) for name in CASES if not name.startswith(_NOT_RULES)},
    "race": dataflow("race_two_cpus_of_a_core"),
    "never-written": dataflow("never_written_page"),
    "private-memory": reader(LARGE_GLOBALS, BYTES=8192 + 64),
    "float-out-of-range": reader("void kernel_main() { volatile float f = 3e9; f = int(f); }"),
    "no-entry-point": reader("int x;"),
    "missing-start-up": compute("no_start_up"),
    "late-start-up": compute("two_start_ups"),
    "missing-init": compute("no_vector_init"),
    "init-mismatch": compute("other_block_shape"),
    "missing-uninit": compute("no_tilize_uninit"),
    "stale-format": compute("stale_source"),
    "dst-index": compute("dst_index"),
    "dst-order": compute("two_acquires"),
    "dst-width": compute("int32_in_16_bits"),
    "index-beyond-wait": compute("not_waited_for"),
    "pack-beyond-reserve": compute("not_reserved"),
    "buffer-end": compute("read_past_end"),
    "compute-paths": compute("different_paths"),
    "broadcast-row": compute("row_outside_tile"),
    "untilize-column": compute("column_outside_rows"),
    "block-float-rows": compute("block_float_rows"),
    "integer-operand": compute("integer_operand"),
    "l1-accumulation": compute("block_float_accumulation"),
    "tile-slice": compute("bad_slice"),
    "row-sum-order": compute("older_row_sum"),
    "vector-flags": compute("other_flag"),
    "relu-threshold": compute("negative_threshold"),
    "unpack-to-dest": test_compute_modes.add_from_a_buffer_that_unpacks_to_dst,
    "accumulation-left-on": test_compute_modes.accumulate_two_blocks,
    "lane-flags": compute("nine_conditions"),
    "not-modelled": compute("vector_unit_on_unpack"),
    "not-exclusive": overlapping_commands,
    "broadcast-not-finished": unfinished_broadcast,
    "message-ended-twice": messages(test_messages.END_TWICE),
    "outside-packet": messages(test_messages.OUTSIDE_PACKET),
    "packet-order": messages(test_messages.DONE_TWICE),
    "not-dynamic": lambda session: session.load(test_messages.plain_program()),
    "crosses-island": test_islands.raw_address,
    **{thread_cases.CASES[name].rule: hazard(name) for name in _HAZARDS},
}
#: In test_ttnn.py, test_compute_functions.py and test_thread_hazards.py.
BROKEN_ELSEWHERE = {"pack-overruns-buffer", "more-precise", "tell-overwritten"}
#: By rule: what its session needs.
SESSIONS = {"crosses-island": {"cards": [0, 1]}}
#: The rules that only a checked session finds.
CHECKED = {"race", "never-written", "overwrites-code", "read-overruns-buffer"}
CHECKED |= {"stale-cache", "missing-flush", "lost-write", "semaphore-race", "semaphore-overshoot"}
CHECKED |= {
    "second-waiter",
    "beyond-reserve",
    "outside-buffer",
    "stack-size",
    "accumulation-left-on",
}
#: By rule: the arguments of `sunfleck check`, for what only that command finds.
CHECK_COMMANDS = {
    "schedule-dependent": [
        *("--schedules", 4),
        *(check_cases.__file__, "schedule_decides_who_is_first", "broken"),
    ]
}
#: By rule: the case that stays an error when the rule is lowered.
FATAL_CASES = {
    **{name[6:].replace("_", "-"): dataflow(name) for name in CASES if name.startswith("fatal_")},
    "stale-state": reader(NO_STATE),
    "missing-init": compute("no_init"),
    "dst-order": compute("no_wait"),
}
