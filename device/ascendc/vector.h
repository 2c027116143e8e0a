// The vector cores' arithmetic on tensors in UB.
//
// Each call has three forms. One takes the first `count` elements. The other two take repeats and
// strides, and a mask that picks the lanes of each repeat: its first so many, or one for each bit
// of two words. With isSetMask false, the mask is what SetVectorMask or an earlier call left.
//
// A new call takes an id and a signature here, and a row in src/ascend/compute/vector_table.cpp.
#pragma once

#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

enum class VectorOp : uint8_t { kAdd, kSub, kMul, kAdds, kMuls, kDuplicate, kCast, kEnd };

template <bool kSets>
constexpr op::SetMask count_mask(int64_t count) {
    return {kSets ? op::SetMask::Form::kCount : op::SetMask::Form::kKept,
            static_cast<uint64_t>(count), 0};
}

template <bool kSets>
constexpr op::SetMask lane_mask(uint64_t length) {
    return {kSets ? op::SetMask::Form::kLength : op::SetMask::Form::kKept, length, 0};
}

template <bool kSets>
constexpr op::SetMask lane_mask(const uint64_t* bits) {
    return kSets ? op::SetMask{op::SetMask::Form::kBits, bits[0], bits[1]} : op::SetMask{};
}

inline void issue_binary(VectorOp id, const Operand& to, const Operand& a, const Operand& b,
                         const op::SetMask& mask, uint8_t repeats,
                         const AscendC::BinaryRepeatParams& strides, Site site) {
    issue(op::Vector{id,
                     {to, strides.dstBlkStride, strides.dstRepStride},
                     {{a, strides.src0BlkStride, strides.src0RepStride},
                      {b, strides.src1BlkStride, strides.src1RepStride}},
                     0,
                     AscendC::RoundMode::CAST_NONE,
                     mask,
                     repeats},
          site);
}

/// `from` is absent for a call that has only a scalar.
inline void issue_unary(VectorOp id, const Operand& to, const Operand& from, uint64_t scalar,
                        const op::SetMask& mask, uint8_t repeats,
                        const AscendC::UnaryRepeatParams& strides, Site site,
                        AscendC::RoundMode rounding = AscendC::RoundMode::CAST_NONE) {
    issue(op::Vector{id,
                     {to, strides.dstBlkStride, strides.dstRepStride},
                     {{from, strides.srcBlkStride, strides.srcRepStride}, {}},
                     scalar,
                     rounding,
                     mask,
                     repeats},
          site);
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): `Mask` is a type
#define SUNFLECK_ASCEND_OF_TENSORS_MASKED(Name, Mask)                                             \
    template <class T, bool isSetMask = true>                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,  \
              Mask mask, uint8_t repeatTime, const BinaryRepeatParams& repeatParams,              \
              detail::Site site = detail::Site::here()) {                                         \
        detail::issue_binary(detail::VectorOp::k##Name, dst, src0, src1,                          \
                             detail::lane_mask<isSetMask>(mask), repeatTime, repeatParams, site); \
    }
#define SUNFLECK_ASCEND_OF_TENSORS(Name)                                                         \
    template <class T>                                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              int32_t count, detail::Site site = detail::Site::here()) {                         \
        detail::issue_binary(detail::VectorOp::k##Name, dst, src0, src1,                         \
                             detail::count_mask<true>(count), 1, {}, site);                      \
    }                                                                                            \
    SUNFLECK_ASCEND_OF_TENSORS_MASKED(Name, uint64_t)                                            \
    SUNFLECK_ASCEND_OF_TENSORS_MASKED(Name, const uint64_t*)

#define SUNFLECK_ASCEND_WITH_SCALAR_MASKED(Name, Mask)                                             \
    template <class T, bool isSetMask = true>                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                \
              const typename LocalTensor<T>::PrimType& scalarValue, Mask mask, uint8_t repeatTime, \
              const UnaryRepeatParams& repeatParams, detail::Site site = detail::Site::here()) {   \
        detail::issue_unary(detail::VectorOp::k##Name, dst, src, detail::bits_of(scalarValue),     \
                            detail::lane_mask<isSetMask>(mask), repeatTime, repeatParams, site);   \
    }
#define SUNFLECK_ASCEND_WITH_SCALAR(Name)                                                      \
    template <class T, bool isSetMask = true>                                                  \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                            \
              const typename LocalTensor<T>::PrimType& scalarValue, int32_t count,             \
              detail::Site site = detail::Site::here()) {                                      \
        detail::issue_unary(detail::VectorOp::k##Name, dst, src, detail::bits_of(scalarValue), \
                            detail::count_mask<isSetMask>(count), 1, {}, site);                \
    }                                                                                          \
    SUNFLECK_ASCEND_WITH_SCALAR_MASKED(Name, uint64_t)                                         \
    SUNFLECK_ASCEND_WITH_SCALAR_MASKED(Name, const uint64_t*)
// NOLINTEND(bugprone-macro-parentheses)

SUNFLECK_ASCEND_OF_TENSORS(Add)
SUNFLECK_ASCEND_OF_TENSORS(Sub)
SUNFLECK_ASCEND_OF_TENSORS(Mul)
SUNFLECK_ASCEND_WITH_SCALAR(Adds)
SUNFLECK_ASCEND_WITH_SCALAR(Muls)

#undef SUNFLECK_ASCEND_OF_TENSORS
#undef SUNFLECK_ASCEND_OF_TENSORS_MASKED
#undef SUNFLECK_ASCEND_WITH_SCALAR
#undef SUNFLECK_ASCEND_WITH_SCALAR_MASKED

template <class T>
void Duplicate(const LocalTensor<T>& dst, const typename LocalTensor<T>::PrimType& scalarValue,
               int32_t count, detail::Site site = detail::Site::here()) {
    detail::issue_unary(detail::VectorOp::kDuplicate, dst, {}, detail::bits_of(scalarValue),
                        detail::count_mask<true>(count), 1, {}, site);
}

template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const typename LocalTensor<T>::PrimType& scalarValue,
               uint64_t mask, uint8_t repeatTime, uint16_t dstBlockStride, uint8_t dstRepeatStride,
               detail::Site site = detail::Site::here()) {
    detail::issue_unary(detail::VectorOp::kDuplicate, dst, {}, detail::bits_of(scalarValue),
                        detail::lane_mask<isSetMask>(mask), repeatTime,
                        {dstBlockStride, 0, dstRepeatStride, 0}, site);
}

template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const typename LocalTensor<T>::PrimType& scalarValue,
               const uint64_t* mask, uint8_t repeatTime, uint16_t dstBlockStride,
               uint8_t dstRepeatStride, detail::Site site = detail::Site::here()) {
    detail::issue_unary(detail::VectorOp::kDuplicate, dst, {}, detail::bits_of(scalarValue),
                        detail::lane_mask<isSetMask>(mask), repeatTime,
                        {dstBlockStride, 0, dstRepeatStride, 0}, site);
}

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, uint32_t count,
          detail::Site site = detail::Site::here()) {
    // The narrower operand takes fewer than eight blocks in a repeat.
    constexpr uint64_t kTo = detail::bytes_of<T>(8);
    constexpr uint64_t kFrom = detail::bytes_of<U>(8);
    constexpr uint64_t kWidest = kTo > kFrom ? kTo : kFrom;
    detail::issue_unary(detail::VectorOp::kCast, dst, src, 0, detail::count_mask<true>(count), 1,
                        {1, 1, 8 * kTo / kWidest, 8 * kFrom / kWidest}, site, roundMode);
}

template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, uint64_t mask,
          uint8_t repeatTime, const UnaryRepeatParams& repeatParams,
          detail::Site site = detail::Site::here()) {
    detail::issue_unary(detail::VectorOp::kCast, dst, src, 0, detail::lane_mask<isSetMask>(mask),
                        repeatTime, repeatParams, site, roundMode);
}

template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode,
          const uint64_t* mask, uint8_t repeatTime, const UnaryRepeatParams& repeatParams,
          detail::Site site = detail::Site::here()) {
    detail::issue_unary(detail::VectorOp::kCast, dst, src, 0, detail::lane_mask<isSetMask>(mask),
                        repeatTime, repeatParams, site, roundMode);
}

// The mask and its mode are two registers. MODE says only how `len` is written: it is SetMaskCount
// and SetMaskNorm that change the mode.

template <class T, MaskMode MODE = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetMask{detail::op::SetMask::Form::kBits, maskLow, maskHigh}, site);
}

template <class T, MaskMode MODE = MaskMode::NORMAL>
void SetVectorMask(int32_t len, detail::Site site = detail::Site::here()) {
    using Form = detail::op::SetMask::Form;
    detail::issue(detail::op::SetMask{MODE == MaskMode::COUNTER ? Form::kBits : Form::kLength,
                                      static_cast<uint64_t>(len), 0},
                  site);
}

inline void ResetMask(detail::Site site = detail::Site::here()) {
    SetVectorMask<void>(UINT64_MAX, UINT64_MAX, site);
}

inline void SetMaskCount(detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetMaskMode{MaskMode::COUNTER}, site);
}

inline void SetMaskNorm(detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetMaskMode{MaskMode::NORMAL}, site);
}

}  // namespace AscendC
