// The compute API's enumerations. Readers and writers may name them too.
#pragma once

#include "sunfleck_device/data_format.h"

// Older kernels name these values without their types, and ttnn's have other uses for the names.
#ifdef SUNFLECK_WITH_WHEEL
#define SUNFLECK_ENUM enum class
#else
#define SUNFLECK_ENUM enum
#endif

namespace ckernel {

SUNFLECK_ENUM EltwiseBinaryType{ELWMUL = 0, ELWADD = 2, ELWSUB = 3};
SUNFLECK_ENUM BroadcastType{NONE, COL, ROW, SCALAR};
SUNFLECK_ENUM ReduceDim{REDUCE_ROW, REDUCE_COL, REDUCE_SCALAR};
SUNFLECK_ENUM ReluType{NO_RELU, ZERO_RELU, MIN_THRESHOLD_RELU, MAX_THRESHOLD_RELU};
SUNFLECK_ENUM DstSync{SyncHalf, SyncFull};

/// The matrix unit has no MIN: only the vector unit's reductions take it.
enum class PoolType : uint8_t { SUM, AVG, MAX, MIN };
enum class EltwiseBinaryReuseDestType { NONE, DEST_TO_SRCA, DEST_TO_SRCB };
#ifndef SUNFLECK_WITH_WHEEL
constexpr auto SUM = PoolType::SUM;
constexpr auto AVG = PoolType::AVG;
constexpr auto MAX = PoolType::MAX;
constexpr auto DEST_TO_SRCA = EltwiseBinaryReuseDestType::DEST_TO_SRCA;
constexpr auto DEST_TO_SRCB = EltwiseBinaryReuseDestType::DEST_TO_SRCB;
#endif

enum class RoundingMode : uint8_t { None, Trunc, Floor };
enum class DstRoundingMode : uint8_t { Default, NearestEven };
enum class SrcOrder { Regular, Reverse };
/// With None and RC_custom, a function of the vector unit is called once, and walks the faces
/// itself.
enum class VectorMode { None = 0, R = 1, C = 2, RC = 4, RC_custom = 6, Invalid = 0xFF };
enum class MathFidelity { LoFi = 0, HiFi2 = 2, HiFi3 = 3, HiFi4 = 4 };

}  // namespace ckernel

#undef SUNFLECK_ENUM
