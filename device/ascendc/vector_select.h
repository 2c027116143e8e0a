// Comparisons, which give a bit for each lane, and the calls that choose by such bits.
#pragma once

#include "ascendc/vector_issue.h"

namespace sunfleck::ascend::detail {

/// Select's mode when its scalar is in the register of SetCmpMask. The others are SELMODE's.
inline constexpr uint8_t kSelectScalarFromRegister = 3;

/// `bits` is absent if the register of SetCmpMask has them, or their address.
inline void select(op::Vector call, const Operand& bits, uint64_t scalar, uint8_t mode, Site site) {
    call.from[2].operand = bits;
    issue_with(call, scalar, mode, site);
}

inline void expect_scalar_mode(AscendC::SELMODE mode, bool is_scalar, Site site) {
    if ((mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE) != is_scalar) {
        reject("Select",
               "VSEL_TENSOR_SCALAR_MODE is for a scalar src1, and the others for a tensor", site);
    }
}

inline void gather_mask(const Operand& to, const Operand& from, const Operand& pattern,
                        uint8_t fixed_pattern, uint64_t per_repeat, uint32_t mask,
                        const AscendC::GatherMaskParams& params, uint64_t& kept, Site site) {
    issue(op::Vector{VectorOp::kGatherMask,
                     "GatherMask",
                     kNoMask,
                     params.repeatTimes,
                     {to},
                     {{from, params.src0BlockStride, params.src0RepeatStride},
                      {pattern, 1, params.src1RepeatStride}},
                     per_repeat,
                     fixed_pattern},
          site);
    AscendC::SetMaskNorm(site);
    AscendC::SetVectorMask<void>(0, mask, site);
    kept = read_register("GatherMask", op::ReadRegister::Which::kKeptCount, site);
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

// The A2 compares whole repeats: it has no use for a mask, and drops the rest of a count.

template <class T, class U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, detail::Mask /*mask*/, uint8_t repeatTime,
             const BinaryRepeatParams& repeatParams, detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::binary_call(detail::VectorOp::kCompare, "Compare", dst, src0, src1,
                                           detail::kNoMask, repeatTime, repeatParams),
                       0, detail::mode_of(mode), site);
}

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, uint32_t count, detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::binary_call(detail::VectorOp::kCompare, "Compare", dst, src0, src1,
                                           detail::count_mask(count)),
                       0, detail::mode_of(mode), site);
}

#define SUNFLECK_ASCEND_COMPARE_SCALAR(Name)                                                     \
    template <class T, class U, bool isSetMask = true>                                           \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, detail::Scalar<T> scalar,    \
              CMPMODE mode, detail::Mask /*mask*/, uint8_t repeatTime,                           \
              const UnaryRepeatParams& repeatParams, detail::Site site = detail::Site::here()) { \
        detail::issue_with(detail::unary_call(detail::VectorOp::kCompares, #Name, dst, src,      \
                                              detail::kNoMask, repeatTime, repeatParams),        \
                           detail::bits_of(scalar), detail::mode_of(mode), site);                \
    }                                                                                            \
    template <class T, class U>                                                                  \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, detail::Scalar<T> scalar,    \
              CMPMODE mode, uint32_t count, detail::Site site = detail::Site::here()) {          \
        detail::issue_with(detail::unary_call(detail::VectorOp::kCompares, #Name, dst, src,      \
                                              detail::count_mask(count)),                        \
                           detail::bits_of(scalar), detail::mode_of(mode), site);                \
    }
SUNFLECK_ASCEND_COMPARE_SCALAR(Compares)
SUNFLECK_ASCEND_COMPARE_SCALAR(CompareScalar)
#undef SUNFLECK_ASCEND_COMPARE_SCALAR

/// Compares one repeat into a register of 128 bits.
template <class T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             detail::Mask mask, const BinaryRepeatParams& repeatParams,
             detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::binary_call(detail::VectorOp::kCompareToRegister, "Compare", {},
                                           src0, src1, mask.get<isSetMask>(), 1, repeatParams),
                       0, detail::mode_of(mode), site);
}

template <class T>
void GetCmpMask(const LocalTensor<T>& dst, detail::Site site = detail::Site::here()) {
    detail::issue(
        detail::unary_call(detail::VectorOp::kGetCmpMask, "GetCmpMask", dst, {}, detail::kNoMask),
        site);
}

template <class T>
void SetCmpMask(const LocalTensor<T>& src, detail::Site site = detail::Site::here()) {
    detail::issue(
        detail::unary_call(detail::VectorOp::kSetCmpMask, "SetCmpMask", {}, src, detail::kNoMask),
        site);
}

// A lane takes src0 where its bit is 1, and else src1. With VSEL_CMPMASK_SPR all repeats use the
// first one's bits.

template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, detail::Mask mask, uint8_t repeatTime,
            const BinaryRepeatParams& repeatParams, detail::Site site = detail::Site::here()) {
    detail::expect_scalar_mode(mode, false, site);
    detail::select(detail::binary_call(detail::VectorOp::kSelect, "Select", dst, src0, src1,
                                       mask.get<isSetMask>(), repeatTime, repeatParams),
                   selMask, 0, detail::mode_of(mode), site);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count,
            detail::Site site = detail::Site::here()) {
    detail::expect_scalar_mode(mode, false, site);
    detail::select(detail::binary_call(detail::VectorOp::kSelect, "Select", dst, src0, src1,
                                       detail::count_mask(count)),
                   selMask, 0, detail::mode_of(mode), site);
}

template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            detail::Scalar<T> src1, SELMODE mode, detail::Mask mask, uint8_t repeatTime,
            const BinaryRepeatParams& repeatParams, detail::Site site = detail::Site::here()) {
    detail::expect_scalar_mode(mode, true, site);
    detail::select(detail::binary_call(detail::VectorOp::kSelect, "Select", dst, src0, {},
                                       mask.get<isSetMask>(), repeatTime, repeatParams),
                   selMask, detail::bits_of(src1), detail::mode_of(mode), site);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            detail::Scalar<T> src1, SELMODE mode, uint32_t count,
            detail::Site site = detail::Site::here()) {
    detail::expect_scalar_mode(mode, true, site);
    detail::select(detail::binary_call(detail::VectorOp::kSelect, "Select", dst, src0, {},
                                       detail::count_mask(count)),
                   selMask, detail::bits_of(src1), detail::mode_of(mode), site);
}

/// The register of SetCmpMask has the bits, or with VSEL_TENSOR_TENSOR_MODE their address.
template <class T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            uint8_t repeatTime, const BinaryRepeatParams& repeatParams,
            detail::Site site = detail::Site::here()) {
    detail::expect_scalar_mode(kMode, false, site);
    detail::select(detail::binary_call(detail::VectorOp::kSelect, "Select", dst, src0, src1, {},
                                       repeatTime, repeatParams),
                   {}, 0, detail::mode_of(kMode), site);
}

/// That register has the scalar.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            uint8_t repeatTime, const BinaryRepeatParams& repeatParams,
            detail::Site site = detail::Site::here()) {
    detail::select(detail::binary_call(detail::VectorOp::kSelect, "Select", dst, src0, {}, {},
                                       repeatTime, repeatParams),
                   selMask, 0, detail::kSelectScalarFromRegister, site);
}

// Packs the elements whose bits are 1, and counts them. With `reduceMode` a repeat has `mask`
// elements, and else 256 bytes. Either way the bits of `mask` stay in the mask register.

template <class T, class U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                const LocalTensor<U>& pattern, bool reduceMode, uint32_t mask,
                const GatherMaskParams& params, uint64_t& rsvdCnt,
                detail::Site site = detail::Site::here()) {
    detail::gather_mask(dst, src0, pattern, 0, reduceMode ? mask : ONE_REPEAT_BYTE_SIZE / sizeof(T),
                        mask, params, rsvdCnt, site);
}

/// Patterns 1 and 2 keep the first or the second of two, 3 to 6 one of four, and 7 all.
template <class T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, uint8_t pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt,
                detail::Site site = detail::Site::here()) {
    if (pattern < 1 || pattern > 7) {
        detail::reject("GatherMask", "a built-in pattern is 1 to 7", site);
    }
    detail::gather_mask(dst, src0, {}, pattern,
                        reduceMode ? mask : ONE_REPEAT_BYTE_SIZE / sizeof(T), mask, params, rsvdCnt,
                        site);
}

}  // namespace AscendC
