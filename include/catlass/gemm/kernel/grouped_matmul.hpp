// Products of any shapes, whose matrices are packed end to end.
#pragma once

#include "catlass/gemm/kernel/block_runner.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class GroupedMatmul : public Catlass::detail::KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
    using One = Catlass::detail::ProductParams<BlockMmad>;

public:
    static constexpr uint32_t MAX_TENSOR_COUNT = 256;

    /// The shapes and layouts are arrays in global memory: of GemmCoord, LayoutA, LayoutB, LayoutC.
    struct Arguments {
        uint32_t problemCount = 0;
        GM_ADDR ptrProblemShape = nullptr;
        GM_ADDR ptrA = nullptr;
        GM_ADDR ptrLayoutA = nullptr;
        GM_ADDR ptrB = nullptr;
        GM_ADDR ptrLayoutB = nullptr;
        GM_ADDR ptrC = nullptr;
        GM_ADDR ptrLayoutC = nullptr;
    };
    using Params = Arguments;

    static bool CanImplement(const Arguments& args) {
        return args.problemCount <= MAX_TENSOR_COUNT;
    }
    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* /*workspace*/) {
        return args;
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        if constexpr (CORE_TYPE == AscendC::AIC) {
            Catlass::detail::BlockRunner<BlockMmad> runner;
            auto product = One({}, params.ptrA, {}, params.ptrB, {}, params.ptrC, {}).Whole();
            for (uint32_t index = 0; index < params.problemCount; ++index) {
                Read(product.shape, params.ptrProblemShape, index);
                Read(product.layoutA, params.ptrLayoutA, index);
                Read(product.layoutB, params.ptrLayoutB, index);
                Read(product.layoutC, params.ptrLayoutC, index);
                runner.template Deal<BlockScheduler>(product);
                const GemmCoord& shape = product.shape;
                product.a = product.a[uint64_t{shape.m()} * shape.k()];
                product.b = product.b[uint64_t{shape.k()} * shape.n()];
                product.c = product.c[uint64_t{shape.m()} * shape.n()];
            }
            runner.Finish();
        }
    }

private:
    template <class Object>
    static void Read(Object& object, GM_ADDR array, uint32_t index) {
        using Platform = Arch::Platform<typename BlockMmad::ArchTag>;
        constexpr uint32_t WORDS = sizeof(Object) / sizeof(uint32_t);
        uint32_t words[WORDS];
        for (uint32_t i = 0; i < WORDS; ++i) {
            words[i] =
                Platform::Read(Catlass::detail::GlobalView<uint32_t>(array), index * WORDS + i);
        }
        object = __builtin_bit_cast(Object, words);
    }
};

}  // namespace Catlass::Gemm::Kernel
