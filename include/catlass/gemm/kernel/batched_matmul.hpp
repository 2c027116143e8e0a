// Several products of one shape, a fixed stride apart.
#pragma once

#include "catlass/gemm/kernel/block_runner.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class BatchedMatmul : public Catlass::detail::KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
    using One = Catlass::detail::ProductParams<BlockMmad>;

public:
    struct Arguments {
        uint32_t batchCount;
        GemmCoord problemShape;
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrC;
        GM_ADDR ptrBias = nullptr;  ///< one for all the products
    };

    /// Strides count elements. A stride of 0 shares that operand among the products.
    struct Params : One {
        uint32_t batchCount = 0;
        int64_t strideA = 0;
        int64_t strideB = 0;
        int64_t strideC = 0;

        Params() = default;
        Params(uint32_t count, const GemmCoord& shape, GM_ADDR a, const typename One::LayoutA& ofA,
               int64_t stepA, GM_ADDR b, const typename One::LayoutB& ofB, int64_t stepB, GM_ADDR c,
               const typename One::LayoutC& ofC, int64_t stepC, GM_ADDR bias = nullptr)
            : One(shape, a, ofA, b, ofB, c, ofC, bias),
              batchCount(count),
              strideA(stepA),
              strideB(stepB),
              strideC(stepC) {}
    };

    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* /*workspace*/) {
        const One one = One::Dense(args.problemShape, args.ptrA, args.ptrB, args.ptrC);
        return {args.batchCount, args.problemShape,      args.ptrA,
                one.layoutA,     one.layoutA.Capacity(), args.ptrB,
                one.layoutB,     one.layoutB.Capacity(), args.ptrC,
                one.layoutC,     one.layoutC.Capacity(), args.ptrBias};
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        if constexpr (CORE_TYPE == AscendC::AIC) {
            Catlass::detail::BlockRunner<BlockMmad> runner;
            auto product = params.Whole();
            for (uint32_t batch = 0; batch < params.batchCount; ++batch) {
                runner.template Deal<BlockScheduler>(product, params.batchCount);
                product.a = product.a[params.strideA];
                product.b = product.b[params.strideB];
                product.c = product.c[params.strideC];
            }
            runner.Finish();
        }
    }
};

}  // namespace Catlass::Gemm::Kernel
