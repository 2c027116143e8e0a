"""For scripts/mutants/wheel.py: runs cases, each with a number in every core's L1.

Its argument is where kernels look for that number, and its input a JSON list of cases and numbers.
It prints a line of JSON for each.
"""

import json
import os
import sys

import numpy as np
import ttnn

import cases_elementwise  # noqa: F401
import cases_layers  # noqa: F401
import cases_layout  # noqa: F401
from bench import CASES, Bench

device = ttnn.open_device(device_id=0)
grid = device.compute_with_storage_grid_size()
SHAPE = (grid.x * grid.y, 16)
EVERY_CORE = ttnn.create_sharded_memory_config(
    SHAPE, ttnn.CoreGrid(x=grid.x, y=grid.y), ttnn.ShardStrategy.HEIGHT
)


def place_of(finding):
    lines = [f"{site['file']}:{site['line']}" for site in finding["sites"]]
    return " ".join([finding["severity"], finding["rule"], *lines])


with open(os.environ["SUNFLECK_CHECK_JOURNAL"]) as journal:
    for name, number in json.load(sys.stdin):
        # Each has its own inputs, so that no earlier result can pass for its own.
        bench = Bench(device, np.random.default_rng(number))
        switch = bench.up(
            np.full(SHAPE, number, np.uint32), layout=ttnn.ROW_MAJOR_LAYOUT, memory=EVERY_CORE
        )
        assert switch.buffer_address() == int(sys.argv[1])
        try:
            CASES[name][1](bench)
            error = None
        except Exception as caught:
            error = f"{type(caught).__name__}: {caught}"
        ttnn.deallocate(switch)
        entries = [json.loads(line) for line in journal.readlines()]
        findings = [entry["finding"] for entry in entries if "finding" in entry]
        outcome = {
            "error": error,
            "findings": [(each["rule"], place_of(each)) for each in findings],
            "suspicions": sum("suspicion" in entry for entry in entries),
            "outputs": [entry["output"][1] for entry in entries if "output" in entry],
        }
        print(json.dumps(outcome), flush=True)
        print("trial over", file=sys.stderr, flush=True)
ttnn.close_device(device)
