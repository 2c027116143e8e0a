// DataCopy in its forms, DataCopyPad, and the fills.
#include "ascend/compute/moves.hpp"
#include "ascend/compute/vector_kernels.hpp"
#include "ascend/decode/decoder.hpp"

namespace sunfleck::ascend {
namespace {

using check::Footprint;

constexpr int64_t kMaxBlockCount = 4095;
constexpr int64_t kMaxNzExtent = 16384;

Cost on_chip(int64_t bytes, int64_t bytes_per_cycle, uint32_t latency) {
    return {static_cast<uint32_t>(divide_up(bytes, bytes_per_cycle)), latency};
}

}  // namespace

void Decoder::emit_rows(pipe_t pipe, const Place& to, const Place& from, CopyRows rows, Cost cost) {
    rows.to += to.offset;
    rows.from += from.offset;
    const Footprint target =
        rows.tail == CopyRows::Tail::kKept
            ? Footprint::of(rows.to, rows.bytes, rows.rows, rows.to_pitch)
            : Footprint::of(rows.to, kUnitBytes, rows.rows, rows.to_pitch,
                            divide_up(rows.bytes, kUnitBytes), rows.unit_pitch);
    Instruction instruction{
        .pipe = pipe,
        .cost = cost,
        .write = write(to, target),
        .reads = {read(from, Footprint::of(rows.from, rows.bytes, rows.rows, rows.from_pitch))},
        .effect = rows,
        .converts_to_nz = rows.tail == CopyRows::Tail::kFilled};
    emit(instruction);
}

void Decoder::decode(const op::Copy& call) {
    const auto& [to, from, params] = call;
    expect_range("blockCount", params.blockCount, 0, kMaxBlockCount);
    if (params.blockCount == 0 || params.blockLen == 0 || is_dropped(to, from)) {
        return;
    }
    if (from.space == Space::kL1 && is_any(to.space, Space::kBias, Space::kFix)) {
        copy_to_table(to, from, params);
        return;
    }
    expect_same_type(to, from);
    const int64_t bytes = params.blockLen * kUnitBytes;
    pipe_t pipe = PIPE_V;
    Cost cost;
    if (from.space == Space::kGm && is_any(to.space, Space::kL1, Space::kUb)) {
        pipe = PIPE_MTE2;
    } else if (to.space == Space::kGm && is_any(from.space, Space::kL1, Space::kUb)) {
        pipe = PIPE_MTE3;
    } else if (from.space == Space::kUb && to.space == Space::kUb) {
        cost = on_chip(bytes * params.blockCount, cost::kVectorBytesPerCycle, cost::kVectorLatency);
        cost.cycles += cost::kInstructionGap;
    } else {
        refuse_route(to, from);
    }
    const detail::Operand& in_gm = to.space == Space::kGm ? to : from;
    if (in_gm.space == Space::kGm && is_any(Space::kUb, to.space, from.space) &&
        in_gm.address % size_of(in_gm.type) != 0) {
        refuse(
            "misaligned",
            "the address in GM is misaligned: it is not a multiple of the {} bytes of an element",
            size_of(in_gm.type));
    }
    emit_rows(pipe, place(to, "target"), place(from, "source"),
              {0, 0, bytes, params.blockCount, bytes + params.dstStride * kUnitBytes,
               bytes + params.srcStride * kUnitBytes},
              cost);
}

// Lengths and target gaps count the table's alignment. Half is widened on its way to the bias
// table.
void Decoder::copy_to_table(In to, In from, const AscendC::DataCopyParams& params) {
    const bool widens =
        to.space == Space::kBias && from.type == Type::kF16 && to.type == Type::kF32;
    if (to.space == Space::kBias && !widens &&
        (to.type != from.type || !is_any(to.type, Type::kF32, Type::kI32))) {
        refuse(
            "wrong-type",
            "the bias table takes float from float or half, and int32 from int32; not {} from {}",
            facts(to.type).name, facts(from.type).name);
    }
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    const int64_t unit = facts(to.space).alignment;
    const int64_t from_bytes = params.blockLen * unit;
    const int64_t to_bytes = widens ? 2 * from_bytes : from_bytes;
    for (int64_t block = 0; block < params.blockCount; ++block) {
        const int64_t at = target.offset + block * (to_bytes + params.dstStride * unit);
        const int64_t start = source.offset + block * (from_bytes + params.srcStride * kUnitBytes);
        Instruction instruction{
            .pipe = to.space == Space::kBias ? PIPE_MTE1 : PIPE_FIX,
            .cost = on_chip(to_bytes, cost::kTableBytesPerCycle, cost::kTableLatency),
            .write = write(target, Footprint::of(at, to_bytes)),
            .reads = {read(source, Footprint::of(start, from_bytes))},
            .effect = CopyRows{at, start, from_bytes}};
        if (widens) {
            instruction.effect = Elementwise{conversion(to.type, from.type), 4, 2, from_bytes / 2};
        }
        emit(instruction);
    }
}

void Decoder::decode(const op::CopyCount& call) {
    const auto& [to, from, elements] = call;
    const int64_t bytes = size_of(from.type, elements);
    const int64_t unit =
        is_any(to.space, Space::kBias, Space::kFix) ? facts(to.space).alignment : kUnitBytes;
    if (is_dropped(to, from)) {
        return;
    }
    if (bytes % unit != 0) {
        complain("ragged-count",
                 "{} elements are {} bytes, not a multiple of {}, so the last {} are not copied",
                 elements, bytes, unit, bytes % unit);
    }
    expect_range("the length in blocks", bytes / unit, 0, UINT16_MAX);
    decode(op::Copy{to, from, {1, static_cast<uint16_t>(bytes / unit), 0, 0}});
}

void Decoder::decode(const op::CopyNd2Nz& call) {
    auto [to, from, params] = call;
    if (params.ndNum == 0 || params.nValue == 0 || params.dValue == 0 || is_dropped(to, from)) {
        return;
    }
    if (!is_any(to.space, Space::kL1, Space::kUb) || from.space != Space::kGm) {
        refuse_route(to, from);
    }
    if (to.space == Space::kUb && size_of(to.type) > 2) {
        refuse("not-modelled",
               "from GM to UB, Nd2NzParams are modelled for elements of 8 and 16 bits");
    }
    if (to.type == Type::kI4) {  // The card moves int4 as int8, so the fields count bytes.
        to.type = from.type = Type::kI8;
    }
    expect_range("ndNum", params.ndNum, 1, kMaxBlockCount);
    expect_range("nValue", params.nValue, 1, kMaxNzExtent);
    // A stride that is never taken may be 0.
    expect_range("dstNzNStride", params.dstNzNStride, params.nValue > 1 ? 1 : 0, kMaxNzExtent);
    expect_range("dstNzC0Stride", params.dstNzC0Stride, params.dValue > c0_of(to.type) ? 1 : 0,
                 kMaxNzExtent);
    expect_range("dstNzMatrixStride", params.dstNzMatrixStride, 0,
                 params.ndNum > 1 ? kMaxNzExtent : UINT16_MAX);
    const Place source = place(from, "source");
    for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        detail::Operand target = to;
        target.address += size_of(to.type, matrix * params.dstNzMatrixStride);
        emit_rows(PIPE_MTE2, place(target, "target"), source,
                  {.from = size_of(from.type, matrix * params.srcNdMatrixStride),
                   .bytes = size_of(from.type, params.dValue),
                   .rows = params.nValue,
                   .to_pitch = params.dstNzNStride * kUnitBytes,
                   .from_pitch = size_of(from.type, params.srcDValue),
                   .unit_pitch = params.dstNzC0Stride * kUnitBytes,
                   .tail = CopyRows::Tail::kFilled});
    }
}

void Decoder::decode(const op::CopyNz2Nd& call) {
    const auto& [to, from, params] = call;
    if (params.ndNum == 0 || params.nValue == 0 || params.dValue == 0 || is_dropped(to, from)) {
        return;
    }
    if (to.space != Space::kGm || from.space != Space::kUb) {
        refuse_route(to, from);
    }
    const int64_t size = size_of(to.type);
    if (size < 2 || params.dValue % kFractalRows != 0) {
        refuse("bad-parameter",
               "it takes elements of 16 bits or more, and a dValue that is a multiple of 16");
    }
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    const int64_t strip_bytes = kFractalRows * size;
    for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        for (int64_t strip = 0; strip < params.dValue / kFractalRows; ++strip) {
            emit_rows(
                PIPE_MTE3, target, source,
                {matrix * params.dstNdMatrixStride * size + strip * strip_bytes,
                 (matrix * params.srcNdMatrixStride * kFractalRows + strip * params.srcNStride) *
                     strip_bytes,
                 strip_bytes, params.nValue, params.dstDStride * size, strip_bytes});
        }
    }
}

// One copy of bursts for each index of the outer dimensions.
void Decoder::decode(const op::CopySlices& call) {
    const auto& [to, from, to_slices, from_slices, dimensions] = call;
    if (is_dropped(to, from)) {
        return;
    }
    const bool inward = from.space == Space::kGm && to.space == Space::kUb;
    if (!inward && (from.space != Space::kUb || to.space != Space::kGm)) {
        refuse_route(to, from);
    }
    expect_range("dimValue", dimensions, 1, AscendC::K_MAX_DIM);
    const int64_t size = size_of(to.type);
    const int64_t bytes = from_slices[0].burstLen * kUnitBytes;
    expect_range("burstLen", from_slices[0].burstLen, 1, UINT16_MAX);
    const auto starts_of = [&, count = dimensions](const AscendC::SliceInfo* slices) {
        std::vector<int64_t> starts{slices[0].startIndex * size};
        int64_t pitch = size;
        for (uint32_t dimension = 0; dimension < count; ++dimension) {
            const AscendC::SliceInfo& slice = slices[dimension];
            expect_range("shapeValue", slice.shapeValue, 1, INT64_MAX / 2 / pitch);
            expect_range("endIndex", slice.endIndex, slice.startIndex, slice.shapeValue - 1);
            std::vector<int64_t> outer;
            for (int64_t index = slice.startIndex; dimension > 0 && index <= slice.endIndex;
                 index += int64_t{1} + slice.stride) {
                expect_range("the slice's number of rows", static_cast<int64_t>(outer.size()), 0,
                             facts(Space::kUb).bytes / kUnitBytes);
                for (const int64_t start : starts) {
                    outer.push_back(start + index * pitch);
                }
            }
            if (dimension > 0) {
                starts = std::move(outer);
            }
            pitch *= slice.shapeValue;
        }
        return starts;
    };
    const auto pitch_of = [&](const AscendC::SliceInfo& slice) {
        return bytes + slice.stride * size;
    };
    const auto bursts_of = [&](const AscendC::SliceInfo& slice) {
        return (int64_t{slice.endIndex} - slice.startIndex + 1 + slice.stride) * size /
               pitch_of(slice);
    };
    const std::vector<int64_t> targets = starts_of(to_slices);
    const std::vector<int64_t> sources = starts_of(from_slices);
    const int64_t bursts = bursts_of(from_slices[0]);
    if (targets.size() != sources.size() || bursts != bursts_of(to_slices[0]) || bursts == 0 ||
        to_slices[0].burstLen != from_slices[0].burstLen) {
        refuse("bad-parameter",
               "the two slices must have the same burstLen, and as many bursts and rows");
    }
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    for (size_t row = 0; row < targets.size(); ++row) {
        const CopyRows rows{targets[row], sources[row],           bytes,
                            bursts,       pitch_of(to_slices[0]), pitch_of(from_slices[0])};
        if ((inward ? rows.to | rows.to_pitch : rows.from | rows.from_pitch) % kUnitBytes != 0) {
            refuse(
                "misaligned",
                "the slice in UB is misaligned: each burst must start at a multiple of 32 bytes");
        }
        emit_rows(inward ? PIPE_MTE2 : PIPE_MTE3, target, source, rows);
    }
}

void Decoder::decode(const op::CopyPadded& call) {
    const auto& [to, from, params, padding] = call;
    expect_range("blockCount", params.blockCount, 0, kMaxBlockCount);
    if (params.blockCount == 0 || params.blockLen == 0 || is_dropped(to, from)) {
        return;
    }
    const bool inward = from.space == Space::kGm && to.space == Space::kUb;
    if (!inward && (from.space != Space::kUb || to.space != Space::kGm)) {
        refuse_route(to, from);
    }
    const int64_t size = size_of(to.type);
    const int64_t bytes = params.blockLen;
    if (bytes % size != 0) {
        refuse("misaligned", "blockLen is misaligned: {} bytes are no whole number of {}", bytes,
               facts(to.type).name);
    }
    expect_range("blockLen", bytes, 1, facts(Space::kUb).bytes);
    expect_range("leftPadding", padding.leftPadding, 0, kUnitBytes / size);
    expect_range("rightPadding", padding.rightPadding, 0, kUnitBytes / size);
    const int64_t lead = padding.leftPadding * size;
    const int64_t width = round_up(lead + bytes + padding.rightPadding * size, kUnitBytes);
    CopyRows rows{.bytes = bytes, .rows = params.blockCount};
    rows.to_pitch = inward ? width + params.dstStride * kUnitBytes : bytes + params.dstStride;
    rows.from_pitch = inward ? bytes + params.srcStride : width + params.srcStride * kUnitBytes;
    const Place target = place(to, "target");
    const Place source = place(from, "source");
    if (!inward || width == bytes) {
        emit_rows(inward ? PIPE_MTE2 : PIPE_MTE3, target, source, rows);
        return;
    }
    using enum PadRows::Padding;
    const std::optional<uint64_t> value =
        padding.isPad ? padding.paddingValue : registers_.copy_padding;
    rows.to = target.offset;
    rows.from = source.offset;
    rows.pattern = repeated(to.type, value.value_or(0));
    Instruction instruction{
        .pipe = PIPE_MTE2,
        .write = write(target, Footprint::of(rows.to, width, rows.rows, rows.to_pitch)),
        .reads = {read(source, Footprint::of(rows.from, bytes, rows.rows, rows.from_pitch))},
        .effect = PadRows{rows, static_cast<int32_t>(lead), static_cast<int32_t>(width),
                          static_cast<int32_t>(size),
                          padding.leftPadding + padding.rightPadding == 0 ? kFirstElement
                          : value                                         ? kPattern
                                                                          : kMeaningless}};
    emit(instruction);
}

// The card stages the value in UB that no buffer has taken.
void Decoder::decode(const op::FillGlobal& call) {
    if (call.elements == 0 || is_dropped(Space::kUb)) {
        return;
    }
    const Place target = place(call.to, "target");
    Instruction instruction{
        .pipe = PIPE_MTE3,
        .write = write(target, {target.offset, size_of(call.to.type, call.elements)}),
        .effect = Fill{repeated(call.to.type, call.bits)}};
    if (registers_.atomic.how != op::SetAtomic::How::kOff) {
        refuse("not-modelled", "it is not modelled in an atomic mode");
    }
    emit(instruction);
}

void Decoder::decode(const op::InitConstValue& call) {
    const auto& [to, params] = call;
    if (params.repeatTimes == 0 || params.blockNum == 0 || is_dropped(to.space)) {
        return;
    }
    if (!is_any(to.space, Space::kL0A, Space::kL0B)) {
        expect_space(to, "target", Space::kL1);
    }
    const Place target = place(to, "target");
    const int64_t unit = facts(to.space).alignment;
    const int64_t bytes = params.blockNum * unit;
    Instruction instruction{
        .pipe = to.space == Space::kL1 ? PIPE_MTE2 : PIPE_MTE1,
        .cost = on_chip(bytes * params.repeatTimes, cost::kVectorBytesPerCycle, cost::kLoadLatency),
        .write = write(target, Footprint::of(target.offset, bytes, params.repeatTimes,
                                             bytes + params.dstGap * unit)),
        .effect = Fill{repeated(to.type, params.initValue)}};
    emit(instruction);
}

void Decoder::decode(const op::SetAtomic& call) {
    if (call.how == op::SetAtomic::How::kAsBefore) {
        registers_.atomic.type = call.type;
    } else {
        registers_.atomic = call;
        registers_.atomic_site = label_.site;
    }
}

}  // namespace sunfleck::ascend
