// The boundary between libsunfleck and a Block MMAD instance that it has built. Internal.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ascendc/core.h"

namespace sunfleck::ascend::detail {

enum class KernelKind { kBatched, kGrouped, kSplitK, kStreamK, kScaled, kSparse };

struct Call {
    struct Matrix {
        uint8_t* data = nullptr;
        int64_t leading = 0;  ///< elements between rows, or columns
        int64_t step = 0;     ///< elements between batches, or groups
    };

    uint32_t m = 0;
    uint32_t n = 0;
    uint32_t k = 0;
    uint32_t count = 1;  ///< of batches or groups
    uint32_t cores = 1;
    Matrix a;
    Matrix b;
    uint8_t* c = nullptr;  ///< dense
    uint8_t* bias = nullptr;
    uint8_t* scale = nullptr;
    uint8_t* per_token_scale = nullptr;
    uint8_t* group_ends = nullptr;
    uint8_t* index = nullptr;
    uint8_t* workspace = nullptr;
};

/// An instance exports one, as `sunfleck_instance`. Its kernels take a Call.
struct Instance {
    size_t (*workspace_bytes)(const Call&);
    void (*cube)(const void* call);
    void (*vector)(const void* call);
    /// The loader fills this in, since the instance is not linked to libsunfleck.
    CorePort& (*current_core)();
};

}  // namespace sunfleck::ascend::detail
