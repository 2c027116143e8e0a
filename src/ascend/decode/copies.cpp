// DataCopy in its forms, DataCopyPad and InitConstValue.
#include "ascend/compute/elementwise.hpp"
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
        .effect = rows};
    emit(instruction);
}

void Decoder::decode(const op::Copy& call) {
    const auto& [to, from, params] = call;
    expect_range("blockCount", params.blockCount, 0, kMaxBlockCount);
    if (params.blockCount == 0 || params.blockLen == 0) {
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
    } else {
        refuse_route(to, from);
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
            instruction.effect =
                Elementwise{&convert<float, detail::Half>, to.type, from.type, from_bytes / 2, 0};
        }
        emit(instruction);
    }
}

void Decoder::decode(const op::CopyCount& call) {
    const auto& [to, from, elements] = call;
    const int64_t bytes = size_of(from.type, elements);
    const int64_t unit =
        is_any(to.space, Space::kBias, Space::kFix) ? facts(to.space).alignment : kUnitBytes;
    if (bytes % unit != 0) {
        refuse("misaligned",
               "the length is misaligned: {} elements are {} bytes, not a multiple of {}, and the "
               "card would drop the rest; use DataCopyPad",
               elements, bytes, unit);
    }
    expect_range("the length in blocks", bytes / unit, 0, UINT16_MAX);
    decode(op::Copy{to, from, {1, static_cast<uint16_t>(bytes / unit), 0, 0}});
}

void Decoder::decode(const op::CopyNd2Nz& call) {
    const auto& [to, from, params] = call;
    if (params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) {
        return;
    }
    if (to.space != Space::kL1 || from.space != Space::kGm) {
        refuse_route(to, from);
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

void Decoder::decode(const op::CopyPadded& call) {
    const auto& [to, from, params, padding] = call;
    expect_range("blockCount", params.blockCount, 0, kMaxBlockCount);
    if (params.blockCount == 0 || params.blockLen == 0) {
        return;
    }
    const bool inward = from.space == Space::kGm && to.space == Space::kUb;
    if (!inward && (from.space != Space::kUb || to.space != Space::kGm)) {
        refuse_route(to, from);
    }
    const int64_t bytes = params.blockLen;
    const int64_t whole = round_up(bytes, kUnitBytes);
    if (padding.leftPadding != 0 || bytes + size_of(to.type, padding.rightPadding) > whole) {
        refuse("not-modelled",
               "leftPadding, and rightPadding beyond the last 32 bytes, are not modelled");
    }
    CopyRows rows{.bytes = bytes, .rows = params.blockCount};
    rows.to_pitch = inward ? whole + params.dstStride * kUnitBytes : bytes + params.dstStride;
    rows.from_pitch = inward ? bytes + params.srcStride : whole + params.srcStride * kUnitBytes;
    if (inward && whole != bytes) {
        rows.tail = padding.isPad ? CopyRows::Tail::kFilled : CopyRows::Tail::kMeaningless;
        rows.pattern = repeated(to.type, padding.paddingValue);
    }
    emit_rows(inward ? PIPE_MTE2 : PIPE_MTE3, place(to, "target"), place(from, "source"), rows);
}

void Decoder::decode(const op::InitConstValue& call) {
    const auto& [to, params] = call;
    if (params.repeatTimes == 0 || params.blockNum == 0) {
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

void Decoder::decode(const op::SetAtomicAdd& call) { atomic_ = call; }

}  // namespace sunfleck::ascend
