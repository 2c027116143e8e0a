// The vector unit's instructions one lane at a time, in ordinary arithmetic: the reference for
// math::execute. It takes only words that the unit accepts.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "math/sfpu.hpp"

namespace sunfleck::math::plain {

constexpr uint32_t kSignBit = 0x8000'0000;
constexpr uint32_t kInfinity = 0x7F80'0000;
constexpr uint32_t kLow23 = 0x7F'FFFF;

inline uint32_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }
inline int exponent_of(uint32_t bits) { return static_cast<int>(bits >> 23 & 0xFF); }
inline double value_of(uint32_t bits) {
    return std::bit_cast<float>(exponent_of(bits) == 0 ? bits & kSignBit : bits);
}
inline int64_t rank_of(uint32_t bits) {
    return bits >= kSignBit ? -1 - int64_t{bits - kSignBit} : bits;
}
inline bool has_lane(uint32_t lanes, uint32_t lane) { return (lanes >> lane & 1) != 0; }
inline void put_lane(uint32_t& lanes, uint32_t lane, bool value) {
    lanes = (lanes & ~(1U << lane)) | uint32_t{value} << lane;
}

/// Cut to 26 bits after the point of a float with that exponent; odd if it lost some but not all.
inline double cut_to_odd(double value, int exponent) {
    const double steps = std::ldexp(std::abs(value), 153 - exponent);
    const auto whole = static_cast<uint64_t>(steps);
    const uint64_t kept = whole != 0 && steps != std::floor(steps) ? whole | 1 : whole;
    return std::copysign(std::ldexp(kept, exponent - 153), value);
}

inline uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t c) {
    const double product = value_of(a) * value_of(b);
    if (const double exact = product + value_of(c); !std::isfinite(exact)) {
        return std::isnan(exact) ? 0x7FC0'0000 : bits_of(exact);
    }
    const int exponent = exponent_of(a) + exponent_of(b) - 127;
    if (exponent >= 255) {
        return ((a ^ b) & kSignBit) | kInfinity;
    }
    if (product == 0 || exponent < 0) {
        return bits_of(std::copysign(0, product) + value_of(c));
    }
    const int larger = std::max(exponent, exponent_of(c));
    const double sum =
        cut_to_odd(cut_to_odd(product, exponent), larger) + cut_to_odd(value_of(c), larger);
    if (std::abs(sum) >= 0x1p-126) {
        return bits_of(sum);
    }
    // However small the sum is, a fraction that rounds up to 1 gives the least normal float.
    int unused = 0;
    const bool carries = std::frexp(std::abs(sum), &unused) >= 1 - 0x1p-24;
    return bits_of(std::copysign(carries ? 0x1p-126 : 0, sum));
}

inline uint32_t shifted(uint32_t bits, int64_t amount, bool keeps_sign) {
    const int64_t wide = keeps_sign ? int64_t{static_cast<int32_t>(bits)} : int64_t{bits};
    return amount >= 0 ? bits << amount % 32 : wide >> -amount % 32;
}

inline uint32_t reciprocal(uint32_t bits) {
    const int exponent = exponent_of(bits);
    const double steps = std::round(256 / (1 + ((bits >> 16 & 127) + 0.5) / 128));
    return (bits & kSignBit) | (exponent == 0     ? kInfinity
                                : exponent >= 253 ? 0
                                                  : bits_of(std::ldexp(steps, 119 - exponent)));
}

/// Rounds up if the fraction reaches `threshold`, which has 23 bits after the point.
inline double whole_number(double magnitude, uint32_t threshold) {
    const double below = std::floor(magnitude);
    return std::ldexp(magnitude - below, 23) >= threshold ? below + 1 : below;
}

inline uint32_t rounded(uint32_t bits, uint32_t mode, int distance, uint32_t threshold) {
    const int exponent = exponent_of(bits);
    if (mode < 2) {
        const int scale = (mode == 0 ? 137 : 134) - exponent;
        const double steps = whole_number(std::ldexp(value_of(bits & ~kSignBit), scale), threshold);
        return exponent == 0     ? 0
               : exponent == 255 ? bits & ~kLow23
                                 : (bits & kSignBit) | bits_of(std::ldexp(steps, -scale));
    }
    constexpr double kLargest[] = {0, 0, 255, 127, 255, 127, 65535, 32767};
    const double whole = mode == 4 || mode == 5
                             ? whole_number(std::ldexp(bits & ~kSignBit, -distance), threshold)
                         : exponent < 126  ? 0
                         : exponent == 255 ? 65535
                                           : whole_number(value_of(bits & ~kSignBit), threshold);
    const auto magnitude = static_cast<uint32_t>(std::min(whole, kLargest[mode]));
    return mode % 2 != 0 && magnitude != 0 ? magnitude | (bits & kSignBit) : magnitude;
}

inline uint32_t cast_by_chance(uint32_t magnitude, uint32_t random) {
    const int scale = 24 - static_cast<int>(std::bit_width(magnitude));
    const double steps = std::ldexp(magnitude, scale);
    const bool goes_up = (steps - std::floor(steps)) * 128 > (random >> 10 & 127);
    return bits_of(std::ldexp(std::floor(steps) + (goes_up ? 1 : 0), -scale));
}

inline uint32_t small_float(uint32_t sign, uint32_t fraction, int fraction_bits, int exponent) {
    return sign << 31 | bits_of(std::ldexp(1 + std::ldexp(fraction, -fraction_bits), exponent));
}
inline uint32_t from_half(uint32_t half) {
    return small_float(half >> 15 & 1, half & 1023, 10, static_cast<int>(half >> 10 & 31) - 15);
}
inline uint32_t from_byte(uint32_t byte) {
    return byte == 255 ? 0 : small_float(byte >> 7, byte & 15, 4, -static_cast<int>(byte >> 4 & 7));
}

/// One lane of one instruction. It reads `before` and writes `after`.
struct Lane {
    const Sfpu& before;
    Sfpu& after;
    uint32_t word;
    uint32_t lane;

    const Opcode opcode = static_cast<Opcode>(word >> 24);
    const bool is_mirrored = opcode == Opcode::kLoadImmediate || opcode == Opcode::kLookUp8;
    const uint32_t mode = digit(is_mirrored ? 4 : 0);
    const uint32_t target = digit(is_mirrored ? 5 : 1);
    const uint32_t a = at(digit(4));
    const uint32_t b = at(digit(3));
    const uint32_t c = at(digit(2));
    const uint32_t d = at(target);
    const int32_t immediate = static_cast<int32_t>((word >> 12 & 0xFFF) ^ 0x800) - 0x800;
    const uint32_t wide_immediate = word >> 8 & 0xFFFF;
    const uint32_t column = lane % 8;

    uint32_t digit(uint32_t place) const { return word >> 4 * place & 15; }
    uint32_t at(uint32_t number) const { return before.registers[number].lanes[lane]; }
    bool has(uint32_t bits) const { return (mode & bits) != 0; }
    uint32_t sign_if(uint32_t bits) const { return has(bits) ? kSignBit : 0; }
    void write(uint32_t number, uint32_t value, uint32_t writable = 8) {
        if (number < writable) {
            after.registers[number].lanes[lane] = value;
        }
    }
    void flag(bool value) { put_lane(after.flags.bits, lane, value); }
    uint32_t flagging(uint32_t result, bool sets, bool value) {
        if (target < 8) {
            flag((sets ? value : has_lane(before.flags.bits, lane)) != has(8));
        }
        return result;
    }
    uint32_t draw() {
        const uint32_t state = before.random.lanes[lane];
        after.random.lanes[lane] =
            state / 2 + (std::popcount(state & 0x8020'0003) % 2 == 0 ? kSignBit : 0);
        return state;
    }

    void run() {
        if (opcode == Opcode::kConfigure) {
            configure();
        } else if (has_lane(before.flags.enabled(), lane) ||
                   (opcode == Opcode::kMove && mode == 2)) {
            if (const std::optional<uint32_t> value = result()) {
                write(target, *value);
            } else {
                act();
            }
        }
    }

    std::optional<uint32_t> result() {
        const auto exponent_is = [&](uint32_t value) {
            return (c & ~kInfinity) | (value & 0xFF) << 23;
        };
        switch (opcode) {
            case Opcode::kLoadImmediate:
                return loaded(word & 0xFFFF);
            case Opcode::kMultiplyAdd:
            case Opcode::kAdd:
            case Opcode::kMultiply:
                return multiply_add(a ^ sign_if(1), b, c ^ sign_if(2));
            case Opcode::kMultiplyImmediate:
                return multiply_add(wide_immediate << 16, d, 0);
            case Opcode::kAddImmediate:
                return multiply_add(wide_immediate << 16, bits_of(1), d);
            case Opcode::kLookUp8:
            case Opcode::kLookUp:
                return has(4) ? (looked_up() & ~kSignBit) | (at(3) & kSignBit) : looked_up();
            case Opcode::kApproximate:
                return reciprocal(c);
            case Opcode::kRound: {
                const uint32_t random = draw() & kLow23;
                return rounded(c, mode % 8, (has(8) ? word >> 16 : b) % 32,
                               (word >> 21 & 1) != 0 ? random : 1 << 22);
            }
            case Opcode::kCast:
                return (c & kSignBit) | (mode == 0       ? bits_of(c & ~kSignBit)
                                         : mode == 1     ? cast_by_chance(c & ~kSignBit, draw())
                                         : c >= kSignBit ? -c
                                                         : c);
            case Opcode::kScale:
                return exponent_is(mode == 0               ? immediate
                                   : exponent_of(c) == 255 ? 255
                                                           : exponent_of(c) + immediate);
            case Opcode::kSetExponent:
                return exponent_is(has(1) ? immediate : has(2) ? exponent_of(d) : d);
            case Opcode::kSetMantissa:
                return (c & ~kLow23) | ((has(1) ? immediate * 2048 : d) & kLow23);
            case Opcode::kSetSign:
                return (c & ~kSignBit) | (has(1) ? digit(3) << 31 : d & kSignBit);
            case Opcode::kExponent: {
                const int exponent = exponent_of(c) - (has(1) ? 0 : 127);
                return flagging(exponent, has(2), exponent < 0);
            }
            case Opcode::kMantissa:
                return (c & kLow23) + (has(1) ? 0 : 1 << 23);
            case Opcode::kMove:
                return has(8) ? draw() : c ^ sign_if(1);
            case Opcode::kAbsolute:
                return c < kSignBit              ? c
                       : mode == 0               ? -c
                       : std::isnan(value_of(c)) ? c
                                                 : c - kSignBit;
            case Opcode::kAddIntegers: {
                const uint32_t sum = c + (has(1) ? immediate : has(2) ? -d : d);
                return flagging(sum, !has(4), sum >= kSignBit);
            }
            case Opcode::kMultiplyIntegers:
                return uint64_t{a & kLow23} * (b & kLow23) >> 23 * mode & kLow23;
            case Opcode::kShift:
                return shifted(has(4) ? c : d, has(1) ? immediate : static_cast<int32_t>(c),
                               has(2));
            case Opcode::kAnd:
                return c & (has(1) ? b : d);
            case Opcode::kOr:
                return c | (has(1) ? b : d);
            case Opcode::kXor:
                return c ^ d;
            case Opcode::kNot:
                return ~c;
            case Opcode::kLeadingZeros:
                return flagging(std::countl_zero(c & ~sign_if(4)), has(2), (c & ~sign_if(4)) != 0);
            default:
                return std::nullopt;
        }
    }

    void act() {
        if (opcode == Opcode::kSetFlags) {
            const bool holds = (has(2) ? c != 0 : c >= kSignBit) != has(4);
            flag(before.flags.in_use && !has(8) && (has(1) ? immediate != 0 : holds));
        } else if (opcode == Opcode::kGreater || opcode == Opcode::kAtMost) {
            const bool holds = (rank_of(d) > rank_of(c)) == (opcode == Opcode::kGreater);
            mode == 1 ? flag(holds) : write(target, holds ? UINT32_MAX : 0);
        } else if (opcode == Opcode::kTranspose) {
            for (uint32_t number = 0; number < 8; ++number) {
                write(number,
                      before.registers[number / 4 * 4 + lane / 8].lanes[number % 4 * 8 + column]);
            }
        } else if (opcode == Opcode::kSwap) {
            swap();
        } else if (opcode == Opcode::kShiftLanes) {
            shift_lanes();
        }
    }

    uint32_t loaded(uint32_t half) const {
        return mode == 0   ? half << 16
               : mode == 1 ? from_half(half)
               : mode == 2 ? half
               : mode == 4 ? (half ^ 0x8000) - 0x8000
               : mode == 8 ? half << 16 | (d & 0xFFFF)
                           : d >> 16 << 16 | half;
    }

    uint32_t looked_up() const {
        const uint32_t magnitude = at(3) & ~kSignBit;
        uint32_t range = 0;
        for (const double start : {0.5, 1.0, 1.5, 2.0, has(1) ? 4.0 : 3.0}) {
            range += magnitude >= bits_of(start) ? 1 : 0;
        }
        const uint32_t slopes = at(range / 2);
        if (opcode == Opcode::kLookUp8) {
            return multiply_add(from_byte(slopes >> 8 & 255), magnitude, from_byte(slopes & 255));
        }
        const auto entry = [&](uint32_t pair) {
            const uint32_t half = pair >> range % 2 * 16;
            return !has(2) ? pair : (half >> 10 & 31) == 31 ? half >> 15 << 31 : from_half(half);
        };
        return multiply_add(entry(slopes), magnitude, entry(at(4 + range / 2)));
    }

    void swap() {
        // By mode, whether d gets the smaller (<) or the larger (>) in each row.
        constexpr const char* kOrders[] = {"....", "<<<<", "<<>>", "<><>", "<>><",
                                           "<>>>", "><>>", ">><>", ">>><", ">>>>"};
        const bool wants_smaller =
            (kOrders[mode][lane / 8] == '<') != has_lane(before.reverses_order, lane);
        if (mode != 0 && (rank_of(c) < rank_of(d)) != wants_smaller) {
            return;
        }
        const bool tracks = has_lane(before.tracks_indices, lane);
        write(digit(2), d, tracks ? 4 : 8);
        write(target, c, tracks ? 4 : 8);
        if (tracks) {
            write(4 + digit(2) % 4, at(4 + target % 4));
            write(4 + target % 4, at(4 + digit(2) % 4));
        }
    }

    void shift_lanes() {
        const uint32_t neighbour = before.registers[digit(2)].lanes[lane - column + (lane + 7) % 8];
        if (mode >= 5) {
            write(target, shifted(b, mode == 5 ? static_cast<int32_t>(c) : immediate, false));
        } else if (mode >= 3) {
            write(target, mode == 4 && column == 0 ? 0 : neighbour);
        } else {
            for (uint32_t number = 0; number < 3; ++number) {
                write(number, at(number + 1));
            }
            write(3, mode == 2                ? neighbour
                     : mode == 1 && lane < 24 ? before.registers[0].lanes[lane + 8]
                                              : 0);
        }
    }

    void configure() {
        if (!has_lane(before.flags.enabled(), column) ||
            (has(8) && !has_lane(wide_immediate, 2 * column))) {
            return;
        }
        constexpr uint32_t kConstants[] = {0xBF80'0000, 0, 0xBF2C'C4C7, 0xBEB0'8FF9};
        const uint32_t given = before.registers[0].lanes[column];
        if (target == 15) {
            put_lane(after.tracks_indices, lane, ((has(1) ? wide_immediate : given) & 4) != 0);
            put_lane(after.reverses_order, lane, ((has(1) ? wide_immediate : given) & 256) != 0);
        } else if (target >= 11) {
            write(target, has(1) ? kConstants[target - 11] : given, 15);
        }
    }
};

inline void execute(Sfpu& unit, uint32_t word) {
    const Sfpu before = unit;
    const Lane first{before, unit, word, 0};
    if (first.target >= 12 && first.opcode != Opcode::kConfigure) {
        return;
    }
    LaneFlags& flags = unit.flags;
    if (first.opcode == Opcode::kPushFlags) {
        unit.stack.at(unit.depth++) = flags;
    } else if (first.opcode == Opcode::kPopFlags) {
        flags = unit.stack.at(--unit.depth);
    } else if (first.opcode == Opcode::kInvertFlags) {
        const LaneFlags outer = unit.depth == 0 ? LaneFlags{} : unit.stack.at(unit.depth - 1);
        flags.bits = outer.in_use && flags.in_use ? outer.bits & ~flags.bits : 0;
    } else if (first.opcode == Opcode::kEnableFlags) {
        flags.in_use = first.has(2) ? first.immediate % 2 != 0 : flags.in_use != first.has(1);
        flags.bits = first.has(8) && first.immediate < 2 ? 0 : UINT32_MAX;
    } else {
        for (uint32_t lane = 0; lane < device::kVectorLanes; ++lane) {
            Lane{before, unit, word, lane}.run();
        }
    }
}

}  // namespace sunfleck::math::plain
