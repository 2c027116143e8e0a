// Block MMAD on the host's own processor: the architecture, its policies and the kernels that run
// on it. Link with libsunfleck. docs/matmul.md has an example.
#pragma once

#include "catlass/gemm/block/block_mmad_host.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/device/device_gemm.hpp"
#include "catlass/gemm/dispatch_policy.hpp"
#include "catlass/gemm/kernel/batched_matmul.hpp"
#include "catlass/gemm/kernel/grouped_matmul.hpp"
#include "catlass/gemm/kernel/grouped_matmul_slice_k.hpp"
#include "catlass/gemm/kernel/grouped_matmul_slice_m.hpp"
#include "catlass/gemm/kernel/matmul_bias.hpp"
#include "catlass/gemm/kernel/reduce_add_host.hpp"
#include "catlass/gemm/kernel/splitk_matmul.hpp"
