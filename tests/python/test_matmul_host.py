"""sunfleck.matmul on the host, against NumPy in float64. tests/cpp/gemm has the exact tests."""

import os
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from foreign_arrays import Foreign
from sunfleck._matmul import matmul, time_matmul

FLOATS = [np.float32, ml_dtypes.bfloat16, np.float16]
DTYPES = [*FLOATS, np.int8]
# One for each policy and for the split of K, large enough to be shared among threads.
SHAPES = [
    (1, 5000, 700),
    (900, 3, 4200),
    (130, 200, 250),
    (17, 2100, 300),
    (300, 600, 1100),
    (700, 40, 2200),
    (3100, 70, 40),
    (20, 520, 530),
    (33, 35, 17000),
]


def random_array(rng, shape, dtype):
    if dtype is np.int8:
        return rng.integers(-128, 128, shape, np.int8)
    return rng.standard_normal(shape, np.float32).astype(dtype)


def rearranged(rng, array):
    """The same values, in a random order of dimensions, with random gaps and directions."""
    order = rng.permutation(array.ndim)
    steps = rng.choice([1, 1, 1, 1, 2, -1], array.ndim)
    sizes = [array.shape[i] * abs(steps[i]) + rng.integers(3) for i in order]
    whole = np.full(sizes, 99, array.dtype).transpose(np.argsort(order))
    view = whole[(..., *(slice(None, None, step) for step in steps))]
    view = view[(..., *map(slice, array.shape))]
    view[...] = array
    return view


def assert_product(result, a, b):
    x, y = a.astype(np.float64), b.astype(np.float64)
    expected = x @ y
    assert result.shape == expected.shape
    if a.dtype == np.int8:
        assert result.dtype == np.int32
        assert np.array_equal(result, expected)
    else:
        assert result.dtype == np.float32
        assert (abs(result - expected) <= 1e-6 * (abs(x) @ abs(y))).all()


def run_python(source, **environment):
    preamble = "import os, numpy as np\nfrom sunfleck._matmul import matmul\n"
    command = [sys.executable, "-c", preamble + textwrap.dedent(source)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("dtype", DTYPES)
def test_ragged_empty_and_strided_shapes(dtype):
    rng = np.random.default_rng(1)
    for _ in range(150):
        m, n, k = (int(rng.integers(rng.choice([3, 8, 80, 330]))) for _ in range(3))
        a, b = (rearranged(rng, random_array(rng, s, dtype)) for s in ((m, k), (k, n)))
        result = matmul(a, b)
        assert_product(result, a, b)
        out = rearranged(rng, np.zeros_like(result))
        assert matmul(a, b, out=out) is out
        assert_product(out, a, b)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_path_gives_the_same_bits_on_any_number_of_threads(dtype):
    rng = np.random.default_rng(2)
    for m, n, k in SHAPES:
        a, b = random_array(rng, (m, k), dtype), random_array(rng, (k, n), dtype)
        for x, y in ((a, b), (a, b.copy("F")), (a.copy("F"), b)):
            alone = matmul(x, y, threads=1)
            assert_product(alone, a, b)
            for threads in (2, 7):
                assert matmul(x, y, threads=threads).tobytes() == alone.tobytes()


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_the_slower_instruction_sets(isa):
    if isa == "avx2" and " avx2 " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no AVX2")
    run_python(
        f"""
        import runpy, sys
        sys.path.append({str(Path(__file__).parent)!r})
        tests = runpy.run_path({__file__!r})
        for dtype in tests["DTYPES"]:
            tests["test_ragged_empty_and_strided_shapes"](dtype)
        tests["test_every_path_gives_the_same_bits_on_any_number_of_threads"](np.float32)
        """,
        SUNFLECK_ISA=isa,
        OPENBLAS_NUM_THREADS="1",
    )


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_and_infinity_go_where_numpy_puts_them(dtype):
    rng = np.random.default_rng(3)
    for m, n, k in [(3, 70, 33), (13, 67, 301), (270, 67, 35)]:
        a, b = random_array(rng, (m, k), dtype), random_array(rng, (k, n), dtype)
        a[0, -1], a[1, 0], b[0, 0], b[-1, -1], b[0, 5] = np.inf, 0, np.inf, -np.inf, np.nan
        with np.errstate(invalid="ignore"):
            expected = np.einsum("ik,kj", a.astype(np.float64), b.astype(np.float64))
        np.testing.assert_allclose(matmul(a, b), expected, atol=1e-3)


def test_int8_is_exact_up_to_the_limit_of_int32():
    k = 2**17 - 1
    for m in (1, 7):
        a = np.full((m, k), -128, np.int8)
        b = np.tile(np.array([-128, 127], np.int8), (k, 4))
        assert matmul(a, b).tolist() == [[128 * 128 * k, -128 * 127 * k] * 4] * m


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((5,), (5, 7)),
        ((3, 5), (5,)),
        ((5,), (2, 5, 7)),
        ((4, 2, 3, 5), (5,)),
        ((4, 9, 5), (5, 7)),
        ((4, 1, 5), (5, 7)),
        ((9, 5), (4, 5, 7)),
        ((2, 1, 9, 5), (3, 5, 7)),
        ((0, 9, 5), (1, 5, 7)),
        ((2, 9, 0), (0, 7)),
        ((70, 30, 40), (70, 40, 50)),
        ((2, 130, 140), (2, 140, 150)),
    ],
)
def test_vectors_and_batches_follow_numpy(left, right):
    rng = np.random.default_rng(4)
    a, b = random_array(rng, left, np.int8), random_array(rng, right, np.int8)
    assert_product(matmul(a, b, threads=3), a, b)
    out = rearranged(rng, np.zeros_like(matmul(a, b)))
    matmul(rearranged(rng, a), rearranged(rng, b), out=out)
    assert_product(out, a, b)


def test_broadcast_unaligned_and_byte_swapped_inputs():
    a = random_array(np.random.default_rng(5), (9, 9), np.float32)
    unaligned = np.zeros(a.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(a.shape)
    unaligned[...] = a
    for x in (np.broadcast_to(a[0], a.shape), unaligned, a.astype(">f4")):
        assert_product(matmul(x, x), x, x)


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize(
    "shape", [(2, 70, 9), (70, 2, 40), (2, 23, 67, 31), (9, 11, 9000), (3, 5, 0)]
)
def test_bias_and_scales(dtype, shape):
    *batch, m, n, k = shape
    rng = np.random.default_rng(6)
    a, b = (rng.integers(-4, 5, s).astype(dtype) for s in ((*batch, m, k), (k, n)))
    product = a.astype(np.float64) @ b.astype(np.float64)
    bias = rng.integers(-99, 99, n)
    scale, token = (2.0 ** rng.integers(-2, 3, s) for s in (n, (*batch, m)))
    assert np.array_equal(matmul(a, b, bias=bias), product + bias)
    assert np.array_equal(matmul(a, b, scale=0.5), product / 2)
    out = np.empty(product.shape, np.float32, order="F")
    matmul(a, b, bias=bias + 0.5, scale=scale, per_token_scale=token, out=out)
    assert np.array_equal(out, product * scale * token[..., None] + bias + 0.5)


@pytest.mark.parametrize("ends", [[0, 3, 3, 140, 141], list(range(0, 400, 9)), [0]])
def test_groups(ends):
    rng = np.random.default_rng(7)
    a = random_array(rng, (ends[-1], 90), np.int8)
    b = random_array(rng, (len(ends), 90, 100), np.int8)
    bias = rng.integers(-99, 99, (len(ends), 100))
    parts = np.split(a.astype(np.int64), ends[:-1])
    expected = np.concatenate([part @ b[i] + bias[i] for i, part in enumerate(parts)])
    assert np.array_equal(matmul(a, b, bias=bias, group_list=np.array(ends)), expected)
    token = 2.0 ** rng.integers(-2, 3, ends[-1])
    scaled = matmul(a, b, per_token_scale=token, group_list=ends)
    assert np.array_equal(scaled, matmul(a, b, group_list=ends) * token[:, None])


@pytest.mark.parametrize("size", [3, 300])
def test_out_may_overlap_any_input(size):
    original = np.random.default_rng(8).integers(-9, 9, (size + 1, size)).astype(np.float32)
    for choose in (lambda x: x[:-1], lambda x: x[1:], lambda x: x[:0:-1].T):
        x = original.copy()
        matmul(x[:-1], x[1:], bias=x[0], out=choose(x))
        assert np.array_equal(choose(x), original[:-1] @ original[1:] + original[0])
    x = original.copy()
    matmul(original[1:], original[1:], bias=x[1], out=x[1:])
    assert np.array_equal(x[1:], original[1:] @ original[1:] + original[1])


@pytest.mark.parametrize("dtype", DTYPES)
def test_dlpack(dtype):
    a = random_array(np.random.default_rng(9), (20, 30), dtype)
    out = Foreign(np.zeros_like(matmul(a, a.T)))
    assert matmul(Foreign(a), Foreign(a.T), out=out) is out
    assert_product(out.array, a, a.T)
    biased = matmul(a.T, a, bias=Foreign(a[0]))
    assert np.array_equal(biased, matmul(a.T, a, bias=a[0]))


def test_dlpack_that_is_read_only_or_unreadable():
    class Fixed(Foreign):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

    fixed = Fixed(np.broadcast_to(np.float32(1), (3, 3)))
    with pytest.raises(TypeError, match="a cannot be read through DLPack"):
        matmul(Foreign(fixed.array), fixed.array)
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":  # The first to export a read-only array.
        assert (matmul(fixed, fixed) == 3).all()
        with pytest.raises(ValueError, match="read-only"):
            matmul(fixed.array, fixed.array, out=fixed)


def test_views_are_not_copied_and_scratch_does_not_grow_with_the_problem():
    growth = run_python("""
        import resource
        a, out = np.ones((8000, 4000), np.float16), np.ones((4000, 4000), np.float32)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        matmul(a[:600].T, a[1:1201:2], out=out, threads=2)
        matmul(a[:100, :], a[::2].T, out=out[:100], threads=2)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """)
    assert int(growth) < 12 * 1024  # KiB; a copy of a[::2] or of out would take 31 or 61 MiB


def test_several_threads_may_call_at_once():
    rng = np.random.default_rng(10)
    inputs = [random_array(rng, (150 + i, 140), np.float32) for i in range(8)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda a: matmul(a, a.T, threads=3), inputs * 10))
    for a, result in zip(inputs * 10, results, strict=True):
        assert np.array_equal(result, matmul(a, a.T, threads=1))


def test_python_runs_while_a_product_is_half_done():
    a = np.ones((1500, 1500), np.float32)
    for _ in range(50):
        out = np.zeros_like(a)
        worker = threading.Thread(target=matmul, args=(a, a), kwargs={"out": out, "threads": 1})
        worker.start()
        seen = False
        while worker.is_alive() and not seen:
            seen = out[0, 0] != 0 and out[-1, -1] != len(a)
            time.sleep(0.001)
        worker.join()
        if seen:
            return
    pytest.fail("the GIL was held")


# How a square is shared out depends on the cache. This product has a tile for each thread anywhere.
MANY_TILES = "\n        a, b = np.ones((300, 40), np.float32), np.ones((40, 4000), np.float32)"


def test_a_child_forked_in_the_middle_of_a_product_has_its_own_threads():
    run_python(f"""{MANY_TILES}
        import threading
        def keep_busy():
            while not done:
                matmul(a, b, threads=3)
        done = False
        busy = threading.Thread(target=keep_busy)
        busy.start()
        statuses = []
        for _ in range(10):
            if (child := os.fork()) == 0:
                right = (matmul(a, b, threads=3) == 40).all()
                os._exit(0 if right and len(os.listdir("/proc/self/task")) == 3 else 1)
            statuses.append(os.waitpid(child, 0)[1])
        done = True
        assert statuses == [0] * 10, statuses
    """)


def test_the_environment_sets_the_threads_and_no_compiler_is_needed():
    source = f"""{MANY_TILES}
        before = len(os.listdir("/proc/self/task"))
        matmul(a, b)
        print(len(os.listdir("/proc/self/task")) - before)
    """
    assert int(run_python(source, SUNFLECK_THREADS="5", PATH="", CXX="")) == 4


F = np.ones((3, 3), np.float32)
BYTES = F.astype(np.int8)
STACK = np.ones((2, 3, 3), np.float32)


@pytest.mark.parametrize(
    ("error", "message", "a", "b", "keywords"),
    [
        (ValueError, r"\(3, 3\).*\(2, 3\).*3 columns.*2 rows", F, F[:2], {}),
        (ValueError, "at least one dimension", F, np.float32(1), {}),
        (ValueError, "leading dimensions", STACK, np.ones((4, 3, 3), np.float32), {}),
        (ValueError, "9 dimensions", F.reshape(*[1] * 7, 3, 3), F, {}),
        (ValueError, "no side may exceed", np.broadcast_to(F[0], (2**31, 3)), F, {}),
        (TypeError, "a is float64.*convert", F.astype(float), F, {}),
        (TypeError, "b is uint8", BYTES, F.astype(np.uint8), {}),
        (TypeError, "b is object", F, None, {}),
        (TypeError, "a is float32 and b is float16", F, F.astype(np.float16), {}),
        (TypeError, "a is int32", F.astype(np.int32), F.astype(np.int32), {}),
        (ValueError, r"out has shape \(2, 3\)", F, F, {"out": F[:2].copy()}),
        (TypeError, "out must be int32", BYTES, BYTES, {"out": F.copy()}),
        (TypeError, "out is float64", F, F, {"out": F.astype(float)}),
        (TypeError, "out must be a NumPy", F, F, {"out": []}),
        (ValueError, "read-only", F, F, {"out": np.broadcast_to(F, (3, 3))}),
        (ValueError, "one place", F, F, {"out": as_strided(F.copy(), strides=(4, 4))}),
        (ValueError, r"bias has shape \(2,\), but needs \(3,\)", F, F, {"bias": [1, 2]}),
        (ValueError, r"scale has shape \(3, 3\)", F, F, {"scale": F}),
        (TypeError, "real numbers", F, F, {"scale": "big"}),
        (TypeError, "give integers", BYTES, BYTES, {"bias": F[0]}),
        (ValueError, "do not fit int32", BYTES, BYTES, {"bias": [2**31] * 3}),
        (ValueError, r"\(1, k, n\)", F, STACK, {"group_list": [3]}),
        (ValueError, "must rise", F, STACK, {"group_list": [4, 3]}),
        (ValueError, "must rise", F, STACK, {"group_list": [1, 2**70]}),
        (TypeError, "whole numbers", F, STACK, {"group_list": [1.0, 3.0]}),
        (ValueError, "threads must be from 1", F, F, {"threads": 0}),
        (TypeError, "threads must be a whole", F, F, {"threads": 1.5}),
        (TypeError, "takes no policy=", F, F, {"policy": "pingpong"}),
        (ValueError, "arch must be", F, F, {"arch": "gpu"}),
    ],
)
def test_mistakes_are_named(error, message, a, b, keywords):
    with pytest.raises(error, match=message):
        matmul(a, b, **keywords)


def test_a_bad_thread_setting_is_named(monkeypatch):
    monkeypatch.setenv("SUNFLECK_THREADS", "2x")
    with pytest.raises(ValueError, match=r"SUNFLECK_THREADS.*'2x'"):
        matmul(F, F)


def test_the_host_has_no_modelled_time():
    with pytest.raises(ValueError, match="no modelled time"):
        time_matmul(F, F, arch="host")
