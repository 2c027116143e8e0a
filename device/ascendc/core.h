// How the AscendC functions reach the software core. Not part of the public interface.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascendc/enums.h"
#include "ascendc/numbers.h"
#include "ascendc/params.h"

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
enum class Type : uint8_t { kI4, kI8, kU8, kI16, kU16, kF16, kBf16, kI32, kU32, kF32, kU64 };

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
    uint64_t base = 0;     ///< GM: what SetGlobalBuffer was given, which names the allocation
};

enum class VectorOp : uint8_t { kAdd, kSub, kMul, kAdds, kMuls, kDuplicate, kCast };

struct Padding {
    bool fill = false;
    uint8_t left = 0;
    uint8_t right = 0;
    uint64_t value = 0;
};

struct CoreIdentity {
    int32_t type;        ///< AscendC::AIC or AIV
    uint32_t block;      ///< the cube core, or the one that this vector core belongs to
    uint32_t sub_block;  ///< which of its two vector cores
    uint32_t blocks;
};

/// The scalar unit's side of a core. A call that is refused does not return.
class CorePort {
public:
    using In = const Operand&;

    virtual CoreIdentity identity() const = 0;
    [[noreturn]] virtual void refuse(const char* name, Site) = 0;
    /// For a library's own checks: ends the kernel with this message.
    [[noreturn]] virtual void reject(const char* name, const char* message, Site) = 0;

    /// The core's current TPipe.
    virtual void*& current_pipe() = 0;
    /// Refuses a reservation that ends beyond the memory.
    virtual void reserve(Space, uint64_t end, Site) = 0;

    virtual void set_flag(AscendC::HardEvent, int32_t id, Site) = 0;
    virtual void wait_flag(AscendC::HardEvent, int32_t id, Site) = 0;
    virtual void barrier(pipe_t, Site) = 0;
    virtual void cross_core_set(uint8_t mode, pipe_t, uint16_t id, Site) = 0;
    virtual void cross_core_wait(uint16_t id, Site) = 0;

    virtual uint64_t get_value(In from, Site) = 0;
    virtual void set_value(In to, uint64_t bits, Site) = 0;

    virtual void copy(In to, In from, const AscendC::DataCopyParams&, Site) = 0;
    virtual void copy_count(In to, In from, uint32_t elements, Site) = 0;
    virtual void copy_nd2nz(In to, In from, const AscendC::Nd2NzParams&, Site) = 0;
    virtual void copy_padded(In to, In from, const AscendC::DataCopyExtParams&, const Padding&,
                             Site) = 0;
    virtual void fill(In to, const AscendC::InitConstValueParams<uint64_t>&, Site) = 0;

    /// `index` is absent, or the indices of a 4:2 sparse matrix.
    virtual void load_2d(In to, In from, In index, const AscendC::LoadData2DParams&, Site) = 0;
    virtual void load_transposed(In to, In from, const AscendC::LoadData2dTransposeParams&,
                                 Site) = 0;
    virtual void load_3d(In to, In from, const AscendC::LoadData3DGeometry&, Site) = 0;
    virtual void set_fmatrix(uint16_t height, uint16_t width, const uint8_t* pads, bool right) = 0;

    /// `bias` may be null.
    virtual void mmad(In c, In a, In b, const Operand* bias, const AscendC::MmadParams&,
                      bool sparse, Site) = 0;
    virtual void fixpipe(In to, In from, const AscendC::FixpipeParamsV220&, bool row_major,
                         Site) = 0;
    virtual void set_fixpipe_scales(In scales) = 0;
    /// Stores to GM add to what is there, as `type`, until it is turned off.
    virtual void set_atomic_add(bool on, Type type) = 0;

    virtual void vector(VectorOp, In to, In first, In second, uint64_t scalar, int64_t count,
                        AscendC::RoundMode, Site) = 0;

protected:
    ~CorePort() = default;
};

/// The core whose kernel is running. Throws outside a kernel.
__attribute__((visibility("default"))) CorePort& current_core();

}  // namespace sunfleck::ascend::detail

namespace AscendC {
namespace detail = ::sunfleck::ascend::detail;
}
