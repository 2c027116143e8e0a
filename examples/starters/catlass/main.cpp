// C = A B in float16, from two row-major files into a third.
#include "catlass/arch/arch.hpp"
#include "catlass/catlass.hpp"
#include "catlass/gemm/block/block_mmad.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/device/device_gemm.hpp"
#include "catlass/gemm/dispatch_policy.hpp"
#include "catlass/gemm/gemm_type.hpp"
#include "catlass/gemm/kernel/basic_matmul.hpp"
#include "catlass/layout/layout.hpp"
#include "catlass/status.hpp"
#include "host.h"
#include "tiling/platform/platform_ascendc.h"

using namespace Catlass;

// What there is to tune. The tiles are M, N and K: of one load into L1, and of one Mmad.
using DispatchPolicy = Gemm::MmadAtlasA2Pingpong</*ENABLE_UNIT_FLAG=*/true>;
using L1TileShape = GemmShape<64, 64, 128>;
using L0TileShape = GemmShape<64, 64, 64>;
using BlockScheduler = Gemm::Block::GemmIdentityBlockSwizzle</*width=*/3, /*direction=*/0>;

using AType = Gemm::GemmType<half, layout::RowMajor>;
using BType = Gemm::GemmType<half, layout::RowMajor>;
using CType = Gemm::GemmType<half, layout::RowMajor>;
using BlockMmad =
    Gemm::Block::BlockMmad<DispatchPolicy, L1TileShape, L0TileShape, AType, BType, CType>;
using Kernel = Gemm::Kernel::BasicMatmul<BlockMmad, /*BlockEpilogue=*/void, BlockScheduler>;

int main(int argc, char** argv) {
    if (argc != 7) {
        std::fprintf(stderr, "usage: %s M N K A B C; program.py gives these\n", argv[0]);
        return 2;
    }
    const uint32_t m = std::atoi(argv[1]), n = std::atoi(argv[2]), k = std::atoi(argv[3]);

    Device device;
    uint8_t* a = device.Load(argv[4], sizeof(AType::Element) * m * k);
    uint8_t* b = device.Load(argv[5], sizeof(BType::Element) * k * n);
    const size_t cBytes = sizeof(CType::Element) * m * n;
    uint8_t* c = device.Allocate(cBytes);

    Gemm::Device::DeviceGemm<Kernel> matmul;
    matmul.Initialize(Kernel::Arguments{GemmCoord{m, n, k}, a, b, c});
    const uint32_t cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();
    device.Time([&](aclrtStream stream) { matmul(stream, cores); });
    device.Save(argv[6], c, cBytes);
    return 0;
}
