#pragma once

#include "catlass/gemm/kernel/sliced_matmul.hpp"

namespace Catlass::Gemm::Kernel {

/// The group list holds cumulative row ends of A and C. Each group has its own k x n B.
template <class BlockMmad, class BlockEpilogue, class BlockScheduler, class ElementGroupList>
class GroupedMatmulSliceM
    : public Catlass::detail::SlicedMatmul<Catlass::detail::SliceAxis::kM, BlockMmad, BlockEpilogue,
                                           BlockScheduler, ElementGroupList> {};

}  // namespace Catlass::Gemm::Kernel
