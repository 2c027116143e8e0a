"""`matmul` on the software Atlas A2 against NumPy.

Each combination of policy, type and order is a build, so the quick cases cover each of them once
and try many shapes. Small whole numbers make every sum exact, in any order.
"""

import itertools

import ml_dtypes
import numpy as np
import pytest

from sunfleck import matmul, time_matmul

BFLOAT16 = ml_dtypes.bfloat16
DTYPES = [np.float16, BFLOAT16, np.float32, np.int8]
POLICIES = ["pingpong", "preload", "preload_async", "full_load_a", "split_k", "stream_k"]
SMALL_TILES = {"l1_tile": (32, 64, 128), "l0_tile": (32, 64, 64)}
EDGES = [(1, 1, 1), (0, 5, 3), (5, 0, 3), (33, 65, 0), (0, 0, 0), (32, 64, 128), (1, 70, 300)]


def atlas(a, b, **options):
    return matmul(a, b, arch="atlas_a2", **options)


def operand(rng, shape, dtype, order="C"):
    low, high = (-128, 128) if dtype == np.int8 else (-8, 9)
    return np.asarray(rng.integers(low, high, shape).astype(dtype), order=order)


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def pruned(rng, b):
    """Keeps at most two of every four along K."""
    k, n = b.shape
    ranks = rng.random((-(-k // 4), 4, n)).argsort(axis=1).reshape(-(-k // 4) * 4, n)
    return np.where(ranks[:k] < 2, b, 0).astype(b.dtype)


def check_shapes(capfd, policy, dtype, orders, with_bias, edges=EDGES, **options):
    rng = np.random.default_rng(5)
    ragged = [tuple(rng.integers(2, high) for high in (150, 200, 600)) for _ in range(8)]
    for m, n, k in edges + ragged:
        a, b = operand(rng, (m, k), dtype, orders[0]), operand(rng, (k, n), dtype, orders[1])
        b = pruned(rng, b) if policy == "sparse" else b
        bias = rng.integers(-99, 99, n) if with_bias else None
        cores = rng.integers(1, 25)
        c = atlas(a, b, policy=policy, bias=bias, cores=cores, **{**SMALL_TILES, **options})
        assert c.dtype == (np.int32 if dtype == np.int8 else np.float32)
        expected = exact(a, b) + (bias if with_bias else 0)
        np.testing.assert_array_equal(c, expected, err_msg=f"{m} x {n} x {k} on {cores} cores")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("policy", "dtype", "orders", "with_bias", "options"),
    [
        ("pingpong", np.float16, "CC", False, {}),
        ("pingpong", np.int8, "FC", True, {"stages": 1}),
        ("preload", np.float32, "FC", True, {}),
        ("preload_async", BFLOAT16, "FF", True, {"stages": 3, "unit_flag": False}),
        ("full_load_a", np.int8, "CF", False, {"swizzle": (1, 1)}),
        ("split_k", np.float32, "CF", True, {}),
        ("stream_k", np.float16, "CF", True, {}),
        ("sparse", np.int8, "CF", True, {}),
    ],
)
def test_policies_match_numpy(capfd, policy, dtype, orders, with_bias, options):
    check_shapes(capfd, policy, dtype, orders, with_bias, **options)


@pytest.mark.slow
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize(("policy", "dtype"), list(itertools.product(POLICIES, DTYPES)))
def test_every_policy_type_and_order(capfd, policy, dtype, orders):
    check_shapes(capfd, policy, dtype, orders, orders[0] == orders[1])


@pytest.mark.slow
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_float_tiles_that_end_inside_a_fractal(capfd, orders):
    depth = 8 if orders[0] == "C" else 16
    tiles = {"l1_tile": (24, 40, 3 * depth), "l0_tile": (24, 40, depth)}
    check_shapes(capfd, "pingpong", np.float32, orders, True, **tiles)


def test_b_in_a_fractal_format(capfd):
    check_shapes(capfd, "preload", np.float16, "CC", False, b_format="zN")


def test_scales_are_applied_in_float(capfd):
    rng = np.random.default_rng(6)
    for m, n, k, cores in [(1, 1, 1, 1), (200, 300, 130, 2), (65, 7, 0, 20), (0, 4, 4, 3)]:
        a, b = operand(rng, (m, k), np.int8), operand(rng, (k, n), np.int8)
        scale, bias = rng.random((2, n), np.float32) / 9
        per_token = rng.random(m, np.float32) / 9
        options = {"policy": "preload_async", "cores": cores, "out_dtype": np.float16}
        options.update(SMALL_TILES, scale=scale)
        scaled = exact(a, b).astype(np.float32) * scale
        np.testing.assert_array_equal(atlas(a, b, **options), scaled.astype(np.float16))
        d = atlas(a, b, per_token_scale=per_token, bias=bias, **options)
        np.testing.assert_array_equal(d, (scaled * per_token[:, None] + bias).astype(np.float16))
    assert capfd.readouterr().err == ""


def test_batches_views_and_vectors():
    rng = np.random.default_rng(7)
    a, b = operand(rng, (2, 3, 40, 150), np.float16), operand(rng, (3, 150, 70), np.float16)
    wide = operand(rng, (3, 70000), np.float16)
    for left, right in [
        (a, b),
        (a, b[0]),
        (a[:0], b),
        (a[0, 0, 3:, 5:100], b[0, 5:100, 1:]),
        (a[0, 0, ::-1, ::2], b[0, ::2, ::-3]),
        (a[0, 0, 0], b),
        (wide[:, :150], b[0]),
    ]:
        np.testing.assert_array_equal(atlas(left, right, **SMALL_TILES), exact(left, right))


def test_out_may_be_strided_or_an_input():
    rng = np.random.default_rng(8)
    a, b = operand(rng, (70, 70), np.float16), operand(rng, (70, 70), np.float16)
    expected = exact(a, b).astype(np.float16)
    frame = np.zeros((80, 150), np.float16)
    atlas(a, b, out=frame[5:75, 3:143:2], **SMALL_TILES)
    np.testing.assert_array_equal(frame[5:75, 3:143:2], expected)
    assert np.count_nonzero(frame) == np.count_nonzero(expected)
    assert atlas(a, b, out=a, **SMALL_TILES) is a
    np.testing.assert_array_equal(a, expected)


def test_groups():
    rng = np.random.default_rng(9)
    ends = [0, 45, 45, 46, 130]
    a, b = operand(rng, (130, 140), np.float16), operand(rng, (5, 140, 70), np.float16)
    c = atlas(a, b, group_list=ends, policy="preload", cores=3, **SMALL_TILES)
    for group, (begin, end) in enumerate(itertools.pairwise([0, *ends])):
        np.testing.assert_array_equal(c[begin:end], exact(a[begin:end], b[group]))


def test_defaults_give_real_numbers_within_rounding():
    rng = np.random.default_rng(10)
    a, b = (rng.standard_normal(shape).astype(np.float16) for shape in [(300, 700), (700, 500)])
    a[7, 3], b[5, 9] = np.inf, np.nan
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(atlas(a, b), exact(a, b), rtol=1e-5, atol=1e-3)


def test_results_and_times_do_not_depend_on_threads():
    rng = np.random.default_rng(11)
    a = rng.standard_normal((150, 3000)).astype(np.float16)
    b = rng.standard_normal((200, 3000)).astype(np.float16).T
    options = {"policy": "stream_k", "bias": np.ones(200), "cores": 7, **SMALL_TILES}
    one, many = (time_matmul(a, b, threads=threads, **options) for threads in (1, 5))
    np.testing.assert_array_equal(one.output, many.output)
    assert (one.microseconds, one.busy) == (many.microseconds, many.busy)
    assert time_matmul(a, b, arithmetic=False, **options).microseconds == one.microseconds


def test_report_and_timeline_agree():
    a, b = np.ones((256, 2048), np.float16), np.ones((2048, 256), np.float16)
    report = time_matmul(a, b, cores=2, timeline_limit=10**5)
    ideal = 128 * 256 * 2048 / 16**3 / 1800
    assert (
        ideal < report.busy["M"] < 1.15 * ideal < report.core_microseconds[0] < report.microseconds
    )
    assert report.traffic["read"] == a.nbytes + 2 * b.nbytes
    assert report.traffic["read_from_l2"] == b.nbytes
    assert f"{report.microseconds:.1f} us" in str(report)
    for pipe in ["M", "MTE1", "MTE2", "FIX"]:
        spans = [s for s in report.timeline if s.pipe == pipe]
        spans = [s for s in spans if not s.waits or (pipe, s.name) == ("FIX", "unit flag")]
        assert sum(s.end - s.start for s in spans) / 2 == pytest.approx(report.busy[pipe])
    wait = next(s for s in report.timeline if s.name.startswith("WaitFlag MTE2_MTE1"))
    with open(wait.file) as source:
        assert "WaitFlag<Event::MTE2_MTE1>" in source.readlines()[wait.line - 1]
    short = time_matmul(a, b, cores=2, timeline_limit=10)
    assert (len(short.timeline), short.timeline_left_out) == (10, len(report.timeline) - 10)


def test_two_stages_beat_one():
    a = np.ones((1024, 1024), np.float16)
    one, two = (time_matmul(a, a, stages=stages, arithmetic=False) for stages in (1, 2))
    assert two.microseconds < 0.8 * one.microseconds


HALF = np.ones((8, 8), np.float16)
BYTES = np.ones((8, 8), np.int8)


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (HALF, HALF, {"l1_tile": (128, 256, 512)}, r"786432 bytes of L1 .* has 524288"),
        (HALF, HALF, {"l0_tile": (256, 128, 128)}, r"131072 bytes of L0A .* has 65536"),
        (HALF, HALF, {"l0_tile": (128, 256, 128)}, r"131072 bytes of L0B .* has 65536"),
        (HALF, HALF, {"l1_tile": (256, 256, 64)}, r"262144 bytes of L0C .* has 131072"),
        (
            HALF,
            HALF,
            {"l1_tile": (16, 512, 64), "bias": np.ones(8)},
            "2048 bytes of the bias table",
        ),
        (HALF, HALF, {"l1_tile": (64, 64, 64), "l0_tile": (32, 64, 64)}, "the M and N of l1_tile"),
        (BYTES, BYTES, {"l1_tile": (16, 64, 64)}, "M must be a multiple of 32"),
        (HALF, HALF, {"l1_tile": (64, 64, 10**30)}, "K must be a multiple of 16"),
        (HALF, HALF, {"l1_tile": (64, 64)}, "three whole numbers"),
        (HALF, HALF[:5], {}, r"\(8, 8\).*\(5, 8\)"),
        (HALF, BYTES, {}, "a is float16 and b is int8"),
        (HALF.astype(float), HALF, {}, "a is float64"),
        (HALF, HALF, {"bias": np.ones(3)}, r"bias has shape \(3,\)"),
        (BYTES, BYTES, {"bias": np.ones(8)}, "bias is float64"),
        (HALF, HALF, {"out_dtype": np.int8}, "out_dtype is int8"),
        (HALF, HALF, {"policy": "fast"}, "no policy 'fast'; choose one of 'pingpong'"),
        (HALF, HALF, {"cores": 25}, "1 to 24 cube cores, not 25"),
        (HALF, HALF, {"cores": 24, "chip": "910B4"}, "1 to 20 cube cores"),
        (HALF, HALF, {"chip": "310"}, "chip is '310'.* must be '910B1'"),
        (HALF, HALF, {"stages": 3, "policy": "preload"}, "stages is 3"),
        (HALF, HALF, {"scale": 2}, "needs int8"),
        (BYTES, BYTES, {"unit_flag": True}, "not for int8"),
        (BYTES, BYTES, {"policy": "sparse"}, r"b\[0:4, 0\] has fewer"),
        (HALF[None].repeat(2, 0), HALF, {"policy": "split_k"}, "one product"),
        (
            np.ones((1, 9000), np.float16),
            np.ones(9000, np.float16),
            {"policy": "full_load_a"},
            "half of L1",
        ),
    ],
)
def test_mistakes_are_named(a, b, options, message):
    with pytest.raises(ValueError, match=message):
        atlas(a, b, **options)


def test_a_misspelt_keyword_gets_a_hint():
    with pytest.raises(TypeError, match="did you mean l1_tile="):
        atlas(HALF, HALF, l1tile=(16, 16, 16))
