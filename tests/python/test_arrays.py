"""Every call with an array, for NumPy, ml_dtypes, DLPack and, if it is installed, PyTorch."""

import dataclasses
import gc
import weakref
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import komorebi as km
import sunfleck
from foreign_arrays import Foreign, in_torch
from komorebi.session.state import wrap
from sunfleck import workloads
from support import only_on_x86, program, python
from thread_support import thread_file, threaded

# Small whole numbers, which every type here holds exactly.
VALUES = np.random.default_rng(0).integers(0, 8, (64, 32)).astype(np.float32)
FLOATS = [np.float32, np.float16, ml_dtypes.bfloat16]
TYPES = [*FLOATS, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, np.float64, np.int64, np.uint8]
equal = np.testing.assert_array_equal


@pytest.fixture(params=[np.asarray, Foreign, in_torch], ids=["numpy", "dlpack", "torch"])
def library(request):
    return request.param


def strided(array):
    """The same values, as a view that is contiguous in no order and begins inside its memory."""
    wide = np.zeros((2 * array.shape[1] + 1, array.shape[0]), array.dtype)
    wide[1::2] = array.T
    return wide[1::2].T


def written(tensor, array):
    tensor.write(array)
    return tensor.read()


def ways_in(session):
    """Each takes an array of VALUES' shape, and gives the values that have arrived."""
    formats = km.formats
    return {
        "tensor": lambda x: session.tensor(x, "bfloat16", "tile").read(),
        "integers": lambda x: session.tensor(x, "uint16").read(),
        "write": lambda x: written(session.empty(VALUES.shape, "float16"), x),
        "upload": lambda x: workloads.upload(session, x).read(),
        "to_bytes": lambda x: formats.to_bytes(x, "float32", "row")[0].view("f4").reshape(64, 32),
        "bf16_bits": lambda x: formats.bf16_bits(x).view(ml_dtypes.bfloat16).astype("f4"),
        "wrap": wrap,
    }


@pytest.mark.parametrize("dtype", TYPES)
def test_values_go_in(session, library, dtype):
    for array in VALUES.astype(dtype), strided(VALUES.astype(dtype)):
        for name, way in ways_in(session).items():
            equal(way(library(array)), VALUES, name)
        tiles = km.formats.tilize(library(array))
        assert tiles.dtype == dtype
        equal(tiles[1, 256:272].astype("f4"), VALUES[32, 16:])
        equal(km.formats.untilize(library(tiles), 64, 32).astype("f4"), VALUES)


def test_tensors_over_islands_trade_too(library):
    with km.Session(islands=2) as session:
        tensor = session.tensor(library(VALUES.astype(ml_dtypes.bfloat16)), "bfloat16", "tile")
        equal(np.asarray(tensor), VALUES)
        tensor.write(library(VALUES + 1))
        equal(np.from_dlpack(tensor), VALUES + 1)


def test_bytes_go_in_and_out(session, library):
    halves = VALUES.astype(ml_dtypes.bfloat16)
    tensor = session.empty(VALUES.shape, "bfloat16")
    session.write(tensor, library(strided(halves)))
    equal(tensor.read(), VALUES)
    out = np.zeros_like(halves)
    session.read(tensor, out=library(out))
    assert out.tobytes() == halves.tobytes()
    equal(km.formats.from_bytes(library(halves), VALUES.shape, "bfloat16", "row"), VALUES)
    equal(km.dram.untilize_bf16(library(km.formats.tilize(halves)), 64, 32), VALUES)
    for bits in halves, halves.view(np.int16):
        equal(km.formats.bf16_values(library(bits)), VALUES)


def test_commands_take_arrays(session, library):
    words = session.tensor(np.zeros((4, 1)), "uint32", shard_grid=(4, 1))
    body = "km::l1(c.a0)[0] += c.a1 + (c.a2 ? k.block(c).words[1] : 0);"
    run = session.load(program(writer=body))
    block = np.uint32([0, 500]).view(ml_dtypes.bfloat16)
    run.submit(0, (0, 1), library(np.array([words.address, 7, 1])), block=library(block))
    rows = np.array([[words.address, 10], [words.address, 20]])
    run.submit_many(*map(library, (np.array([0, 0]), np.array([1, 2]), np.array([1, 2]), rows)))
    run.stop()
    assert words.read().ravel().tolist() == [507, 10, 20, 20]


@only_on_x86
@pytest.mark.parametrize("where", ["card", "host"])
def test_regions_take_arrays(session, library, where):
    halves = VALUES.astype(ml_dtypes.bfloat16)
    regions = {"given": library(strided(halves)), "written": halves.nbytes}
    thread = threaded(thread_file("return 0;"), regions=regions, host_fallback=lambda *_: (0, []))
    run = session.load(thread, thread=where)
    run.thread.write("written", library(halves))
    run.stop()
    assert {run.thread.read(name).tobytes() for name in regions} == {halves.tobytes()}


@pytest.mark.parametrize("arch", ["host", "blackhole"])
def test_matmul_takes_and_fills_arrays(library, arch):
    a, out = VALUES.astype(ml_dtypes.bfloat16), np.zeros((64, 64), np.float32)
    bias = library(VALUES[:, 0].astype(ml_dtypes.float8_e5m2))
    sunfleck.matmul(library(strided(a)), library(a.T), bias=bias, out=library(out.T), arch=arch)
    equal(out.T, VALUES @ VALUES.T + VALUES[:, 0])


def test_groups_and_weights_are_arrays_too(session, library):
    experts = VALUES.reshape(2, 32, 32)
    product = sunfleck.matmul(VALUES, library(experts), group_list=library(np.array([5, 64])))
    equal(product, np.vstack([VALUES[:5] @ experts[0], VALUES[5:] @ experts[1]]))

    fields = dataclasses.asdict(workloads.BlockWeights.random(32, 1, 32))
    arrays = [each.astype(ml_dtypes.bfloat16) for each in (VALUES, *list(fields.values())[1:])]
    outputs = [
        workloads.transformer_block(session, x, workloads.BlockWeights(1, *weights)).output
        for x, *weights in (arrays, map(library, arrays))
    ]
    equal(*outputs)


def test_what_is_on_the_card_gives_its_values(session):
    ragged = VALUES[:40, :20]
    tensor = session.tensor(ragged, "bfloat16", "tile")
    for on_card, expected in [
        (tensor, np.pad(ragged, [(0, 24), (0, 12)])),
        (session.tensor(ragged, "uint16"), ragged.astype(np.uint16)),
        (workloads.upload(session, ragged), ragged),
        (workloads.upload(session, ragged[0]), ragged[0]),
    ]:
        assert on_card.shape == expected.shape
        for convert in np.asarray, np.array, np.from_dlpack:
            equal(convert(on_card), expected, strict=True)
        equal(np.asarray(on_card, np.int8), expected.astype(np.int8), strict=True)
        equal(session.tensor(on_card, "float32").read(), expected)
        with pytest.raises(ValueError, match="can only be copied"):
            on_card.__array__(copy=False)
        with pytest.raises(BufferError, match="can only be copied"):
            on_card.__dlpack__(copy=False)
    matrix = workloads.upload(session, ragged)
    equal(sunfleck.matmul(matrix, ragged.T), ragged @ ragged.T)

    tensor.free()
    with pytest.raises(km.KomorebiError, match="freed"):
        np.asarray(tensor)


def test_a_card_array_is_no_place_for_a_result_and_no_list_of_words(session):
    tensor = session.tensor(VALUES[:32], "float32")
    for call, text in [
        (lambda: sunfleck.matmul(VALUES[:32], VALUES[:32], out=tensor), "out is on the card"),
        (lambda: session.read(tensor, out=tensor), "out is on the card"),
        (lambda: session.write(tensor, tensor), "pages is on the card"),
        (lambda: sunfleck.launch(session, common_args=tensor), r"give \[tensor.address\]"),
        (lambda: sunfleck.launch(session, common_args=[tensor]), "not a Tensor; pass its .address"),
    ]:
        with pytest.raises(TypeError, match=text):
            call()


@pytest.mark.parametrize(
    ("array", "error", "text"),
    [
        (VALUES * 1j, ValueError, "real numbers, not complex64; give its .real"),
        (Foreign(VALUES * 1j), ValueError, "real numbers, not complex64; give its .real"),
        (VALUES.astype("U3"), ValueError, "real numbers, not <U3; convert"),
        (np.zeros((64, 32), "f4,f4"), ValueError, "real numbers, not .*f0.*; convert"),
        (np.full((64, 32), None), ValueError, "not objects of type NoneType; give"),
        ({"weight": VALUES}, ValueError, "not objects of type dict; give"),
        (Foreign(VALUES, device_type=2), TypeError, r"on the device \(2, 0\); copy it to the CPU"),
        (Foreign(VALUES, code=17, bits=4), TypeError, "nothing like its type.*as float32"),
        (Foreign(VALUES, lanes=4), TypeError, "nothing like its type.*as float32"),
        (Foreign(VALUES.astype(">f4")), TypeError, "its library refuses .*byte order.*plain"),
    ],
)
def test_an_unusable_array_is_refused_with_the_cause_and_the_fix(session, array, error, text):
    for way in ways_in(session).values():
        with pytest.raises(error, match=text):
            way(array)


@pytest.mark.parametrize("dtype", [np.float16, np.dtype("float16"), ml_dtypes.bfloat16, "torch"])
def test_a_buffer_takes_a_dtype_as_a_tensor_does(session, dtype):
    dtype = pytest.importorskip("torch").bfloat16 if isinstance(dtype, str) else dtype
    buffers = [km.Buffer(0, dtype, 2048, 1), km.BufferPair(1, 2, dtype, 2048, 1)]
    body = "for (uint32_t cb = 0; cb < 2; ++cb) km::l1(get_write_ptr(cb))[0] = 0x3c00;"
    run = session.load(program(body, buffers=buffers))
    run.submit(0, (0, 1))
    run.stop()
    expected = 2**-7 if "bfloat16" in str(dtype) else 1
    assert [session.read_buffer(0, cb).tiles[0, 0, 0] for cb in range(2)] == [expected] * 2
    with pytest.raises(ValueError, match="dtype 'None' is unknown"):
        session.tensor(VALUES, None)


def test_what_only_numpy_can_convert_still_works(session):
    class Remote(Foreign):
        def __array__(self, dtype=None, copy=None):
            return self.array

    equal(session.tensor(Remote(VALUES, device_type=2), "float32").read(), VALUES)
    equal(session.tensor([Fraction(1, 4), 2**70], "float32").read(), [0.25, 2.0**70])


def test_an_array_is_let_go(session):
    array = VALUES.copy()
    alive = weakref.ref(array)
    session.tensor(Foreign(array), "float32")
    del array
    gc.collect()
    assert alive() is None


def test_pytorch_is_not_imported(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    script = (
        "import komorebi as km, numpy as np; print(np.asarray(km.Session().tensor([3], 'uint8')))"
    )
    assert python("-c", script, cwd=tmp_path).stdout == "[3]\n"


def test_pytorch_tensors_in_every_state(session):
    torch = pytest.importorskip("torch")
    plain = torch.from_numpy(VALUES)
    parameter = torch.nn.Parameter(plain.bfloat16())
    negated = torch.complex(plain, -plain).conj().imag
    for tensor in parameter, parameter * 1, negated:
        for name, way in ways_in(session).items():
            equal(way(tensor), VALUES, name)
        equal(sunfleck.matmul(tensor, tensor.T), VALUES @ VALUES.T)
    equal(session.tensor(plain[0].expand(3, 32), "uint8").read(), [VALUES[0]] * 3)
    equal(session.tensor(plain > 3, "uint8").read(), VALUES > 3)
    assert sunfleck.matmul(plain[:0], plain.T).shape == (0, 64)

    for tensor, error, text in [
        (plain.to("meta"), TypeError, "on the device meta; copy it to the CPU"),
        (plain.to_sparse(), TypeError, "its library refuses .*strided.*dense copy"),
        (plain * 1j, ValueError, "give its .real"),
        (list(parameter), TypeError, "join them first"),
    ]:
        with pytest.raises(error, match=text):
            session.tensor(tensor, "float32")
    with pytest.raises(ValueError, match="requires a gradient"):
        sunfleck.matmul(plain, plain[:32], out=plain.clone().requires_grad_())
    with pytest.raises(ValueError, match="negated view"):
        sunfleck.matmul(plain, plain[:32], out=negated)


def test_pytorch_gets_results_and_names_types(session):
    torch = pytest.importorskip("torch")
    plain = torch.from_numpy(VALUES)
    tensor = session.tensor(plain, torch.bfloat16, "tile")
    matrix = workloads.upload(session, plain[:40, :20], torch.float32)
    assert (tensor.dtype, matrix.format) == ("bfloat16", "float32")
    assert torch.equal(torch.from_dlpack(tensor), plain)
    assert torch.equal(torch.from_dlpack(matrix), plain[:40, :20])

    a, out = plain.bfloat16(), torch.zeros(64, 64, dtype=torch.bfloat16)
    sunfleck.matmul(a, a.T, arch="atlas_a2", out=out, out_dtype=torch.bfloat16)
    assert torch.equal(out, (plain @ plain.T).bfloat16())
    result = sunfleck.matmul(a, a.T, arch="atlas_a2", out_dtype="bfloat16")
    assert torch.equal(torch.from_dlpack(result.view("int16")).view(torch.bfloat16), out)
