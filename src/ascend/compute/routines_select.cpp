// Comparisons, and the calls that choose elements by bits.
#include "ascend/compute/routine.hpp"
#include "ascendc/vector_select.h"

namespace sunfleck::ascend::routines {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

bool bit_of(const Cells& bits, int64_t index) {
    return (bits.get<uint8_t>(index / 8) >> index % 8 & 1) != 0;
}

template <class T>
bool holds(CMPMODE mode, T a, T b) {
    switch (mode) {
        case CMPMODE::LT:
            return a < b;
        case CMPMODE::GT:
            return a > b;
        case CMPMODE::EQ:
            return a == b;
        case CMPMODE::LE:
            return a <= b;
        case CMPMODE::GE:
            return a >= b;
        default:
            return a != b;
    }
}

Cells filled_with(uint64_t bits, int64_t size, Origin origin = kGood) {
    Cells cells;
    for (int64_t at = 0; at < kRepeatBytes; at += size) {
        cells.set(at, size, bits, origin);
    }
    return cells;
}

// A byte of bits is meaningless only if all its lanes are: the card compares whole repeats, so the
// lanes past the end of the data share bytes with good ones.
Cells compare_lanes(const Routine& call, const Cells& a, const Cells& b, LaneMask lanes) {
    const int64_t size = size_of(call.type);
    const int64_t count = kRepeatBytes / size;
    const auto mode = static_cast<CMPMODE>(call.mode);
    float left[kMaskBits];
    float right[kMaskBits];
    if (call.type != Type::kI32) {
        widen(left, a, call.type, count);
        widen(right, b, call.type, count);
    }
    Cells bits;
    for (int64_t byte = 0; byte < count / 8; ++byte) {
        uint64_t eight = 0;
        Origin origin = UINT8_MAX;
        for (int64_t lane = 8 * byte; lane < 8 * byte + 8; ++lane) {
            const bool is_true = call.type == Type::kI32
                                     ? holds(mode, a.get<int32_t>(lane), b.get<int32_t>(lane))
                                     : holds(mode, left[lane], right[lane]);
            eight |= (is_true ? 1U : 0U) << lane % 8;
            origin = std::min(origin,
                              std::max(a.origin(lane * size, size), b.origin(lane * size, size)));
        }
        bits.set(byte, 1, eight & static_cast<uint8_t>(lanes >> 8 * byte), origin);
    }
    return bits;
}

}  // namespace

void compare(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    const int64_t bytes = kRepeatBytes / size / 8;
    const Cells scalar = filled_with(call.scalar, size);
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const LaneMask lanes = call.lanes.of(repeat);
        const Cells bits =
            compare_lanes(call, memory.read(call.from[0], repeat, lanes),
                          call.from[1] ? memory.read(call.from[1], repeat, lanes) : scalar, lanes);
        if (call.to) {
            memory.write(call.to.offset + repeat * bytes, bits, 0, bytes);
        } else {
            memory.registers().compared = bits;
        }
    }
}

void get_compare_mask(const Routine& call, RoutineMemory& memory) {
    memory.write(call.to.offset, memory.registers().compared, 0, VectorRegisters::kCompareBytes);
}

void set_compare_mask(const Routine& call, RoutineMemory& memory) {
    memory.read(memory.registers().compared, 0, call.from[0].offset,
                VectorRegisters::kCompareBytes);
}

void select(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    const int64_t bytes = kRepeatBytes / size / 8;
    const Cells& held = memory.registers().compared;
    const bool bits_advance = call.mode != detail::mode_of(SELMODE::VSEL_CMPMASK_SPR);
    const int64_t bits_at = call.from[2] ? call.from[2].offset : held.get<uint32_t>(0);
    const Cells scalar = call.mode == detail::kSelectScalarFromRegister
                             ? filled_with(held.get<uint64_t>(0), size, held.origin(0, size))
                             : filled_with(call.scalar, size);
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const LaneMask lanes = call.lanes.of(repeat);
        Cells bits = held;
        if (bits_advance || call.from[2]) {
            memory.read(bits, 0, bits_at + (bits_advance ? repeat * bytes : 0),
                        divide_up(highest_lane(lanes) + 1, 8));
        }
        Cells chosen = memory.read(call.from[0], repeat, lanes);
        const Cells other = call.from[1] ? memory.read(call.from[1], repeat, lanes) : scalar;
        for (int64_t lane = 0; lane < 8 * bytes; ++lane) {
            if (!bit_of(bits, lane)) {
                chosen.copy(lane * size, other, lane * size, size);
            }
            chosen.origins[lane * size] =
                std::max(chosen.origins[lane * size], bits.origins[lane / 8]);
        }
        memory.write(call.to, repeat, lanes, chosen);
    }
}

// `scalar` is the elements of one repeat, which may be more than 256 bytes, and `mode` the pattern.
void gather_mask(const Routine& call, RoutineMemory& memory) {
    constexpr uint8_t kPatterns[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};
    const int64_t size = size_of(call.type);
    const int64_t per_piece = kRepeatBytes / size;
    const auto count = static_cast<int64_t>(call.scalar);
    Cells bits = filled_with(kPatterns[call.mode], 1);
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        for (int64_t first = 0; first < count; first += per_piece) {
            const int64_t lanes = std::min(per_piece, count - first);
            Strides piece = call.from[0];
            piece.offset =
                static_cast<int32_t>(std::min<int64_t>(piece.address(repeat, first), INT32_MAX));
            const Cells values = memory.read(piece, 0, first_lanes(lanes));
            if (call.from[1]) {
                memory.read(bits, 0, call.from[1].address(repeat, 0) + first / 8,
                            divide_up(lanes, 8));
            }
            Cells packed;
            int64_t bytes = 0;
            for (int64_t lane = 0; lane < lanes; ++lane) {
                if (bit_of(bits, lane)) {
                    packed.copy(bytes, values, lane * size, size);
                    packed.origins[bytes] = std::max(packed.origins[bytes], bits.origins[lane / 8]);
                    bytes += size;
                }
            }
            if (bytes != 0) {
                memory.write(call.to.offset + kept * size, packed, 0, bytes);
            }
            kept += bytes / size;
        }
    }
    memory.registers().kept_count = kept;
}

}  // namespace sunfleck::ascend::routines
