// The checks that all instructions share, and the vector instructions.
#include "ascend/decode/decoder.hpp"

#include <cinttypes>

namespace sunfleck::ascend {

using check::Footprint;
using detail::VectorOp;

uint64_t repeated(Type type, uint64_t bits) {
    for (int64_t width = 8 * size_of(type); width < 64; width *= 2) {
        bits |= bits << width;
    }
    return bits;
}

Decoder::Place Decoder::place(In operand, const char* role, int64_t alignment) const {
    if (operand.space == Space::kNone) {
        refuse(label_, "no-memory", "the %s is a LocalTensor that was never given a buffer", role);
    }
    if (operand.space == Space::kGm) {
        // The view's origin names the allocation, so that an overrun cannot land in a neighbour.
        const Allocation* allocation = memory_.find(operand.base);
        if (allocation == nullptr) {
            refuse(label_, "not-in-gm",
                   "the %s is at address 0x%" PRIx64
                   ", which is not in global memory; pass a "
                   "pointer from aclrtMalloc, and a workspace if the kernel needs one",
                   role, operand.base);
        }
        const auto offset =
            static_cast<int64_t>(operand.address - reinterpret_cast<uintptr_t>(allocation->data));
        if (offset < 0 || offset > kChips[0].hbm_bytes * 2) {
            refuse(label_, "out-of-range", "the %s is at byte %" PRId64 " of %s, far outside it",
                   role, offset, allocation->name.c_str());
        }
        return {Space::kGm, operand.cached, allocation, offset};
    }
    const SpaceFacts& space = facts(operand.space);
    if (cube_ == (operand.space == Space::kUb)) {
        refuse(label_, "wrong-core",
               "a %s core has no %s; put this code under `if constexpr (CORE_TYPE == AscendC::%s)`",
               cube_ ? "cube" : "vector", space.name, cube_ ? "AIV" : "AIC");
    }
    const auto offset = static_cast<int64_t>(operand.address);
    alignment = alignment != 0 ? alignment : space.alignment;
    if ((offset & (alignment - 1)) != 0) {
        refuse(label_, "misaligned",
               "the %s is misaligned: byte 0x%" PRIx64 " of %s is not a multiple of %" PRId64, role,
               offset, space.name, alignment);
    }
    return {operand.space, true, nullptr, offset};
}

Access Decoder::read(const Place& place, const Footprint& at) const {
    const Access access{place.space, place.cached, place.allocation, at};
    // A read past the end of GM is judged by where its bytes go.
    if (at.offset < 0) {
        refuse(label_, "out-of-range", "it starts %" PRId64 " bytes before the start of %s",
               -at.offset, facts(place.space).name);
    }
    if (place.allocation == nullptr && at.end() > facts(place.space).bytes) {
        refuse(label_, "out-of-range", "%s are out of range: %s has 0x%" PRIx64 " bytes",
               access.describe().c_str(), facts(place.space).name, facts(place.space).bytes);
    }
    return access;
}

Access Decoder::write(const Place& place, const Footprint& at) const {
    const Access access = read(place, at);
    if (place.allocation != nullptr && at.end() > place.allocation->bytes) {
        refuse(label_, "out-of-range", "it writes %s, which is out of range",
               access.describe().c_str());
    }
    if (place.allocation != nullptr && place.allocation->read_only) {
        refuse(label_, "read-only", "it writes %s, an input", access.describe().c_str());
    }
    return access;
}

void Decoder::expect_space(In operand, const char* role, Space space) const {
    if (operand.space != space && operand.space != Space::kNone) {
        refuse(label_, "wrong-memory", "the %s must be in %s, not in %s", role, facts(space).name,
               facts(operand.space).name);
    }
}

void Decoder::expect_range(const char* field, int64_t value, int64_t least, int64_t most) const {
    if (value < least || value > most) {
        refuse(label_, "bad-parameter", "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64, field,
               value, least, most);
    }
}

void Decoder::expect_same_type(In to, In from) const {
    if (to.type != from.type) {
        refuse(label_, "wrong-type", "the operands are %s and %s, but must have one type",
               facts(to.type).name, facts(from.type).name);
    }
}

void Decoder::refuse_route(In to, In from) const {
    place(to, "target", 1);
    place(from, "source", 1);
    refuse(label_, "wrong-memory", "this form from %s to %s is not modelled",
           facts(from.space).name, facts(to.space).name);
}

void Decoder::emit(Instruction& instruction) {
    instruction.label = label_;
    if (atomic_ && instruction.write.space == Space::kGm) {
        if (!is_any(atomic_type_, Type::kI8, Type::kI16, Type::kI32, Type::kF16, Type::kBf16,
                    Type::kF32)) {
            refuse(label_, "wrong-type", "there is no atomic add of %s", facts(atomic_type_).name);
        }
        instruction.atomic = true;
        instruction.atomic_type = atomic_type_;
    }
    emit_(instruction);
}

namespace {

bool supports(VectorOp op, Type to, Type from) {
    if (op == VectorOp::kDuplicate) {
        return is_any(size_of(to), 2, 4);
    }
    if (op != VectorOp::kCast) {
        return to == from && is_any(to, Type::kF16, Type::kF32, Type::kI16, Type::kI32);
    }
    const auto pairs_with_float = [](Type type) {
        return is_any(type, Type::kF16, Type::kBf16, Type::kI32);
    };
    return (to == Type::kF32 && pairs_with_float(from)) ||
           (from == Type::kF32 && pairs_with_float(to));
}

}  // namespace

void Decoder::vector(VectorOp op, In to, In first, In second, uint64_t scalar, int64_t count,
                     AscendC::RoundMode mode, Site site) {
    static constexpr std::array kNames{"Add", "Sub", "Mul", "Adds", "Muls", "Duplicate", "Cast"};
    label_ = {kNames[static_cast<size_t>(op)], site};
    expect_range("the count", count, 0, facts(Space::kUb).bytes);
    const Type from_type = op == VectorOp::kDuplicate ? to.type : first.type;
    if (!supports(op, to.type, from_type)) {
        refuse(label_, "not-modelled", "%s to %s is not modelled", facts(from_type).name,
               facts(to.type).name);
    }
    if (!is_any(mode, AscendC::RoundMode::CAST_NONE, AscendC::RoundMode::CAST_RINT)) {
        refuse(label_, "not-modelled",
               "a RoundMode other than CAST_NONE and CAST_RINT is not modelled");
    }
    if (count == 0) {
        return;
    }
    const auto operand = [&](In in, const char* role) {
        expect_space(in, role, Space::kUb);
        const Place where = place(in, role);
        return read(where, Footprint::of(where.offset, size_of(in.type, count)));
    };
    const int64_t bytes = std::max(size_of(to.type, count), size_of(from_type, count));
    Instruction instruction{
        .pipe = PIPE_V,
        .cost = {static_cast<uint32_t>(divide_up(bytes, cost::kVectorBytesPerCycle)),
                 cost::kVectorLatency},
        .write = operand(to, "target"),
        .effect = Elementwise{op, to.type, from_type, count, scalar}};
    if (op == VectorOp::kDuplicate) {
        instruction.effect = Fill{repeated(to.type, scalar)};
    } else {
        instruction.reads[0] = operand(first, "source");
    }
    if (is_any(op, VectorOp::kAdd, VectorOp::kSub, VectorOp::kMul)) {
        instruction.reads[1] = operand(second, "second source");
    }
    emit(instruction);
}

}  // namespace sunfleck::ascend
