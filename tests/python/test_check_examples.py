"""The examples and workloads have no findings, and their mutants do."""

import platform
import re

import numpy as np
import pytest

import komorebi as km
from sunfleck import workloads
from support import EXAMPLES, ROOT, python, sunfleck_command

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes are x86-64 code")

slow = pytest.mark.slow
SCRIPTS = ["map", "messages", "reduce", "broadcast"]
SLOW_SCRIPTS = [pytest.param(name, marks=slow) for name in ("bfs", "graph", "movement", "ports")]


@pytest.mark.parametrize("name", SCRIPTS + SLOW_SCRIPTS)
def test_an_example_is_clean_in_two_orders(name):
    done = sunfleck_command("check", "--schedules", 1, EXAMPLES / name / f"{name}.py")
    assert done.stderr == "sunfleck check: no findings in 2 schedules\n"


def test_the_grid_matmul_is_clean_and_unchanged():
    a, b = np.random.default_rng(0).standard_normal((2, 256, 256), np.float32)
    findings, products = [], []
    for check in (False, True):
        with km.Session(check=check, log=findings.append) as session:
            product = workloads.matmul(workloads.upload(session, a), workloads.upload(session, b))
            products.append((product.read().tobytes(), product.microseconds))
    assert findings == []
    assert products[0] == products[1]


@slow
def test_the_transformer_block_is_clean():
    python("-m", "sunfleck.workloads", env={"SUNFLECK_CHECK": "1"})


@slow
@pytest.mark.parametrize(
    "name", ["ascendc", "broadcast", "map", "movement", "ports", "reduce", "ttnn"]
)
def test_no_mutant_gives_a_wrong_answer_in_silence(name):
    output = python(ROOT / "scripts" / "mutate.py", name).stdout
    assert re.search(r" [1-9]\d* reported, \d+ harmless, \d+ arithmetic, 0 silent", output)
