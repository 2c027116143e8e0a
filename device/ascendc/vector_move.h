// The vector calls that put elements in other places: broadcasts, gathers, transposes and sorts.
#pragma once

#include "ascendc/vector_issue.h"

namespace sunfleck::ascend::detail {

/// `addresses` has the 16 blocks of the target, and then those of the source.
inline void transpose_blocks(Type type, const uint64_t* addresses,
                             const AscendC::TransDataTo5HDParams& params, Site site,
                             const Operand* tensors = nullptr) {
    const Operand ub{Space::kUb, type};
    issue(op::Vector{VectorOp::kTransposeBlocks,
                     "TransDataTo5HD",
                     kNoMask,
                     params.repeatTimes,
                     {ub, 1, params.dstRepStride},
                     {{ub, 1, params.srcRepStride}},
                     0,
                     static_cast<uint8_t>((params.dstHighHalf ? 1 : 0) |
                                          (params.srcHighHalf ? 2 : 0)),
                     addresses,
                     tensors},
          site);
}

/// Transposes each of `count` adjacent matrices.
inline void transpose(const Operand& to, const Operand& from, int32_t count, uint64_t rows,
                      uint64_t columns, Site site) {
    const uint64_t sizes[] = {rows, columns};
    issue(
        op::Vector{VectorOp::kTranspose, "Transpose", kNoMask, count, {to}, {{from}}, 0, 0, sizes},
        site);
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

// Element i becomes firstValue + i.

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const detail::Scalar<T>& firstValue, uint32_t count,
                    detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::unary_call(detail::VectorOp::kCreateVecIndex, "CreateVecIndex", dst,
                                          {}, detail::count_mask(count)),
                       detail::bits_of(firstValue), 0, site);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const detail::Scalar<T>& firstValue,
                    detail::Mask mask, uint8_t repeatTime, uint16_t dstBlkStride,
                    uint8_t dstRepStride, detail::Site site = detail::Site::here()) {
    detail::issue_with(
        detail::unary_call(detail::VectorOp::kCreateVecIndex, "CreateVecIndex", dst, {},
                           mask.get<true>(), repeatTime, {dstBlkStride, 0, dstRepStride, 0}),
        detail::bits_of(firstValue), 0, site);
}

/// Each repeat takes the next 8 elements, and fills a block with each. It resets the mask.
template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeatTime,
          const BrcbRepeatParams& strides, detail::Site site = detail::Site::here()) {
    ResetMask(site);
    detail::issue(detail::op::Vector{detail::VectorOp::kBrcb,
                                     "Brcb",
                                     detail::kNoMask,
                                     repeatTime,
                                     {dst, strides.dstBlkStride, strides.dstRepStride},
                                     {{src}}},
                  site);
}

// Element i comes from `srcBaseOffset + srcOffset[i]` bytes into the source.

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseOffset, uint32_t count,
            detail::Site site = detail::Site::here()) {
    detail::issue_with(detail::binary_call(detail::VectorOp::kGather, "Gather", dst, src, srcOffset,
                                           detail::count_mask(count)),
                       srcBaseOffset, 0, site);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseOffset, detail::Mask mask,
            uint8_t repeatTime, uint16_t dstRepStride, detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Vector{detail::VectorOp::kGather,
                                     "Gather",
                                     mask.get<true>(),
                                     repeatTime,
                                     {dst, 1, dstRepStride},
                                     {{src}, {srcOffset}},
                                     srcBaseOffset},
                  site);
}

/// Each repeat takes the next 8 offsets, and copies the block at each. It resets the mask.
template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offset, uint8_t repeatTime,
             const GatherRepeatParams& strides, detail::Site site = detail::Site::here()) {
    const int32_t block_stride = strides.dstBlkStride == 0 ? 1 : strides.dstBlkStride;
    ResetMask(site);
    detail::issue(detail::op::Vector{detail::VectorOp::kGatherb,
                                     "Gatherb",
                                     detail::kNoMask,
                                     repeatTime,
                                     {dst, block_stride, strides.dstRepStride},
                                     {{src}, {offset}}},
                  site);
}

/// 16 x 16 elements of 16 bits.
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               detail::Site site = detail::Site::here()) {
    static_assert(sizeof(T) == 2, "this Transpose takes elements of 16 bits");
    detail::transpose(dst, src, 1, 16, 16, site);
}

/// The card stages the images in `scratch`, which here keeps its contents.
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& /*scratch*/, const TransposeParamsExt& params,
               detail::Site site = detail::Site::here()) {
    const uint64_t pixels = uint64_t{params.hSize} * params.wSize;
    if (params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC) {
        detail::transpose(dst, src, params.nSize, params.cSize, pixels, site);
    } else if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) {
        detail::transpose(dst, src, params.nSize, pixels, params.cSize, site);
    } else if (sizeof(T) == 2 && params.hSize == 16 && params.wSize == 16) {
        detail::transpose(dst, src, 1, 16, 16, site);
    } else {
        detail::reject("Transpose", "TRANSPOSE_ND2ND_B16 takes 16 x 16 elements of 16 bits", site);
    }
}

// Each repeat transposes 16 blocks, which may lie anywhere, into 16 others.

template <class T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList,
                    const TransDataTo5HDParams& params, detail::Site site = detail::Site::here()) {
    uint64_t addresses[2 * NCHW_CONV_ADDR_LIST_SIZE];
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        addresses[i] = dstList[i];
        addresses[NCHW_CONV_ADDR_LIST_SIZE + i] = srcList[i];
    }
    detail::transpose_blocks(detail::type_of<T>(), addresses, params, site);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T>* dstList, const LocalTensor<T>* srcList,
                    const TransDataTo5HDParams& params, detail::Site site = detail::Site::here()) {
    uint64_t addresses[2 * NCHW_CONV_ADDR_LIST_SIZE];
    detail::Operand tensors[2 * NCHW_CONV_ADDR_LIST_SIZE];
    for (int i = 0; i < 2 * NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        tensors[i] =
            i < NCHW_CONV_ADDR_LIST_SIZE ? dstList[i] : srcList[i - NCHW_CONV_ADDR_LIST_SIZE];
        addresses[i] = tensors[i].address;
    }
    detail::transpose_blocks(detail::type_of<T>(), addresses, params, site, tensors);
}

template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
                    const TransDataTo5HDParams& params, detail::Site site = detail::Site::here()) {
    uint64_t addresses[2 * NCHW_CONV_ADDR_LIST_SIZE];
    for (uint32_t i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        addresses[i] = dstList.GetValue(i, site);
        addresses[NCHW_CONV_ADDR_LIST_SIZE + i] = srcList.GetValue(i, site);
    }
    detail::transpose_blocks(detail::type_of<T>(), addresses, params, site);
}

// Sorted lists hold records of 8 bytes, largest score first: the score, and from byte 4 an index.

/// Each repeat sorts 32 scores.
template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
            const LocalTensor<uint32_t>& indices, int32_t repeatTime,
            detail::Site site = detail::Site::here()) {
    detail::issue(detail::binary_call(detail::VectorOp::kSort32, "Sort32", dst, scores, indices,
                                      detail::kNoMask, repeatTime),
                  site);
}

template <class T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second,
                   const LocalTensor<T>& third, const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

/// Merges two, three or four sorted lists.
template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params,
             detail::Site site = detail::Site::here()) {
    if (params.validBit != 3 && params.validBit != 7 && params.validBit != 15) {
        detail::reject("MrgSort", "validBit must be 3, 7 or 15", site);
    }
    const detail::Operand lists[] = {src.src1, src.src2, src.src3, src.src4};
    uint64_t addresses_and_lengths[2 * MRG_SORT_ELEMENT_LEN] = {};
    for (int i = 0; (params.validBit >> i & 1) != 0; ++i) {
        addresses_and_lengths[i] = lists[i].address;
        addresses_and_lengths[MRG_SORT_ELEMENT_LEN + i] = params.elementLengths[i];
    }
    detail::issue(detail::op::Vector{detail::VectorOp::kMrgSort,
                                     "MrgSort",
                                     detail::kNoMask,
                                     params.repeatTimes,
                                     {dst},
                                     {{src.src1}},
                                     0,
                                     detail::mode_of(params.ifExhaustedSuspension),
                                     addresses_and_lengths,
                                     lists},
                  site);
}

/// How many records the latest MrgSort took from each list.
inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                             detail::Site site = detail::Site::here()) {
    const uint64_t counts = detail::read_register(
        "GetMrgSortResult", detail::op::ReadRegister::Which::kMergedCounts, site);
    first = static_cast<uint16_t>(counts);
    second = static_cast<uint16_t>(counts >> 16);
    third = static_cast<uint16_t>(counts >> 32);
    fourth = static_cast<uint16_t>(counts >> 48);
}

/// The elements of T that `count` records take.
template <class T>
constexpr uint32_t GetSortLen(uint32_t count) {
    return count * (8 / sizeof(T));
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t count) {
    return GetSortLen<T>(count);
}

}  // namespace AscendC
