// The cube core's instructions: loads into L0, the multiplication, and the store of its sums.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

/// Moves whole fractals, transposing each if asked.
template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Load2d{dst, src, {}, params}, site);
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params,
              detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Load2d{dst, src, {}, params}, site);
}

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], FmatrixMode mode,
                       detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::SetFmatrix{l1H, l1W, padList, mode == FmatrixMode::FMATRIX_RIGHT},
                  site);
}

inline void Load3DSetFMatrixCal(uint16_t l1H, uint16_t l1W, const uint8_t padList[4],
                                detail::Site site = detail::Site::here()) {
    SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_LEFT, site);
}

template <class T>
void SetLoadDataPaddingValue(T value) {
    detail::set_register(detail::op::SetRegister::Which::kLoadPadding, detail::bits_of(value));
}

/// Image to column. kConfig is an IsResetLoad3dConfig.
template <class T, int kConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2<T>& params, detail::Site site = detail::Site::here()) {
    if constexpr ((kConfig & IsResetLoad3dConfig{true, false}) != 0) {
        detail::issue(
            detail::op::SetFmatrix{params.l1H, params.l1W, params.padList, params.fMatrixCtrl},
            site);
    }
    if constexpr ((kConfig & IsResetLoad3dConfig{false, true}) != 0) {
        SetLoadDataPaddingValue(params.padValue);
    }
    detail::issue(detail::op::Load3d{dst, src, params}, site);
}

/// The image's size and the padding are those that were set before.
template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2Pro& params, detail::Site site = detail::Site::here()) {
    const auto extent = [&](int i) { return static_cast<uint16_t>(params.extConfig >> 16 * i); };
    const auto filter = [&](int i) { return static_cast<uint8_t>(params.filterConfig >> 8 * i); };
    detail::issue(detail::op::Load3d{dst,
                                     src,
                                     {{},
                                      0,
                                      0,
                                      params.channelSize,
                                      extent(0),
                                      extent(1),
                                      extent(2),
                                      extent(3),
                                      filter(0),
                                      filter(1),
                                      filter(2),
                                      filter(3),
                                      filter(4),
                                      filter(5),
                                      params.enTranspose,
                                      params.enSmallK,
                                      params.filterSizeW,
                                      params.filterSizeH,
                                      params.fMatrixCtrl}},
                  site);
}

/// Transposes squares made of one, two or four fractals.
template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params,
                           detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::LoadTransposed{dst, src, params}, site);
}

/// Loads fractals of a 4:2 sparse B, and for each of them 128 bytes of indices.
template <class T = int8_t, class U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                        const LocalTensor<U>& index, const LoadData2DParams& params,
                        detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Load2d{dst, src, index, params}, site);
}

template <class C, class A, class B>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
          const MmadParams& params, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Mmad{c, a, b, nullptr, params, false}, site);
}

template <class C, class A, class B, class Bias>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
          const LocalTensor<Bias>& bias, const MmadParams& params,
          detail::Site site = detail::Site::here()) {
    const detail::Operand table = bias;
    detail::issue(detail::op::Mmad{c, a, b, &table, params, false}, site);
}

/// `params.k` is the depth of A, twice that of the kept values of B.
template <class C = int32_t, class T = int8_t>
void MmadWithSparse(const LocalTensor<C>& c, const LocalTensor<T>& a, const LocalTensor<T>& b,
                    const MmadParams& params, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Mmad{c, a, b, nullptr, params, true}, site);
}

// Each of these stores to GM, or to L1. kConfig is a FixpipeConfig.

template <class Dst, class Src, int kConfig = CFG_ROW_MAJOR, template <class> class Tensor>
void Fixpipe(const Tensor<Dst>& dst, const LocalTensor<Src>& src, const FixpipeParamsV220& params,
             detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Fixpipe{dst, src, params, kConfig == CFG_ROW_MAJOR}, site);
}

/// `scales`, in L1, has a scale word for each column.
template <class Dst, class Src, int kConfig = CFG_ROW_MAJOR, template <class> class Tensor>
void Fixpipe(const Tensor<Dst>& dst, const LocalTensor<Src>& src,
             const LocalTensor<uint64_t>& scales, const FixpipeParamsV220& params,
             detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Fixpipe{dst, src, params, kConfig == CFG_ROW_MAJOR, scales}, site);
}

template <class Dst, class Src, template <class> class Tensor>
void DataCopy(const Tensor<Dst>& dst, const LocalTensor<Src>& src,
              const DataCopyCO12DstParams& params, detail::Site site = detail::Site::here()) {
    if (params.reluPre > 1) {
        detail::refuse_unmodelled("DataCopy with a reluPre above 1", site);
    }
    const FixpipeParamsV220 same(params.nSize, params.mSize, params.srcStride, params.dstStride,
                                 params.reluPre != 0, params.quantPre, 0, 1, 0, 0, params.unitFlag,
                                 params.channelSplit);
    detail::issue(detail::op::Fixpipe{dst, src, same, params.nz2ndEn, {}, true}, site);
}

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride) {
    detail::set_register(detail::op::SetRegister::Which::kFixpipeMatrices,
                         ndNum | uint64_t{srcNdStride} << 16 | uint64_t{dstNdStride} << 32);
}

inline void SetFixpipePreQuantFlag(uint64_t scale) {
    detail::set_register(detail::op::SetRegister::Which::kFixpipeScale, scale);
}

// The order in which Mmad works through its fractals changes neither results nor modelled times.
inline void SetMMLayoutTransform(bool /*columnsFirst*/) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

/// Where the V modes of quantPre find a scale word for each column.
template <class T, bool kSetsRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool /*isUnitFlag*/ = false,
                      detail::Site site = detail::Site::here()) {
    if constexpr (kSetsRelu) {
        detail::refuse_unmodelled("SetFixPipeConfig for ReLU", site);
    }
    detail::issue(detail::op::SetFixpipeScales{scales}, site);
}

}  // namespace AscendC
