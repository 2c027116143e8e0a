// How a kernel reaches the vector unit instruction by instruction. Shared by kernels and the host;
// private to Sunfleck.
#pragma once

#include <stdint.h>

namespace sunfleck::device {

constexpr uint32_t kVectorLanes = 32;

/// A register of the vector unit, or a variable of sfpi:: code.
struct Vector {
    uint32_t lanes[kVectorLanes];
    /// If it is the result of an sfpi:: multiplication, the number of that; else 0.
    uint32_t product;
};

/// The top byte of an instruction.
// clang-format off
enum class Opcode : uint8_t {
    kNop = 0x02, kReplay = 0x04, kSetCounters = 0x37, kAdvanceCounters,
    kLoad = 0x70, kLoadImmediate, kStore, kLookUp8, kMultiplyImmediate, kAddImmediate, kScale,
    kExponent, kMantissa, kAddIntegers, kShift, kSetFlags, kMove, kAbsolute, kAnd, kOr,
    kNot, kLeadingZeros, kSetExponent, kSetMantissa, kMultiplyAdd, kAdd, kMultiply, kPushFlags,
    kPopFlags, kSetSign, kEnableFlags, kInvertFlags, kTranspose, kXor, kRound, kVectorNop,
    kCast, kConfigure, kSwap, kLoadMacro, kShiftLanes, kLookUp, kAtMost, kGreater,
    kMultiplyIntegers, kApproximate,
    kStall = 0xA2, kSetThreadRegister = 0xB2,
};
// clang-format on

constexpr uint32_t instruction(Opcode opcode, uint32_t fields) {
    return (static_cast<uint32_t>(opcode) << 24) + fields;
}

/// The thread's registers that kSetThreadRegister may set.
constexpr uint32_t kDstOffsetRegister = 1;
constexpr uint32_t kFirstAddressModeRegister = 28;

/// How two lanes compare: as numbers without a sign, in two's complement, or as sign and magnitude,
/// which floats are.
enum class Ordering : uint32_t { kUnsigned, kSigned, kSignAndMagnitude, kEquality };

struct VectorCalls {
    void (*issue)(uint32_t word);
    /// The same instruction on variables, in all lanes. Register 0 is `out`, which starts as `x`;
    /// 1 is `y` and 2 is `z`. Any of the four may be null. A store still heeds the lanes' flags.
    void (*on_values)(uint32_t word, Vector* out, const Vector* x, const Vector* y,
                      const Vector* z);
    /// The same with eight variables for registers 0 to 7.
    void (*on_eight)(uint32_t word, Vector* registers);
    void (*constant)(Vector* out, uint32_t bits);
    /// In the lanes whose flags are set.
    void (*assign)(Vector* out, const Vector* from);
    void (*read_register)(Vector* out, uint32_t number);
    void (*write_register)(uint32_t number, const Vector* from);
    /// A bit for each lane in which `x` is less than `y`, or for kEquality equals it.
    uint32_t (*compare)(Ordering ordering, const Vector* x, const Vector* y);
    /// Clears the flags of the lanes that are not in `lanes`.
    void (*keep_lanes)(uint32_t lanes);
    void (*seed)(uint32_t value);
    /// What follows is this function of the wheel's API, or its init, from that header. Null ends
    /// it.
    void (*enter_function)(const char* name, const char* header);
};

}  // namespace sunfleck::device
