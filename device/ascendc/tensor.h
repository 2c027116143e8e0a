// Views of global and on-chip memory. They own nothing, and a const view can be written through.
#pragma once

#include "ascendc/descriptors.h"

namespace sunfleck::ascend::detail {

template <class T>
constexpr uint64_t bytes_of(uint64_t elements) {
    return std::is_same_v<T, AscendC::int4b_t> ? elements / 2 : elements * sizeof(T);
}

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
T read_element(const Operand& from, Site site) {
    const uint64_t bits = issue(op::GetValue{from}, site);
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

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

    T GetValue(uint64_t offset, detail::Site site = detail::Site::here()) const {
        return detail::read_element<std::remove_cv_t<T>>((*this)[offset], site);
    }
    void SetValue(uint64_t offset, T value, detail::Site site = detail::Site::here()) const {
        detail::issue(detail::op::SetValue{(*this)[offset], detail::bits_of(value)}, site);
    }

    /// CACHE_MODE_DISABLE keeps this view's data out of L2. It changes times, never results.
    void SetL2CacheHint(CacheMode mode) { cached_ = mode != CacheMode::CACHE_MODE_DISABLE; }

    operator detail::Operand() const {
        return {detail::Space::kGm, detail::type_of<T>(), cached_, address_, base_};
    }

private:
    uintptr_t base_ = 0;
    uintptr_t address_ = 0;
    uint64_t count_ = 0;
    bool cached_ = true;
};

template <class T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    /// `count` elements at byte `address` of the memory that `position` names.
    LocalTensor(TPosition position, uint32_t address, uint32_t count)
        : position_(position), address_(address), end_(address + detail::bytes_of<T>(count)) {}

    LocalTensor operator[](uint32_t offset) const {
        LocalTensor view = *this;
        view.address_ += detail::bytes_of<T>(offset);
        return view;
    }

    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> view;
        view.position_ = position_;
        view.address_ = address_;
        view.end_ = end_;
        return view;
    }

    uint64_t GetPhyAddr(uint32_t offset = 0) const { return (*this)[offset].address_; }
    int32_t GetPosition() const { return static_cast<int32_t>(position_); }
    uint32_t GetSize() const {
        return static_cast<uint32_t>(
            end_ > address_ ? (end_ - address_) * 2 / detail::bytes_of<T>(2) : 0);
    }

    T GetValue(uint32_t offset, detail::Site site = detail::Site::here()) const {
        return detail::read_element<T>((*this)[offset], site);
    }
    void SetValue(uint32_t offset, T value, detail::Site site = detail::Site::here()) const {
        detail::issue(detail::op::SetValue{(*this)[offset], detail::bits_of(value)}, site);
    }

    template <class Address>
    void SetAddr(const Address& /*address*/, detail::Site site = detail::Site::here()) {
        detail::refuse_unmodelled("LocalTensor::SetAddr", site);
    }

    operator detail::Operand() const {
        return {detail::space_of(position_), detail::type_of<T>(), true, address_, 0};
    }

private:
    template <class U>
    friend class LocalTensor;

    TPosition position_ = TPosition::MAX;
    uint64_t address_ = 0;
    uint64_t end_ = 0;
};

/// Space in one memory, reserved by `TPipe::InitBuffer`.
template <TPosition POSITION = TPosition::VECCALC>
class TBuf {
public:
    template <class T>
    LocalTensor<T> Get() const {
        return bytes_.template ReinterpretCast<T>();
    }
    template <class T>
    LocalTensor<T> Get(uint32_t count) const {
        return {POSITION, static_cast<uint32_t>(bytes_.GetPhyAddr()), count};
    }

private:
    friend class TPipe;
    LocalTensor<uint8_t> bytes_;
};

/// Hands out a core's memories from address 0 upwards. Constructing one makes it the current one.
class TPipe {
public:
    TPipe() { detail::current_core().current_pipe() = this; }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() {
        void*& current = detail::current_core().current_pipe();
        current = current == this ? nullptr : current;
    }

    template <TPosition POSITION>
    bool InitBuffer(TBuf<POSITION>& buffer, uint32_t bytes,
                    detail::Site site = detail::Site::here()) {
        constexpr detail::Space space = detail::space_of(POSITION);
        uint32_t& used = used_[static_cast<int>(space)];
        const uint64_t end = (uint64_t{used} + bytes + 31) / 32 * 32;
        detail::issue(detail::op::Reserve{space, end}, site);
        buffer.bytes_ = LocalTensor<uint8_t>(POSITION, used, bytes);
        used = static_cast<uint32_t>(end);
        return true;
    }

    /// Drains every pipe. Views stay valid.
    void Destroy(detail::Site site = detail::Site::here()) {
        detail::issue(detail::op::Barrier{PIPE_ALL}, site);
    }

private:
    uint32_t used_[static_cast<int>(detail::Space::kNone) + 1] = {};
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
    return static_cast<AscendC::TPipe*>(AscendC::detail::current_core().current_pipe());
}
