// The constants and enumerations of the low-level library that kernels name.
#pragma once

#include "llk_defs.h"

namespace ckernel {

constexpr uint32_t FACE_HEIGHT = 16, FACE_WIDTH = 16, FACE_R_DIM = 16, FACE_C_DIM = 16;
constexpr uint32_t TILE_HEIGHT = 32, TILE_WIDTH = 32, TILE_R_DIM = 32, TILE_C_DIM = 32;
constexpr uint32_t TILE_NUM_FACES = 4;
constexpr uint32_t DEST_NUM_TILES_FP16 = 16, DEST_NUM_TILES_FP16_HALF = 8;
constexpr uint32_t DEST_REGISTER_FULL_SIZE = 1024, DEST_REGISTER_HALF_SIZE = 512;
constexpr uint32_t DEST_FACE_WIDTH = 16, DEST_FACE_HEIGHT = 16;
constexpr bool UnpackToDestEn = true, UnpackToDestDis = false;

enum ThreadId { BriscThreadId, UnpackThreadId, MathThreadId, PackThreadId };
enum DstTileShape { Tile32x32, Tile32x16, Tile16x16 };
enum UnpackDestination { SrcRegs, DestReg };
enum SortDir : bool { ArgMax, ArgMin };
enum class DataLayout { TILE, ROW_MAJOR };
enum class DataCopyType : uint8_t { A2D, B2D };
enum class PackMode : uint8_t { Default, Untilize, Tilize };
enum class ActivationType { Celu, Elu, Gelu, Hardtanh, Hardsigmoid };

// clang-format off
enum class BinaryOp : uint8_t {
    ADD, SUB, MUL, DIV, RSUB, POW, XLOGY, RSHFT, LSHFT, LOGICAL_RSHFT, ADD_TOP_ROW, LT, GT, LE, GE,
    EQ, NE, MAX, MIN, FMOD, REMAINDER, BITWISE_AND, BITWISE_OR, BITWISE_XOR, DIV_INT32,
    DIV_INT32_FLOOR, GCD, LCM, RSUB_INT32, MASK, ATAN2, MUL_INT32, ISCLOSE, LOGSIGMOID, EQ_INT,
    NE_INT, MAX_INT32, MIN_INT32, MAX_UINT32, MIN_UINT32, REMAINDER_INT32, REMAINDER_UINT32,
    FMOD_INT32, NEXTAFTER, NEXTAFTER_BF16, LOGADDEXP, LOGADDEXP2, QUANT, REQUANT, DEQUANT, COPY_DEST,
};
/// The formats of SFPLOAD and SFPSTORE.
enum class InstrModLoadStore {
    DEFAULT, FP16A, FP16B, FP32, INT32, INT8, LO16, HI16, INT32_2S_COMP = 12, INT8_2S_COMP,
    LO16_ONLY, HI16_ONLY,
};
enum class InstrModCast {
    INT32_TO_FP32_NEAREST_EVEN, INT32_TO_FP32_STOCHASTIC, INT32_2S_COMP_TO_INT_SIGN_MAGN,
    INT_SIGN_MAGN_TO_INT32_2S_COMP,
};
// clang-format on

template <class Enumeration>
constexpr auto to_underlying(Enumeration value) {
    return static_cast<__underlying_type(Enumeration)>(value);
}

/// For the vector unit's functions of integers.
constexpr bool is_valid_instruction_mode(InstrModLoadStore mode) {
    return mode == InstrModLoadStore::INT32 || mode == InstrModLoadStore::INT32_2S_COMP ||
           mode == InstrModLoadStore::LO16;
}

template <DataFormat kFormat, bool kIs32Bit = false>
constexpr InstrModLoadStore GetSfpLoadStoreInstrMod() {
    using Mode = InstrModLoadStore;
    const bool is_half = kFormat == DataFormat::Float16 || kFormat == DataFormat::Float16_b;
    return kFormat == DataFormat::Float32 || kFormat == DataFormat::Tf32 || (is_half && kIs32Bit)
               ? Mode::FP32
           : kFormat == DataFormat::Int32 || kFormat == DataFormat::UInt32 ||
                   (kFormat == DataFormat::UInt16 && kIs32Bit)
               ? Mode::INT32
           : is_half ? (kFormat == DataFormat::Float16 ? Mode::FP16A : Mode::FP16B)
           : kFormat == DataFormat::UInt16                               ? Mode::LO16
           : kFormat == DataFormat::Int8 || kFormat == DataFormat::UInt8 ? Mode::INT8
                                                                         : Mode::DEFAULT;
}

template <DstSync kSync, bool kIs32Bit, DstTileShape kShape>
constexpr uint32_t get_dest_max_tiles() {
    return (kSync == DstSync::SyncFull ? 16 : 8) / (kIs32Bit ? 2 : 1) << kShape;
}

struct TensorShape {
    constexpr uint16_t total_row_dim() const { return face_r_dim * num_faces_r_dim; }
    constexpr uint16_t total_col_dim() const { return face_c_dim * num_faces_c_dim; }
    constexpr uint16_t total_tensor_size() const { return total_row_dim() * total_col_dim(); }
    constexpr uint8_t total_num_faces() const { return num_faces_r_dim * num_faces_c_dim; }

    uint8_t face_r_dim, face_c_dim, num_faces_r_dim, num_faces_c_dim;
};
constexpr TensorShape DEFAULT_TENSOR_SHAPE{16, 16, 2, 2};

}  // namespace ckernel
