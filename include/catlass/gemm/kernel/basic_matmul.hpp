// C = A B (+ bias): core i takes tiles i, i + cores, ... in the scheduler's order.
#pragma once

#include "catlass/gemm/kernel/block_runner.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class BasicMatmul : public Catlass::detail::KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
public:
    struct Arguments {
        GemmCoord problemShape;
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrC;
        GM_ADDR ptrBias = nullptr;  ///< n elements, if the BlockMmad has a BiasType
    };
    using Params = Catlass::detail::ProductParams<BlockMmad>;

    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* /*workspace*/) {
        return Params::Dense(args.problemShape, args.ptrA, args.ptrB, args.ptrC, args.ptrBias);
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        if constexpr (CORE_TYPE == AscendC::AIC) {
            Catlass::detail::BlockRunner<BlockMmad> runner;
            runner.template Deal<BlockScheduler>(params.Whole());
            runner.Finish();
        }
    }
};

}  // namespace Catlass::Gemm::Kernel
