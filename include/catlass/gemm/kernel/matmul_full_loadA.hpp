#pragma once

#include "catlass/gemm/kernel/basic_matmul.hpp"

namespace Catlass::Gemm::Kernel {

/// For the FullLoadA policy: a core loads A again only when its next tile lies in other rows.
template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class MatmulFullLoadA : public BasicMatmul<BlockMmad, BlockEpilogue, BlockScheduler> {
public:
    /// Whether a strip of A, with all of K, fits its half of L1.
    static bool CanImplement(const typename MatmulFullLoadA::Arguments& args) {
        return args.problemShape.k() <= BlockMmad::MAX_K;
    }
};

}  // namespace Catlass::Gemm::Kernel
