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

/// Image to column, for a 1 x 1 filter. CONFIG is an IsResetLoad3dConfig.
template <class T, int CONFIG = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2<T>& params, detail::Site site = detail::Site::here()) {
    if constexpr ((CONFIG & IsResetLoad3dConfig{true, false}) != 0) {
        detail::issue(
            detail::op::SetFmatrix{params.l1H, params.l1W, params.padList, params.fMatrixCtrl},
            site);
    }
    detail::issue(detail::op::Load3d{dst, src, params}, site);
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

/// CONFIG is a FixpipeConfig.
template <class Dst, class Src, int CONFIG = CFG_ROW_MAJOR>
void Fixpipe(const GlobalTensor<Dst>& dst, const LocalTensor<Src>& src,
             const FixpipeParamsV220& params, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Fixpipe{dst, src, params, CONFIG == CFG_ROW_MAJOR}, site);
}

template <class Dst, class Src, int CONFIG = CFG_ROW_MAJOR>
void Fixpipe(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,
             const FixpipeParamsV220& params, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Fixpipe{dst, src, params, CONFIG == CFG_ROW_MAJOR}, site);
}

/// Where the V modes of quantPre find a scale word for each column.
template <class T, bool SET_RELU = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool /*isUnitFlag*/ = false,
                      detail::Site site = detail::Site::here()) {
    if constexpr (SET_RELU) {
        detail::refuse_unmodelled("SetFixPipeConfig for ReLU", site);
    }
    detail::issue(detail::op::SetFixpipeScales{scales}, site);
}

}  // namespace AscendC
