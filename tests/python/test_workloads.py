"""The workloads against NumPy."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import komorebi as km
import sunfleck
from sunfleck import workloads
from sunfleck.workloads import upload
from workload_support import integers, normal, relative_error, softmax_attention


@pytest.fixture
def session(capfd):
    with km.Session() as opened:
        yield opened
    assert capfd.readouterr().err == "", "a workload broke one of the card's rules"


# One core; one row or column of cores; both panels; ragged blocks and steps; several commands.
SHAPES = [(1, 1, 1), (33, 70, 1), (5, 40, 230), (700, 290, 830), (4600, 20, 40), (30, 20, 5500)]
# Few rows: bands, the last one narrower; bands of blocks; several commands; ragged slices of K.
SHAPES += [(3, 70, 790), (200, 40, 1700), (130, 20, 11000), (40, 8300, 70), (1, 8200, 400)]


@pytest.mark.parametrize(("m", "k", "n"), SHAPES)
def test_matmul_is_exact_on_integers_of_any_shape(session, m, k, n):
    a, b = integers(m, k), integers(k, n)
    left, right = upload(session, a), upload(session, b)
    for add in None, integers(n), integers(m, n):
        addend = None if add is None else upload(session, add, "float32")
        product = workloads.matmul(left, right, addend, format="float32")
        np.testing.assert_array_equal(product.read(), a @ b + (0 if add is None else add))


@pytest.mark.soak
def test_matmul_of_random_shapes(session):
    for m, k, n in np.exp(np.random.default_rng(0).uniform(0, 7.5, (60, 3))).astype(int):
        test_matmul_is_exact_on_integers_of_any_shape(session, m, k, n)


def test_matmul_keeps_the_matrix_units_busy_and_never_beats_them():
    ones = np.ones((2048, 2048), np.float32)
    with km.Session(numerics="fast") as session:
        square = upload(session, ones[:1920, :1920])
        product = workloads.matmul(square, square, format="float32")
        assert (product.read() == 1920).all()
    least = 60**3 * 64 / 120 / 1350
    assert least < product.microseconds < 2 * least


# All the cores; and one row of them, while the others only take the command.
@pytest.mark.parametrize(("m", "k", "n"), [(640, 256, 768), (32, 2048, 160)])
def test_the_reports_busy_times_are_those_of_a_profile(m, k, n):
    a, b = integers(m, k), integers(k, n)
    plain = sunfleck.time_matmul(a, b, arch="blackhole")
    with sunfleck.profile() as profile:
        profiled = sunfleck.time_matmul(a, b, arch="blackhole")
    busy = {cpu: rows["busy"] for cpu, rows in profile.times().items()}
    assert plain.busy == profiled.busy == pytest.approx(busy, rel=1e-9)
    # A product of two tiles takes the matrix unit 64 cycles at HiFi4.
    cores = min(m // 32, 10) * min(n // 32, 12)
    assert m * k * n / 32**3 * 64 / cores / 1350 < plain.busy["math"] < plain.microseconds
    assert "math" in str(plain)


def test_times_and_bits_do_not_depend_on_the_workers():
    a, b = normal(1, 400, 300), normal(2, 300, 450)
    results = [
        sunfleck.time_matmul(
            *(x.astype(ml_dtypes.bfloat16) for x in (a, b)), arch="blackhole", threads=n
        )
        for n in (1, 3)
    ]
    np.testing.assert_array_equal(results[0].output, results[1].output)
    assert results[0].microseconds == results[1].microseconds > 0
    assert relative_error(results[0].output, a @ b) < 1e-3


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_sunfleck_matmul_runs_on_the_card(dtype):
    a, b, bias = integers(50, 70), integers(70, 40), integers(40) + 2**-12
    out = np.zeros((40, 50), np.float32).T
    result = sunfleck.matmul(a.astype(dtype), b.astype(dtype), arch="blackhole", bias=bias, out=out)
    assert result is out
    np.testing.assert_array_equal(out, a @ b + bias)


def test_sunfleck_matmul_of_empty_matrices():
    empty = np.ones((3, 0), np.float32)
    result = sunfleck.matmul(empty, empty.T, arch="blackhole", bias=[1, 2, 3])
    np.testing.assert_array_equal(result, [[1, 2, 3]] * 3)
    assert sunfleck.matmul(empty.T, empty, arch="blackhole").shape == (0, 0)


def test_too_long_a_sum_is_refused_with_the_longest_there_can_be(session):
    k = 32 * 32 * 32767 + 1
    a, b = (
        workloads.Matrix(session, session.empty(s, "bfp4_b", "tile"), s) for s in [(1, k), (k, 1)]
    )
    with pytest.raises(ValueError, match=f"K is {k}, but may be {k - 1} at most"):
        workloads.matmul(a, b)


@pytest.mark.parametrize("shape", [(3, 5), (700, 900)])
def test_swiglu(session, shape):
    gate, up = normal(3, *shape) * 4, normal(4, *shape)
    result = workloads.swiglu(upload(session, gate), upload(session, up)).read()
    np.testing.assert_allclose(result, gate / (1 + np.exp(-gate)) * up, rtol=2**-8)


@pytest.mark.parametrize("shape", [(1, 7), (70, 300), (4000, 40)])
def test_rms_norm(session, shape):
    x, weight = (
        normal(5, *shape) * 2.0 ** (np.arange(shape[0])[:, None] % 20 - 10),
        normal(6, shape[1]),
    )
    result = workloads.rms_norm(upload(session, x), upload(session, weight), epsilon=1e-4).read()
    expected = x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-4) * weight
    np.testing.assert_allclose(result, expected, rtol=6e-3)


# One token; several chunks and a ragged end; more jobs than cores; scores too large for exp alone.
@pytest.mark.parametrize(
    ("tokens", "heads", "width", "sharpness"),
    [(1, 1, 32, 1), (550, 2, 96, 1), (130, 26, 32, 1), (300, 1, 64, 32)],
)
def test_attention(session, tokens, heads, width, sharpness):
    q, k, v = normal(7, 3, tokens, heads * width)
    result = workloads.attention(*(upload(session, x) for x in (q * sharpness, k, v)), heads=heads)
    expected = softmax_attention(q * sharpness, k, v, heads)
    assert relative_error(result.read(), expected) < (3e-3 if sharpness == 1 else 2e-2)


def test_bad_operands_are_named(session):
    x, square, row = (upload(session, integers(*shape)) for shape in [(40, 96), (96, 96), (96,)])
    for call, error, text in [
        (lambda: upload(session, np.ones((2, 2, 2))), ValueError, "a matrix or a vector"),
        (lambda: upload(session, [1], "float16"), ValueError, "format must be one of"),
        (lambda: workloads.matmul(x, x), ValueError, "cannot multiply"),
        (lambda: workloads.matmul(x, row), ValueError, r"give \(M, K\) and \(K, N\)"),
        (lambda: workloads.matmul(x, square, square), ValueError, r"must be \(40, 96\) or \(96,\)"),
        (lambda: workloads.matmul(x, square, fidelity="Hi"), ValueError, "LoFi, HiFi2"),
        (lambda: workloads.swiglu(x, np.ones((40, 96))), TypeError, "up is a ndarray.*upload"),
        (lambda: workloads.rms_norm(x, x), ValueError, r"\(M, N\) and \(N,\)"),
        (lambda: workloads.attention(x, x, x, heads=2), ValueError, "multiple of 32"),
        (lambda: workloads.attention(x, x, x, heads=0), ValueError, "0 heads"),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_the_block_matches_numpy_and_a_cheaper_format_is_faster_but_coarser(session):
    w = workloads.BlockWeights.random(width=128, heads=2, hidden=200)
    x = normal(8, 100, 128)

    def norm(rows, weight):
        return rows / np.sqrt((rows**2).mean(1, keepdims=True) + 1e-5) * weight

    h = norm(x, w.attention_norm)
    y = x + softmax_attention(h @ w.query, h @ w.key, h @ w.value, w.heads) @ w.output
    h = norm(y, w.feed_forward_norm)
    expected = y + (h @ w.gate / (1 + np.exp(-h @ w.gate)) * (h @ w.up)) @ w.down

    fine = workloads.transformer_block(session, x, w)
    coarse = workloads.transformer_block(session, x, w, format="bfp8_b", fidelity="LoFi")
    for report in fine, coarse:
        assert report.steps[-1].error == pytest.approx(
            relative_error(report.output, expected), 0.01
        )
    assert fine.steps[-1].error < 0.01 < coarse.steps[-1].error < 0.15
    assert coarse.microseconds < fine.microseconds


def test_the_block_runs_from_the_command_line():
    command = [
        sys.executable,
        "-m",
        "sunfleck.workloads",
        "--tokens=40",
        "--width=64",
        "--hidden=32",
    ]
    done = subprocess.run([*command, "--heads=2"], capture_output=True, text=True, check=True)
    assert "attention" in done.stdout and "whole block" in done.stdout
    refused = subprocess.run([*command, "--heads=3"], capture_output=True, text=True, check=False)
    assert refused.returncode == 1 and "3 heads" in refused.stderr
