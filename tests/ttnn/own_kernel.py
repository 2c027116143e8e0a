"""Runs copy_kernel.cpp through ttnn.generic_op, with each mistake, and prints what came of it."""

import json
import os
from pathlib import Path

import numpy as np
import ttnn

from bench import Bench, down

MISTAKES = ["none", "no barrier", "hang", "wild store"]
ONE_CORE = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(0, 0))])


def copy(bench, values, mistake):
    source, target = bench.up(values), bench.up(np.zeros_like(values))
    words = [source.buffer_address(), target.buffer_address(), values.size // 1024, mistake]
    kernel = ttnn.KernelDescriptor(
        kernel_source=str(Path(__file__).with_name("copy_kernel.cpp")),
        core_ranges=ONE_CORE,
        compile_time_args=[
            word
            for tensor in (source, target)
            for word in ttnn.TensorAccessorArgs(tensor).get_compile_time_args()
        ],
        runtime_args=[(ttnn.CoreCoord(0, 0), words)],
        config=ttnn.ReaderConfigDescriptor(),
    )
    buffer = ttnn.CBDescriptor(4096, ONE_CORE, [ttnn.CBFormatDescriptor(0, ttnn.bfloat16, 2048)])
    program = ttnn.ProgramDescriptor(kernels=[kernel], cbs=[buffer])
    return down(ttnn.generic_op([source, target], program))  # the call


def listening_ports():
    own = {os.path.realpath(link).rpartition("/")[2] for link in Path("/proc/self/fd").iterdir()}
    tables = (path.read_text().splitlines()[1:] for path in Path("/proc/self/net").glob("tcp*"))
    rows = [line.split() for table in tables for line in table]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


bench = Bench(ttnn.open_device(device_id=0), np.random.default_rng(0))
outcomes = {}
try:
    ttnn.begin_trace_capture(bench.device)
except RuntimeError as error:
    outcomes["trace"] = str(error)
for name in [*MISTAKES, "afterwards"]:
    values = bench.floats((64, 96))
    try:
        copied = copy(bench, values, MISTAKES.index(name) if name in MISTAKES else 0)
        outcomes[name] = bool((copied == values).all())
    except RuntimeError as error:
        outcomes[name] = str(error)
outcomes["ports"] = listening_ports()
print(json.dumps(outcomes), flush=True)
ttnn.close_device(bench.device)
