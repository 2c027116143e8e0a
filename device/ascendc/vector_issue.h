// What the vector calls have in common: their ids, their masks, and the register that holds a mask.
//
// A new call takes an id here, its signature, and a row in src/ascend/compute/vector_table.cpp.
#pragma once

#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

// clang-format off
enum class VectorOp : uint8_t {
    kAdd, kSub, kMul, kDiv, kMax, kMin, kAnd, kOr, kAddRelu, kSubRelu,
    kAdds, kMuls, kMaxs, kMins, kLeakyRelu, kShiftLeft, kShiftRight,
    kExp, kLn, kAbs, kReciprocal, kSqrt, kRsqrt, kRelu, kNot,
    kAxpy, kMulAddDst, kFusedMulAdd, kMulAddRelu,
    kAddReluCast, kSubReluCast, kMulCast, kAddDeqRelu,
    kDuplicate, kCopy, kCast,
    // From here on, an element of the target does not come from the same lane of the sources alone.
    kCompare, kCompares, kCompareToRegister, kGetCmpMask, kSetCmpMask, kSelect,
    kReducePairs, kReduceBlocks, kReduceRepeats, kReduceAll,
    kCreateVecIndex, kBrcb, kGather, kGatherb, kGatherMask,
    kTranspose, kTransposeBlocks, kSort32, kMrgSort,
    kEnd,
};
// clang-format on

/// A call's mask: the first so many lanes of each repeat, or a lane for each bit of two words.
class Mask {
public:
    template <class Length, std::enable_if_t<std::is_convertible_v<Length, uint64_t>, int> = 0>
    constexpr Mask(Length length)
        : mask_{op::SetMask::Form::kLength, static_cast<uint64_t>(length), 0} {}
    constexpr Mask(const uint64_t* bits) : bits_(bits) {}

    /// If not `kSets`, the call uses the register and its own mask is not even read.
    template <bool kSets>
    constexpr op::SetMask get() const {
        return !kSets             ? op::SetMask{}
               : bits_ != nullptr ? op::SetMask{op::SetMask::Form::kBits, bits_[0], bits_[1]}
                                  : mask_;
    }

private:
    op::SetMask mask_{};
    const uint64_t* bits_ = nullptr;
};

template <bool kSets = true>
constexpr op::SetMask count_mask(int64_t count) {
    return {kSets ? op::SetMask::Form::kCount : op::SetMask::Form::kKept,
            static_cast<uint64_t>(count), 0};
}

inline constexpr op::SetMask kNoMask{op::SetMask::Form::kUnused, 0, 0};

template <class Enumeration>
constexpr uint8_t mode_of(Enumeration value) {
    return static_cast<uint8_t>(value);
}

/// T, where it must not be deduced from the argument.
template <class T>
using Scalar = typename AscendC::LocalTensor<T>::PrimType;

inline op::Vector binary_call(VectorOp id, const char* name, const Operand& to, const Operand& a,
                              const Operand& b, const op::SetMask& mask, int32_t repeats = 1,
                              const AscendC::BinaryRepeatParams& strides = {}) {
    return {id,
            name,
            mask,
            repeats,
            {to, strides.dstBlkStride, strides.dstRepStride},
            {{a, strides.src0BlkStride, strides.src0RepStride},
             {b, strides.src1BlkStride, strides.src1RepStride}}};
}

/// `from` is absent for a call that has only a scalar.
inline op::Vector unary_call(VectorOp id, const char* name, const Operand& to, const Operand& from,
                             const op::SetMask& mask, int32_t repeats = 1,
                             const AscendC::UnaryRepeatParams& strides = {}) {
    return {id,
            name,
            mask,
            repeats,
            {to, strides.dstBlkStride, strides.dstRepStride},
            {{from, strides.srcBlkStride, strides.srcRepStride}}};
}

inline void issue_with(op::Vector call, uint64_t scalar, uint8_t mode, Site site) {
    call.scalar = scalar;
    call.mode = mode;
    issue(call, site);
}

inline uint64_t read_register(const char* name, op::ReadRegister::Which which, Site site) {
    return issue(op::ReadRegister{name, which}, site);
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

// The mask and its mode are two registers. kMode says only how `len` is written: it is SetMaskCount
// and SetMaskNorm that change the mode.

template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetMask{detail::op::SetMask::Form::kBits, maskLow, maskHigh}, site);
}

template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t len, detail::Site site = detail::Site::here()) {
    using Form = detail::op::SetMask::Form;
    detail::issue(detail::op::SetMask{kMode == MaskMode::COUNTER ? Form::kBits : Form::kLength,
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
