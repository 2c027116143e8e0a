import argparse
import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import sunfleck

POLICIES = ["pingpong", "preload", "split_k", "stream_k"]
#: M, N, and K in bytes.
TILES = [(128, 256, 512), (256, 128, 512), (128, 128, 1024), (64, 256, 512), (128, 64, 1024)]
ELEMENT_BYTES = {"float16": 2, "bfloat16": 2, "float32": 4, "int8": 1}
MOST_ELEMENTS = 2**28  # Of each matrix.
MOST_DEPTH = 2**22  # Sums of that many products of -2 to 2 are exact in float32.


class Problem(NamedTuple):
    m: int
    n: int
    k: int
    dtype: str
    a_order: str
    b_order: str
    cores: int | None
    chip: str | None


@functools.cache
def operands(problem: Problem) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """A, B and their product. Small integers make it exact in any order of summing."""
    dtype: Any = problem.dtype
    if dtype == "bfloat16":
        import ml_dtypes

        dtype = ml_dtypes.bfloat16
    random = np.random.default_rng(0)
    a = random.integers(-2, 3, (problem.m, problem.k), np.int8)
    b = random.integers(-2, 3, (problem.k, problem.n), np.int8)
    return (
        a.astype(dtype, "C" if problem.a_order == "row" else "F"),
        b.astype(dtype, "C" if problem.b_order == "row" else "F"),
        a.astype(np.float32) @ b.astype(np.float32),
    )


def measure(problem: Problem, **tuning: Any) -> dict[str, float]:
    a, b, product = operands(problem)
    report = sunfleck.time_matmul(a, b, cores=problem.cores, chip=problem.chip, **tuning)
    if wrong := np.count_nonzero(report.output != product):
        raise RuntimeError(f"{wrong} elements differ from NumPy's")
    return {
        "microseconds": report.microseconds,
        "tflops": 2 * problem.m * problem.n * problem.k / report.microseconds / 1e6,
    }


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 1 or more")
    return int(text)


def tile(text: str) -> tuple[int, ...]:
    if text.count(",") != 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not M,N,K, such as 128,256,256")
    return tuple(map(positive, text.split(",")))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for extent in "mnk":
        parser.add_argument(extent, type=positive, metavar=extent.upper())
    parser.add_argument("--dtype", choices=ELEMENT_BYTES, default="float16")
    for operand in "ab":
        parser.add_argument(f"--{operand}-order", choices=["row", "column"], default="row")
    parser.add_argument("--cores", type=positive, help="cube cores (default: 20)")
    parser.add_argument("--chip", help="910B1 to 910B4")
    parser.add_argument("--policy", nargs="+", default=POLICIES, help="default: %(default)s")
    parser.add_argument("--tile", nargs="+", type=tile, help="L1 tiles, each as M,N,K")
    parser.add_argument("--stages", nargs="+", type=positive, help="L1 stages (default: 2)")
    parser.add_argument("--csv", metavar="FILE", help="keep the results there, and resume from it")
    parser.add_argument("--jobs", type=positive, help="processes (default: one for each CPU)")


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    add_arguments(parser)
    options = parser.parse_args(arguments)
    problem = Problem(*(getattr(options, name) for name in Problem._fields))
    m, n, k = problem[:3]
    if max(m * k, k * n, m * n) > MOST_ELEMENTS or k > MOST_DEPTH:
        parser.error(
            f"a matrix has at most {MOST_ELEMENTS:,} elements, and K is {MOST_DEPTH:,} at most"
        )
    size = ELEMENT_BYTES[problem.dtype]
    space = {
        "policy": options.policy,
        "l1_tile": options.tile
        or [(rows, columns, depth // size) for rows, columns, depth in TILES],
    }
    if options.stages:
        space["stages"] = options.stages
    operands(problem)  # Once, for all processes.
    ranking = sunfleck.sweep(
        functools.partial(measure, problem), space, csv=options.csv, jobs=options.jobs
    )
    print(ranking)
    choice = ", ".join(f"{name}={value!r}" for name, value in ranking.best.point.items())
    print(f"\nbest: {choice}: {ranking.best.value:.1f} us modelled; its result equals NumPy's")
    return int(any(trial.status == "failed" for trial in ranking))
