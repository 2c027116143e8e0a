// The primary templates of the block and tile layers. Each architecture specialises them.
#pragma once

#include "catlass/arch/resource.hpp"
#include "catlass/gemm/gemm_type.hpp"
#include "catlass/gemm/helper.hpp"
#include "catlass/gemm_coord.hpp"

namespace Catlass::Gemm::Tile {

/// Names the functors that move tiles: CopyGmToL1A, CopyGmToL1B, CopyL1ToL0A, CopyL1ToL0B,
/// CopyL0CToGm, CopyGmToL1Bias and CopyL1ToBT. Each is called as (dst, src, layoutDst, layoutSrc).
template <class ArchTag, class AType, class BType, class CType, class BiasType = void>
struct TileCopy;

/// Multiplies two tiles in L0: (c, a, b, [bias,] m, n, k, initC, unitFlag).
template <class ArchTag, class AType, class BType, class BiasType = void>
struct TileMmad;

}  // namespace Catlass::Gemm::Tile

namespace Catlass::Gemm::Block {

/// Computes one tile of C over all of K. It is constructed from `(Arch::Resource&, uint32_t
/// l1BufAddrStart = 0)`; how it is called depends on the policy.
template <class DispatchPolicy,   // the architecture, the stages and the order of work
          class L1TileShape,      // a GemmShape: what one copy from global memory brings
          class L0TileShape,      // a GemmShape: what one tile multiplication takes
          class AType,            // a GemmType
          class BType,            // a GemmType
          class CType,            // a GemmType
          class BiasType = void,  // a GemmType with VectorLayout, or void
          class TileCopy =
              Tile::TileCopy<typename DispatchPolicy::ArchTag, AType, BType, CType, BiasType>,
          class TileMmad = Tile::TileMmad<typename DispatchPolicy::ArchTag, AType, BType, BiasType>,
          class Enable = void>
struct BlockMmad {
    static_assert(DEPENDENT_FALSE<DispatchPolicy>,
                  "BlockMmad is not implemented for this DispatchPolicy");
};

}  // namespace Catlass::Gemm::Block
