#pragma once

#include "catlass/gemm/kernel/basic_matmul.hpp"

namespace Catlass::Gemm::Kernel {

/// For a BlockMmad with a BiasType: adds the row vector at `ptrBias` to every row of C.
template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class MatmulBias : public BasicMatmul<BlockMmad, BlockEpilogue, BlockScheduler> {};

}  // namespace Catlass::Gemm::Kernel
