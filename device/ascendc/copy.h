// Copies between global memory and a core's memories.
#pragma once

#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

constexpr AscendC::DataCopyExtParams widened(const AscendC::DataCopyParams& params) {
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride, 0};
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

/// GM to L1 or UB, turning row-major matrices into zN.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyNd2Nz{dst, src, params}, site);
}

/// From UB to L1, which the card does through its Matmul library. It is refused if it runs.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyNd2Nz{dst, src, params}, site);
}

/// UB to GM, turning matrices in strips of 16 columns into row-major ones.
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyNz2Nd{dst, src, params}, site);
}

// A slice of one array to a slice of another, between GM and UB.

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo* dstSlices,
              const SliceInfo* srcSlices, uint32_t dimensions = 1,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopySlices{dst, src, dstSlices, srcSlices, dimensions}, site);
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo* dstSlices,
              const SliceInfo* srcSlices, uint32_t dimensions = 1,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopySlices{dst, src, dstSlices, srcSlices, dimensions}, site);
}

// Blocks of 32-byte units, or `count` elements that fill whole units.

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Copy{dst, src, params}, site);
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              detail::Site site = detail::Site::here()) {
    detail::core_for_vector_work();
    detail::issue(detail::op::Copy{dst, src, params}, site);
}

template <class T, class U>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Copy{dst, src, params}, site);
}

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyCount{dst, src, count}, site);
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
              detail::Site site = detail::Site::here()) {
    detail::core_for_vector_work();
    detail::issue(detail::op::CopyCount{dst, src, count}, site);
}

template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyCount{dst, src, count}, site);
}

/// GM to UB, in blocks of any length. Each block starts a 32-byte unit of UB.
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<T>& pad,
                 detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyPadded{dst,
                                         src,
                                         params,
                                         {pad.isPad, pad.leftPadding, pad.rightPadding,
                                          detail::bits_of(pad.paddingValue)}},
                  site);
}

/// UB to GM, writing exactly the blocks' bytes.
template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyPadded{dst, src, params, {}}, site);
}

// The same two with 16-bit lengths and gaps.

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& params, const DataCopyPadParams& pad,
                 detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyPadded{dst, src, detail::widened(params), pad}, site);
}

template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& params, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyPadded{dst, src, detail::widened(params), {}}, site);
}

/// What DataCopyPad pads with where its isPad is false.
template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
    detail::set_register(detail::op::SetRegister::Which::kCopyPadding, detail::bits_of(value));
}

/// Fills `count` elements of GM, from a vector core.
template <class T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count,
                typename GlobalTensor<T>::PrimType value = {},
                detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::FillGlobal{dst, count, detail::bits_of(value)}, site);
}

template <class T>
void Fill(const GlobalTensor<T>& dst, uint32_t count, typename GlobalTensor<T>::PrimType value,
          detail::Site site = detail::Site::here()) {
    InitOutput(dst, count, value, site);
}

/// Fills part of L1, L0A or L0B.
template <class T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<T>& params,
                    detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::InitConstValue{dst,
                                             {params.repeatTimes, params.blockNum, params.dstGap,
                                              detail::bits_of(params.initValue)}},
                  site);
}

template <class T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<T>& params,
          detail::Site site = detail::Site::here()) {
    InitConstValue(dst, params, site);
}

// Until it is turned off, what this core copies to GM is combined with what is there.
#define SUNFLECK_ASCEND_ATOMIC(Name, kind)                                           \
    template <class T>                                                               \
    void Name(detail::Site site = detail::Site::here()) {                            \
        using Atomic = detail::op::SetAtomic;                                        \
        detail::issue(Atomic{#Name, Atomic::How::kind, detail::type_of<T>()}, site); \
    }
SUNFLECK_ASCEND_ATOMIC(SetAtomicAdd, kAdd)
SUNFLECK_ASCEND_ATOMIC(SetAtomicMax, kMax)
SUNFLECK_ASCEND_ATOMIC(SetAtomicMin, kMin)
SUNFLECK_ASCEND_ATOMIC(SetAtomicType, kAsBefore)
#undef SUNFLECK_ASCEND_ATOMIC

inline void DisableDmaAtomic(detail::Site site = detail::Site::here()) {
    using Atomic = detail::op::SetAtomic;
    detail::issue(Atomic{"DisableDmaAtomic", Atomic::How::kOff, detail::Type::kF32}, site);
}
inline void SetAtomicNone(detail::Site site = detail::Site::here()) { DisableDmaAtomic(site); }

}  // namespace AscendC
