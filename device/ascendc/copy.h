// Copies between global memory and a core's memories.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

/// GM to L1, turning row-major matrices into zN.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::CopyNd2Nz{dst, src, params}, site);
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

/// Fills part of L1, L0A or L0B.
template <class T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<T>& params,
                    detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::InitConstValue{dst,
                                             {params.repeatTimes, params.blockNum, params.dstGap,
                                              detail::bits_of(params.initValue)}},
                  site);
}

/// Until SetAtomicNone, what this core stores to GM is added to what is there.
template <class T>
void SetAtomicAdd(detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetAtomicAdd{true, detail::type_of<T>()}, site);
}

inline void SetAtomicNone(detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetAtomicAdd{false, detail::Type::kF32}, site);
}

}  // namespace AscendC
