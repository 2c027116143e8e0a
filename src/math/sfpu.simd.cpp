// The meaning of each mode is that of Tenstorrent's ISA documentation, and of ttsim where Blackhole
// differs from Wormhole.
#include "math/sfpu.hpp"

#include "math/cells.hpp"
#include "math/sfpu_arithmetic.hpp"

namespace sunfleck::math::SUNFLECK_ISA {
namespace {

using namespace lanes;
using device::kVectorLanes;

/// Registers are four rows of eight lanes.
constexpr uint32_t kRowLanes = 8;

SUNFLECK_LANEWISE U32 part_of(const Vector& vector, uint32_t first) {
    return load(vector.lanes + first);
}

SUNFLECK_LANEWISE I32 lanes_in(uint32_t bits, uint32_t first) {
    return (splat(bits >> first) >> lane_numbers() & 1U) != 0;
}

template <class Function, class... Vectors>
SUNFLECK_LANEWISE Vector each_lane(Function function, const Vectors&... inputs) {
    Vector result;
    result.product = 0;
    for (uint32_t first = 0; first < kVectorLanes; first += kLanes) {
        store(result.lanes + first, U32(function(part_of(inputs, first)...)));
    }
    return result;
}

/// A bit for each lane.
template <class Test, class... Vectors>
SUNFLECK_LANEWISE uint32_t lanes_where(Test test, const Vectors&... inputs) {
    U32 bits{};
    for (uint32_t first = 0; first < kVectorLanes; first += kLanes) {
        bits |= U32(test(part_of(inputs, first)...)) & splat(1U << first) << lane_numbers();
    }
    return sum_of_lanes(bits);
}

void blend(const Vector& from, uint32_t enabled, Vector& to) {
    for (uint32_t first = 0; first < kVectorLanes; first += kLanes) {
        store(to.lanes + first,
              lanes_in(enabled, first) ? part_of(from, first) : part_of(to, first));
    }
}

uint32_t lanes_below(const Vector& low, const Vector& high) {
    return lanes_where([](U32 x, U32 y) { return in_order(x) < in_order(y); }, low, high);
}

Vector filled(uint32_t bits) {
    return each_lane([&] { return splat(bits); });
}

/// Bit 0 of `signs` negates the product, and bit 1 the addend.
Vector multiply_add_of(const Vector& a, const Vector& b, const Vector& c, uint32_t signs = 0) {
    return each_lane(
        [&](U32 x, U32 y, U32 z) {
            return card_multiply_add(x ^ signs << 31, y, z ^ signs >> 1 << 31);
        },
        a, b, c);
}

class Execution {
public:
    Execution(Sfpu& unit, SfpuInstruction instruction, const SfpuOperands& operands)
        : unit_(unit), operands_(operands), instruction_(instruction) {}

    SfpuOutcome run() {
        switch (instruction_.opcode()) {
            case Opcode::kPushFlags:
            case Opcode::kPopFlags:
                return use_stack();
            default:
                return on_floats() || on_integers() || on_fields() || on_flags() || across_lanes()
                           ? SfpuOutcome::kDone
                           : SfpuOutcome::kNotModelled;
        }
    }

private:
    // Each of the groups below returns whether the instruction is its own, with operands that it
    // takes. sfpu.cpp has already checked the mode.

    bool on_floats() {
        switch (instruction_.opcode()) {
            case Opcode::kMultiplyAdd:
            case Opcode::kAdd:
            case Opcode::kMultiply:
                return set(multiply_add_of(at(instruction_.a()), b(), c(), mode_));
            case Opcode::kMultiplyImmediate:
                return set(multiply_add_of(bfloat16(), d(), at(Sfpu::kZero)));
            case Opcode::kAddImmediate:
                return set(multiply_add_of(bfloat16(), at(Sfpu::kOne), d()));
            case Opcode::kLoadImmediate:
                return load_immediate(instruction_.field(0, 16));
            case Opcode::kApproximate:
                return set(each_lane(rough_reciprocal, c()));
            case Opcode::kLookUp8:
                return look_up(true);
            case Opcode::kLookUp:
                return look_up(false);
            case Opcode::kRound:
                return round();
            case Opcode::kCast:
                return cast();
            default:
                return false;
        }
    }

    bool on_integers() {
        const Vector& other = has(1) ? b() : d();
        switch (instruction_.opcode()) {
            case Opcode::kAddIntegers: {
                const Vector sum = each_lane(
                    [&](U32 x, U32 y) { return has(1)   ? x + immediate()
                                               : has(2) ? x - y
                                                        : x + y; },
                    c(), d());
                return set(sum) && flag_if(!has(4), negative(sum));
            }
            case Opcode::kMultiplyIntegers:
                return instruction_.c() == Sfpu::kZero &&
                       set(each_lane(
                           [&](U32 x, U32 y) {
                               x &= kFraction;
                               y &= kFraction;
                               const U32 middle = (x >> 12) * (y & 0xFFFU) +
                                                  (x & 0xFFFU) * (y >> 12) +
                                                  ((x & 0xFFFU) * (y & 0xFFFU) >> 12);
                               return has(1) ? ((x >> 12) * (y >> 12) << 1) + (middle >> 11)
                                             : x * y & kFraction;
                           },
                           at(instruction_.a()), b()));
            case Opcode::kShift:
                return set(each_lane(
                    [&](U32 amount, U32 x) {
                        return shifted(has(4) ? amount : x, has(1) ? splat(immediate()) : amount,
                                       has(2));
                    },
                    c(), d()));
            case Opcode::kAnd:
                return set(each_lane([](U32 x, U32 y) { return x & y; }, other, c()));
            case Opcode::kOr:
                return set(each_lane([](U32 x, U32 y) { return x | y; }, other, c()));
            case Opcode::kXor:
                return set(each_lane([](U32 x, U32 y) { return x ^ y; }, d(), c()));
            case Opcode::kNot:
                return set(each_lane([](U32 x) { return ~x; }, c()));
            case Opcode::kLeadingZeros: {
                const Vector count = each_lane(
                    [&](U32 x) {
                        return min(31 - highest_bit(has(4) ? x & kMagnitude : x), splat(32));
                    },
                    c());
                return set(count) &&
                       flag_if(has(2), lanes_where([](U32 x) { return x != 32; }, count));
            }
            default:
                return false;
        }
    }

    bool on_fields() {
        const auto replace = [&](uint32_t field, auto source) {
            return set(each_lane(
                [&](U32 x, U32 y) { return (x & ~field) | (source(x, y) & field); }, c(), d()));
        };
        switch (instruction_.opcode()) {
            case Opcode::kMove:
                if (has(8)) {
                    return instruction_.c() == 9 && set(next_random());
                }
                enabled_ = mode_ == 2 ? UINT32_MAX : enabled_;
                return replace(kSign, [&](U32 x, U32) { return has(1) ? ~x : x; });
            case Opcode::kAbsolute:  // A float that is a negative NaN stays as it is.
                return set(each_lane(
                    [&](U32 x) {
                        return has(1) ? (x > (kSign | kExponent) ? x : x & kMagnitude)
                                      : U32(abs(I32(x)));
                    },
                    c()));
            case Opcode::kScale:  // Its immediate is a byte, with or without a sign.
                if (instruction_.immediate() < INT8_MIN || instruction_.immediate() > UINT8_MAX) {
                    return false;
                }
                return replace(kExponent, [&](U32 x, U32) {
                    const U32 given = splat(immediate() << 23);
                    return has(1) ? (exponent_field(x) == 255 ? x : x + given) : given;
                });
            case Opcode::kExponent: {
                const Vector exponent =
                    each_lane([&](U32 x) { return exponent_field(x) - (has(1) ? 0 : 127); }, c());
                return set(exponent) && flag_if(has(2), negative(exponent));
            }
            case Opcode::kMantissa:
                return set(each_lane(
                    [&](U32 x) { return (x & kFraction) | (has(1) ? 0 : kHiddenBit); }, c()));
            case Opcode::kSetExponent:
                return replace(kExponent, [&](U32, U32 y) {
                    return has(1) ? splat(immediate() << 23) : has(2) ? y : y << 23;
                });
            case Opcode::kSetMantissa:
                return replace(kFraction,
                               [&](U32, U32 y) { return has(1) ? splat(immediate() << 11) : y; });
            case Opcode::kSetSign:
                return replace(kSign,
                               [&](U32, U32 y) { return has(1) ? splat(immediate() << 31) : y; });
            default:
                return false;
        }
    }

    bool on_flags() {
        LaneFlags& flags = operands_.flags;
        const auto all_if = [](bool condition) { return condition ? UINT32_MAX : 0; };
        switch (instruction_.opcode()) {
            case Opcode::kSetFlags: {
                const uint32_t tested =
                    has(2) ? lanes_where([](U32 x) { return x != 0; }, c()) : negative(c());
                return set_flags(has(8) || !flags.in_use ? 0
                                 : has(1)                ? all_if(immediate() % 2 != 0)
                                                         : tested ^ all_if(has(4)));
            }
            case Opcode::kEnableFlags:
                flags.in_use = has(2) ? immediate() % 2 != 0 : flags.in_use != has(1);
                flags.bits = all_if(!has(8) || (immediate() & 2) != 0);
                return true;
            case Opcode::kInvertFlags: {
                const LaneFlags outer =
                    unit_.depth != 0 ? unit_.stack[unit_.depth - 1] : LaneFlags{};
                flags.bits = outer.bits & ~flags.bits & all_if(outer.in_use && flags.in_use);
                return true;
            }
            case Opcode::kGreater:
            case Opcode::kAtMost: {
                const uint32_t holds =
                    lanes_below(c(), d()) ^ all_if(instruction_.opcode() == Opcode::kAtMost);
                Vector ones{};
                blend(filled(UINT32_MAX), holds, ones);
                return has(8) ? set(ones) : set_flags(holds);
            }
            case Opcode::kVectorNop:
                return true;
            default:
                return false;
        }
    }

    bool across_lanes() {
        switch (instruction_.opcode()) {
            case Opcode::kTranspose:
                return transpose(0) && transpose(4);
            case Opcode::kSwap:
                return swap();
            case Opcode::kShiftLanes:
                return shift_lanes();
            case Opcode::kConfigure:
                return configure(instruction_.d(), instruction_.field(8, 16));
            default:
                return false;
        }
    }

    SfpuOutcome use_stack() {
        const bool pushes = instruction_.opcode() == Opcode::kPushFlags;
        if (unit_.depth == (pushes ? unit_.stack.size() : 0)) {
            return pushes ? SfpuOutcome::kStackFull : SfpuOutcome::kStackEmpty;
        }
        if (pushes) {
            unit_.stack[unit_.depth++] = operands_.flags;
        } else {
            operands_.flags = unit_.stack[--unit_.depth];
        }
        return SfpuOutcome::kDone;
    }

    bool load_immediate(uint32_t bits) {
        const auto load = [&](uint32_t kept, uint32_t value) {
            return set(each_lane([&](U32 old) { return (old & kept) | value; }, d()));
        };
        switch (mode_) {
            case 0:
                return load(0, bits << 16);
            case 1:
                return load(0, bits >> 15 << 31 | (((bits & 0x7FFF) << 13) + (112 << 23)));
            case 2:
                return load(0, bits);
            case 4:
                return load(0, static_cast<int16_t>(bits));
            case 8:
                return load(~kTopHalf, bits << 16);
            default:
                return load(kTopHalf, bits);
        }
    }

    /// A line through the magnitude of register 3, whose slope and offset depend on its range.
    bool look_up(bool has_8_bits) {
        const Vector magnitude = each_lane([](U32 x) { return x & kMagnitude; }, at(3));
        const auto entries = [&](uint32_t first, uint32_t byte) {
            return each_lane(
                [&](U32 bits, U32 low, U32 middle, U32 high) {
                    const auto below = [&](float limit) {
                        return bits < __builtin_bit_cast(uint32_t, limit);
                    };
                    const U32 entry = below(1) ? low : below(2) ? middle : high;
                    const I32 in_lower_half = below(0.5F) | (below(1.5F) & ~below(1)) |
                                              (below(has(1) ? 4 : 3) & ~below(2));
                    return has_8_bits ? from_8_bits(entry >> 8 * byte)
                           : !has(2)  ? entry
                                      : from_16_bits(in_lower_half ? entry : entry >> 16);
                },
                magnitude, at(first), at(first + 1), at(first + 2));
        };
        const Vector line =
            multiply_add_of(entries(0, 1), magnitude, entries(has_8_bits ? 0 : 4, 0));
        const uint32_t kept = has(4) ? kSign : 0;
        return set(each_lane([&](U32 y, U32 x) { return (y & ~kept) | (x & kept); }, line, at(3)));
    }

    bool cast() {
        if (mode_ == 1) {
            return set(each_lane(to_float_by_chance, c(), next_random()));
        }
        return set(each_lane(
            [&](U32 x) {
                return (x & kSign) |
                       (has(2) ? U32(abs(I32(x))) : U32(to_float(I32(x & kMagnitude))));
            },
            c()));
    }

    bool round() {
        const Vector random = next_random();  // Rounding to nearest draws a number too.
        const Vector thresholds = instruction_.field(21, 1) != 0 ? random : filled(0x40'0000);
        const Vector distances = has(8) ? filled(instruction_.field(16, 5)) : b();
        return set(each_lane(
            [&](U32 x, U32 threshold, U32 distance) {
                threshold &= kFraction;
                if (!has(6)) {
                    return round_fraction(x, has(1) ? 16 : 13, threshold);
                }
                const uint32_t most = (mode_ % 8 >= 6 ? 0xFFFF : 0xFF) >> mode_ % 2;
                return has(2) ? round_to_integer(x, has(1), most, threshold)
                              : round_to_magnitude(has(1) ? x & kSign : U32{}, x & kMagnitude,
                                                   distance & 31U, most, threshold);
            },
            c(), thresholds, distances));
    }

    /// Among four registers, row j of the ith changes places with row i of the jth.
    bool transpose(uint32_t first) {
        const Vector before[] = {at(first), at(first + 1), at(first + 2), at(first + 3)};
        for (uint32_t target = 0; target < 4; ++target) {
            Vector rows;
            for (uint32_t row = 0; row < 4; ++row) {
                __builtin_memcpy(rows.lanes + row * kRowLanes,
                                 before[row].lanes + target * kRowLanes,
                                 sizeof(uint32_t) * kRowLanes);
            }
            set(first + target, rows);
        }
        return true;
    }

    bool swap() {
        // By mode, the lanes in which d gets the smaller.
        constexpr uint32_t kSmaller[] = {0,    UINT32_MAX, 0xFFFF,    0xFF'00FF,   0xFF00'00FF,
                                         0xFF, 0xFF00,     0xFF'0000, 0xFF00'0000, 0};
        if (mode_ != 0) {
            enabled_ &= ~(lanes_below(c(), d()) ^ kSmaller[mode_] ^ unit_.reverses_order);
        }
        const auto exchange = [&](uint32_t first, uint32_t second, uint32_t lanes,
                                  uint32_t writable) {
            const Vector kept = at(first);
            if (first < writable) {
                blend(at(second), lanes, *operands_.registers[first]);
            }
            if (second < writable) {
                blend(kept, lanes, *operands_.registers[second]);
            }
        };
        const uint32_t first = instruction_.c();
        const uint32_t second = instruction_.d();
        exchange(first, second, enabled_ & ~unit_.tracks_indices, Sfpu::kWritable);
        if (const uint32_t tracked = enabled_ & unit_.tracks_indices; tracked != 0) {
            exchange(first, second, tracked, Sfpu::kFirstIndex);
            exchange(Sfpu::kFirstIndex + first % 4, Sfpu::kFirstIndex + second % 4, tracked,
                     Sfpu::kWritable);
        }
        return true;
    }

    bool shift_lanes() {
        if (mode_ >= 5) {
            return set(each_lane(
                [&](U32 x, U32 amount) {
                    return shifted(x, mode_ == 5 ? amount : splat(immediate()), false);
                },
                b(), c()));
        }
        Vector moved{};
        for (uint32_t lane = 0; lane < kVectorLanes; ++lane) {
            moved.lanes[lane] = mode_ == 0   ? 0
                                : mode_ == 1 ? (lane < 24 ? at(0).lanes[lane + kRowLanes] : 0)
                                : lane % kRowLanes != 0 ? c().lanes[lane - 1]
                                : mode_ == 4            ? 0
                                                        : c().lanes[lane + kRowLanes - 1];
        }
        return mode_ >= 3 ? set(moved)
                          : set(0, at(1)) && set(1, at(2)) && set(2, at(3)) && set(3, moved);
    }

    bool configure(uint32_t target, uint32_t bits) {
        // All rows follow the first: its flags, and its lanes of register 0.
        uint32_t columns = enabled_ & 0xFF;
        for (uint32_t column = 0; has(8) && column < kRowLanes; ++column) {
            columns &= ~((~bits >> 2 * column & 1) << column);
        }
        const uint32_t lanes = columns * 0x0101'0101;
        Vector values{};
        for (uint32_t lane = 0; lane < kVectorLanes; ++lane) {
            values.lanes[lane] = has(1) ? bits : at(0).lanes[lane % kRowLanes];
        }
        if (target == 15) {
            return set_options(values, lanes);
        }
        if (target < 11) {
            return target < 9;  // These prepare SFPLOADMACRO, which is refused itself.
        }
        // Mode 1 restores a constant, but the sources disagree on that of register 12.
        if (has(1) && target == 12) {
            return false;
        }
        blend(has(1) ? Sfpu().registers[target] : values, lanes, unit_.registers[target]);
        return true;
    }

    bool set_options(const Vector& options, uint32_t lanes) {
        constexpr uint32_t kTracksIndices = 0x4;
        constexpr uint32_t kReversesOrder = 0x100;
        const auto lanes_with = [&](uint32_t option) {
            return lanes & lanes_where([&](U32 x) { return (x & option) != 0; }, options);
        };
        if (lanes_with(~(kTracksIndices | kReversesOrder)) != 0) {
            return false;
        }
        unit_.tracks_indices = (unit_.tracks_indices & ~lanes) | lanes_with(kTracksIndices);
        unit_.reverses_order = (unit_.reverses_order & ~lanes) | lanes_with(kReversesOrder);
        return true;
    }

    Vector next_random() {
        const Vector before = unit_.random;
        blend(each_lane([](U32 x) { return x >> 1 | ~(x >> 31 ^ x >> 21 ^ x >> 1 ^ x) << 31; },
                        before),
              enabled_, unit_.random);
        return before;
    }

    const Vector& at(uint32_t number) const {
        return number < Sfpu::kWritable ? *operands_.registers[number] : unit_.registers[number];
    }
    const Vector& b() const { return at(instruction_.b()); }
    const Vector& c() const { return at(instruction_.c()); }
    const Vector& d() const { return at(instruction_.target()); }
    bool has(uint32_t mode_bits) const { return (mode_ & mode_bits) != 0; }
    uint32_t immediate() const { return instruction_.immediate(); }
    Vector bfloat16() const { return filled(instruction_.field(8, 16) << 16); }
    static uint32_t negative(const Vector& vector) {
        return lanes_where([](U32 x) { return I32(x) < 0; }, vector);
    }

    // These all return true, so that they can end a condition.

    bool set(uint32_t number, const Vector& value) {
        if (number < Sfpu::kWritable) {
            blend(value, enabled_, *operands_.registers[number]);
        }
        return true;
    }
    bool set(const Vector& value) { return set(instruction_.target(), value); }
    bool set_flags(uint32_t bits) {
        operands_.flags.bits = (operands_.flags.bits & ~enabled_) | (bits & enabled_);
        return true;
    }
    /// Bit 3 of the mode then inverts the flags. A result that goes nowhere leaves them alone.
    bool flag_if(bool sets, uint32_t bits) {
        return instruction_.target() >= Sfpu::kWritable ||
               set_flags((sets ? bits : operands_.flags.bits) ^ (has(8) ? UINT32_MAX : 0));
    }

    Sfpu& unit_;
    const SfpuOperands& operands_;
    const SfpuInstruction instruction_;
    const uint32_t mode_ = instruction_.own_mode();
    uint32_t enabled_ = operands_.flags.enabled();
};

}  // namespace

SfpuOutcome execute(Sfpu& unit, SfpuInstruction instruction, const SfpuOperands& operands) {
    return Execution(unit, instruction, operands).run();
}

uint32_t compare(device::Ordering ordering, const Vector& x, const Vector& y) {
    switch (ordering) {
        case device::Ordering::kUnsigned:
            return lanes_where([](U32 a, U32 b) { return a < b; }, x, y);
        case device::Ordering::kSigned:
            return lanes_where([](U32 a, U32 b) { return I32(a) < I32(b); }, x, y);
        case device::Ordering::kSignAndMagnitude:
            return lanes_below(x, y);
        default:
            return lanes_where([](U32 a, U32 b) { return a == b; }, x, y);
    }
}

void copy_lanes(const Vector& from, uint32_t enabled, Vector& to) { blend(from, enabled, to); }

void load_lanes(DstTile tile, uint32_t first, Vector& to) {
    uint32_t cells[2 * kVectorLanes];
    for (uint32_t cell = 0; cell < std::size(cells); cell += kLanes) {
        store(cells + cell, load_cells(tile, first / 2 * 2 + cell));
    }
    for (uint32_t lane = 0; lane < kVectorLanes; ++lane) {
        to.lanes[lane] = cells[2 * lane + first % 2];
    }
}

void store_lanes(const Vector& from, uint32_t enabled, bool as_float, DstTile tile,
                 uint32_t first) {
    const Vector bits = each_lane(
        [&](U32 x) {
            return !as_float                        ? x
                   : tile.kind == DstKind::kFloat16 ? truncate_to_half(x) | (x & kSign)
                                                    : flush_to_signed_zero(x);
        },
        from);
    for (uint32_t lane = 0; lane < kVectorLanes; ++lane) {
        if (const size_t cell = first + 2 * lane; (enabled >> lane & 1) == 0) {
            continue;
        } else if (tile.wide()) {
            store(tile.cells + 4 * cell, bits.lanes[lane]);
        } else {
            store(tile.cells + 2 * cell, static_cast<uint16_t>(bits.lanes[lane] >> 16));
        }
    }
}

}  // namespace sunfleck::math::SUNFLECK_ISA
