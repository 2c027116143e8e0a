// How the AscendC functions reach the software core. Not part of the public interface.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascendc/enums.h"
#include "ascendc/numbers.h"

namespace sunfleck::ascend::detail {

/// Where a call stands. As a default argument, `Site::here()` is the caller's line.
struct Site {
    const char* file = "";
    uint32_t line = 0;

    static constexpr Site here(const char* file = __builtin_FILE(),
                               uint32_t line = __builtin_LINE()) {
        return {file, line};
    }
};

enum class Space : uint8_t { kGm, kL1, kL0A, kL0B, kL0C, kBias, kFix, kUb, kIndex, kNone };

/// The unsigned types stand for any other type of their size.
enum class Type : uint8_t { kI4, kI8, kU8, kI16, kU16, kF16, kBf16, kI32, kU32, kF32, kU64, kI64 };

template <class T>
constexpr Type type_of() {
    static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                  "an element has 1, 2, 4 or 8 bytes");
    using U = std::remove_cv_t<T>;
    return std::is_same_v<U, AscendC::int4b_t> ? Type::kI4
           : std::is_same_v<U, int8_t>         ? Type::kI8
           : std::is_same_v<U, int16_t>        ? Type::kI16
           : std::is_same_v<U, Half>           ? Type::kF16
           : std::is_same_v<U, BFloat16>       ? Type::kBf16
           : std::is_same_v<U, int32_t>        ? Type::kI32
           : std::is_same_v<U, float>          ? Type::kF32
           : std::is_same_v<U, int64_t>        ? Type::kI64
           : sizeof(T) == 1                    ? Type::kU8
           : sizeof(T) == 2                    ? Type::kU16
           : sizeof(T) == 4                    ? Type::kU32
                                               : Type::kU64;
}

/// The bytes of a value, in the low end of a word.
template <class T>
uint64_t bits_of(const T& value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

/// A tensor as an instruction sees it.
struct Operand {
    Space space = Space::kNone;
    Type type = Type::kU8;
    bool cached = true;    ///< GM: passes through L2
    uint64_t address = 0;  ///< bytes; in GM, a host address
    /// In GM, what SetGlobalBuffer was given, which names the allocation. Elsewhere, where the
    /// tensor ends, or 0 if that is unknown.
    uint64_t bound = 0;
    uint32_t tensor_begin = 0;  ///< not in GM
    uint16_t lease = 0;         ///< see TBuffAddr
};

struct CoreIdentity {
    int32_t type;        ///< AscendC::AIC or AIV
    uint32_t block;      ///< of the launch
    uint32_t sub_block;  ///< which of the block's cores of this type
    uint32_t blocks;
    uint32_t sub_blocks;
    bool is_mixed;  ///< The launch has cores of both types.
};

/// See ascendc/descriptors.h.
struct Descriptor;

/// The scalar unit's side of a core.
class CorePort {
public:
    virtual CoreIdentity identity() const = 0;
    /// The core's current TPipe.
    virtual void*& current_pipe() = 0;
    /// Returns the value that the instruction reads, if it reads one. It does not return at all if
    /// the instruction ends the kernel.
    virtual uint64_t issue(const Descriptor& descriptor) = 0;

protected:
    ~CorePort() = default;
};

/// The core whose kernel is running. Throws outside a kernel.
__attribute__((visibility("default"))) CorePort& current_core();
/// The same, for calls that show which cores a kernel needs. Where a kernel does not say,
/// `sunfleck c++` looks which of these two its code can reach.
__attribute__((visibility("default"))) CorePort& core_for_cube_work();
__attribute__((visibility("default"))) CorePort& core_for_vector_work();
__attribute__((visibility("default"))) bool is_in_kernel();

}  // namespace sunfleck::ascend::detail

namespace AscendC {
namespace detail = ::sunfleck::ascend::detail;
}
