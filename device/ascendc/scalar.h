// What the scalar unit does by itself: its data cache, its clock, and its bit and number helpers.
#pragma once

#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

template <class T>
Operand global_element(const T* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    return {Space::kGm, type_of<T>(), true, address, address};
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

/// Writes back and drops the cache's line of `at`, or all its lines. UB is never cached.
template <class T, CacheLine kLines, DcciDst = DcciDst::CACHELINE_OUT,
          template <class> class Tensor>
void DataCacheCleanAndInvalid(const Tensor<T>& at, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CleanCache{at, kLines == CacheLine::ENTIRE_DATA_CACHE}, site);
}

template <class T>
T ReadGmByPassDCache(const T* address, detail::Site site = detail::Site::here()) {
    return detail::from_bits<T>(
        detail::issue(detail::op::GetValue{detail::global_element(address), true}, site));
}

template <class T>
void WriteGmByPassDCache(T* address, typename GlobalTensor<T>::PrimType value,
                         detail::Site site = detail::Site::here()) {
    detail::issue(
        detail::op::SetValue{detail::global_element(address), detail::bits_of(value), true}, site);
}

// Hints. Misses in the scalar unit's caches take no modelled time, so there is nothing to gain.
template <class Offset>
void DataCachePreload(const GlobalTensor<uint64_t>& /*at*/, Offset /*bytes*/) {}
inline void ICachePreLoad(int64_t /*length*/) {}
inline int64_t GetICachePreloadStatus() { return 0; }

/// The modelled time since the cores started, in ticks of 50 MHz.
inline int64_t GetSystemCycle(detail::Site site = detail::Site::here()) {
    using Read = detail::op::ReadRegister;
    return static_cast<int64_t>(detail::issue(Read{"GetSystemCycle", Read::Which::kClock}, site));
}

// While it is on, infinite results of Mmad, and of Fixpipe and the vector unit in half or
// bfloat16, become the largest finite number, and NaN becomes 0. That is bit 48 of CTRL, clear.
// A Cast to an integer always saturates.

template <SaturationMode kMode>
void SetSaturationFlag(bool on, detail::Site site = detail::Site::here()) {
    if (kMode == SaturationMode::FLOAT) {
        detail::set_register(detail::op::SetRegister::Which::kSaturation, on ? 1 : 0, site);
    } else if (!on) {
        detail::refuse_unmodelled("SetSaturationFlag<SaturationMode::CAST>(false)", site);
    }
}
template <SaturationMode kMode>
bool GetSaturationFlag(detail::Site site = detail::Site::here()) {
    using Read = detail::op::ReadRegister;
    return kMode == SaturationMode::CAST ||
           detail::issue(Read{"GetSaturationFlag", Read::Which::kSaturation}, site) != 0;
}
template <int8_t kFirst, int8_t kLast>
void SetCtrlSpr(int64_t value, detail::Site site = detail::Site::here()) {
    static_assert(kFirst == 48 && kLast == 48, "only bit 48 of CTRL is modelled");
    SetSaturationFlag<SaturationMode::FLOAT>(value == 0, site);
}
template <int8_t kFirst, int8_t kLast>
int64_t GetCtrlSpr() {
    static_assert(kFirst == 48 && kLast == 48, "only bit 48 of CTRL is modelled");
    return GetSaturationFlag<SaturationMode::FLOAT>() ? 0 : 1;
}

template <int kBit>
constexpr int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(kBit != 0 ? value : ~value);
}
/// The place of the lowest bit that is kBit, or -1.
template <int kBit>
constexpr int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(static_cast<int64_t>(kBit != 0 ? value : ~value)) - 1;
}
constexpr int64_t CountLeadingZero(uint64_t value) {
    return value == 0 ? 64 : __builtin_clzll(value);
}
/// -1 if all bits are alike.
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}
// Their older names.
template <int kBit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<kBit>(value);
}
template <int kBit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<kBit>(value);
}
constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

template <class T>
constexpr float ToFloat(const T& value) {
    return static_cast<float>(value);
}
constexpr detail::BFloat16 ToBfloat16(float value) { return value; }
constexpr detail::BFloat16 Cast(float value) { return value; }
constexpr float Cast(detail::BFloat16 value) { return value; }

template <class From, class To, RoundMode kMode>
To Cast(From value) {
    static_assert(std::is_same_v<From, float>, "the A2 has this Cast only from float");
    if constexpr (std::is_same_v<To, detail::Half>) {
        static_assert(kMode == RoundMode::CAST_ODD, "to half, the A2 has only CAST_ODD");
        const To nearest = value;
        const float size = __builtin_fabsf(value);
        const float rounded = __builtin_fabsf(nearest);
        const uint64_t toward_zero = detail::bits_of(nearest) - (rounded > size ? 1 : 0);
        return detail::from_bits<To>(toward_zero | (rounded < size || rounded > size ? 1 : 0));
    } else {
        static_assert(std::is_same_v<To, int32_t> && kMode >= RoundMode::CAST_RINT &&
                          kMode <= RoundMode::CAST_ROUND,
                      "the A2 has it to half, or to int32_t by CAST_RINT, FLOOR, CEIL or ROUND");
        const float whole = kMode == RoundMode::CAST_RINT    ? __builtin_rintf(value)
                            : kMode == RoundMode::CAST_FLOOR ? __builtin_floorf(value)
                            : kMode == RoundMode::CAST_CEIL  ? __builtin_ceilf(value)
                                                             : __builtin_roundf(value);
        return whole >= 0x1p31F    ? INT32_MAX
               : whole >= -0x1p31F ? static_cast<To>(whole)
               : whole < 0         ? INT32_MIN
                                   : 0;
    }
}
template <class From, class To, RoundMode kMode>
To ScalarCast(From value) {
    return Cast<From, To, kMode>(value);
}

}  // namespace AscendC
