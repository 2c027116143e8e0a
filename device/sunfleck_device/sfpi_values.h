// sfpi::'s variables and their operators. Each operator is one instruction, which the host runs.
#pragma once

#include <type_traits>

#include "ckernel.h"

#define sfpi_inline FORCE_INLINE

namespace sfpi {

class vFloat;
class vInt;
class vUInt;

namespace impl_ {

using sunfleck::device::Vector, sunfleck::device::vector_unit;
namespace words = sunfleck::device::instructions;

/// Lanes of no type, as an instruction gives them.
struct sfpu_t {
    Vector vector;
};

constexpr uint32_t kZero = ckernel::p_sfpu::LCONST_0;
constexpr uint32_t kOne = ckernel::p_sfpu::LCONST_1;

constexpr uint32_t float_as_uint(float value) { return __builtin_bit_cast(uint32_t, value); }

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// An assignment changes only the lanes for which the open conditions hold.
class vVal {
public:
    /// The result of an instruction: see VectorCalls::on_values.
    struct Result {
        uint32_t word;
        const vVal* x = nullptr;
        const vVal* y = nullptr;
        const vVal* z = nullptr;
    };
    struct Constant {
        uint32_t bits;
    };

    sfpi_inline vVal() : vVal(Constant{0}) {}
    sfpi_inline explicit vVal(Constant value) {
        vector_unit().constant(&lanes_.vector, value.bits);
    }
    sfpi_inline explicit vVal(const Result& of) {
        vector_unit().on_values(of.word, &lanes_.vector, place(of.x), place(of.y), place(of.z));
    }
    sfpi_inline vVal(const sfpu_t& lanes) : lanes_(lanes) {}
    vVal(const vVal&) = default;
    sfpi_inline vVal& operator=(const vVal& other) {
        vector_unit().assign(&lanes_.vector, &other.lanes_.vector);
        return *this;
    }

    const sfpu_t& get() const { return lanes_; }
    sfpi_inline static const Vector* place(const vVal* value) {
        return reinterpret_cast<const Vector*>(value);
    }

private:
    sfpu_t lanes_;
};

template <class T>
concept Variable = std::is_base_of_v<vVal, T>;

/// A variable whose values fit fewer bits. That decides how it is stored.
template <class Wider, int kBits>
class Narrow : public Wider {
public:
    sfpi_inline Narrow() {}
    sfpi_inline explicit Narrow(const vVal::Result& of) : Wider(of) {}
    sfpi_inline explicit Narrow(const sfpu_t& lanes) : Wider(lanes) {}
    template <Scalar T>
    sfpi_inline explicit Narrow(T value) : Wider(value) {}
};

}  // namespace impl_

// The bits of a 16-bit float.

class sFloat16a {
public:
    template <class T>
    requires std::is_integral_v<T>
    constexpr explicit sFloat16a(T bits) : bits_(bits) {}
    constexpr uint32_t get() const { return bits_; }

private:
    uint16_t bits_;
};

class sFloat16b {
public:
    /// A float is truncated.
    template <impl_::Scalar T>
    constexpr explicit sFloat16b(T value)
        : bits_(std::is_floating_point_v<T> ? impl_::float_as_uint(value) >> 16
                                            : static_cast<uint32_t>(value)) {}
    constexpr uint32_t get() const { return bits_; }

private:
    uint16_t bits_;
};

#define SUNFLECK_VARIABLE(Type) \
    sfpi_inline Type() {}       \
    sfpi_inline explicit Type(const Result& of) : vVal(of) {}

class vFloat : public impl_::vVal {
public:
    SUNFLECK_VARIABLE(vFloat)
    sfpi_inline vFloat(const impl_::sfpu_t& lanes) : vVal(lanes) {}
    sfpi_inline vFloat(float value) : vVal(Constant{impl_::float_as_uint(value)}) {}
    sfpi_inline vFloat(sFloat16b value) : vVal(Constant{value.get() << 16}) {}
    sfpi_inline vFloat(sFloat16a value) : vVal(Result{TT_OP_SFPLOADI(0, 1, value.get())}) {}
};

class vUInt : public impl_::vVal {
public:
    SUNFLECK_VARIABLE(vUInt)
    sfpi_inline vUInt(const impl_::sfpu_t& lanes) : vVal(lanes) {}
    sfpi_inline vUInt(uint32_t value) : vVal(Constant{value}) {}
    sfpi_inline vUInt(const vInt& other);
};

class vInt : public impl_::vVal {
public:
    SUNFLECK_VARIABLE(vInt)
    sfpi_inline vInt(const impl_::sfpu_t& lanes) : vVal(lanes) {}
    sfpi_inline vInt(int32_t value) : vVal(Constant{static_cast<uint32_t>(value)}) {}
    sfpi_inline vInt(const vUInt& other) : vVal(other) {}
};

sfpi_inline vUInt::vUInt(const vInt& other) : vVal(other) {}

/// A sign and a magnitude.
class vSMag : public impl_::vVal {
public:
    SUNFLECK_VARIABLE(vSMag)
    sfpi_inline explicit vSMag(const impl_::sfpu_t& lanes) : vVal(lanes) {}
    sfpi_inline explicit vSMag(uint32_t bits) : vVal(Constant{bits}) {}
};
#undef SUNFLECK_VARIABLE

using vFloat16a = impl_::Narrow<vFloat, 11>;
using vFloat16b = impl_::Narrow<vFloat, 8>;
/// Not negative, whichever way it is read.
using vMag = impl_::Narrow<vUInt, 31>;
using vUInt16 = impl_::Narrow<vMag, 16>;
using vUInt8 = impl_::Narrow<vUInt16, 8>;
using vSMag16 = impl_::Narrow<vSMag, 16>;
using vSMag8 = impl_::Narrow<vSMag16, 8>;

/// The same bits as another type.
template <impl_::Variable To>
sfpi_inline To as(const impl_::vVal& value) {
    return To(value.get());
}
template <impl_::Variable To>
sfpi_inline To reinterpret(const impl_::vVal& value) {
    return as<To>(value);
}

namespace impl_ {

// Where two kinds of operand meet, the later in this list gives the result's type, but that of vInt
// and vUInt is the left one's.
enum class Kind {
    kNone,
    kScalar,
    kPlace,
    kMagnitude,
    kUnsigned,
    kSigned,
    kSignAndMagnitude,
    kFloat
};

template <class T>
constexpr Kind kind_of() {
    if constexpr (requires { typename T::Holds; }) {  // A register, or a place in Dst.
        if constexpr (std::is_void_v<typename T::Holds>) {
            return Kind::kPlace;
        } else {
            return kind_of<typename T::Holds>();
        }
    } else if constexpr (std::is_class_v<T>) {
        return std::is_base_of_v<vFloat, T>  ? Kind::kFloat
               : std::is_base_of_v<vMag, T>  ? Kind::kMagnitude
               : std::is_base_of_v<vUInt, T> ? Kind::kUnsigned
               : std::is_base_of_v<vInt, T>  ? Kind::kSigned
               : std::is_base_of_v<vSMag, T> ? Kind::kSignAndMagnitude
               : std::is_same_v<T, sFloat16a> || std::is_same_v<T, sFloat16b> ? Kind::kScalar
               : std::is_same_v<T, sfpu_t>                                    ? Kind::kPlace
                                                                              : Kind::kNone;
    } else {
        return Scalar<T> ? Kind::kScalar : Kind::kNone;
    }
}

template <class A, class B>
constexpr Kind common_kind() {
    constexpr Kind kLeft = kind_of<A>();
    constexpr Kind kRight = kind_of<B>();
    constexpr Kind kLater = kLeft > kRight ? kLeft : kRight;
    return kLeft == Kind::kNone || kRight == Kind::kNone         ? Kind::kNone
           : kLeft == Kind::kUnsigned && kRight == Kind::kSigned ? kLeft
           : kLater == Kind::kPlace                              ? Kind::kFloat
                                                                 : kLater;
}

template <Kind kKind>
using TypeOf = std::conditional_t<
    kKind == Kind::kFloat, vFloat,
    std::conditional_t<kKind == Kind::kSigned, vInt,
                       std::conditional_t<kKind == Kind::kSignAndMagnitude, vSMag, vUInt>>>;

template <class A, class B>
concept Operands = (std::is_class_v<A> || std::is_class_v<B>)&&(common_kind<A, B>() > Kind::kPlace);
template <class A, class B>
concept Floats = Operands<A, B> && common_kind<A, B>()
== Kind::kFloat;
template <class A, class B>
concept Integers = Operands<A, B> && !Floats<A, B>;
template <class A, class B>
using Common = TypeOf<common_kind<A, B>()>;

/// A variable as it is, and anything else as a new one of that type.
template <class Type, class T>
sfpi_inline decltype(auto) operand(const T& value) {
    if constexpr (Variable<T>) {
        return (value);
    } else if constexpr (Scalar<T>) {
        return Type(
            static_cast<std::conditional_t<std::is_same_v<Type, vFloat>, float, uint32_t>>(value));
    } else {
        const Type loaded = value;
        return Type(loaded);
    }
}

template <class Type>
sfpi_inline Type run(uint32_t word, const vVal& x) {
    return Type(vVal::Result{word, &x});
}
template <class Type>
sfpi_inline Type run(uint32_t word, const vVal& x, const vVal& y) {
    return Type(vVal::Result{word, &x, &y});
}
template <class Type, class A, class B>
sfpi_inline Type combine(uint32_t word, const A& a, const B& b) {
    return run<Type>(word, operand<Common<A, B>>(a), operand<Common<A, B>>(b));
}

/// What & gives: a magnitude stays one.
template <class A, class B>
using Masked = std::conditional_t<
    common_kind<A, B>() == Kind::kMagnitude, vMag,
    std::conditional_t<common_kind<A, B>() == Kind::kSignAndMagnitude, vUInt, Common<A, B>>>;

/// Left for a positive amount.
template <class Type, class Amount>
sfpi_inline Type shift(const vVal& value, const Amount& amount, bool keeps_sign) {
    if constexpr (Scalar<Amount>) {
        return run<Type>(TT_OP_SFPSHFT(amount & 0xFFF, 0, 0, keeps_sign ? 3 : 1), value);
    } else {
        return run<Type>(TT_OP_SFPSHFT(0, 1, 0, keeps_sign ? 2 : 0), value, operand<vInt>(amount));
    }
}

}  // namespace impl_

#define SUNFLECK_OPERATOR(SIGN, WHEN, ...)                                              \
    template <class A, class B>                                                         \
    requires impl_::WHEN<A, B> sfpi_inline auto operator SIGN(const A& a, const B& b) { \
        using namespace impl_;                                                          \
        return __VA_ARGS__;                                                             \
    }

SUNFLECK_OPERATOR(+, Floats, combine<vFloat>(TT_OP_SFPADD(kOne, 0, 1, 0, 0), a, b))
SUNFLECK_OPERATOR(-, Floats, combine<vFloat>(TT_OP_SFPADD(kOne, 0, 1, 0, 2), a, b))
SUNFLECK_OPERATOR(*, Floats, combine<vFloat>(TT_OP_SFPMUL(0, 1, kZero, 0, 0), a, b))
SUNFLECK_OPERATOR(+, Integers, combine<Common<A, B>>(TT_OP_SFPIADD(0, 1, 0, 4), a, b))
SUNFLECK_OPERATOR(-, Integers,
                  run<Common<A, B>>(TT_OP_SFPIADD(0, 1, 0, 6), operand<Common<A, B>>(b),
                                    operand<Common<A, B>>(a)))
SUNFLECK_OPERATOR(&, Integers, combine<Masked<A, B>>(TT_OP_SFPAND(0, 1, 0, 0), a, b))
SUNFLECK_OPERATOR(|, Integers, combine<Common<A, B>>(TT_OP_SFPOR(0, 1, 0, 0), a, b))
SUNFLECK_OPERATOR(^, Integers, combine<Common<A, B>>(TT_OP_SFPXOR(0, 1, 0, 0), a, b))
SUNFLECK_OPERATOR(<<, Integers, shift<Common<A, int>>(operand<Common<A, B>>(a), b, false))
SUNFLECK_OPERATOR(>>, Integers,
                  shift<Masked<A, int>>(operand<Common<A, B>>(a), 0 - b,
                                        kind_of<A>() == Kind::kSigned))

#define SUNFLECK_ASSIGNING(SIGN)                        \
    template <impl_::Variable A, class B>               \
    sfpi_inline A& operator SIGN##=(A& a, const B& b) { \
        static_cast<impl_::vVal&>(a) = a SIGN b;        \
        return a;                                       \
    }
// clang-format off
SUNFLECK_ASSIGNING(+) SUNFLECK_ASSIGNING(-) SUNFLECK_ASSIGNING(*) SUNFLECK_ASSIGNING(&)
SUNFLECK_ASSIGNING(|) SUNFLECK_ASSIGNING(^) SUNFLECK_ASSIGNING(<<) SUNFLECK_ASSIGNING(>>)
// clang-format on
#undef SUNFLECK_ASSIGNING

        template <class T>
requires impl_::Operands<T, T> sfpi_inline auto operator-(const T& value) {
    if constexpr (impl_::Floats<T, T>) {
        return impl_::run<vFloat>(TT_OP_SFPMOV(0, 0, 0, 1), impl_::operand<vFloat>(value));
    } else {
        return 0 - value;
    }
}
template <class T>
requires impl_::Integers<T, T> sfpi_inline auto operator~(const T& value) {
    using Type = impl_::Common<T, T>;
    return impl_::run<Type>(TT_OP_SFPNOT(0, 0, 0, 0), impl_::operand<Type>(value));
}
template <impl_::Variable T>
sfpi_inline T operator+(const T& value) {
    return value;
}
template <impl_::Variable T>
sfpi_inline T operator++(T& value) {
    return value += 1;
}
template <impl_::Variable T>
sfpi_inline T operator--(T& value) {
    return value -= 1;
}
template <impl_::Variable T>
sfpi_inline T operator++(T& value, int) {
    const T before = value;
    ++value;
    return before;
}
template <impl_::Variable T>
sfpi_inline T operator--(T& value, int) {
    const T before = value;
    --value;
    return before;
}

/// A bit for each lane.
class vBool {
public:
    constexpr explicit vBool(uint32_t lanes) : lanes_(lanes) {}
    /// The lanes that are not zero.
    template <class T>
    requires impl_::Integers<T, T> sfpi_inline vBool(const T& value) : vBool(value != 0) {}

    constexpr uint32_t lanes() const { return lanes_; }

private:
    uint32_t lanes_;
};

constexpr vBool operator!(vBool test) { return vBool(~test.lanes()); }
constexpr vBool operator&&(vBool first, vBool second) {
    return vBool(first.lanes() & second.lanes());
}
constexpr vBool operator||(vBool first, vBool second) {
    return vBool(first.lanes() | second.lanes());
}
/// Lets the vendor's compiler compare by subtracting. Here every comparison is exact.
constexpr vBool nearby(vBool test) { return test; }

namespace impl_ {

/// Floats compare by their bits: -0 is below +0, and NaNs lie beyond the infinities.
template <class Type, class A, class B>
sfpi_inline vBool compare(const A& a, const B& b, bool for_equality) {
    using sunfleck::device::Ordering;
    const Ordering ordering = for_equality                  ? Ordering::kEquality
                              : std::is_same_v<Type, vInt>  ? Ordering::kSigned
                              : std::is_same_v<Type, vUInt> ? Ordering::kUnsigned
                                                            : Ordering::kSignAndMagnitude;
    const vVal& x = operand<Type>(a);
    const vVal& y = operand<Type>(b);
    return vBool(vector_unit().compare(ordering, vVal::place(&x), vVal::place(&y)));
}

/// The conditions that a v_if or a v_block has opened.
class CC {
public:
    CC() = default;
    CC(const CC&) = delete;
    sfpi_inline ~CC() {
        for (; open_ != 0; --open_) {
            TT_SFPPOPC(0, 0, 0, 0);
        }
    }

    sfpi_inline CC& open() {
        ++open_;
        TT_SFPPUSHC(0, 0, 0, 0);
        return *this;
    }
    sfpi_inline CC& invert() {
        TT_SFPCOMPC(0, 0, 0, 0);
        return *this;
    }
    sfpi_inline void keep(vBool test) { vector_unit().keep_lanes(test.lanes()); }

private:
    uint32_t open_ = 0;
};

}  // namespace impl_

SUNFLECK_OPERATOR(==, Operands, compare<Common<A, B>>(a, b, true))
SUNFLECK_OPERATOR(!=, Operands, !compare<Common<A, B>>(a, b, true))
SUNFLECK_OPERATOR(<, Operands, compare<Common<A, B>>(a, b, false))
SUNFLECK_OPERATOR(>=, Operands, !compare<Common<A, B>>(a, b, false))
SUNFLECK_OPERATOR(>, Operands, compare<Common<A, B>>(b, a, false))
SUNFLECK_OPERATOR(<=, Operands, !compare<Common<A, B>>(b, a, false))
#undef SUNFLECK_OPERATOR

}  // namespace sfpi

// clang-format off
#define v_if(...) { ::sfpi::impl_::CC conditions_; conditions_.open().keep(__VA_ARGS__); {
#define v_elseif(...) } conditions_.invert().open().keep(__VA_ARGS__); {
#define v_else } conditions_.invert(); {
#define v_endif } }
#define v_block { ::sfpi::impl_::CC conditions_; conditions_.open();
#define v_and(...) conditions_.keep(__VA_ARGS__)
#define v_endblock }
// clang-format on
