// Grouped products that are slices of one problem, along M or along K.
#pragma once

#include "catlass/gemm/kernel/block_runner.hpp"

namespace Catlass::detail {

enum class SliceAxis { kM, kK };

template <SliceAxis AXIS, class BlockMmad, class BlockEpilogue, class BlockScheduler,
          class ElementGroupList_>
class SlicedMatmul : public KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
    using One = ProductParams<BlockMmad>;

public:
    using ElementGroupList = ElementGroupList_;

    struct Arguments {
        GemmCoord problemShape;
        uint32_t problemCount;
        GM_ADDR ptrGroupList;  ///< where each group ends, in ascending order
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrC;
        GM_ADDR ptrBias = nullptr;  ///< one for all the groups
    };

    struct Params : One {
        uint32_t problemCount = 0;
        GM_ADDR ptrGroupList = nullptr;
        /// Elements between the groups' own matrices: B when M is sliced, C when K is.
        int64_t groupStride = 0;

        Params() = default;
        Params(const GemmCoord& shape, uint32_t count, GM_ADDR groupList, GM_ADDR a,
               const typename One::LayoutA& ofA, GM_ADDR b, const typename One::LayoutB& ofB,
               GM_ADDR c, const typename One::LayoutC& ofC, GM_ADDR bias = nullptr)
            : One(shape, a, ofA, b, ofB, c, ofC, bias),
              problemCount(count),
              ptrGroupList(groupList),
              groupStride(AXIS == SliceAxis::kM ? ofB.Capacity() : ofC.Capacity()) {}
    };

    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* /*workspace*/) {
        const One one = One::Dense(args.problemShape, args.ptrA, args.ptrB, args.ptrC);
        return {args.problemShape, args.problemCount, args.ptrGroupList, args.ptrA,   one.layoutA,
                args.ptrB,         one.layoutB,       args.ptrC,         one.layoutC, args.ptrBias};
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        if constexpr (CORE_TYPE == AscendC::AIC) {
            using Platform = Arch::Platform<typename BlockMmad::ArchTag>;
            const auto ends = GlobalView<ElementGroupList>(params.ptrGroupList);
            BlockRunner<BlockMmad> runner;
            uint32_t begin = 0;
            for (uint32_t group = 0; group < params.problemCount; ++group) {
                const auto end = Max(static_cast<uint32_t>(Platform::Read(ends, group)), begin);
                runner.template Deal<BlockScheduler>(Slice(params, group, begin, end));
                begin = end;
            }
            runner.Finish();
        }
    }

private:
    static Product<BlockMmad> Slice(const Params& params, uint32_t group, uint32_t begin,
                                    uint32_t end) {
        const Product<BlockMmad> whole = params.Whole();
        const GemmCoord& shape = whole.shape;
        Product<BlockMmad> slice;
        if constexpr (AXIS == SliceAxis::kM) {
            slice = whole.Part({begin, 0, 0}, {end - begin, shape.n(), shape.k()});
            slice.b = slice.b[group * params.groupStride];
        } else {
            slice = whole.Part({0, 0, begin}, {shape.m(), shape.n(), end - begin});
            slice.c = slice.c[group * params.groupStride];
            slice.bias = whole.bias;
        }
        return slice;
    }
};

}  // namespace Catlass::detail
