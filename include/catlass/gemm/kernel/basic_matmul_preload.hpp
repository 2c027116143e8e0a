#pragma once

#include "catlass/gemm/kernel/basic_matmul.hpp"

namespace Catlass::Gemm::Kernel {

/// For the Preload policy: each block is told which one follows it.
template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class BasicMatmulPreload : public BasicMatmul<BlockMmad, BlockEpilogue, BlockScheduler> {};

}  // namespace Catlass::Gemm::Kernel
