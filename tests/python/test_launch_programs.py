"""`launch` on whole programs: what differs by core, names, and ttnn's kernels."""

import numpy as np
import pytest

import komorebi as km
import sunfleck
from compute_bench import rounded, to_faces
from sunfleck import Buffer, Kernel, Names
from support import WHEEL, line_of, source_file, with_wheel

#: Leaves what it knows in the first words of buffer WHERE.
TELLER = source_file("""
void kernel_main() {
    auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(WHERE));
    words[0] = get_compile_time_arg_val(0);
    words[1] = get_common_arg_val<uint32_t>(0);
    words[2] = noc_index;
    words[3] = get_write_ptr(WHERE);
    words[4] = get_tile_size(WHERE);
#ifdef COMPILE_FOR_BRISC
    words[5] = 0;
#else
    words[5] = 1;
#endif
}
""")


def teller(where, number, **options):
    return Kernel(TELLER, [number], defines={"WHERE": where}, **options)


def told(session, core, buffer):
    keys = "number", "common", "noc", "address", "tile", "cpu"
    return dict(zip(keys, session.read_buffer(core, buffer).pages.view(np.uint32)[0], strict=False))


def test_cores_differ_in_kernels_arguments_and_buffers(session):
    sunfleck.launch(
        session,
        reader=[teller(0, 10, cores=[0, 1], noc=1), teller(0, 20, cores=[(2, 0)], common_args=[8])],
        writer=teller(1, 30, cores=[1, 2], common_args=[9], noc=0),
        common_args=[7],
        buffers=[
            Buffer(0, "uint32", 64, 1, cores=[0, 1], tile=(8, 32)),
            Buffer(0, "uint32", 640, 1, cores=[2]),
            Buffer(1, "uint32", 64, 1, cores=[1, 2], tile=(32, 16)),
        ],
    )
    first = told(session, 0, 0)["address"]
    reader = {"address": first, "cpu": 1}
    assert told(session, 1, 0) == {**reader, "number": 10, "common": 7, "noc": 1, "tile": 1024}
    assert told(session, 2, 0) == {**reader, "number": 20, "common": 8, "noc": 0, "tile": 4096}
    writer = {"number": 30, "common": 9, "noc": 0, "address": first + 640, "tile": 2048, "cpu": 0}
    assert told(session, 1, 1) == told(session, 2, 1) == writer


def test_a_buffer_lies_over_another_or_over_a_tensor(session):
    tensor = session.tensor(np.zeros((2, 16)), "uint32", shard_grid=(2, 1))
    buffers = [Buffer(0, "uint32", 64, 1, over=tensor), Buffer(3, "uint16", 32, 2, over=0)]
    sunfleck.launch(session, reader=teller(3, 5), cores=[0, 1], buffers=buffers, common_args=[6])
    assert tensor.read()[:, :5].tolist() == [[5, 6, 0, tensor.address, 2048]] * 2


def test_compute_kernels_have_their_own_options():
    source = source_file("""#include "api/compute/common.h"
        #include "api/debug/dprint.h"
        void kernel_main() { MATH(DPRINT << uint32_t{DST_ACCUM_MODE} << ENDL()); }""")
    wide = Kernel(source, cores=[1], compute_config={"fp32_dest_acc_en": True})
    lines = []
    with km.Session(log=lines.append) as logging:
        sunfleck.launch(logging, compute=[Kernel(source, cores=[0]), wide])
    assert sorted(lines) == ["core 0 math: 0", "core 1 math: 1"]


NAMED = """#include "adder.h"
#include "api/semaphore.h"

template <uint32_t scale /* of the words */,
          uint32_t unused> TT_KERNEL void scaled(uint32_t row,  // Of the tensor (a page).
                      uint32_t offset) {
    static_assert(dfb::get_token_if_present<"absent">() == nullptr);
    static_assert(get_num_compile_time_varargs() == 1);
    Noc noc;
    const DataflowBuffer out(dfb::out);
    const Scratchpad<uint32_t> words(scratch::words);
    noc.async_read(TensorAccessor(tensor::source), words, 64, {.page_id = row}, {});
    noc.async_read_barrier();
    CoreLocalMem<uint32_t> sums(out.get_write_ptr());
    for (uint32_t at = 0; at < words.size(); ++at) {
        sums[at] = add(words[at] * scale, offset) + Semaphore(sem::start).value() + get_vararg(0) +
                   get_common_vararg(0) + get_compile_time_vararg<0>();
    }
}
"""


def test_a_kernel_knows_things_by_name(session):
    values = np.random.default_rng(1).integers(0, 99, (3, 16), np.uint32)
    header = source_file("inline int add(int a, int b) { return a + b; }", "adder.h")
    names = Names(
        args={"row": lambda core: 2 - core},
        common_args={"offset": 100},
        buffers={"out": 4},
        semaphores={"start": 1},
        tensors={"source": session.tensor(values, "uint32")},
        scratch={"words": 64},
    )
    kernel = Kernel(
        source_file(NAMED.replace("\n", "\r\n")),
        compile_args=[1_000_000],
        args=[10_000],
        named_compile_args={"scale": 3, "unused": 0},
        include_paths=[header.parent],
        names=names,
    )
    options = {"semaphores": [0, 1000], "common_args": [100_000], "cores": range(3)}
    sunfleck.launch(session, reader=kernel, buffers=[km.Buffer(4, "uint32", 64, 1)], **options)
    sums = [session.read_buffer(core, 4).pages.view(np.uint32)[0] for core in (2, 1, 0)]
    np.testing.assert_array_equal(sums, values * 3 + 1_111_100)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reader": [teller(0, 0), teller(0, 1)]}, "core 0 has more than one reader"),
        (
            {"reader": teller(0, 0, cores=[3]), "cores": [0]},
            "core 3, which is not among the launch's",
        ),
        ({"reader": teller(0, 0, cores=[])}, "empty list of cores"),
        ({"reader": teller(0, 0, noc=2)}, "0 or 1"),
        ({"reader": teller(0, 0, compute_config={})}, "only compute"),
        ({"reader": teller(0, 0, include_paths=["/no/such"])}, "/no/such, which is no folder"),
        ({"reader": teller(0, 0, names=Names(buffers={"in": 9}))}, "dfb::in is buffer 9"),
        ({"reader": teller(0, 0, names=Names(semaphores={"go": 0}))}, "sem::go is semaphore 0"),
        ({"reader": teller(0, 0, names=Names(scratch={"a b": 4}))}, "'a b' .* no C identifier"),
        ({"reader": teller(0, 0, names=Names(scratch={"big": 2**21}))}, "need 2097152 bytes of L1"),
        ({"reader": teller(0, 0, names=Names(args={"row": {1: 5}}))}, "no value for core 0"),
        ({"buffers": [Buffer(0, "uint32", 64, 1, tile=(3, 32))]}, "tiles of buffer 0 are 3 x 32"),
        ({"buffers": [Buffer(0, "uint32", 64, 1, over=1)]}, "must come before it"),
        ({"buffers": [Buffer(0, "uint32", 64, 1)] * 2}, "declared twice"),
        ({"reader": teller(0, 0, cores=[1, 1])}, "core 1 twice"),
        ({"reader": teller(0, 0, names=Names(args={"row": 1.5}))}, "row"),
        ({"reader": teller(0, 0, names={})}, "is a sunfleck.Names"),
        ({"ttnn": "/no/such"}, "no ttnn wheel at /no/such"),
    ],
)
def test_a_wrong_description_is_named(session, options, words):
    with pytest.raises(
        (ValueError, TypeError, ImportError, FileNotFoundError, km.KomorebiError), match=words
    ):
        sunfleck.launch(session, **{"reader": teller(0, 0), **options})


def test_a_buffer_must_fit_a_tensor_in_l1(session):
    in_l1, in_dram = (session.empty((1, 16), "uint32", shard_grid=grid) for grid in ((1, 1), None))
    for tensor, words in (in_l1, "128 bytes, and its tensor 64"), (in_dram, "shard_grid"):
        with pytest.raises((ValueError, km.KomorebiError), match=words):
            buffers = [Buffer(0, "uint32", 64, 2, over=tensor)]
            sunfleck.launch(session, reader=teller(0, 0), buffers=buffers)


def test_a_tensor_must_be_the_sessions_and_on_the_buffers_cores(session):
    buffers = [Buffer(0, "uint32", 64, 1, over=session.empty((1, 16), "uint32", shard_grid=(1, 1)))]
    with pytest.raises(ValueError, match="no row in the L1 of core 5"):
        sunfleck.launch(session, reader=teller(0, 0), cores=[0, 5], buffers=buffers)
    with km.Session() as other, pytest.raises(ValueError, match=r"tensor::far .* another session"):
        names = Names(tensors={"far": other.empty((1, 16), "uint32")})
        sunfleck.launch(session, reader=teller(0, 0, names=names))


def test_a_core_with_no_kernel_has_its_semaphores_and_results_may_stay_in_a_tensor():
    source = source_file("""template <class T> constexpr T same(T value) { return value; }
        #include <cstdint>
        TT_KERNEL void fetch() {
            cb_reserve_back(0, 1);
            noc_async_read(get_noc_addr(2, 2, get_semaphore(0)), get_write_ptr(0), 4);
            noc_async_read_barrier();
            cb_push_back(0, 1);
        }""")
    lines = []
    with km.Session(log=lines.append) as session:
        out = session.empty((1, 16), "uint32", shard_grid=(1, 1))
        buffers = [Buffer(0, "uint32", 64, 1, over=out, cores=[0])]
        reader = Kernel(source, cores=[0])
        sunfleck.launch(session, reader=reader, cores=[0, 1], semaphores=[5], buffers=buffers)
        assert out.read()[0, 0] == 5
    assert lines == []


def test_narrow_rows_are_the_first_cells_of_each(session):
    source = source_file("""#include "api/compute/pack_untilize.h"
        #include "api/compute/tile_move_copy.h"
        void kernel_main() {
            compute_kernel_hw_startup(0, 1);
            copy_init(0);
            pack_untilize_dest_init<2, 2, true, 8>(1);
            acquire_dst();
            copy_block(0, 0, 0, 2);
            pack_untilize_dest<2, 2, false, true, 8>(1);
            release_dst();
        }""")
    tiles = rounded(np.random.default_rng(2).normal(size=(2, 32, 32)))
    given = session.tensor(to_faces(tiles).reshape(1, -1), "bfloat16", shard_grid=(1, 1))
    rows = session.empty((1, 32 * 16), "bfloat16", shard_grid=(1, 1))
    buffers = [Buffer(0, "bfloat16", 2048, 2, over=given), Buffer(1, "bfloat16", 32, 32, over=rows)]
    sunfleck.launch(session, compute=source, buffers=buffers)
    np.testing.assert_array_equal(rows.read().reshape(32, 16), np.hstack(tiles[:, :, :8]))


UNARY = "ttnn/cpp/ttnn/operations/eltwise/unary/device/kernels"
READER = f"{UNARY}/dataflow/reader_unary_interleaved_start_id_metal2.cpp"


def ttnn_exponential(session, reader):
    """The wheel's three kernels of an approximate exp, on two cores. Gives its relative errors."""
    x = rounded(np.random.default_rng(3).uniform(-3, 3, (32, 128)))
    source, target = (session.tensor(x, "bfloat16", layout="tile") for _ in range(2))
    share = {"num_pages": 2, "start_id": {0: 0, 1: 2}}
    sunfleck.launch(
        session,
        reader=Kernel(reader, names=Names(args=share, buffers={"in": 0}, tensors={"src": source})),
        compute=Kernel(
            WHEEL / UNARY / "compute/eltwise_sfpu.cpp",
            args=[2],
            defines={
                "SFPU_OP_EXP_INCLUDE": 1,
                "SFPU_OP_CHAIN_0": "exp_tile_init<true>(); exp_tile<true>(0);",
            },
        ),
        writer=Kernel(
            WHEEL / UNARY / "dataflow/writer_unary_interleaved_start_id_metal2.cpp",
            names=Names(args=share, buffers={"out": 2}, tensors={"dst": target}),
        ),
        cores=[0, 1],
        buffers=[km.Buffer(index, "bfloat16", 2048, 2) for index in (0, 2)],
        ttnn=WHEEL,
    )
    return abs(target.read() / np.exp(x) - 1)


@with_wheel
def test_the_wheels_kernels_give_the_cards_approximation():
    lines = []
    with km.Session(check=True, log=lines.append) as session:
        assert 0.02 < ttnn_exponential(session, WHEEL / READER).max() < 0.05
    assert lines == []


@with_wheel
def test_a_barrier_removed_from_a_copy_of_a_ttnn_kernel_is_missed_at_its_line():
    text = (WHEEL / READER).read_text()
    copy = source_file(text.replace("noc.async_read_barrier();", "// Removed."))
    lines = []
    with km.Session(check=True, log=lines.append) as session:
        ttnn_exponential(session, copy)
    [finding] = [line for line in lines if "[push-before-barrier]" in line]
    assert line_of(copy, "dfb.push_back") in finding and line_of(copy, "noc.async_read(") in finding
    assert any(f"{WHEEL.resolve()}/{UNARY}/compute/eltwise_sfpu.cpp:" in line for line in lines)
