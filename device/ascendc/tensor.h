// Views of global and on-chip memory. They own nothing, and a const view can be written through.
#pragma once

#include "ascendc/descriptors.h"

namespace sunfleck::ascend::detail {

template <class T>
constexpr uint64_t bytes_of(uint64_t elements) {
    return std::is_same_v<T, AscendC::int4b_t> ? elements / 2 : elements * sizeof(T);
}

constexpr uint64_t in_whole_units(uint64_t bytes) { return (bytes + 31) / 32 * 32; }

constexpr Space space_of(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    switch (position) {
        case P::A1:
        case P::B1:
        case P::C1:
        case P::TSCM:
            return Space::kL1;
        case P::A2:
            return Space::kL0A;
        case P::B2:
            return Space::kL0B;
        case P::CO1:
            return Space::kL0C;
        case P::C2:
            return Space::kBias;
        case P::C2PIPE2GM:
            return Space::kFix;
        case P::VECIN:
        case P::VECOUT:
        case P::VECCALC:
            return Space::kUb;
        default:
            return Space::kNone;
    }
}

template <class T>
T from_bits(uint64_t bits) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
}

/// An index that knows where it was written, for operators, which take no default arguments.
struct IndexAt {
    template <class Integer>
    IndexAt(Integer index, Site where = Site::here())
        : value(static_cast<uint64_t>(index)), site(where) {}

    uint64_t value;
    Site site;
};

/// What `tensor(i)` gives in place of a reference, so that its reads and writes are checked.
template <class T>
class Element {
public:
    using Stored = T;
    /// C++ allows only one conversion of ours, so a half gives a float, and takes this itself.
    using Number =
        std::conditional_t<std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>, float, T>;

    Element(const Operand& at, Site site) : at_(at), site_(site) {}
    Element(const Element&) = default;

    T get() const { return from_bits<T>(issue(op::GetValue{at_}, site_)); }
    operator Number() const { return get(); }
    Element& operator=(T value) {
        issue(op::SetValue{at_, bits_of(value)}, site_);
        return *this;
    }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies the value, not the place
    Element& operator=(const Element& other) { return *this = other.get(); }

#define SUNFLECK_ASCEND_ASSIGNING(symbol)          \
    template <class Value>                         \
    Element& operator symbol(const Value& value) { \
        T element = get();                         \
        return *this = (element symbol value);     \
    }
    SUNFLECK_ASCEND_ASSIGNING(+=)
    SUNFLECK_ASCEND_ASSIGNING(-=)
    SUNFLECK_ASCEND_ASSIGNING(*=)
    SUNFLECK_ASCEND_ASSIGNING(/=)
    SUNFLECK_ASCEND_ASSIGNING(%=)
    SUNFLECK_ASCEND_ASSIGNING(&=)
    SUNFLECK_ASCEND_ASSIGNING(|=)
    SUNFLECK_ASCEND_ASSIGNING(^=)
    SUNFLECK_ASCEND_ASSIGNING(<<=)
    SUNFLECK_ASCEND_ASSIGNING(>>=)
#undef SUNFLECK_ASCEND_ASSIGNING
    Element& operator++() { return *this += 1; }
    Element& operator--() { return *this -= 1; }
    T operator++(int) { return replace_by_step(1); }
    T operator--(int) { return replace_by_step(-1); }

private:
    T replace_by_step(int step) {
        const T old = get();
        *this = static_cast<T>(old + step);
        return old;
    }

    Operand at_;
    Site site_;
};

}  // namespace sunfleck::ascend::detail

namespace AscendC {

template <class T>
using PrimT = T;

template <class T>
class GlobalTensor {
public:
    using PrimType = T;

    void SetGlobalBuffer(T* buffer, uint64_t count = 0) {
        base_ = address_ = reinterpret_cast<uintptr_t>(buffer);
        count_ = count;
    }

    /// The view that starts `offset` elements further on.
    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor view = *this;
        view.address_ += detail::bytes_of<T>(offset);
        view.count_ = count_ > offset ? count_ - offset : 0;
        return view;
    }

    T* GetPhyAddr(uint64_t offset = 0) const {
        return reinterpret_cast<T*>(address_ + detail::bytes_of<T>(offset));
    }
    uint64_t GetSize() const { return count_; }

    detail::Element<std::remove_cv_t<T>> operator()(detail::IndexAt index) const {
        return {(*this)[index.value], index.site};
    }
    T GetValue(uint64_t offset, detail::Site site = detail::Site::here()) const {
        return (*this)({offset, site}).get();
    }
    void SetValue(uint64_t offset, T value, detail::Site site = detail::Site::here()) const {
        (*this)({offset, site}) = value;
    }

    /// CACHE_MODE_DISABLE keeps this view's data out of L2. It changes times, never results. The A2
    /// has one hint for reads and writes.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        cached_ = mode != CacheMode::CACHE_MODE_DISABLE;
    }

    operator detail::Operand() const {
        return {detail::Space::kGm, detail::type_of<T>(), cached_, address_, base_};
    }

private:
    uintptr_t base_ = 0;
    uintptr_t address_ = 0;
    uint64_t count_ = 0;
    bool cached_ = true;
};

/// Stands for a buffer of a queue.
using TBufHandle = uint8_t*;

/// Where a LocalTensor is. Lengths and addresses are bytes.
struct TBuffAddr {
    uint32_t dataLen = 0;
    uint32_t bufferAddr = 0;
    TBufHandle bufferHandle = nullptr;
    uint8_t logicPos = static_cast<uint8_t>(TPosition::MAX);

    // The rest is for the checks.
    uint32_t buffer_end = 0;  ///< 0 if it was not taken from a buffer
    /// Of the whole tensor, which its views by `[]` share. The end is 0 if it was given no size.
    uint32_t tensor_begin = 0;
    uint32_t tensor_end = 0;
    /// Changes with each AllocTensor of its buffer. 0 if it is not from a queue.
    uint16_t lease = 0;
};

template <class T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    /// `count` elements at byte `address` of the memory that `position` names.
    LocalTensor(TPosition position, uint32_t address, uint32_t count)
        : LocalTensor(TBuffAddr{static_cast<uint32_t>(detail::bytes_of<T>(count)), address, nullptr,
                                static_cast<uint8_t>(position)}) {}
    explicit LocalTensor(const TBuffAddr& address) { SetAddr(address); }

    LocalTensor operator[](uint32_t offset) const {
        const auto bytes = static_cast<uint32_t>(detail::bytes_of<T>(offset));
        LocalTensor view = *this;
        view.address_.bufferAddr += bytes;
        view.address_.dataLen -= bytes < address_.dataLen ? bytes : address_.dataLen;
        return view;
    }

    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(address_);
    }

    /// An offset into its memory, which cannot be followed as a pointer.
    uint64_t GetPhyAddr(uint32_t offset = 0) const { return (*this)[offset].address_.bufferAddr; }
    int32_t GetPosition() const { return address_.logicPos; }
    TBufHandle GetBufferHandle() const { return address_.bufferHandle; }
    uint32_t GetLength() const { return address_.dataLen; }
    uint32_t GetSize() const {
        return static_cast<uint32_t>(uint64_t{address_.dataLen} * 2 / detail::bytes_of<T>(2));
    }
    void SetBufferLen(uint32_t bytes) {
        const auto end =
            static_cast<uint32_t>(detail::in_whole_units(uint64_t{address_.bufferAddr} + bytes));
        const uint32_t limit = address_.buffer_end;
        address_.dataLen = bytes;
        address_.tensor_end = bytes == 0 || (limit != 0 && limit < end) ? limit : end;
    }
    void SetSize(uint32_t count) {
        SetBufferLen(static_cast<uint32_t>(detail::bytes_of<T>(count)));
    }
    void SetAddr(const TBuffAddr& address) {
        address_ = address;
        if (address.tensor_end == 0) {
            address_.tensor_begin = address.bufferAddr;
            SetBufferLen(address.dataLen);
        }
    }
    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t offset) {
        address_ = other[offset].address_;
    }

    detail::Element<T> operator()(detail::IndexAt index) const {
        return {(*this)[static_cast<uint32_t>(index.value)], index.site};
    }
    T GetValue(uint32_t offset, detail::Site site = detail::Site::here()) const {
        return (*this)({offset, site}).get();
    }
    template <class Value = T>
    void SetValue(uint32_t offset, Value value, detail::Site site = detail::Site::here()) const {
        (*this)({offset, site}) = static_cast<T>(value);
    }

    operator detail::Operand() const {
        return {detail::space_of(static_cast<TPosition>(address_.logicPos)),
                detail::type_of<T>(),
                true,
                address_.bufferAddr,
                address_.tensor_end,
                address_.tensor_begin,
                address_.lease};
    }

    TBuffAddr address_;
};

}  // namespace AscendC
