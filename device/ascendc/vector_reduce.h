// Sums, maxima and minima of pairs, of blocks, of repeats and of whole tensors.
//
// Sums are taken pairwise, and rounded at each level. The target's repeat stride counts the results
// of one repeat. An index is stored as an unsigned integer of the element's size.
#pragma once

#include "ascendc/vector_issue.h"

namespace sunfleck::ascend::detail {

struct ReduceStrides {
    int32_t to_repeat;
    int32_t from_block;
    int32_t from_repeat;
};

inline void reduce(VectorOp id, const char* name, AscendC::ReduceType type, const Operand& to,
                   const Operand& from, const op::SetMask& mask, int32_t repeats,
                   ReduceStrides strides, AscendC::ReduceOrder order, Site site) {
    issue(op::Vector{id,
                     name,
                     mask,
                     repeats,
                     {to, 1, strides.to_repeat},
                     {{from, strides.from_block, strides.from_repeat}},
                     mode_of(order),
                     mode_of(type)},
          site);
}

inline void reduce_all(const char* name, AscendC::ReduceType type, const Operand& to,
                       const Operand& from, const Operand& scratch, const op::SetMask& mask,
                       int32_t repeats, int32_t repeat_stride, bool with_index, Site site) {
    issue(op::Vector{VectorOp::kReduceAll,
                     name,
                     mask,
                     repeats,
                     {to},
                     {{from, 1, repeat_stride}, {scratch}},
                     with_index ? 1U : 0U,
                     mode_of(type)},
          site);
    // On the card the scalar unit finishes these, so all that is issued later follows them.
    if (with_index || type == AscendC::ReduceType::SUM) {
        read_register(name, op::ReadRegister::Which::kSum, site);
    }
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are lists of parameters
#define SUNFLECK_ASCEND_REDUCE(Name, id, type, U, ...)                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, __VA_ARGS__,           \
              int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,            \
              detail::Site site = detail::Site::here()) {                                  \
        detail::reduce(detail::VectorOp::id, #Name, type, dst, src, mask.get<isSetMask>(), \
                       repeatTime, {dstRepStride, srcBlkStride, srcRepStride},             \
                       ReduceOrder::ORDER_ONLY_VALUE, site);                               \
    }
#define SUNFLECK_ASCEND_REDUCE_REPEATS(Name, type, U)                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, detail::Mask mask,  \
              int32_t repeatTime, int32_t dstRepStride, int32_t srcBlkStride,           \
              int32_t srcRepStride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, \
              detail::Site site = detail::Site::here()) {                               \
        detail::reduce(detail::VectorOp::kReduceRepeats, #Name, type, dst, src,         \
                       mask.get<isSetMask>(), repeatTime,                               \
                       {dstRepStride, srcBlkStride, srcRepStride}, order, site);        \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
template <ReduceType kType, class T, class U, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE(ReducePairElem, kReducePairs, kType, U, detail::Mask mask, int32_t repeatTime)
template <ReduceType kType, class T, class U, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE(ReduceDataBlock, kReduceBlocks, kType, U, detail::Mask mask, int32_t repeatTime)
template <ReduceType kType, class T, class U, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE_REPEATS(ReduceRepeat, kType, U)

// Their older names. Some of these take the repeats before the mask.
template <class T, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE(PairReduceSum, kReducePairs, ReduceType::SUM, T, int32_t repeatTime, detail::Mask mask)
template <class T, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE(BlockReduceSum, kReduceBlocks, ReduceType::SUM, T, int32_t repeatTime, detail::Mask mask)
template <class T, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE(BlockReduceMax, kReduceBlocks, ReduceType::MAX, T, int32_t repeatTime, detail::Mask mask)
template <class T, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE(BlockReduceMin, kReduceBlocks, ReduceType::MIN, T, int32_t repeatTime, detail::Mask mask)
template <class T, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE(WholeReduceSum, kReduceRepeats, ReduceType::SUM, T, detail::Mask mask, int32_t repeatTime)
template <class T, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE_REPEATS(WholeReduceMax, ReduceType::MAX, T)
template <class T, bool isSetMask = true>
SUNFLECK_ASCEND_REDUCE_REPEATS(WholeReduceMin, ReduceType::MIN, T)
// clang-format on
#undef SUNFLECK_ASCEND_REDUCE
#undef SUNFLECK_ASCEND_REDUCE_REPEATS

/// A repeat has one result, so the target's block stride has no meaning.
template <class T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime,
                     int32_t mask, int32_t /*dstBlkStride*/, int32_t srcBlkStride,
                     int32_t dstRepStride, int32_t srcRepStride,
                     detail::Site site = detail::Site::here()) {
    detail::reduce(detail::VectorOp::kReduceRepeats, "RepeatReduceSum", ReduceType::SUM, dst, src,
                   detail::Mask(mask).get<isSetMask>(), repeatTime,
                   {dstRepStride, srcBlkStride, srcRepStride}, ReduceOrder::ORDER_ONLY_VALUE, site);
}

// One result for all repeats, and with `calIndex` its index after it.
#define SUNFLECK_ASCEND_REDUCE_ALL(Name, type)                                                     \
    template <class T>                                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
              int32_t count, bool calIndex = false, detail::Site site = detail::Site::here()) {    \
        detail::reduce_all(#Name, ReduceType::type, dst, src, scratch, detail::count_mask(count),  \
                           1, 8, calIndex, site);                                                  \
    }                                                                                              \
    template <class T>                                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
              detail::Mask mask, int32_t repeatTime, int32_t srcRepStride, bool calIndex = false,  \
              detail::Site site = detail::Site::here()) {                                          \
        detail::reduce_all(#Name, ReduceType::type, dst, src, scratch, mask.get<true>(),           \
                           repeatTime, srcRepStride, calIndex, site);                              \
    }
SUNFLECK_ASCEND_REDUCE_ALL(ReduceMax, MAX)
SUNFLECK_ASCEND_REDUCE_ALL(ReduceMin, MIN)
#undef SUNFLECK_ASCEND_REDUCE_ALL

/// The A2 sums a count in a register, so this form leaves `scratch` alone.
template <class T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<T>& /*scratch*/, int32_t count,
               detail::Site site = detail::Site::here()) {
    detail::reduce_all("ReduceSum", ReduceType::SUM, dst, src, {},
                       detail::count_mask<isSetMask>(count), 1, 8, false, site);
}

template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
               detail::Mask mask, int32_t repeatTime, int32_t srcRepStride,
               detail::Site site = detail::Site::here()) {
    detail::reduce_all("ReduceSum", ReduceType::SUM, dst, src, scratch, mask.get<true>(),
                       repeatTime, srcRepStride, false, site);
}

/// The total of the latest sum of repeats.
template <class T>
T GetReduceRepeatSumSpr(detail::Site site = detail::Site::here()) {
    return detail::from_bits<T>(detail::read_register("GetReduceRepeatSumSpr",
                                                      detail::op::ReadRegister::Which::kSum, site));
}
template <class T>
T GetAccVal(detail::Site site = detail::Site::here()) {
    return GetReduceRepeatSumSpr<T>(site);
}

/// The extreme over all repeats of the latest maximum or minimum of repeats, and its index.
template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index, detail::Site site = detail::Site::here()) {
    const uint64_t both = detail::read_register("GetReduceRepeatMaxMinSpr",
                                                detail::op::ReadRegister::Which::kExtreme, site);
    value = detail::from_bits<T>(both);
    index = detail::from_bits<T>(both >> 32);
}
template <class T>
void GetReduceMaxMinCount(T& value, T& index, detail::Site site = detail::Site::here()) {
    GetReduceRepeatMaxMinSpr(value, index, site);
}

}  // namespace AscendC
