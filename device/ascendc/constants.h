// Sizes that programs for the card take from its headers. Only AscendC sources see them, so they
// cannot clash with the names of a plain C++ program.
#pragma once

#include "ascendc/enums.h"

namespace AscendC {

inline constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
inline constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
inline constexpr int32_t HALF_FACTOR = 2;
/// UB without its last 8 KiB, which some calls of the card's library use for themselves.
inline constexpr int32_t TOTAL_VEC_LOCAL_SIZE = 184 << 10;

// Elements of a block of 32 bytes.
inline constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;

// A repeat: its bytes, its elements, and the strides of an operand that is narrower than another.
inline constexpr int32_t DEFAULT_BLOCK_SIZE = ONE_REPEAT_BYTE_SIZE;
inline constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
inline constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
inline constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64;
inline constexpr uint32_t MAX_REPEAT_HALF_SIZE = MAX_REPEAT_TIMES * ONE_REPEAT_HALF_SIZE;
inline constexpr uint32_t MAX_REPEAT_FLOAT_SIZE = MAX_REPEAT_TIMES * ONE_REPEAT_FLOAT_SIZE;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
inline constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;

inline constexpr int32_t CUBE_MAX_SIZE = BLOCK_CUBE * BLOCK_CUBE;
inline constexpr uint8_t PAD_SIZE = 4;  ///< of a 3D load's padList

}  // namespace AscendC

// The card's compiler keeps the last 256 bytes of UB and L1 for itself.
inline constexpr uint64_t ASC_UB_SIZE = AscendC::TOTAL_UB_SIZE - 256;
inline constexpr uint64_t ASC_L1_SIZE = AscendC::TOTAL_L1_SIZE - 256;
inline constexpr uint64_t ASC_L0A_SIZE = AscendC::TOTAL_L0A_SIZE;
inline constexpr uint64_t ASC_L0B_SIZE = AscendC::TOTAL_L0B_SIZE;
inline constexpr uint64_t ASC_L0C_SIZE = AscendC::TOTAL_L0C_SIZE;
inline constexpr uint64_t ASC_BT_SIZE = 1024;
