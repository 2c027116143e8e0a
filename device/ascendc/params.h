// The parameters of the instructions. docs/ascend.md gives the meaning of each field.
//
// They are classes with constructors, not aggregates, as on the card: kernels pass wider integers.
#pragma once

#include <cstdint>

#include "ascendc/enums.h"

namespace AscendC {

struct Nd2NzParams {
    constexpr Nd2NzParams() = default;
    constexpr Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrix,
                          uint16_t srcPitch, uint16_t dstC0, uint16_t dstRow, uint16_t dstMatrix)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(srcMatrix),
          srcDValue(srcPitch),
          dstNzC0Stride(dstC0),
          dstNzNStride(dstRow),
          dstNzMatrixStride(dstMatrix) {}

    uint16_t ndNum = 0;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 0;
    uint16_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint16_t dstNzMatrixStride = 0;
};

struct DataCopyParams {
    constexpr DataCopyParams() = default;
    constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t fromGap, uint16_t toGap)
        : blockCount(count), blockLen(length), srcStride(fromGap), dstStride(toGap) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union {
        uint16_t srcStride = 0;
        uint16_t srcGap;
    };
    union {
        uint16_t dstStride = 0;
        uint16_t dstGap;
    };
};

/// For DataCopyPad: lengths are bytes; a gap is bytes in GM and 32-byte units in UB.
struct DataCopyExtParams {
    constexpr DataCopyExtParams() = default;
    constexpr DataCopyExtParams(uint16_t count, uint32_t bytes, uint32_t fromGap, uint32_t toGap,
                                uint32_t reserved)
        : blockCount(count), blockLen(bytes), srcStride(fromGap), dstStride(toGap), rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    constexpr DataCopyPadExtParams() = default;
    constexpr DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue{};
};

/// Lengths and gaps count 32 bytes in L1 and 512 in L0A and L0B.
template <class T>
struct InitConstValueParams {
    constexpr InitConstValueParams() = default;
    constexpr InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}

    uint16_t repeatTimes = 0;
    uint16_t blockNum = 0;
    uint16_t dstGap = 0;
    T initValue{};
};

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
    constexpr LoadData3DParamsV2(const uint8_t (&pads)[4], uint16_t height, uint16_t width,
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

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
    bool kDirectionAlign = false;
    // Obsolete: an Mmad that sets one is refused.
    bool isBias = false;
    int32_t fmOffset = 0;
    bool enSsparse = false;
    bool enWinogradA = false;
    bool enWinogradB = false;
};

struct FixpipeConfig {
    CO2Layout format;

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

// Strides count 32-byte blocks: between the blocks of a repeat, and between repeats.

struct UnaryRepeatParams {
    constexpr UnaryRepeatParams() = default;
    constexpr UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat,
                                uint8_t srcRepeat)
        : dstBlkStride(dstBlock),
          srcBlkStride(srcBlock),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat) {}

    uint16_t dstBlkStride = 1;
    uint16_t srcBlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t srcRepStride = 8;
};

struct BinaryRepeatParams {
    constexpr BinaryRepeatParams() = default;
    constexpr BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block,
                                 uint8_t dstRepeat, uint8_t src0Repeat, uint8_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat) {}

    uint8_t dstBlkStride = 1;
    uint8_t src0BlkStride = 1;
    uint8_t src1BlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t src0RepStride = 8;
    uint8_t src1RepStride = 8;
};

}  // namespace AscendC
