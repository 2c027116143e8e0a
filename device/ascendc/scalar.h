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
template <class T, CacheLine LINES, DcciDst = DcciDst::CACHELINE_OUT, template <class> class Tensor>
void DataCacheCleanAndInvalid(const Tensor<T>& at, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CleanCache{at, LINES == CacheLine::ENTIRE_DATA_CACHE}, site);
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

template <SaturationMode>
void SetSaturationFlag(bool on) {
    detail::set_register(detail::op::SetRegister::Which::kSaturation, on ? 1 : 0);
}
template <SaturationMode>
bool GetSaturationFlag(detail::Site site = detail::Site::here()) {
    using Read = detail::op::ReadRegister;
    return detail::issue(Read{"GetSaturationFlag", Read::Which::kSaturation}, site) != 0;
}
template <int8_t FIRST, int8_t LAST>
void SetCtrlSpr(int64_t value) {
    static_assert(FIRST == 48 && LAST == 48, "only bit 48 of CTRL is modelled");
    SetSaturationFlag<SaturationMode::FLOAT>(value == 0);
}
template <int8_t FIRST, int8_t LAST>
int64_t GetCtrlSpr() {
    static_assert(FIRST == 48 && LAST == 48, "only bit 48 of CTRL is modelled");
    return GetSaturationFlag<SaturationMode::FLOAT>() ? 0 : 1;
}

template <int BIT>
constexpr int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(BIT != 0 ? value : ~value);
}
/// The place of the lowest bit that is BIT, or -1.
template <int BIT>
constexpr int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(static_cast<int64_t>(BIT != 0 ? value : ~value)) - 1;
}
constexpr int64_t CountLeadingZero(uint64_t value) {
    return value == 0 ? 64 : __builtin_clzll(value);
}
/// -1 if all bits are alike.
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}
// Their older names.
template <int BIT>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<BIT>(value);
}
template <int BIT>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<BIT>(value);
}
constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

template <class T>
constexpr float ToFloat(const T& value) {
    return static_cast<float>(value);
}
constexpr detail::BFloat16 ToBfloat16(float value) { return value; }

}  // namespace AscendC
