// A half-precision matmul from the Block MMAD templates, on the software Atlas A2. It is the same
// program as for the card, but for the last lines, which print the modelled time.
//
//     sunfleck c++ main.cpp -o block_mmad && ./block_mmad
#include <acl/acl.h>
#include <opdev/fp16_t.h>
#include <tiling/platform/platform_ascendc.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "catlass/gemm/block/block_mmad.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/device/device_gemm.hpp"
#include "catlass/gemm/kernel/basic_matmul.hpp"
#include "sunfleck/ascend.hpp"

using namespace Catlass;

// Change a policy or a tile here, and run again.
using Policy = Gemm::MmadAtlasA2Pingpong</*ENABLE_UNIT_FLAG=*/true>;
using L1Tile = GemmShape<128, 256, 256>;
using L0Tile = GemmShape<128, 256, 64>;

using RowMajor = Gemm::GemmType<half, layout::RowMajor>;
using ColumnMajor = Gemm::GemmType<half, layout::ColumnMajor>;
using BlockMmad = Gemm::Block::BlockMmad<Policy, L1Tile, L0Tile, RowMajor, ColumnMajor, RowMajor>;
using Scheduler = Gemm::Block::GemmIdentityBlockSwizzle<3, 0>;
using Matmul = Gemm::Device::DeviceGemm<Gemm::Kernel::BasicMatmul<BlockMmad, void, Scheduler>>;

namespace {

using Matrix = std::vector<op::fp16_t>;

void check(aclError error) {
    if (error != ACL_ERROR_NONE) {
        std::fprintf(stderr, "%s\n", aclGetRecentErrMsg());
        std::exit(1);
    }
}

size_t bytes(const Matrix& matrix) { return matrix.size() * sizeof(op::fp16_t); }

Matrix waves(size_t count, float frequency) {
    Matrix matrix(count);
    for (size_t i = 0; i < count; ++i) {
        matrix[i] = std::sin(frequency * static_cast<float>(i));
    }
    return matrix;
}

uint8_t* upload(const Matrix& matrix) {
    void* device = nullptr;
    check(aclrtMalloc(&device, bytes(matrix), ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemcpy(device, bytes(matrix), matrix.data(), bytes(matrix),
                      ACL_MEMCPY_HOST_TO_DEVICE));
    return static_cast<uint8_t*>(device);
}

/// Compares every 101st element with a plain loop.
bool is_product(const Matrix& c, const Matrix& a, const Matrix& b, const GemmCoord& shape) {
    for (size_t at = 0; at < c.size(); at += 101) {
        float sum = 0;
        for (size_t k = 0; k < shape.k(); ++k) {
            sum += a[at / shape.n() * shape.k() + k] * b[at % shape.n() * shape.k() + k];
        }
        if (!(std::abs(c[at] - sum) <= std::fmax(1.0F, std::abs(sum)) / 256)) {
            return false;
        }
    }
    return true;
}

}  // namespace

int main() {
    const GemmCoord shape{600, 1000, 1024};
    const Matrix a = waves(size_t{shape.m()} * shape.k(), 0.37F);
    const Matrix b = waves(size_t{shape.k()} * shape.n(), 0.36F);
    Matrix c(size_t{shape.m()} * shape.n());

    aclrtStream stream = nullptr;
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));
    const Matmul::Arguments arguments{shape, upload(a), upload(b), upload(c)};

    Matmul matmul;
    matmul.Initialize(arguments);
    matmul(stream, platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic());
    check(aclrtSynchronizeStream(stream));
    check(aclrtMemcpy(c.data(), bytes(c), arguments.ptrC, bytes(c), ACL_MEMCPY_DEVICE_TO_HOST));

    for (uint8_t* device : {arguments.ptrA, arguments.ptrB, arguments.ptrC}) {
        check(aclrtFree(device));
    }
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());

    const bool right = is_product(c, a, b, shape);
    std::printf("the result is %s\n", right ? "right" : "WRONG");
    std::printf("%s\n", sunfleck::ascend::last_report().text().c_str());
    return right ? 0 : 1;
}
