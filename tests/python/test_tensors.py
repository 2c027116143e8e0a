import gc

import ml_dtypes
import numpy as np
import pytest

import komorebi as km
import support

DTYPES = ["bfloat16", "float16", "float32", "int32", "uint32", "uint16", "uint8"]


def stored(values, dtype):
    return (
        values.astype(np.float32).astype(ml_dtypes.bfloat16)
        if dtype == "bfloat16"
        else values.astype(dtype)
    )


def as_tiles(matrices):
    rows, columns = matrices.shape[-2:]
    faces = matrices.reshape(-1, rows // 32, 2, 16, columns // 32, 2, 16)
    return faces.transpose(0, 1, 4, 2, 5, 3, 6).reshape(-1, 1024)


@pytest.mark.parametrize("dtype", DTYPES)
def test_pages_and_values_match_numpy(session, dtype):
    random = np.random.default_rng(0)
    for shape in [(1, 1), (32, 64), (33, 31), (2, 3, 40, 70), (300, 1000)]:
        values = (
            random.standard_normal(shape, np.float32)
            if "float" in dtype
            else random.integers(0 if dtype.startswith("u") else -5, 250, shape)
        )
        expected = stored(values, dtype)
        rows = session.tensor(values, dtype)
        assert rows.read_bytes().tobytes() == expected.tobytes()
        assert (rows.pages, rows.aligned_page_bytes % 64) == (values.size // shape[-1], 0)
        np.testing.assert_array_equal(rows.read(), expected.astype(rows.read().dtype))

        padded = np.pad(expected, [(0, 0)] * (len(shape) - 2) + [(0, -n % 32) for n in shape[-2:]])
        tiles = session.tensor(values, dtype, "tile")
        assert tiles.shape == padded.shape
        assert tiles.read_bytes().tobytes() == as_tiles(padded).tobytes()
        np.testing.assert_array_equal(tiles.read(), padded.astype(tiles.read().dtype))


def test_raw_reads_and_writes_work_during_a_run_and_the_others_say_to_stop(session):
    values = np.random.default_rng(1).integers(-9, 9, (64, 96)).astype(np.float32)
    tensor = session.tensor(values, "bfloat16", "tile")
    raw = tensor.read_bytes()
    run = session.load(support.program())
    np.testing.assert_array_equal(session.read_bf16(tensor)[0], values)
    np.testing.assert_array_equal(session.read_tiles_bf16(tensor, 4, 2)[0], values[32:, 32:64])
    assert [(first, len(pages)) for first, pages in session.read_chunks(tensor, 8192)] == [
        (0, 4),
        (4, 2),
    ]
    session.write(tensor, raw[:1], first=5)
    out = np.zeros(4096, np.uint8)
    session.read(tensor, first=4, out=out)
    assert out.tobytes() == raw[[4, 0]].tobytes()
    with pytest.raises(km.KomorebiError, match="not inside"):
        session.read(tensor, first=5, pages=2)
    for call in (
        tensor.read,
        tensor.read_bytes,
        lambda: tensor.write(values),
        lambda: session.tensor(values, "float32"),
        lambda: session.load(support.program()),
    ):
        with pytest.raises(RuntimeError, match="stop the run first"):
            call()
    run.stop()
    np.testing.assert_array_equal(tensor.read()[:32], values[:32])


def test_sharded_tensors_grow_down_from_the_top_of_l1(session):
    values = np.arange(120 * 5).reshape(120, 5)
    first, second = (session.tensor(values, "uint32", shard_grid=session.grid) for _ in range(2))
    assert (first.address, second.address, first.in_dram) == (1572864 - 32, 1572864 - 64, False)
    np.testing.assert_array_equal(second.read(), values)
    with pytest.raises(km.KomorebiError, match="out of L1"):
        session.empty((120, 400_000), "uint32", shard_grid=session.grid)


def test_dram_holds_32_gib_and_comes_back(session):
    huge = session.empty((30 << 10, 1 << 20), "uint8")
    session.write(huge, bytes([7]) * (1 << 20), first=huge.pages - 1)
    assert session.read(huge, first=huge.pages - 1)[0].min() == 7
    for shape in [(3 << 10, 1 << 20), (1 << 40, 1 << 40), (1, 1 << 33)]:
        with pytest.raises(km.KomorebiError, match="out of DRAM"):
            session.empty(shape, "uint8")
    address = huge.address
    del huge
    gc.collect()
    again = session.empty((3 << 10, 1 << 20), "uint8")
    assert again.address == address
    again.free()
    with pytest.raises(km.KomorebiError, match="freed"):
        session.read(again, pages=1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([1], "float64"), "unknown"),
        (([[1]], "bfp2_b", "tile"), "not modelled"),
        (([[1]], "bfp8_b"), "only in the tile layout"),
        (([1], "uint8", "column"), "layout"),
        (([1], "uint8", "tile"), "two dimensions"),
        (([], "uint8"), "an element"),
        ((["a"], "uint8"), "real numbers"),
        (([[1], [2]], "uint32", "row", (3, 1)), "one row for each of 3"),
    ],
)
def test_bad_tensors_are_refused(session, arguments, words):
    with pytest.raises(ValueError, match=words):
        session.tensor(*arguments)


def test_a_write_of_another_shape_changes_nothing(session):
    tensor = session.tensor(np.ones((4, 8)), "float32")
    with pytest.raises(ValueError, match="shape"):
        tensor.write(np.zeros((8, 4)))
    assert tensor.read().all()


def test_formats_match_numpy():
    values = np.random.default_rng(2).standard_normal((64, 96), np.float32)
    bits = km.formats.bf16_bits(values)
    np.testing.assert_array_equal(bits, values.astype(ml_dtypes.bfloat16).view(np.uint16))
    assert km.formats.bf16_bits(-np.nan) == 0x7FC0
    np.testing.assert_array_equal(km.formats.tilize(values), as_tiles(values))
    raw = km.formats.tilize(bits).view(np.uint8)
    np.testing.assert_array_equal(km.dram.untilize_bf16(raw, 64, 96), km.formats.bf16_values(bits))
