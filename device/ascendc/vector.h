// The vector cores' arithmetic on the first `count` elements of tensors in UB.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

#define SUNFLECK_ASCEND_OF_TENSORS(Name)                                                   \
    template <class T>                                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, \
              int32_t count, detail::Site site = detail::Site::here()) {                   \
        detail::current_core().vector(detail::VectorOp::k##Name, dst, a, b, 0, count,      \
                                      RoundMode::CAST_NONE, site);                         \
    }
SUNFLECK_ASCEND_OF_TENSORS(Add)
SUNFLECK_ASCEND_OF_TENSORS(Sub)
SUNFLECK_ASCEND_OF_TENSORS(Mul)
#undef SUNFLECK_ASCEND_OF_TENSORS

#define SUNFLECK_ASCEND_WITH_SCALAR(Name)                                                          \
    template <class T, bool SET_MASK = true>                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a,                                  \
              const typename LocalTensor<T>::PrimType& scalar, int32_t count,                      \
              detail::Site site = detail::Site::here()) {                                          \
        detail::current_core().vector(detail::VectorOp::k##Name, dst, a, {},                       \
                                      detail::bits_of(scalar), count, RoundMode::CAST_NONE, site); \
    }
SUNFLECK_ASCEND_WITH_SCALAR(Adds)
SUNFLECK_ASCEND_WITH_SCALAR(Muls)
#undef SUNFLECK_ASCEND_WITH_SCALAR

template <class T>
void Duplicate(const LocalTensor<T>& dst, const typename LocalTensor<T>::PrimType& scalar,
               int32_t count, detail::Site site = detail::Site::here()) {
    detail::current_core().vector(detail::VectorOp::kDuplicate, dst, {}, {},
                                  detail::bits_of(scalar), count, RoundMode::CAST_NONE, site);
}

/// Between float and half, bfloat16_t or int32_t.
template <class Dst, class Src>
void Cast(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src, RoundMode mode, uint32_t count,
          detail::Site site = detail::Site::here()) {
    detail::current_core().vector(detail::VectorOp::kCast, dst, src, {}, 0, count, mode, site);
}

// No other mask can be set, so these two have nothing to undo.
inline void SetMaskNorm() {}
inline void ResetMask() {}

}  // namespace AscendC
