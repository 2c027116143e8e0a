// What sfpi:: code loads from and stores to: Dst, and the vector unit's own registers.
#pragma once

#include "sunfleck_device/sfpi_functions.h"

namespace sfpi {

enum class DataLayout {
    Default,
    FSrcB,
    F32,
    F16a,
    F16b,
    I32,
    U32,
    U16,
    SM32,
    SM16,
    M32,
    LO16,
    HI16
};
enum class LRegs : uint8_t { LReg0, LReg1, LReg2, LReg3, LReg4, LReg5, LReg6, LReg7, LRegCount };

/// Tells the vendor's compiler to use few registers. Variables here need none.
struct lreg_pressure {};

namespace impl_ {

template <class T>
constexpr DataLayout layout_of() {
    return std::is_same_v<T, vFloat16a>    ? DataLayout::F16a
           : std::is_same_v<T, vFloat16b>  ? DataLayout::F16b
           : std::is_base_of_v<vFloat, T>  ? DataLayout::FSrcB
           : std::is_base_of_v<vUInt16, T> ? DataLayout::U16
           : std::is_base_of_v<vSMag16, T> ? DataLayout::SM16
           : std::is_base_of_v<vSMag, T>   ? DataLayout::SM32
           : std::is_base_of_v<vInt, T>    ? DataLayout::I32
                                           : DataLayout::U32;
}

/// 32 cells of Dst. Unless `kLayout` says otherwise, the variable's type gives their format.
template <DataLayout kLayout = DataLayout::Default>
class DstPlace {
public:
    using Holds = std::conditional_t<kLayout == DataLayout::I32, vInt,
                                     std::conditional_t<(kLayout > DataLayout::I32), vUInt, void>>;

    constexpr DstPlace(int row, int address_mode) : row_(row), address_mode_(address_mode) {}
    DstPlace(const DstPlace&) = default;

    template <DataLayout kOther = DataLayout::Default>
    constexpr auto mode(int address_mode = -1) const {
        return DstPlace < kOther == DataLayout::Default
                   ? kLayout
                   : kOther > (row_, address_mode < 0 ? address_mode_ : address_mode);
    }

    template <Variable T>
    requires(!std::is_same_v<T, vVal>) sfpi_inline operator T() const { return load<T>(); }
    sfpi_inline operator vVal() const { return load<vFloat>(); }

    template <Variable T>
    sfpi_inline void operator=(const T& value) const {
        if constexpr (is_converted<T>()) {
            store(format_for<T>(),
                  convert<std::conditional_t<std::is_same_v<T, vInt>, vSMag, vInt>>(value));
        } else {
            store(format_for<T>(), value);
        }
    }
    template <class T>
    requires(!Variable<T>) sfpi_inline void operator=(const T& value) const {
        *this = operand<std::conditional_t<Operands<T, T>, Common<T, T>, vFloat>>(value);
    }
    sfpi_inline void operator=(const DstPlace& other) const {
        *this = other.template load<vFloat>();
    }

private:
    template <class T>
    sfpi_inline T load() const {
        const vVal::Result cells{TT_OP_SFPLOAD(0, format_for<T>(), address_mode_, row_ & 0x3FF)};
        if constexpr (is_converted<T>()) {
            return convert<T>(std::conditional_t<std::is_same_v<T, vInt>, vSMag, vInt>(cells));
        } else {
            return T(cells);
        }
    }
    template <class T>
    static constexpr uint32_t format_for() {
        // By DataLayout.
        constexpr uint8_t kFormats[] = {0, 0, 3, 1, 2, 4, 4, 6, 4, 8, 4, 9, 7};
        return kFormats[static_cast<int>(kLayout == DataLayout::Default ? layout_of<T>()
                                                                        : kLayout)];
    }
    /// Between two's complement, and sign and magnitude.
    template <class T>
    static constexpr bool is_converted() {
        return (std::is_same_v<T, vInt> && kLayout == DataLayout::SM32) ||
               (std::is_same_v<T, vSMag> && kLayout == DataLayout::I32);
    }
    sfpi_inline void store(uint32_t format, const vVal& value) const {
        vector_unit().on_values(TT_OP_SFPSTORE(0, format, address_mode_, row_ & 0x3FF), nullptr,
                                vVal::place(&value), nullptr, nullptr);
    }

    int row_;
    int address_mode_;
};

struct DstFile {
    constexpr DstPlace<> operator[](int index) const { return {2 * index, ckernel::ADDR_MOD_7}; }
    sfpi_inline void operator+=(int count) const { TT_INCRWC(0, 2 * count, 0, 0); }
    sfpi_inline void operator++() const { *this += 1; }
    sfpi_inline void operator++(int) const { *this += 1; }
};

/// With void for `Type`, it gives whichever type is asked for.
template <class Type>
class Register {
public:
    using Holds = Type;

    constexpr explicit Register(uint32_t number) : number_(number) {}
    Register(const Register&) = default;

    template <Variable T>
    requires(std::is_void_v<Type> || std::is_same_v<T, Type> || std::is_same_v<T, vVal>) sfpi_inline
    operator T() const {
        return T(get());
    }
    sfpi_inline sfpu_t get() const {
        sfpu_t lanes;
        vector_unit().read_register(&lanes.vector, number_);
        return lanes;
    }
    template <class T>
    sfpi_inline void operator=(const T& value) const {
        const vVal& lanes = operand<std::conditional_t<std::is_void_v<Type>, vFloat, Type>>(value);
        vector_unit().write_register(number_, vVal::place(&lanes));
    }
    sfpi_inline void operator=(const Register& other) const { *this = vFloat(other.get()); }
    void in_use() const {}

private:
    uint32_t number_;
};

struct RegisterFile {
    constexpr Register<void> operator[](LRegs name) const {
        return Register<void>(static_cast<uint32_t>(name));
    }
};

}  // namespace impl_

inline constexpr impl_::DstFile dst_reg;
inline constexpr impl_::RegisterFile l_reg;
inline constexpr impl_::Register<vFloat> vConst0p8373(8), vConst0(9), vConst1(10), vConstNeg1(11);
inline constexpr impl_::Register<vFloat> vConstFloatPrgm0(12), vConstFloatPrgm1(13),
    vConstFloatPrgm2(14);
inline constexpr impl_::Register<vInt> vConstIntPrgm0(12), vConstIntPrgm1(13), vConstIntPrgm2(14),
    vConstTileId(15);

}  // namespace sfpi
