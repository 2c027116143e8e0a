"""Runs in ttnn's Python, for bench_check.py: so many tokens of a model of distilgpt2's size.

It prints the least seconds that a token took, after one that builds the kernels.
"""

import sys
import time
from pathlib import Path

import ttnn

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples/ttnn"))
import gpt2

device = ttnn.open_device(device_id=0)
model = gpt2.Gpt2(device, gpt2.random_weights(6, width=768, hidden=3072, vocabulary=50_257))
seconds = []
for _ in range(1 + int(sys.argv[1])):
    began = time.perf_counter()
    model.logits([1, 2, 3, 4, 5])
    seconds.append(time.perf_counter() - began)
print("seconds", min(seconds[1:]))
ttnn.close_device(device)
