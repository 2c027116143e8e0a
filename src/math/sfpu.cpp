#include "math/sfpu.hpp"

#include <algorithm>

#include "math/isa.hpp"

namespace sunfleck::math {

SUNFLECK_FOR_EACH_ISA(decltype(math::execute) execute; decltype(math::compare) compare;
                      decltype(math::copy_lanes) copy_lanes; decltype(math::load_lanes) load_lanes;
                      decltype(math::store_lanes) store_lanes)

namespace {

/// The words of one opcode that are modelled. What the card does with the others is undefined or
/// unpublished, unless they take a register's number from register 7 or mix flags with the stack's.
struct SfpuForm {
    uint32_t field_bits = 0;
    /// Bit n stands for mode n.
    uint32_t modes = 0;
};

template <uint32_t... kModes>
constexpr uint32_t kModeSet = ((1U << kModes) | ...);
constexpr uint32_t kEveryMode = 0xFFFF;

constexpr SfpuForm form_of(Opcode opcode) {
    // clang-format off
    switch (opcode) {
        case Opcode::kLoadImmediate:     return {0xFF'FFFF, kModeSet<0, 1, 2, 4, 8, 10>};
        case Opcode::kLookUp8:           return {0xFF'0000, kModeSet<0, 4>};
        case Opcode::kLookUp:            return {0x00'00FF, kModeSet<0, 2, 3, 4, 6, 7>};
        case Opcode::kMultiplyImmediate:
        case Opcode::kAddImmediate:      return {0xFF'FFFF, kModeSet<0>};
        case Opcode::kMultiplyAdd:
        case Opcode::kAdd:               return {0x0F'FFFF, kModeSet<0, 1, 2, 3>};
        case Opcode::kMultiply:
        case Opcode::kMultiplyIntegers:  return {0x0F'FFFF, kModeSet<0, 1>};
        case Opcode::kApproximate:       return {0x00'FFFF, kModeSet<0>};
        case Opcode::kRound:             return {0x3F'FFFF, kModeSet<0, 1, 2, 3, 4, 5, 6, 7, 12, 13>};
        case Opcode::kCast:              return {0x00'0FFF, kModeSet<0, 1, 3>};
        case Opcode::kScale:
        case Opcode::kSetMantissa:       return {0xFF'FFFF, kModeSet<0, 1>};
        case Opcode::kSetExponent:       return {0x0F'FFFF, kModeSet<0, 1, 2, 3>};
        case Opcode::kSetSign:           return {0x00'1FFF, kModeSet<0, 1>};
        case Opcode::kExponent:
        case Opcode::kMove:              return {0x00'0FFF, kModeSet<0, 1, 2, 3, 8, 9, 10, 11>};
        case Opcode::kMantissa:
        case Opcode::kAbsolute:          return {0x00'0FFF, kModeSet<0, 1>};
        case Opcode::kAddIntegers:       return {0xFF'FFFF, kEveryMode};
        case Opcode::kShift:             return {0xFF'FFFF, kModeSet<0, 1, 2, 3, 5, 7>};
        case Opcode::kAnd:
        case Opcode::kOr:                return {0x00'FFFF, kModeSet<0, 1>};
        case Opcode::kXor:
        case Opcode::kNot:               return {0x00'0FF0, kModeSet<0>};
        case Opcode::kLeadingZeros:      return {0x00'0FFF, kModeSet<0, 2, 4, 6, 8, 10, 12, 14>};
        case Opcode::kSetFlags:          return {0x00'1FFF, kEveryMode};
        case Opcode::kEnableFlags:       return {0x00'30FF, kModeSet<0, 1, 2, 3, 8, 9, 10, 11>};
        case Opcode::kGreater:
        case Opcode::kAtMost:            return {0x00'0FFF, kModeSet<1, 8>};
        case Opcode::kPushFlags:
        case Opcode::kPopFlags:
        case Opcode::kInvertFlags:
        case Opcode::kTranspose:         return {0x00'00F0, kModeSet<0>};
        case Opcode::kSwap:              return {0x00'0FFF, kModeSet<0, 1, 2, 3, 4, 5, 6, 7, 8, 9>};
        case Opcode::kShiftLanes:        return {0xFF'FFFF, kModeSet<0, 1, 2, 3, 4, 5, 6>};
        case Opcode::kConfigure:         return {0xFF'FFFF, kModeSet<0, 1, 8, 9>};
        case Opcode::kVectorNop:         return {0x00'0000, kModeSet<0>};
        default:                         return {};
    }
    // clang-format on
}

/// A word whose target is 12 or more is not run, but kept for SFPLOADMACRO, whatever its mode.
bool is_macro_template(SfpuInstruction instruction) {
    return instruction.target() >= 12 && instruction.opcode() != Opcode::kConfigure;
}

/// While indices are tracked, a fault of the card spoils any computed result in their registers.
bool spoils_its_result(const Sfpu& unit, SfpuInstruction instruction) {
    const Opcode opcode = instruction.opcode();
    return unit.tracks_indices != 0 && instruction.target() >= Sfpu::kFirstIndex &&
           instruction.target() < Sfpu::kWritable && opcode != Opcode::kLoadImmediate &&
           opcode != Opcode::kSwap && opcode != Opcode::kConfigure;
}

}  // namespace

Sfpu::Sfpu() {
    constexpr float kConstants[] = {0.8373F, 0, 1, -1, 0x1p-9F, -0.67487759F, -0.34484843F};
    for (size_t index = 0; index < std::size(kConstants); ++index) {
        std::ranges::fill(registers[kWritable + index].lanes,
                          std::bit_cast<uint32_t>(kConstants[index]));
    }
    for (uint32_t lane = 0; lane < device::kVectorLanes; ++lane) {
        registers.back().lanes[lane] = 2 * lane;
    }
    seed(0);
}

// The lanes hold every second state of one shift register, from the last lane down.
void Sfpu::seed(uint32_t value) {
    constexpr uint32_t kTaps = 0x8020'0003;
    for (uint32_t step = 1; step <= 3 * device::kVectorLanes; ++step) {
        value = value >> 1 | (std::popcount(value & kTaps) % 2 == 0 ? 1U << 31 : 0);
        if (step > device::kVectorLanes && step % 2 == 0) {
            random.lanes[(3 * device::kVectorLanes - step) / 2] = value;
        }
    }
}

SfpuOutcome execute(Sfpu& unit, SfpuInstruction instruction, const SfpuOperands& operands) {
    const SfpuForm form = form_of(instruction.opcode());
    if (form.modes != 0 && is_macro_template(instruction)) {
        return SfpuOutcome::kDone;
    }
    if ((instruction.field(0, 24) & ~form.field_bits) != 0 ||
        (form.modes >> instruction.own_mode() & 1) == 0 || spoils_its_result(unit, instruction)) {
        return SfpuOutcome::kNotModelled;
    }
    return SUNFLECK_FOR_ISA(active_isa(), execute)(unit, instruction, operands);
}

uint32_t compare(device::Ordering ordering, const Vector& x, const Vector& y) {
    return SUNFLECK_FOR_ISA(active_isa(), compare)(ordering, x, y);
}

void copy_lanes(const Vector& from, uint32_t enabled, Vector& to) {
    SUNFLECK_FOR_ISA(active_isa(), copy_lanes)(from, enabled, to);
}

void load_lanes(DstTile tile, uint32_t first, Vector& to) {
    SUNFLECK_FOR_ISA(active_isa(), load_lanes)(tile, first, to);
}

void store_lanes(const Vector& from, uint32_t enabled, bool as_float, DstTile tile,
                 uint32_t first) {
    SUNFLECK_FOR_ISA(active_isa(), store_lanes)(from, enabled, as_float, tile, first);
}

}  // namespace sunfleck::math
