// The vector cores' arithmetic on tensors in UB, element by element.
//
// Each call has two forms. One takes the first `count` elements. The other takes repeats and
// strides, and a mask that picks the lanes of each repeat. With isSetMask false, the mask is what
// SetVectorMask or an earlier call left.
#pragma once

#include "ascendc/vector_issue.h"

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are names and types
#define SUNFLECK_ASCEND_BINARY_AS(Name, id, U, ...)                                              \
    template <__VA_ARGS__>                                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              int32_t count, detail::Site site = detail::Site::here()) {                         \
        detail::issue(detail::binary_call(detail::VectorOp::id, #Name, dst, src0, src1,          \
                                          detail::count_mask(count)),                            \
                      site);                                                                     \
    }                                                                                            \
    template <__VA_ARGS__, bool isSetMask = true>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              detail::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& repeatParams,     \
              detail::Site site = detail::Site::here()) {                                        \
        detail::issue(detail::binary_call(detail::VectorOp::id, #Name, dst, src0, src1,          \
                                          mask.get<isSetMask>(), repeatTime, repeatParams),      \
                      site);                                                                     \
    }
#define SUNFLECK_ASCEND_BINARY(Name) SUNFLECK_ASCEND_BINARY_AS(Name, k##Name, T, class T)
#define SUNFLECK_ASCEND_CONVERTING(Name) \
    SUNFLECK_ASCEND_BINARY_AS(Name, k##Name, U, class T, class U)

#define SUNFLECK_ASCEND_UNARY(Name)                                                        \
    template <class T>                                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count,         \
              detail::Site site = detail::Site::here()) {                                  \
        detail::issue(detail::unary_call(detail::VectorOp::k##Name, #Name, dst, src,       \
                                         detail::count_mask(count)),                       \
                      site);                                                               \
    }                                                                                      \
    template <class T, bool isSetMask = true>                                              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, detail::Mask mask,     \
              uint8_t repeatTime, const UnaryRepeatParams& repeatParams,                   \
              detail::Site site = detail::Site::here()) {                                  \
        detail::issue(detail::unary_call(detail::VectorOp::k##Name, #Name, dst, src,       \
                                         mask.get<isSetMask>(), repeatTime, repeatParams), \
                      site);                                                               \
    }

#define SUNFLECK_ASCEND_WITH_SCALAR_AS(Name, U, ...)                                             \
    template <__VA_ARGS__, bool isSetMask = true>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src,                              \
              const detail::Scalar<U>& scalarValue, int32_t count,                               \
              detail::Site site = detail::Site::here()) {                                        \
        detail::issue_with(detail::unary_call(detail::VectorOp::k##Name, #Name, dst, src,        \
                                              detail::count_mask<isSetMask>(count)),             \
                           detail::bits_of(scalarValue), 0, site);                               \
    }                                                                                            \
    template <__VA_ARGS__, bool isSetMask = true>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src,                              \
              const detail::Scalar<U>& scalarValue, detail::Mask mask, uint8_t repeatTime,       \
              const UnaryRepeatParams& repeatParams, detail::Site site = detail::Site::here()) { \
        detail::issue_with(detail::unary_call(detail::VectorOp::k##Name, #Name, dst, src,        \
                                              mask.get<isSetMask>(), repeatTime, repeatParams),  \
                           detail::bits_of(scalarValue), 0, site);                               \
    }
// A caller may name the scalar's type after the tensor's, as in `Adds<half, half>`.
#define SUNFLECK_ASCEND_WITH_SCALAR(Name)            \
    SUNFLECK_ASCEND_WITH_SCALAR_AS(Name, T, class T) \
    SUNFLECK_ASCEND_WITH_SCALAR_AS(Name, T, class T, class Number)
// NOLINTEND(bugprone-macro-parentheses)

SUNFLECK_ASCEND_BINARY(Add)
SUNFLECK_ASCEND_BINARY(Sub)
SUNFLECK_ASCEND_BINARY(Mul)
SUNFLECK_ASCEND_BINARY(Div)
SUNFLECK_ASCEND_BINARY(Max)
SUNFLECK_ASCEND_BINARY(Min)
SUNFLECK_ASCEND_BINARY(And)
SUNFLECK_ASCEND_BINARY(Or)
SUNFLECK_ASCEND_BINARY(AddRelu)
SUNFLECK_ASCEND_BINARY(SubRelu)
SUNFLECK_ASCEND_BINARY(FusedMulAdd)
SUNFLECK_ASCEND_BINARY(MulAddRelu)
SUNFLECK_ASCEND_BINARY_AS(FusedMulAddRelu, kMulAddRelu, T, class T)
SUNFLECK_ASCEND_CONVERTING(MulAddDst)
SUNFLECK_ASCEND_CONVERTING(AddReluCast)
SUNFLECK_ASCEND_CONVERTING(SubReluCast)
SUNFLECK_ASCEND_CONVERTING(MulCast)
SUNFLECK_ASCEND_CONVERTING(AddDeqRelu)
SUNFLECK_ASCEND_UNARY(Exp)
SUNFLECK_ASCEND_UNARY(Ln)
SUNFLECK_ASCEND_UNARY(Abs)
SUNFLECK_ASCEND_UNARY(Reciprocal)
SUNFLECK_ASCEND_UNARY(Sqrt)
SUNFLECK_ASCEND_UNARY(Rsqrt)
SUNFLECK_ASCEND_UNARY(Relu)
SUNFLECK_ASCEND_UNARY(Not)
SUNFLECK_ASCEND_WITH_SCALAR(Adds)
SUNFLECK_ASCEND_WITH_SCALAR(Muls)
SUNFLECK_ASCEND_WITH_SCALAR(Maxs)
SUNFLECK_ASCEND_WITH_SCALAR(Mins)
SUNFLECK_ASCEND_WITH_SCALAR(LeakyRelu)
SUNFLECK_ASCEND_WITH_SCALAR(ShiftLeft)
SUNFLECK_ASCEND_WITH_SCALAR(ShiftRight)
SUNFLECK_ASCEND_WITH_SCALAR_AS(Axpy, U, class T, class U)

#undef SUNFLECK_ASCEND_BINARY_AS
#undef SUNFLECK_ASCEND_BINARY
#undef SUNFLECK_ASCEND_CONVERTING
#undef SUNFLECK_ASCEND_UNARY
#undef SUNFLECK_ASCEND_WITH_SCALAR_AS
#undef SUNFLECK_ASCEND_WITH_SCALAR

/// With `roundEn`, a signed element gets the last bit that was shifted out added to it.
template <class T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                const detail::Scalar<T>& scalarValue, detail::Mask mask, uint8_t repeatTime,
                const UnaryRepeatParams& repeatParams, bool roundEn,
                detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::unary_call(detail::VectorOp::kShiftRight, "ShiftRight", dst, src,
                                          mask.get<isSetMask>(), repeatTime, repeatParams),
                       detail::bits_of(scalarValue), roundEn ? 1 : 0, site);
}

template <bool isSetMask>
void AddDeqRelu(const LocalTensor<detail::Half>& dst, const LocalTensor<int32_t>& src0,
                const LocalTensor<int32_t>& src1, detail::Mask mask, uint8_t repeatTime,
                const BinaryRepeatParams& repeatParams, detail::Site site = detail::Site::here()) {
    AddDeqRelu<detail::Half, int32_t, isSetMask>(dst, src0, src1, mask, repeatTime, repeatParams,
                                                 site);
}

template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const detail::Scalar<T>& scalarValue, int32_t count,
               detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::unary_call(detail::VectorOp::kDuplicate, "Duplicate", dst, {},
                                          detail::count_mask<isSetMask>(count)),
                       detail::bits_of(scalarValue), 0, site);
}

template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const detail::Scalar<T>& scalarValue, detail::Mask mask,
               uint8_t repeatTime, uint16_t dstBlockStride, uint8_t dstRepeatStride,
               detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::unary_call(detail::VectorOp::kDuplicate, "Duplicate", dst, {},
                                          mask.get<isSetMask>(), repeatTime,
                                          {dstBlockStride, 0, dstRepeatStride, 0}),
                       detail::bits_of(scalarValue), 0, site);
}

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, detail::Mask mask,
          uint8_t repeatTime, const CopyRepeatParams& strides,
          detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Vector{detail::VectorOp::kCopy,
                                     "Copy",
                                     mask.get<isSetMask>(),
                                     repeatTime,
                                     {dst, strides.dstStride, strides.dstRepeatSize},
                                     {{src, strides.srcStride, strides.srcRepeatSize}}},
                  site);
}

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, uint32_t count,
          detail::Site site = detail::Site::here()) {
    detail::issue_with(
        detail::unary_call(detail::VectorOp::kCast, "Cast", dst, src, detail::count_mask(count)), 0,
        detail::mode_of(roundMode), site);
}

template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode,
          detail::Mask mask, uint8_t repeatTime, const UnaryRepeatParams& repeatParams,
          detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::unary_call(detail::VectorOp::kCast, "Cast", dst, src,
                                          mask.get<isSetMask>(), repeatTime, repeatParams),
                       0, detail::mode_of(roundMode), site);
}

/// The factor of AddDeqRelu, and of a Cast from int32 to half.
inline void SetDeqScale(detail::Half scale) {
    detail::set_register(detail::op::SetRegister::Which::kDequantScale,
                         detail::bits_of(static_cast<float>(scale)));
}

}  // namespace AscendC
