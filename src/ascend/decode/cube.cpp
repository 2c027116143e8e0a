// The loads into L0, Mmad and Fixpipe.
#include "ascend/decode/decoder.hpp"

namespace sunfleck::ascend {
namespace {

using check::Footprint;

constexpr int64_t kMaxExtent = 4095;

Cost load_cost(Space to, int64_t bytes, uint32_t latency = cost::kLoadLatency) {
    const int64_t rate = to == Space::kL0A ? cost::kL0ABytesPerCycle : cost::kL0BBytesPerCycle;
    return {static_cast<uint32_t>(divide_up(bytes, rate)) + cost::kLoadGap, latency};
}

bool loads_l0(const detail::Operand& to, const detail::Operand& from) {
    return from.space == Space::kL1 && is_any(to.space, Space::kL0A, Space::kL0B);
}

bool converts(QuantMode_t mode, Type from, Type to) {
    const bool to_byte = is_any(to, Type::kI8, Type::kU8);
    switch (mode) {
        case NoQuant:
            return from == to && is_any(from, Type::kF32, Type::kI32);
        case F322F16:
            return from == Type::kF32 && to == Type::kF16;
        case F322BF16:
            return from == Type::kF32 && to == Type::kBf16;
        case DEQF16:
        case VDEQF16:
            return from == Type::kI32 && to == Type::kF16;
        case QF322B8_PRE:
        case VQF322B8_PRE:
            return from == Type::kF32 && to_byte;
        case REQ8:
        case VREQ8:
            return from == Type::kI32 && to_byte;
    }
    return false;
}

}  // namespace

void Decoder::decode(const op::Load2d& call) {
    const auto& [to, from, index, params] = call;
    const bool sparse = index.space != Space::kNone;
    label_.name = sparse ? "LoadDataWithSparse" : label_.name;
    if (params.repeatTimes == 0) {
        return;
    }
    const bool from_gm =
        from.space == Space::kGm && is_any(to.space, Space::kL1, Space::kL0A, Space::kL0B);
    if (!from_gm && !loads_l0(to, from)) {
        refuse_route(to, from);
    }
    expect_range("addrMode", params.addrMode, 0, from_gm && to.space == Space::kL1 ? 1 : 0);
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    const int64_t repeats = params.repeatTimes;
    const CopyRows rows{
        .from = params.startIndex * kFractalBytes,
        .bytes = kFractalBytes,
        .rows = repeats,
        .to_pitch = (1 + params.dstGap) * kFractalBytes,
        .from_pitch = (params.addrMode == 0 ? 1 : -1) * params.srcStride * kFractalBytes};
    if (params.ifTranspose) {
        if (from_gm || size_of(to.type) != 2) {
            refuse("bad-parameter",
                   "ifTranspose is for 16-bit elements from L1, not {} from {}; see "
                   "LoadDataWithTranspose",
                   facts(to.type).name, facts(from.space).name);
        }
        const int64_t start = source.offset + rows.from;
        Instruction instruction{
            .pipe = PIPE_MTE1,
            .cost = load_cost(to.space, repeats * kFractalBytes),
            .write =
                write(target, Footprint::of(target.offset, kFractalBytes, repeats, rows.to_pitch)),
            .reads = {read(source, Footprint::of(start, kFractalBytes, repeats, rows.from_pitch))},
            .effect = TransposeSquares{to.type, target.offset, start, repeats, rows.to_pitch,
                                       rows.from_pitch, 0}};
        emit(instruction);
        return;
    }
    emit_rows(from_gm ? PIPE_MTE2 : PIPE_MTE1, target, source, rows,
              from_gm ? Cost{} : load_cost(to.space, repeats * kFractalBytes));
    if (sparse) {
        expect_space(to, "target", Space::kL0B);
        expect_space(index, "index", Space::kL1);
        constexpr int64_t kScale = kBytesPerIndexByte;
        emit_rows(PIPE_MTE1, {Space::kIndex, true, nullptr, target.offset / kScale},
                  place(index, "index"),
                  {0, rows.from / kScale, rows.bytes / kScale, repeats, rows.to_pitch / kScale,
                   rows.from_pitch / kScale});
    }
}

void Decoder::decode(const op::LoadTransposed& call) {
    const auto& [to, from, params] = call;
    if (params.repeatTimes == 0) {
        return;
    }
    if (!loads_l0(to, from)) {
        refuse_route(to, from);
    }
    const int64_t bits = facts(to.type).bits;
    if (bits == 64 || (bits == 4 && to.space != Space::kL0B)) {
        refuse("wrong-type", "{} cannot be transposed into {}", facts(to.type).name,
               facts(to.space).name);
    }
    expect_range("addrMode", params.addrMode, 0, 1);
    const int64_t fractals = bits == 16 ? 1 : bits == 4 ? 4 : 2;
    const int64_t square = fractals * kFractalBytes;
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    const TransposeSquares squares{to.type,
                                   target.offset,
                                   source.offset + params.startIndex * square,
                                   params.repeatTimes,
                                   (1 + params.dstGap) * kFractalBytes,
                                   (params.addrMode == 0 ? 1 : -1) * params.srcStride * square,
                                   (1 + params.dstFracGap) * kFractalBytes};
    Instruction instruction{
        .pipe = PIPE_MTE1,
        .cost = load_cost(to.space, squares.repeats * square),
        .write = write(target, Footprint::of(squares.to, kFractalBytes, squares.repeats,
                                             squares.to_pitch, fractals, squares.fractal_pitch)),
        .reads = {read(source,
                       Footprint::of(squares.from, square, squares.repeats, squares.from_pitch))},
        .effect = squares};
    emit(instruction);
}

void Decoder::decode(const op::SetFmatrix& call) {
    const bool padded = (call.pads[0] | call.pads[1] | call.pads[2] | call.pads[3]) != 0;
    fmatrix_[call.right ? 1 : 0] = {int64_t{call.height} * call.width, padded};
}

void Decoder::decode(const op::Load3d& call) {
    const auto& [to, from, params] = call;
    if (params.mExtension == 0 || params.kExtension == 0) {
        return;
    }
    if (!loads_l0(to, from)) {
        refuse_route(to, from);
    }
    const Fmatrix& fmatrix = fmatrix_[params.fMatrixCtrl ? 1 : 0];
    if (fmatrix.padded || params.filterW != 1 || params.filterH != 1 || params.strideW != 1 ||
        params.strideH != 1 || params.enSmallK || params.filterSizeW || params.filterSizeH) {
        refuse("not-modelled",
               "a 3D load with padding, a stride, enSmallK or a filter other than 1 x 1 is not "
               "modelled");
    }
    if (fmatrix.positions == 0) {
        refuse("bad-parameter", "l1H x l1W is 0; set them here or with SetFmatrix");
    }
    using Form = LoadWindow::Form;
    const Form form = to.space == Space::kL0B ? Form::kNz
                      : params.enTranspose    ? Form::kTransposedZz
                                              : Form::kZz;
    const int64_t bits = facts(to.type).bits;
    if (!is_any(bits, 16, 32) && (bits != 8 || form != Form::kZz)) {
        refuse("wrong-type", "this 3D load does not take {}", facts(to.type).name);
    }
    const int64_t c0 = c0_of(to.type);
    if (params.kStartPt % c0 != 0) {
        refuse("misaligned", "kStartPt is misaligned: {} elements are not a multiple of 32 bytes",
               params.kStartPt);
    }
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    const int64_t strip_pitch = fmatrix.positions * kUnitBytes;
    const LoadWindow window{
        to.type,
        form,
        target.offset,
        source.offset + params.kStartPt / c0 * strip_pitch + params.mStartPt * kUnitBytes,
        params.mExtension,
        params.kExtension,
        strip_pitch};
    const int64_t bytes =
        kFractalBytes *
        (form == Form::kZz ? divide_up(window.rows, kFractalRows) * divide_up(window.columns, c0)
                           : divide_up(window.rows, c0) * divide_up(window.columns, kFractalRows));
    Instruction instruction{
        .pipe = PIPE_MTE1,
        .cost = load_cost(to.space, bytes, cost::kLoad3dLatency),
        .write = write(target, Footprint::of(target.offset, bytes)),
        .reads = {read(source, Footprint::of(window.from, window.rows * kUnitBytes,
                                             divide_up(window.columns, c0), strip_pitch))},
        .effect = window};
    emit(instruction);
}

void Decoder::expect_unit_flag(uint8_t value) const {
    if (!is_any(value, 0, 2, 3)) {
        refuse("bad-parameter", "unitFlag is {}, but must be 0, 2 or 3", value);
    }
}

void Decoder::decode(const op::Mmad& call) {
    const auto& [c, a, b, bias, params, sparse] = call;
    label_.name = sparse ? "MmadWithSparse" : label_.name;
    expect_range("m", params.m, 0, kMaxExtent);
    expect_range("n", params.n, 0, kMaxExtent);
    expect_range("k", params.k, 0, kMaxExtent);
    expect_unit_flag(params.unitFlag);
    if (params.isBias || params.fmOffset != 0 || params.enSsparse || params.enWinogradA ||
        params.enWinogradB) {
        refuse("not-modelled",
               "isBias, fmOffset, enSsparse and enWinograd are obsolete, and not modelled");
    }
    if (params.m == 0 || params.n == 0 || params.k == 0) {
        return;
    }
    expect_space(a, "matrix A", Space::kL0A);
    expect_space(b, "matrix B", Space::kL0B);
    expect_space(c, "matrix C", Space::kL0C);
    expect_same_type(a, b);
    const bool floats = is_any(a.type, Type::kF16, Type::kBf16, Type::kF32) && c.type == Type::kF32;
    const bool integers = is_any(a.type, Type::kI8, Type::kI4) && c.type == Type::kI32;
    if (sparse ? a.type != Type::kI8 || !integers : !floats && !integers) {
        refuse("wrong-type", "it cannot multiply {} into {}", facts(a.type).name,
               facts(c.type).name);
    }

    using Start = Multiply::Start;
    const int64_t c0 = c0_of(a.type);
    const int64_t down = divide_up(params.m, kFractalRows);
    const int64_t across = divide_up(params.n, kFractalRows);
    const int64_t deep = divide_up(params.k, c0);
    const Multiply multiply{
        a.type,
        bias != nullptr         ? Start::kBias
        : params.cmatrixInitVal ? Start::kZero
        : params.cmatrixSource  ? Start::kBias
                                : Start::kOld,
        sparse,
        params.m,
        params.n,
        params.k,
        params.kDirectionAlign && a.type == Type::kF32 ? round_up(deep, 2) : deep};
    const Place of_a = place(a, "matrix A");
    const Place of_b = place(b, "matrix B");
    const Place of_c = place(c, "matrix C", kSumFractalBytes);
    const int64_t b_bytes = (sparse ? divide_up(deep, 2) : deep) * across * kFractalBytes;
    const int64_t cycles = down * across * divide_up(params.k, cost::mmad_depth(a.type, sparse));
    Instruction instruction{
        .pipe = PIPE_M,
        .cost = {static_cast<uint32_t>(cycles) + cost::kMmadGap, cost::kMmadLatency},
        .write = write(of_c, Footprint::of(of_c.offset, down * across * kSumFractalBytes)),
        .reads = {read(of_a, params.m == 1
                                 ? Footprint::of(of_a.offset, size_of(a.type, params.k))
                                 : Footprint::of(of_a.offset, deep * kFractalBytes, down,
                                                 multiply.a_fractals_per_row * kFractalBytes)),
                  read(of_b, Footprint::of(of_b.offset, b_bytes))},
        .effect = multiply,
        .unit_flag = params.unitFlag};
    if (multiply.start == Start::kBias) {
        const detail::Operand table =
            bias != nullptr ? *bias : detail::Operand{Space::kBias, c.type};
        expect_space(table, "bias", Space::kBias);
        expect_same_type(c, table);
        const Place of_bias = place(table, "bias");
        instruction.reads[Multiply::kBias] =
            read(of_bias, Footprint::of(of_bias.offset, across * kSumRowBytes));
    }
    if (sparse) {
        instruction.reads[Multiply::kIndex] = {
            .space = Space::kIndex,
            .at = Footprint::of(of_b.offset / kBytesPerIndexByte, b_bytes / kBytesPerIndexByte)};
    }
    emit(instruction);
}

void Decoder::decode(const op::SetFixpipeScales& call) { scales_ = call.scales; }

Access Decoder::fixpipe_scales(const AscendC::FixpipeParamsV220& params) const {
    if (!is_any(params.quantPre, VDEQF16, VREQ8, VQF322B8_PRE)) {
        return {};
    }
    if (scales_.space != Space::kFix) {
        refuse("bad-parameter",
               "this quantPre takes a scale for each column: first call SetFixPipeConfig with a "
               "tensor in the Fixpipe buffer");
    }
    const Place table = place(scales_, "table of scales");
    return read(table, Footprint::of(table.offset, size_of(Type::kU64, params.nSize)));
}

void Decoder::decode(const op::Fixpipe& call) {
    const auto& [to, from, params, row_major] = call;
    expect_unit_flag(params.unitFlag);
    if (params.nSize == 0 || params.mSize == 0 || params.ndNum == 0) {
        return;
    }
    if (from.space != Space::kL0C || !is_any(to.space, Space::kGm, Space::kL1)) {
        refuse_route(to, from);
    }
    expect_range("nSize", params.nSize, 1, kMaxExtent);
    expect_range("mSize", params.mSize, 1, row_major ? 8192 : UINT16_MAX);
    expect_range("dstStride", params.dstStride, 1, UINT32_MAX);
    expect_range("srcNdStride", params.srcNdStride, 0, 512);
    if (!converts(params.quantPre, from.type, to.type)) {
        refuse("wrong-type", "its quantPre does not turn {} into {}", facts(from.type).name,
               facts(to.type).name);
    }
    if (params.isChannelSplit && (row_major || to.type != Type::kF32 || params.unitFlag != 0)) {
        refuse("bad-parameter", "isChannelSplit needs CFG_NZ, float output and no unit flag");
    }
    const int64_t size = size_of(to.type);
    const int64_t nz_group = params.isChannelSplit ? 8 : size == 1 ? 32 : 16;
    const StoreSums store{
        .from_type = from.type,
        .to_type = to.type,
        .mode = params.quantPre,
        .relu = params.reluEn,
        .scale = params.deqScalar,
        .rows = params.mSize,
        .columns = params.nSize,
        .from_strip_pitch = params.srcStride * kSumRowBytes,
        .row_pitch = size * (row_major ? params.dstStride : nz_group),
        .group = row_major ? params.nSize : std::min<int64_t>(nz_group, params.nSize),
        .group_pitch = params.dstStride * kUnitBytes};
    if (store.columns % store.group != 0) {
        refuse("misaligned", "nSize is misaligned: with CFG_NZ it is a multiple of {}",
               static_cast<int>(nz_group));
    }
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    const int64_t strips = divide_up(store.columns, kFractalRows);
    const int64_t cycles =
        divide_up(store.rows * strips * kFractalRows, cost::kFixElementsPerCycle);
    for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        Instruction instruction{
            .pipe = PIPE_FIX,
            .cost = {static_cast<uint32_t>(cycles), cost::kFixLatency},
            .write = write(target, Footprint::of(target.offset + matrix * params.dstNdStride * size,
                                                 store.group * size, store.rows, store.row_pitch,
                                                 store.columns / store.group, store.group_pitch)),
            .reads = {read(source,
                           Footprint::of(
                               source.offset + matrix * params.srcNdStride * kSumFractalBytes,
                               store.rows * kSumRowBytes, strips, store.from_strip_pitch)),
                      fixpipe_scales(params)},
            .effect = store,
            .unit_flag = params.unitFlag};
        emit(instruction);
    }
}

}  // namespace sunfleck::ascend
