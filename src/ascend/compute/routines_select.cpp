// Comparisons, and the calls that choose elements by bits.
#include "ascend/compute/routine.hpp"
#include "ascend/compute/vector_kernels.hpp"
#include "ascendc/vector_select.h"

namespace sunfleck::ascend::routines {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

bool bit_of(const Cells& bits, int64_t index) {
    return (bits.get<uint8_t>(index / 8) >> index % 8 & 1) != 0;
}

Cells filled_with(uint64_t bits, Type type, Origin origin = kGood) {
    Cells cells;
    fill(cells.values, kRepeatBytes, repeated(type, bits));
    std::memset(cells.origins, origin, kRepeatBytes);
    return cells;
}

// A byte of bits is meaningless only if all its lanes are: the card compares whole repeats, so the
// lanes past the end of the data share bytes with good ones.
void trace_comparison(Cells& bits, const Cells& a, const Cells& b, int64_t size) {
    for (int64_t byte = 0; byte < kRepeatBytes / size / 8; ++byte) {
        Origin origin = UINT8_MAX;
        for (int64_t at = 8 * byte * size; at < 8 * (byte + 1) * size; at += size) {
            origin = std::min(origin, std::max(a.origin(at, size), b.origin(at, size)));
        }
        bits.origins[byte] = origin;
    }
}

void trace_selection(Cells& chosen, const Cells& other, const Cells& bits, int64_t size) {
    for (int64_t lane = 0; lane < kRepeatBytes / size; ++lane) {
        Origin* origins = chosen.origins + lane * size;
        if (!bit_of(bits, lane)) {
            std::copy_n(other.origins + lane * size, size, origins);
        }
        *origins = std::max(*origins, bits.origins[lane / 8]);
    }
}

}  // namespace

void compare(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    const int64_t bytes = kRepeatBytes / size / 8;
    const RepeatKernels& kernels = active_vector_kernels().of_repeat(call.type);
    Cells b = filled_with(call.scalar, call.type);
    Cells bits;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const LaneMask lanes = call.lanes.of(repeat);
        const Cells a = memory.read(call.from[0], repeat, lanes);
        if (call.from[1]) {
            b = memory.read(call.from[1], repeat, lanes);
        }
        put(bits.values, 0,
            lanes & kernels.compare(a.values, b.values, static_cast<CMPMODE>(call.mode)));
        if (a.is_good() && b.is_good()) {
            std::memset(bits.origins, kGood, sizeof(LaneMask));
        } else {
            trace_comparison(bits, a, b, size);
        }
        if (call.to) {
            memory.write(call.to, call.to.offset + repeat * bytes, bits, 0, bytes);
        } else {
            memory.registers().compared = bits;
        }
    }
}

void get_compare_mask(const Routine& call, RoutineMemory& memory) {
    memory.write(call.to, call.to.offset, memory.registers().compared, 0,
                 VectorRegisters::kCompareBytes);
}

void set_compare_mask(const Routine& call, RoutineMemory& memory) {
    memory.read(call.from[0], memory.registers().compared, 0, call.from[0].offset,
                VectorRegisters::kCompareBytes);
}

void select(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    const int64_t bytes = kRepeatBytes / size / 8;
    const Cells& held = memory.registers().compared;
    const bool bits_advance = call.mode != detail::mode_of(SELMODE::VSEL_CMPMASK_SPR);
    const int64_t bits_at = call.from[2] ? call.from[2].offset : held.get<uint32_t>(0);
    const RepeatKernels& kernels = active_vector_kernels().of_repeat(call.type);
    Cells other = call.mode == detail::kSelectScalarFromRegister
                      ? filled_with(held.get<uint64_t>(0), call.type, held.origin(0, size))
                      : filled_with(call.scalar, call.type);
    Cells bits = held;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const LaneMask lanes = call.lanes.of(repeat);
        if (bits_advance || call.from[2]) {
            memory.read(call.from[2], bits, 0, bits_at + (bits_advance ? repeat * bytes : 0),
                        divide_up(highest_lane(lanes) + 1, 8));
        }
        Cells chosen = memory.read(call.from[0], repeat, lanes);
        if (call.from[1]) {
            other = memory.read(call.from[1], repeat, lanes);
        }
        kernels.select(chosen.values, other.values, bits.get<LaneMask>(0));
        if (!chosen.is_good() || !other.is_good() || !bits.is_good(0, bytes)) {
            trace_selection(chosen, other, bits, size);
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
    Cells bits = filled_with(kPatterns[call.mode], Type::kU8);
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        for (int64_t first = 0; first < count; first += per_piece) {
            const int64_t lanes = std::min(per_piece, count - first);
            Strides piece = call.from[0];
            piece.offset =
                static_cast<int32_t>(std::min<int64_t>(piece.address(repeat, first), INT32_MAX));
            const Cells values = memory.read(piece, 0, first_lanes(lanes));
            if (call.from[1]) {
                memory.read(call.from[1], bits, 0, call.from[1].address(repeat, 0) + first / 8,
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
                memory.write(call.to, call.to.offset + kept * size, packed, 0, bytes);
            }
            kept += bytes / size;
        }
    }
    memory.registers().kept_count = kept;
}

}  // namespace sunfleck::ascend::routines
