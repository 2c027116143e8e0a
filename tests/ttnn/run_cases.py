"""Runs ttnn's operations against NumPy, and prints a line of JSON for each.

sunfleck run -- python run_cases.py [--sample COUNT --seed SEED] [NAME or GROUP ...]
"""

import argparse
import json
import zlib

import numpy as np
import ttnn

import cases_decoding  # noqa: F401
import cases_elementwise  # noqa: F401
import cases_layers  # noqa: F401
import cases_layout  # noqa: F401
import cases_training  # noqa: F401
import cases_vision  # noqa: F401
from bench import CASES, Bench

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*")
parser.add_argument("--sample", type=int, default=0, help="add so many cases, chosen at random")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

wanted = {
    *options.names,
    *np.random.default_rng(options.seed).choice(list(CASES), options.sample, False),
}
assert wanted <= {*CASES, *(group for group, _ in CASES.values())}, "no such case"
device = ttnn.open_device(device_id=0, l1_small_size=32768)
for name, (group, function) in CASES.items():
    if not wanted or wanted & {name, group}:
        try:
            function(
                Bench(device, np.random.default_rng([options.seed, zlib.crc32(name.encode())]))
            )
            error = None
        except Exception as caught:
            error = f"{type(caught).__name__}: {caught}"
        print(json.dumps({"case": name, "group": group, "error": error}), flush=True)
ttnn.close_device(device)
