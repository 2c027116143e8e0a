// The vector instruction and its mask. The form with a count is a case of the general one, as on
// the card: it counts elements in the mask register, and resets that afterwards.
#include "ascend/compute/vector_table.hpp"
#include "ascend/decode/decoder.hpp"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

/// How many elements work, if they are the first of each repeat and only the last repeat is short.
/// Otherwise 0.
int64_t leading_elements(const Lanes& lanes, int64_t per_repeat) {
    const int64_t in_last = lowest_lane(~lanes.last_mask);
    const bool leading = lanes.last_mask == first_lanes(in_last) &&
                         (lanes.repeats == 1 || lanes.mask == first_lanes(per_repeat));
    return leading ? (lanes.repeats - 1) * per_repeat + in_last : 0;
}

/// Whether the elements of whole repeats are adjacent.
bool is_dense(const op::Vector::Tensor& tensor, int64_t per_repeat) {
    return tensor.block_stride == 1 &&
           tensor.repeat_stride * kUnitBytes == size_of(tensor.operand.type, per_repeat);
}

}  // namespace

void Decoder::decode(const op::SetMask& call) {
    using Form = op::SetMask::Form;
    SUNFLECK_ASSERT(call.form != Form::kCount);
    if (call.form == Form::kBits) {
        mask_ = LaneMask{call.high} << 64 | call.low;
    } else if (call.form == Form::kLength) {
        expect_range("the mask", static_cast<int64_t>(call.low), 0, INT32_MAX);
        mask_ = first_lanes(static_cast<int64_t>(call.low));
    }
}

void Decoder::decode(const op::SetMaskMode& call) { mask_mode_ = call.mode; }

Lanes Decoder::take_lanes(const op::Vector& call, int64_t lanes_per_repeat) {
    auto count = static_cast<int64_t>(call.mask.low);
    if (call.mask.form == op::SetMask::Form::kCount) {
        mask_ = first_lanes(kMaskBits);
        mask_mode_ = AscendC::MaskMode::NORMAL;
    } else {
        if (call.mask.form == op::SetMask::Form::kLength &&
            mask_mode_ == AscendC::MaskMode::NORMAL) {
            expect_range("the mask", count, 0, lanes_per_repeat);
        }
        decode(call.mask);
        if (mask_mode_ == AscendC::MaskMode::NORMAL) {
            const LaneMask mask = mask_ & first_lanes(lanes_per_repeat);
            return {mask, mask, mask == 0 ? 0 : call.repeats};
        }
        count = static_cast<int64_t>(mask_);
    }
    expect_range(mask_mode_ == AscendC::MaskMode::COUNTER
                     ? "the mask, which is a count after SetMaskCount,"
                     : "the count",
                 count, 0, facts(Space::kUb).bytes);
    const int64_t repeats = divide_up(count, lanes_per_repeat);
    return {first_lanes(std::min(count, lanes_per_repeat)),
            first_lanes(count - (repeats - 1) * lanes_per_repeat), repeats};
}

Access Decoder::adjacent_operand(In operand, const char* role, int64_t count) const {
    expect_space(operand, role, Space::kUb);
    const Place where = place(operand, role);
    return read(where, {where.offset, size_of(operand.type, count)});
}

Access Decoder::strided_operand(const op::Vector::Tensor& tensor, const char* role,
                                const Lanes& lanes, Strides& strides) const {
    expect_space(tensor.operand, role, Space::kUb);
    const Place where = place(tensor.operand, role);
    strides = {0, static_cast<int32_t>(size_of(tensor.operand.type)),
               static_cast<int32_t>(tensor.block_stride * kUnitBytes),
               static_cast<int32_t>(tensor.repeat_stride * kUnitBytes)};
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    lanes.for_each_footprint(strides, [&](const check::Footprint& part) {
        begin = std::min(begin, part.offset);
        end = std::max(end, part.end());
    });
    const Access access = read(where, {where.offset + begin, end - begin});
    strides.offset = static_cast<int32_t>(where.offset);  // It fits, now that it is in range.
    return access;
}

void Decoder::decode(const op::Vector& call) {
    const VectorRow& row = vector_row(call.op);
    label_.name = row.name;
    const size_t sources = row.forms.sources;
    const Type to_type = call.to.operand.type;
    const Type from_type = sources == 0 ? to_type : call.from[0].operand.type;
    Elementwise operation{row.arithmetic_for(to_type, from_type), to_type, from_type, 0,
                          call.scalar};
    if (operation.compute == nullptr) {
        refuse("not-modelled", "{} to {} is not modelled", facts(from_type).name,
               facts(to_type).name);
    }
    if (!is_any(call.rounding, AscendC::RoundMode::CAST_NONE, AscendC::RoundMode::CAST_RINT)) {
        refuse("not-modelled", "a RoundMode other than CAST_NONE and CAST_RINT is not modelled");
    }
    const int64_t per_repeat = kRepeatBytes / std::max(size_of(to_type), size_of(from_type));
    SUNFLECK_ASSERT_THAT(per_repeat, <=, kMaskBits);
    Strided strided{.lanes = take_lanes(call, per_repeat), .operation = operation};
    const Lanes& lanes = strided.lanes;
    if (lanes.repeats == 0) {
        return;
    }
    if (call.to.block_stride == 0 && lanes.mask > first_lanes(kUnitBytes / size_of(to_type))) {
        refuse("bad-parameter", "the target's block stride is 0, which is undefined on the card");
    }

    const bool dense = is_dense(call.to, per_repeat) &&
                       std::all_of(call.from, call.from + sources,
                                   [&](const auto& from) { return is_dense(from, per_repeat); });
    operation.count = dense ? leading_elements(lanes, per_repeat) : 0;
    const auto access = [&](const op::Vector::Tensor& tensor, const char* role, Strides& strides) {
        return operation.count != 0 ? adjacent_operand(tensor.operand, role, operation.count)
                                    : strided_operand(tensor, role, lanes, strides);
    };
    // The operands are checked, and `strided` completed, before the effect is taken.
    Instruction instruction{
        .pipe = PIPE_V,
        .cost = {static_cast<uint32_t>(lanes.repeats) * row.time.cycles_per_repeat,
                 cost::kVectorLatency},
        .write = access(call.to, "target", strided.to),
        .reads = {sources > 0 ? access(call.from[0], "source", strided.from[0]) : Access(),
                  sources > 1 ? access(call.from[1], "second source", strided.from[1]) : Access()},
        .effect = operation.count != 0 ? Effect(operation) : Effect(strided)};
    emit(instruction);
}

}  // namespace sunfleck::ascend
