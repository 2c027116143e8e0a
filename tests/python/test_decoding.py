"""What a decoder needs: products of few rows, attention from the last positions, and a cache."""

import numpy as np
import pytest

import komorebi as km
from sunfleck import workloads
from sunfleck.workloads import KVCache, upload
from support import only_on_x86
from workload_support import integers, normal, relative_error, softmax_attention


@pytest.fixture
def session():
    findings = []
    with km.Session(log=findings.append) as opened:
        yield opened
    assert findings == []


def unfilled(session, shape, format="bfloat16"):
    """For card times, which do not depend on the values."""
    return workloads.Matrix(session, session.empty(shape, format, "tile"), shape)


def check_product(session, m, k, n, format="bfloat16"):
    a, b, bias = integers(m, k), integers(k, n), integers(n)
    operands = upload(session, a), upload(session, b, format), upload(session, bias, "float32")
    np.testing.assert_array_equal(workloads.matmul(*operands, format="float32"), a @ b + bias)


def check_attention(session, queries, keys, heads, width, sharpness=1):
    q, k, v = normal(keys, 3, keys, heads * width)
    q = q[-queries:] * sharpness
    result = workloads.attention(*(upload(session, x) for x in (q, k, v)), heads=heads).read()
    expected = softmax_attention(q, k, v, heads)
    # By rows, so that one key too many or too few for a single query shows.
    worst = max(map(relative_error, result, expected))
    assert worst < (5e-3 if sharpness == 1 else 6e-2), (queries, keys, heads, width)


def check_appends(session, counts, width, format):
    cache, stored, earlier = KVCache(session, sum(counts), width, format), [], []
    storage = cache._values.tensor
    storage.write(np.full(storage.shape, 7))  # As memory that has been used before.
    for seed, count in enumerate(counts):
        k, v = (upload(session, x, format) for x in normal(seed, 2, count, width))
        assert cache.append(k, v) > 0
        stored.append([k.read(), v.read()])
        earlier.append((cache.keys, cache.values))
        padding = storage.read()[len(cache) : -(-len(cache) // 32) * 32]
        assert not padding.any()
    expected = np.concatenate(stored, 1)
    for length, matrices in zip(np.cumsum(counts), earlier, strict=True):
        np.testing.assert_array_equal(matrices, expected[:, :length])
    assert len(cache) == sum(counts)


@pytest.mark.slow
def test_products_of_few_rows_are_exact_for_random_shapes(session):
    rng = np.random.default_rng(1)
    for format in ["bfloat16", "bfp8_b"] * 4:
        m, k, n = np.exp(rng.uniform([0, 0, 5], [6, 6, 8.5])).astype(int)
        check_product(session, m, k, n, format)


@pytest.mark.parametrize(
    ("m", "k", "n", "format", "least"),
    [
        (1, 768, 6144, "bfp8_b", 230),
        (64, 768, 3072, "bfloat16", 230),
        (1, 3072, 768, "bfloat16", 230),
        (1, 16384, 64, "bfloat16", 75),
    ],
)
def test_the_weights_of_a_decoding_step_arrive_at_many_gigabytes_a_second(m, k, n, format, least):
    with km.Session(numerics="fast") as session:
        weights = unfilled(session, (k, n), format)
        product = workloads.matmul(unfilled(session, (m, k)), weights, fidelity="HiFi2")
    assert least < weights.tensor.nbytes / product.microseconds / 1000 < 512


# A ragged offset; one on a tile's edge; one just before it; parts of ragged rows; parts of several
# chunks; more jobs than cores; scores too large for exp alone.
@pytest.mark.parametrize(
    "case",
    [
        (1, 40, 2, 64),
        (33, 97, 1, 32),
        (32, 127, 1, 32),
        (70, 700, 1, 32),
        (1, 1500, 1, 32),
        (70, 75, 41, 32),
        (5, 700, 1, 96, 32),
    ],
)
def test_queries_are_the_last_positions(session, case):
    check_attention(session, *case)


@pytest.mark.parametrize("cases", [8, pytest.param(200, marks=pytest.mark.soak)])
def test_attention_at_random_offsets(session, cases):
    rng = np.random.default_rng(cases)
    for _ in range(cases):
        queries, earlier = np.exp(rng.uniform(0, [4.5, 7.5])).astype(int)
        check_attention(session, queries, queries + earlier, *rng.integers(1, 4, 2) * [1, 32])


@pytest.mark.parametrize(("format", "error"), [("float32", 2e-3), ("bfp8_b", 2e-2)])
@pytest.mark.slow
def test_parts_are_merged_in_other_formats(session, format, error):
    q, k, v = (upload(session, x, format) for x in (normal(1, 3, 64), *normal(2, 2, 600, 64)))
    expected = softmax_attention(q.read(), k.read(), v.read(), 2)
    assert relative_error(workloads.attention(q, k, v, heads=2).read(), expected) < error


def test_one_querys_keys_are_shared_among_the_cores():
    with km.Session(numerics="fast") as session:
        q = unfilled(session, (1, 128))
        short, long = (
            workloads.attention(q, keys, keys, heads=2).microseconds
            for keys in (unfilled(session, (count, 128)) for count in (512, 8 * 512))
        )
    assert short < long < 3 * short


@pytest.mark.parametrize(
    "format",
    [
        "bfloat16",
        "bfp8_b",
        *(pytest.param(f, marks=pytest.mark.slow) for f in ("bfp4_b", "float32")),
    ],
)
def test_appends_keep_every_bit(session, format):
    counts = [32, 1, 14, 2, 70, 9, 33, *np.random.default_rng(len(format)).integers(1, 50, 2)]
    check_appends(session, counts, 70, format)


def test_an_append_of_more_tiles_than_cores(session):
    check_appends(session, [5, 300], 600, "bfloat16")


def test_an_append_takes_no_longer_in_a_long_cache(session):
    token, prompt = upload(session, normal(0, 1, 64)), unfilled(session, (3199, 64))
    cache = KVCache(session, 4000, 64)
    cache.append(token, token)
    early = cache.append(token, token)
    cache.append(prompt, prompt)
    assert cache.append(token, token) == pytest.approx(early, rel=0.2)


def test_mistakes_are_named_and_leave_the_cache_as_it_was(session):
    one, three, wide = (upload(session, integers(*shape)) for shape in [(1, 32), (3, 32), (1, 64)])
    coarse = upload(session, integers(1, 32), "bfp8_b")
    cache = KVCache(session, 4, 32)
    cache.append(three, three)
    for call, error, text in [
        (lambda: cache.append(three, three), ValueError, r"3 \+ 3 positions do not fit .* 4; make"),
        (lambda: cache.append(one, three), ValueError, r"shape \(positions, 32\)"),
        (lambda: cache.append(wide, wide), ValueError, r"shape \(positions, 32\)"),
        (lambda: cache.append(one, coarse), ValueError, "give format='bfloat16'"),
        (lambda: cache.append(one, one.read()), TypeError, "v is a ndarray.*upload"),
        (lambda: KVCache(session, 4, 32).keys, ValueError, "it is empty"),
        (lambda: KVCache(session, 0, 32), ValueError, "1 or more"),
        (lambda: KVCache(session, 4.5, 32), TypeError, "capacity must be a whole number"),
        (lambda: workloads.attention(three, one, one, heads=1), ValueError, "3 queries cannot"),
        (lambda: workloads.attention(one, three, one, heads=1), ValueError, "k and v of one shape"),
        (lambda: workloads.attention(wide, one, one, heads=1), ValueError, "one width"),
    ]:
        with pytest.raises(error, match=text):
            call()
    larger = KVCache(session, 8, 32)
    larger.append(cache.keys, cache.values)
    np.testing.assert_array_equal(larger.keys, three)


@only_on_x86
@pytest.mark.slow
@pytest.mark.parametrize("schedule", [None, 1])
def test_the_kernels_are_clean(schedule):
    findings = []
    with km.Session(check=True, schedule=schedule, log=findings.append) as session:
        for shape in (3, 70, 790), (200, 450, 900), (40, 8300, 70):
            check_product(session, *shape)
        check_attention(session, 40, 650, 2, 64)
        check_appends(session, [3, 1, 60, 40], 70, "bfp8_b")
        cache = KVCache(session, 100, 32)
        for count in 33, 1:
            x = upload(session, normal(count, count, 32))
            cache.append(x, x)
            workloads.attention(x, cache.keys, cache.values, heads=1)
    assert findings == []
