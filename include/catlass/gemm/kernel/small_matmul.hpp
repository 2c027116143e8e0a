#pragma once

#include "catlass/gemm/kernel/basic_matmul.hpp"

namespace Catlass::Gemm::Kernel {

/// For the Small policy, which suits one K tile and at most one tile of C a core.
template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class SmallMatmul : public BasicMatmul<BlockMmad, BlockEpilogue, BlockScheduler> {};

}  // namespace Catlass::Gemm::Kernel
