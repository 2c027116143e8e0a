// The vector instruction and its mask. The form with a count is a case of the general one, as on
// the card: it counts elements in the mask register, and resets that afterwards.
#include <bitset>

#include "ascend/compute/vector_kernels.hpp"
#include "ascend/decode/decoder.hpp"
#include "ascend/decode/ub_banks.hpp"
#include "ascendc/vector_issue.h"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

using detail::VectorOp;
using MaskForm = op::SetMask::Form;

constexpr const char* kSourceRoles[] = {"source", "second source", "third source"};

/// How many lanes work, if they are the first of each repeat and only the last repeat is short.
/// Otherwise 0.
int64_t leading_lanes(const Lanes& lanes, int64_t per_repeat) {
    const int64_t in_last = lowest_lane(~lanes.last_mask);
    const bool leading = lanes.last_mask == first_lanes(in_last) &&
                         (lanes.repeats == 1 || lanes.mask == first_lanes(per_repeat));
    return leading ? (lanes.repeats - 1) * per_repeat + in_last : 0;
}

Lanes lanes_of_count(int64_t count, int64_t per_repeat) {
    const int64_t repeats = divide_up(count, per_repeat);
    return {first_lanes(std::min(count, per_repeat)),
            first_lanes(count - (repeats - 1) * per_repeat), repeats};
}

/// A lane for each two, or nothing if the mask splits some two.
std::optional<LaneMask> in_pairs(LaneMask mask) {
    LaneMask pairs = 0;
    for (int pair = 0; mask != 0; ++pair, mask >>= 2) {
        if (is_any(mask & 3, 1U, 2U)) {
            return std::nullopt;
        }
        pairs |= (mask & 1) << pair;
    }
    return pairs;
}

int64_t lanes_per_repeat(const Elementwise& operation) {
    return kRepeatBytes / std::max(operation.to_bytes, operation.from_bytes);
}

Cost vector_cost(int64_t cycles) {
    return {static_cast<uint32_t>(cycles) + cost::kInstructionGap, cost::kVectorLatency};
}

}  // namespace

void Decoder::decode(const op::SetMask& call) {
    SUNFLECK_ASSERT(call.form != MaskForm::kCount);
    if (call.form == MaskForm::kBits) {
        registers_.mask = LaneMask{call.high} << 64 | call.low;
    } else if (call.form == MaskForm::kLength) {
        expect_range("the mask", static_cast<int64_t>(call.low), 0, INT32_MAX);
        // In that mode a length is the count itself.
        const bool counts = registers_.mask_mode == AscendC::MaskMode::COUNTER;
        registers_.mask = counts ? call.low : first_lanes(static_cast<int64_t>(call.low));
    }
}

void Decoder::decode(const op::SetMaskMode& call) {
    registers_.mask_mode = call.mode;
    registers_.mask_mode_site = label_.site;
}

Lanes Decoder::take_lanes(const op::Vector& call, int64_t lanes_per_repeat) {
    const LaneMask all = first_lanes(lanes_per_repeat);
    const bool counts = registers_.mask_mode == AscendC::MaskMode::COUNTER;
    auto count = static_cast<int64_t>(call.mask.low);
    expect_range("repeatTime", call.repeats, 0, UINT16_MAX);
    if (call.mask.form == MaskForm::kUnused) {
        return {all, all, call.repeats};
    }
    if (call.mask.form != MaskForm::kCount) {
        if (call.mask.form == MaskForm::kLength && !counts) {
            expect_range("the mask", count, 0, lanes_per_repeat);
        }
        decode(call.mask);
        if (!counts) {
            const LaneMask mask = registers_.mask & all;
            return {mask, mask, mask == 0 ? 0 : call.repeats};
        }
        count = static_cast<int64_t>(registers_.mask);
    }
    expect_range(call.mask.form == MaskForm::kCount
                     ? "the count"
                     : "the mask, which is a count after SetMaskCount,",
                 count, 0, facts(Space::kUb).bytes);
    const Lanes lanes = lanes_of_count(count, lanes_per_repeat);
    // The card's library makes repeats of the count of a Gather or a comparison. Only the first
    // gives those a mask.
    if (call.mask.form != MaskForm::kCount ||
        is_any(call.op, VectorOp::kCompare, VectorOp::kCompares)) {
        return lanes;
    }
    if (call.op != VectorOp::kGather) {
        registers_.mask = first_lanes(kMaskBits);
        registers_.mask_mode = AscendC::MaskMode::NORMAL;
    } else if (count != 0) {
        registers_.mask = lanes.last_mask;
    }
    return lanes;
}

Strides Decoder::strides_of(const op::Vector::Tensor& tensor, const char* role, int64_t lane_bytes,
                            int64_t alignment) const {
    expect_space(tensor.operand, role, Space::kUb);
    expect_range("a block stride", tensor.block_stride, 0, UINT16_MAX);
    expect_range("a repeat stride", tensor.repeat_stride, 0, UINT16_MAX);
    const Place where = place(tensor.operand, role, alignment);
    if (where.offset + lane_bytes > facts(Space::kUb).bytes) {
        read(where, {where.offset, lane_bytes});  // It refuses, so the offset fits below.
    }
    return {static_cast<int32_t>(where.offset), static_cast<int32_t>(lane_bytes),
            static_cast<int32_t>(tensor.block_stride * kUnitBytes),
            static_cast<int32_t>(tensor.repeat_stride * kUnitBytes), where.tensor};
}

Access Decoder::extent_of(In operand, const Strides& strides, const Lanes& lanes,
                          bool writes) const {
    // No stride is negative, but the last lane need not lie furthest on: blocks may coincide, and
    // the last repeat may be short.
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    if (strides.block_pitch != 0) {
        const int64_t last = lanes.repeats - 1;
        begin = strides.address(0, lowest_lane(lanes.of(0)));
        end = strides.element_bytes +
              std::max(strides.address(last, highest_lane(lanes.last_mask)),
                       last == 0 ? 0 : strides.address(last - 1, highest_lane(lanes.mask)));
    } else {
        lanes.for_each_footprint(strides, [&](const check::Footprint& part) {
            begin = std::min(begin, part.offset);
            end = std::max(end, part.end());
        });
    }
    const Place where = place(operand, "operand");
    return writes ? write(where, {begin, end - begin}) : read(where, {begin, end - begin});
}

Elementwise Decoder::operation_of(const op::Vector& call, Type from_type) const {
    const Type to_type = call.to.operand.type;
    const Variant* variant = active_vector_kernels().of_call(call.op).find(to_type, from_type);
    if (variant == nullptr) {
        refuse("wrong-type", "the A2 has none from {} to {}", facts(from_type).name,
               facts(to_type).name);
    }
    const int64_t elements = is_any(Type::kI4, to_type, from_type) ? 2 : 1;
    Elementwise operation{variant->compute,
                          static_cast<int32_t>(size_of(to_type, elements)),
                          static_cast<int32_t>(size_of(from_type, elements)),
                          0,
                          call.scalar,
                          call.mode};
    if (call.op == VectorOp::kCast && (call.mode >= 8 || (variant->modes >> call.mode & 1) == 0)) {
        complain(
            "no-such-rounding",
            "from {} to {} the card lacks this RoundMode, and would leave the target as it was",
            facts(from_type).name, facts(to_type).name);
    }
    if (from_type == Type::kI32 && to_type == Type::kF16) {
        if (!registers_.dequant_scale) {
            refuse("bad-parameter", "from int32 to half it takes a factor: first call SetDeqScale");
        }
        operation.scalar = registers_.dequant_scale.value_or(0);
    }
    return operation;
}

void Decoder::decode(const op::Vector& call) {
    label_.name = call.name;
    if (is_dropped(Space::kUb)) {
        return;
    }
    const VectorRow& row = vector_row(call.op);
    if (row.routine != nullptr) {
        decode_routine(call, row);
        return;
    }
    const Type from_type = (row.sources == 0 ? call.to : call.from[0]).operand.type;
    const Elementwise operation = operation_of(call, from_type);
    const bool is_paired = is_any(Type::kI4, call.to.operand.type, from_type);
    Lanes lanes = take_lanes(call, lanes_per_repeat(operation) * (is_paired ? 2 : 1));
    if (lanes.repeats == 0) {
        return;
    }
    if (is_paired) {
        const std::optional<LaneMask> mask = in_pairs(lanes.mask);
        const std::optional<LaneMask> last_mask = in_pairs(lanes.last_mask);
        if (!mask || !last_mask) {
            refuse("misaligned", "the mask or the count is misaligned: it splits a byte of int4");
        }
        lanes = {mask.value_or(0), last_mask.value_or(0), lanes.repeats};
    }
    if (call.op != VectorOp::kCopy || registers_.mask_mode != AscendC::MaskMode::COUNTER) {
        emit_elementwise(call, row, {lanes, operation});
        return;
    }
    // For Copy alone, the count is that of each repeat.
    op::Vector one = call;
    for (int32_t repeat = 0; repeat < call.repeats; ++repeat) {
        for (auto [part, whole] :
             {std::pair{&one.to, &call.to}, std::pair{&one.from[0], &call.from[0]}}) {
            part->operand.address =
                whole->operand.address + int64_t{repeat} * whole->repeat_stride * kUnitBytes;
            part->repeat_stride =
                whole->block_stride * static_cast<int32_t>(kRepeatBytes / kUnitBytes);
        }
        emit_elementwise(one, row, {lanes, operation});
    }
}

void Decoder::emit_elementwise(const op::Vector& call, const VectorRow& row, Strided strided) {
    const Lanes& lanes = strided.lanes;
    Elementwise& operation = strided.operation;
    const int64_t per_repeat = lanes_per_repeat(operation);
    bool is_dense = true;
    const auto locate = [&](const op::Vector::Tensor& tensor, const char* role,
                            int64_t lane_bytes) {
        Strides strides = strides_of(tensor, role, lane_bytes);
        if (call.mask.form == MaskForm::kCount) {  // A narrower operand then takes fewer blocks.
            strides.repeat_pitch = static_cast<int32_t>(per_repeat * lane_bytes);
        }
        is_dense = is_dense && strides.block_pitch == kUnitBytes &&
                   (lanes.repeats == 1 || strides.repeat_pitch == per_repeat * lane_bytes);
        return strides;
    };
    strided.to = locate(call.to, "target", operation.to_bytes);
    if (strided.to.block_pitch == 0 && lanes.mask > first_lanes(kUnitBytes / operation.to_bytes)) {
        refuse("bad-parameter", "the target's block stride is 0, which is undefined on the card");
    }
    const Type to_type = call.to.operand.type;
    Instruction instruction{.pipe = PIPE_V,
                            .write = extent_of(call.to.operand, strided.to, lanes, true),
                            .saturates = registers_.saturates &&
                                         is_any(to_type, Type::kF16, Type::kBf16) &&
                                         !is_any(call.op, VectorOp::kDuplicate, VectorOp::kCopy),
                            .result_type = to_type};
    for (size_t index = 0; index < row.sources; ++index) {
        strided.from[index] = locate(call.from[index], kSourceRoles[index], operation.from_bytes);
        instruction.reads[index] =
            extent_of(call.from[index].operand, strided.from[index], lanes, false);
        const check::Footprint& read = instruction.reads[index].at;
        if (read.overlaps(instruction.write.at)) {
            expect_same_or_apart(strided, index);
            expect_independent_repeats(call, strided, index);
            // Otherwise the order of the repeats matters.
            is_dense = is_dense && read == instruction.write.at;
        }
    }
    if (row.reads_target) {
        strided.from[Elementwise::kOld] = strided.to;
        instruction.reads[Elementwise::kOld] = instruction.write;
    }
    instruction.cost =
        vector_cost(cycles_with_banks(lanes, strided.to, strided.from, row.cycles.of(to_type)));
    operation.count = is_dense ? leading_lanes(lanes, per_repeat) : 0;
    instruction.effect = operation.count != 0 ? Effect(operation) : Effect(strided);
    emit(instruction);
}

void Decoder::expect_same_or_apart(const Strided& strided, size_t source) const {
    const Strides& to = strided.to;
    const Strides& from = strided.from[source];
    // A wider target overtakes its source.
    const bool may_coincide = to.element_bytes <= from.element_bytes;
    const bool same_blocks = may_coincide && to.block_pitch == from.block_pitch;
    if (same_blocks && to.offset == from.offset && to.repeat_pitch == from.repeat_pitch) {
        return;
    }
    for (int64_t repeat = 0; repeat < strided.lanes.repeats; ++repeat) {
        const LaneMask lanes = strided.lanes.of(repeat);
        const bool one_block =
            lanes <= first_lanes(kUnitBytes / std::max(to.element_bytes, from.element_bytes));
        if ((same_blocks || one_block) && to.address(repeat, 0) == from.address(repeat, 0)) {
            continue;
        }
        bool overlaps = false;
        for_each_piece(to, repeat, lanes, [&](int64_t target, int64_t /*byte*/, int64_t written) {
            for_each_piece(
                from, repeat, lanes, [&](int64_t origin, int64_t /*byte*/, int64_t read) {
                    overlaps = overlaps || (target < origin + read && origin < target + written);
                });
        });
        if (overlaps) {
            complain("operand-overlap",
                     "in repeat {} its target, from byte 0x{:x} of UB, overlaps part of its {}",
                     repeat, to.address(repeat, 0), kSourceRoles[source]);
            return;
        }
    }
}

// The card overlaps its repeats, so one may not read what an earlier one wrote. Only a few calls
// can accumulate, through their second source.
void Decoder::expect_independent_repeats(const op::Vector& call, const Strided& strided,
                                         size_t source) const {
    using enum VectorOp;
    const Strides& to = strided.to;
    const Strides& from = strided.from[source];
    const Lanes& lanes = strided.lanes;
    const bool accumulates = source == 1 && (to.repeat_pitch == 0 || from.repeat_pitch == 0) &&
                             is_any(call.op, kAdd, kSub, kMul, kMax, kMin, kAddRelu, kSubRelu) &&
                             call.to.operand.type != Type::kI16;
    const bool stays_ahead =
        from.block_pitch != 0 && to.block_pitch != 0 && from.repeat_pitch >= to.repeat_pitch &&
        from.address(1, lowest_lane(lanes.mask)) > to.address(0, highest_lane(lanes.mask));
    if (lanes.repeats == 1 || accumulates || stays_ahead) {
        return;
    }
    std::bitset<facts(Space::kUb).bytes / kUnitBytes> written;
    const auto for_each_block = [&](const Strides& operand, int64_t repeat, auto visit) {
        for_each_piece(
            operand, repeat, lanes.of(repeat), [&](int64_t at, int64_t /*byte*/, int64_t bytes) {
                for (int64_t block = at / kUnitBytes; block * kUnitBytes < at + bytes; ++block) {
                    visit(block);
                }
            });
    };
    for (int64_t repeat = 1; repeat < lanes.repeats; ++repeat) {
        bool depends = false;
        for_each_block(to, repeat - 1, [&](int64_t block) { written[block] = true; });
        for_each_block(from, repeat, [&](int64_t block) { depends = depends || written[block]; });
        if (depends) {
            complain("operand-overlap",
                     "in repeat {} its {}, from byte 0x{:x} of UB, is what an earlier repeat wrote",
                     repeat, kSourceRoles[source], from.address(repeat, 0));
            return;
        }
    }
}

void Decoder::decode_routine(const op::Vector& call, const VectorRow& row) {
    using enum VectorOp;
    const bool has_source = !is_any(call.op, kCreateVecIndex, kGetCmpMask);
    const Type type = (has_source ? call.from[0] : call.to).operand.type;
    const bool reduces = is_any(call.op, kReducePairs, kReduceBlocks, kReduceRepeats, kReduceAll);
    const bool compares = is_any(call.op, kCompare, kCompares);
    if (!row.takes(type) ||
        (compares && type == Type::kI32 && call.mode != detail::mode_of(AscendC::CMPMODE::EQ))) {
        refuse("wrong-type", "the A2 has none{} for {}", compares ? " in this mode" : "",
               facts(type).name);
    }
    if (reduces) {
        expect_same_type(call.to.operand, call.from[0].operand);
    }
    if (call.op == kReducePairs && call.mode != detail::mode_of(AscendC::ReduceType::SUM)) {
        refuse("bad-parameter", "the A2 can only sum pairs");
    }
    if (reduces && call.op != kReduceAll && registers_.mask_mode == AscendC::MaskMode::NORMAL) {
        expect_range("repeatTime", call.repeats, 0, UINT8_MAX);
    }
    const int64_t size = size_of(type);
    const int64_t per_repeat = std::min(kRepeatBytes / size, kMaskBits);
    Routine routine{.lanes = take_lanes(call, per_repeat),
                    .run = row.routine,
                    .scalar = call.scalar,
                    .type = type,
                    .mode = call.mode,
                    .saturates = registers_.saturates && type == Type::kF16};
    Lanes& lanes = routine.lanes;
    if (compares && lanes.repeats != 0 && lanes.last_mask != first_lanes(per_repeat)) {
        complain("ragged-count",
                 "{} elements are not a multiple of 256 bytes, so the last {} are not compared",
                 call.mask.low, count_lanes(lanes.last_mask));
        lanes = {lanes.mask, lanes.mask, lanes.repeats - 1};
    }
    // GatherMask still has its count to reset.
    if (lanes.repeats == 0 && call.op != kGatherMask) {
        return;
    }
    if (!is_any(call.op, kCompareToRegister, kSetCmpMask)) {
        routine.to = strides_of(call.to, "target", size, reduces ? size : 0);
    }
    for (size_t index = 0; index < routine.from.size(); ++index) {
        // Those that may be absent have no type either.
        const detail::Operand& operand = call.from[index].operand;
        if (operand.space != Space::kNone || operand.type != detail::Operand().type) {
            routine.from[index] = strides_of(call.from[index], kSourceRoles[index], size);
        }
    }
    const int64_t work = take_list(call, routine);
    const int64_t cycles =
        row.sources == 0 ? work * row.cycles.of(type)
                         : cycles_with_banks(lanes, {}, std::span(routine.from).first(row.sources),
                                             row.cycles.of(type));
    Instruction instruction{.pipe = PIPE_V,
                            .cost = vector_cost(cycles),
                            .write = {.space = Space::kUb, .at = {0, facts(Space::kUb).bytes}},
                            .effect = routine};
    emit(instruction);
}

int64_t Decoder::take_list(const op::Vector& call, Routine& routine) const {
    constexpr int64_t kRecordBytes = 8;
    const int64_t repeats = routine.lanes.repeats;
    const int64_t size = size_of(routine.type);
    const auto take_address = [&](size_t index, int64_t unit) {
        const detail::Operand operand{Space::kUb, routine.type, true, call.list[index]};
        routine.list[index] = static_cast<uint16_t>(
            strides_of({operand}, "listed operand", size, unit).offset / unit);
    };
    // The routine knows these operands only by their addresses.
    const auto expect_room = [&](size_t index, int64_t skipped, int64_t bytes, bool writes) {
        if (call.listed == nullptr || bytes == 0) {
            return;
        }
        const Place where = place(call.listed[index], "listed operand", 1);
        if (where.tensor.is_left_by(where.offset, where.offset + skipped + bytes)) {
            complain_of(where, {where.offset, skipped + bytes}, writes);
        }
    };
    switch (call.op) {
        case VectorOp::kTranspose:
            for (size_t index = 0; index < 2; ++index) {
                expect_range("a side of the matrix", static_cast<int64_t>(call.list[index]), 1,
                             UINT16_MAX);
                routine.list[index] = static_cast<uint16_t>(call.list[index]);
            }
            return repeats * divide_up(size * routine.list[0] * routine.list[1], kRepeatBytes);
        case VectorOp::kTransposeBlocks:
            for (size_t index = 0; index < routine.list.size(); ++index) {
                take_address(index, kUnitBytes);
                const bool writes = index < routine.list.size() / 2;
                // The card takes a single repeat one stride further on.
                expect_room(index,
                            std::max<int64_t>(repeats - 1, 1) *
                                (writes ? routine.to : routine.from[0]).repeat_pitch,
                            kUnitBytes, writes);
            }
            return repeats;
        case VectorOp::kMrgSort: {
            constexpr size_t kLists = AscendC::MRG_SORT_ELEMENT_LEN;
            int64_t records = 0;
            for (size_t index = 0; index < kLists; ++index) {
                const auto length = static_cast<int64_t>(call.list[kLists + index]);
                expect_range("a list's length", length, 0, 4095);
                take_address(index, kRecordBytes);
                routine.list[kLists + index] = static_cast<uint16_t>(length);
                records += length;
            }
            for (size_t index = 0; index < kLists; ++index) {
                expect_room(index, (repeats - 1) * records * kRecordBytes,
                            routine.list[kLists + index] * kRecordBytes, false);
            }
            return repeats * divide_up(records * kRecordBytes, kRepeatBytes);
        }
        case VectorOp::kGatherMask:
            expect_range("the mask", static_cast<int64_t>(call.scalar), 0, facts(Space::kUb).bytes);
            return repeats * divide_up(static_cast<int64_t>(call.scalar) * size, kRepeatBytes);
        default:
            return repeats;
    }
}

}  // namespace sunfleck::ascend
