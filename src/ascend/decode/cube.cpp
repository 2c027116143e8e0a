// The loads into L0, Mmad and Fixpipe.
#include "ascend/compute/moves.hpp"
#include "ascend/decode/decoder.hpp"

namespace sunfleck::ascend {
namespace {

using check::Footprint;

constexpr int64_t kMaxExtent = 4095;

Cost load_cost(Space to, int64_t bytes, Cost fixed = {0, cost::kLoadLatency}) {
    const int64_t rate = to == Space::kL0A ? cost::kL0ABytesPerCycle : cost::kL0BBytesPerCycle;
    return {static_cast<uint32_t>(divide_up(bytes, rate)) + cost::kInstructionGap + fixed.cycles,
            fixed.latency};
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
    auto [to, from, index, params] = call;
    const bool sparse = index.space != Space::kNone;
    if (sparse) {  // Of its fields the card heeds only the start and the count.
        params = {params.startIndex, params.repeatTimes, 1, 0, 0, false, 0};
    }
    label_.name = sparse ? "LoadDataWithSparse" : label_.name;
    if (params.repeatTimes == 0 || is_dropped(to, from)) {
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
    if (params.repeatTimes == 0 || is_dropped(to, from)) {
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
    const int64_t fractals = fractals_per_square(to.type);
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
                       Footprint::of(squares.from, square, squares.repeats, squares.from_pitch),
                       square)},
        .effect = squares};
    emit(instruction);
}

void Decoder::decode(const op::SetFmatrix& call) {
    registers_.fmatrix[call.right ? 1 : 0] = {
        call.height, call.width, {call.pads[0], call.pads[1], call.pads[2], call.pads[3]}};
}

void Decoder::decode(const op::Load3d& call) {
    const auto& [to, from, params] = call;
    if (params.mExtension == 0 || params.kExtension == 0 || is_dropped(to, from)) {
        return;
    }
    if (!loads_l0(to, from)) {
        refuse_route(to, from);
    }
    const Fmatrix& fmatrix = registers_.fmatrix[params.fMatrixCtrl ? 1 : 0];
    const int64_t positions = int64_t{fmatrix.height} * fmatrix.width;
    if (params.enSmallK) {
        refuse("bad-parameter", "the A2 has no enSmallK");
    }
    if (positions == 0) {
        refuse("bad-parameter", "l1H x l1W is 0; set them here or with SetFmatrix");
    }
    using Form = LoadWindow::Form;
    const Form form = to.space == Space::kL0B ? Form::kNz
                      : params.enTranspose    ? Form::kTransposedZz
                                              : Form::kZz;
    const int64_t bits = facts(to.type).bits;
    if (!is_any(bits, 16, 32) && (bits > 8 || form != Form::kZz)) {
        refuse("wrong-type", "this 3D load does not take {}", facts(to.type).name);
    }
    const int64_t c0 = c0_of(to.type);
    if (params.kStartPt % c0 != 0) {
        refuse("misaligned", "kStartPt is misaligned: {} elements are not a multiple of 32 bytes",
               params.kStartPt);
    }
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    const int64_t strip_pitch = positions * kUnitBytes;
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
    Instruction instruction{.pipe = PIPE_MTE1,
                            .cost = load_cost(to.space, bytes, {cost::kLoad3dSetup, 0}),
                            .write = write(target, Footprint::of(target.offset, bytes)),
                            .effect = window};
    // Then the image is the matrix already.
    const bool is_plain = fmatrix.pads == decltype(fmatrix.pads){} && params.filterW == 1 &&
                          params.filterH == 1 && params.strideW == 1 && params.strideH == 1 &&
                          !params.filterSizeW && !params.filterSizeH;
    if (is_plain) {
        instruction.reads[0] =
            read(source, Footprint::of(window.from, window.rows * kUnitBytes,
                                       divide_up(window.columns, c0), strip_pitch));
    } else {
        load_image(instruction, source, params, fmatrix);
    }
    if (instruction.reads[0]) {
        emit(instruction);
    }
}

// It leaves the instruction without a read if there is nothing to load.
void Decoder::load_image(Instruction& load, const Place& source,
                         const AscendC::LoadData3DGeometry& params, const Fmatrix& image) const {
    const ImageToColumns::Axis across{image.width, image.pads[0],
                                      params.filterW + (params.filterSizeW ? 256 : 0),
                                      params.strideW, params.dilationFilterW};
    const ImageToColumns::Axis down{image.height, image.pads[2],
                                    params.filterH + (params.filterSizeH ? 256 : 0), params.strideH,
                                    params.dilationFilterH};
    if (across.filter == 0 || down.filter == 0 || params.channelSize == 0) {
        return;
    }
    expect_range("strideW", across.stride, 1, 63);
    expect_range("strideH", down.stride, 1, 63);
    const int32_t room =
        across.size + image.pads[0] + image.pads[1] - across.dilation * (across.filter - 1) - 1;
    if (room < 0) {
        refuse("bad-parameter", "the dilated filter is wider than the padded image");
    }
    LoadWindow window = std::get<LoadWindow>(load.effect);
    window.from = source.offset;
    const int64_t pixel_bytes = size_of(window.type, params.channelSize);
    const int64_t rest = pixel_bytes % kUnitBytes;
    if (!is_any(rest, 0, 4, 8, 16)) {
        refuse("bad-parameter",
               "channelSize leaves {} bytes beyond a multiple of 32, not 0, 4, 8 or 16", rest);
    }
    const int64_t first_strip = params.kStartPt / c0_of(window.type);
    const int64_t taps = int64_t{across.filter} * down.filter;
    const int64_t first_plane = std::min(first_strip / taps, (pixel_bytes - 1) / kUnitBytes);
    const int64_t end_plane =
        divide_up(first_strip + divide_up(window.columns, c0_of(window.type)), taps);
    const int64_t pixels = int64_t{image.height} * image.width;
    load.reads[0] =
        read(source,
             {source.offset + first_plane * window.strip_pitch,
              pixels * (std::min(end_plane * kUnitBytes, pixel_bytes) - first_plane * kUnitBytes)});
    load.effect = ImageToColumns{window,
                                 across,
                                 down,
                                 room / across.stride + 1,
                                 static_cast<int32_t>(pixel_bytes),
                                 params.mStartPt,
                                 static_cast<int32_t>(first_strip),
                                 repeated(window.type, registers_.load_padding)};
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
    if (params.m == 0 || params.n == 0 || params.k == 0 || is_dropped(Space::kL0C)) {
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
        bias != nullptr                           ? Start::kBias
        : params.cmatrixInitVal && !params.isBias ? Start::kZero
        : params.cmatrixSource                    ? Start::kBias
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
        .cost = {static_cast<uint32_t>(cycles) + cost::kInstructionGap, cost::kMmadLatency},
        .write = write(of_c, Footprint::of(of_c.offset, down * across * kSumFractalBytes)),
        .reads = {read(of_a, params.m == 1
                                 ? Footprint::of(of_a.offset, size_of(a.type, params.k))
                                 : Footprint::of(of_a.offset, deep * kFractalBytes, down,
                                                 multiply.a_fractals_per_row * kFractalBytes)),
                  read(of_b, Footprint::of(of_b.offset, b_bytes))},
        .effect = multiply,
        .unit_flag = params.unitFlag,
        .saturates = registers_.saturates && floats};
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

void Decoder::decode(const op::SetFixpipeScales& call) { registers_.scales = call.scales; }

Access Decoder::fixpipe_scales(In own, const AscendC::FixpipeParamsV220& params) const {
    if (!is_any(params.quantPre, VDEQF16, VREQ8, VQF322B8_PRE)) {
        return {};
    }
    if (own.space != Space::kNone) {
        expect_space(own, "tensor of scales", Space::kL1);
    } else if (registers_.scales.space != Space::kFix) {
        refuse("bad-parameter",
               "this quantPre takes a scale for each column: first call SetFixPipeConfig with a "
               "tensor in the Fixpipe buffer");
    }
    const Place table =
        place(own.space != Space::kNone ? own : registers_.scales, "table of scales");
    return read(table, Footprint::of(table.offset, size_of(Type::kU64, params.nSize)));
}

void Decoder::decode(const op::Fixpipe& call) {
    auto [to, from, params, row_major, scales, uses_registers] = call;
    if (is_dropped(Space::kL0C)) {
        return;
    }
    if (uses_registers) {
        label_.name = "DataCopy";
        params.deqScalar = registers_.fixpipe_scale;
        if (row_major) {
            params.ndNum = static_cast<uint16_t>(registers_.fixpipe_matrices);
            params.srcNdStride = static_cast<uint16_t>(registers_.fixpipe_matrices >> 16);
            params.dstNdStride = static_cast<uint16_t>(registers_.fixpipe_matrices >> 32);
            expect_range("SetFixpipeNz2ndFlag's ndNum", params.ndNum, 1, UINT16_MAX);
        }
    }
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
    if (!row_major && (store.columns % store.group != 0 ||
                       store.columns % std::min(nz_group, kFractalRows) != 0)) {
        refuse("misaligned", "nSize is misaligned: with CFG_NZ it is a multiple of {}",
               static_cast<int>(nz_group));
    }
    if (!row_major && to.address % kUnitBytes != 0) {
        refuse("misaligned",
               "the target is misaligned: with CFG_NZ it starts at a multiple of 32 bytes");
    }
    if (row_major
            ? store.rows > 1 && params.dstStride < params.nSize
            : store.columns > store.group && store.group_pitch < store.rows * store.row_pitch) {
        refuse("bad-parameter", "with a dstStride of {}, the {} of the target overlap",
               params.dstStride, row_major ? "rows" : "strips");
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
                      fixpipe_scales(scales, params)},
            .effect = store,
            .unit_flag = params.unitFlag,
            .saturates = registers_.saturates && is_any(to.type, Type::kF16, Type::kBf16)};
        emit(instruction);
    }
}

}  // namespace sunfleck::ascend
