// The parameters of the cube core's instructions.
#pragma once

#include <cstdint>

#include "ascendc/enums.h"

namespace AscendC {

struct LoadData2DParams {
    constexpr LoadData2DParams() = default;
    constexpr LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t streamId,
                               uint16_t gap, bool transpose, uint8_t mode)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(stride),
          sid(streamId),
          dstGap(gap),
          ifTranspose(transpose),
          addrMode(mode) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
    constexpr LoadData2dTransposeParams() = default;
    constexpr LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride,
                                        uint16_t gap, uint16_t fractalGap, uint8_t mode = 0)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(stride),
          dstGap(gap),
          dstFracGap(fractalGap),
          addrMode(mode) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint16_t dstGap = 0;
    uint16_t dstFracGap = 0;
    uint8_t addrMode = 0;
};

/// The fields of LoadData3DParamsV2 that do not depend on the element type.
struct LoadData3DGeometry {
    uint8_t padList[4] = {};
    uint16_t l1H = 0;
    uint16_t l1W = 0;
    uint16_t channelSize = 0;
    uint16_t kExtension = 0;
    uint16_t mExtension = 0;
    uint16_t kStartPt = 0;
    uint16_t mStartPt = 0;
    uint8_t strideW = 1;
    uint8_t strideH = 1;
    uint8_t filterW = 1;
    uint8_t filterH = 1;
    uint8_t dilationFilterW = 1;
    uint8_t dilationFilterH = 1;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
};

template <class T>
struct LoadData3DParamsV2 : LoadData3DGeometry {
    constexpr LoadData3DParamsV2() = default;
    constexpr LoadData3DParamsV2(const uint8_t* pads, uint16_t height, uint16_t width,
                                 uint16_t channels, uint16_t kExtent, uint16_t mExtent,
                                 uint16_t kStart, uint16_t mStart, uint8_t stepW, uint8_t stepH,
                                 uint8_t windowW, uint8_t windowH, uint8_t dilationW,
                                 uint8_t dilationH, bool transpose, bool smallK, T pad,
                                 bool wideW = false, bool wideH = false, bool rightMatrix = false)
        : LoadData3DGeometry{{pads[0], pads[1], pads[2], pads[3]},
                             height,
                             width,
                             channels,
                             kExtent,
                             mExtent,
                             kStart,
                             mStart,
                             stepW,
                             stepH,
                             windowW,
                             windowH,
                             dilationW,
                             dilationH,
                             transpose,
                             smallK,
                             wideW,
                             wideH,
                             rightMatrix},
          padValue(pad) {}

    T padValue{};
};

/// The same geometry, packed. From the low end, `extConfig` has kExtension, mExtension, kStartPt
/// and mStartPt in 16 bits each; `filterConfig` has the strides, the filter's sizes and the
/// dilations in 8 bits each, width before height.
struct LoadData3DParamsV2Pro {
    constexpr LoadData3DParamsV2Pro() = default;
    constexpr LoadData3DParamsV2Pro(uint16_t channels, bool transpose, bool smallK, bool wideW,
                                    bool wideH, bool rightMatrix, uint64_t extents, uint64_t filter)
        : channelSize(channels),
          enTranspose(transpose),
          enSmallK(smallK),
          filterSizeW(wideW),
          filterSizeH(wideH),
          fMatrixCtrl(rightMatrix),
          extConfig(extents),
          filterConfig(filter) {}

    uint16_t channelSize = 0;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0x01'01'01'01'01'01;
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true;
    bool isSetPadding = true;

    /// Templates take the configuration as this number: g++ 12 crashes on a reference to a
    /// function's static, and C++17 has no class-type template parameters.
    constexpr operator int() const { return (isSetFMatrix ? 1 : 0) | (isSetPadding ? 2 : 0); }
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

struct MmadParams {
    constexpr MmadParams() = default;
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit,
                         bool fromBiasTable, bool fromZero)
        : m(rows),
          n(columns),
          k(depth),
          unitFlag(unit),
          cmatrixSource(fromBiasTable),
          cmatrixInitVal(fromZero) {}
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates,
                         int32_t offset, bool sparse, bool winogradA, bool winogradB)
        : m(rows),
          n(columns),
          k(depth),
          isBias(accumulates),
          fmOffset(offset),
          enSsparse(sparse),
          enWinogradA(winogradA),
          enWinogradB(winogradB) {}

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
    bool kDirectionAlign = false;
    bool isBias = false;  ///< An older way to say that cmatrixInitVal is false.
    // The A2 ignores the rest.
    int32_t fmOffset = 0;
    bool enSsparse = false;
    bool enWinogradA = false;
    bool enWinogradB = false;
};

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;  ///< The A2 ignores it, and a target in UB is refused.

    /// As for IsResetLoad3dConfig.
    constexpr operator int() const { return static_cast<int>(format); }
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
    constexpr FixpipeParamsV220() = default;
    constexpr FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t srcRows,
                                uint32_t dstPitch, bool relu, QuantMode_t mode = NoQuant,
                                uint64_t scale = 0, uint16_t matrices = 1, uint16_t srcMatrix = 0,
                                uint16_t dstMatrix = 0, uint8_t unit = 0, bool split = false)
        : nSize(columns),
          mSize(rows),
          srcStride(srcRows),
          dstStride(dstPitch),
          reluEn(relu),
          quantPre(mode),
          deqScalar(scale),
          ndNum(matrices),
          srcNdStride(srcMatrix),
          dstNdStride(dstMatrix),
          unitFlag(unit),
          isChannelSplit(split) {}

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

/// Fixpipe, spelt as a DataCopy. SetFixpipeNz2ndFlag and SetFixpipePreQuantFlag give the rest.
struct DataCopyCO12DstParams {
    constexpr DataCopyCO12DstParams() = default;
    constexpr DataCopyCO12DstParams(uint16_t columns, uint16_t rows, uint32_t dstPitch,
                                    uint16_t srcRows, QuantMode_t mode, uint8_t relu, bool split,
                                    bool rowMajor)
        : nSize(columns),
          mSize(rows),
          dstStride(dstPitch),
          srcStride(srcRows),
          quantPre(mode),
          reluPre(relu),
          channelSplit(split),
          nz2ndEn(rowMajor) {}

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false;
    bool nz2ndEn = false;
    uint8_t unitFlag = 0;
    uint8_t sid = 0;  ///< Reserved: the card ignores it.
};

}  // namespace AscendC
