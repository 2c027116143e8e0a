#pragma once

#include "catlass/gemm/kernel/sliced_matmul.hpp"

namespace Catlass::Gemm::Kernel {

/// The group list holds cumulative ends along K. Each group has its own m x n C, zero if it is
/// empty.
template <class BlockMmad, class BlockEpilogue, class BlockScheduler, class ElementGroupList>
class GroupedMatmulSliceK
    : public Catlass::detail::SlicedMatmul<Catlass::detail::SliceAxis::kK, BlockMmad, BlockEpilogue,
                                           BlockScheduler, ElementGroupList> {};

}  // namespace Catlass::Gemm::Kernel
