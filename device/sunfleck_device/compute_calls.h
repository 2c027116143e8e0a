// How a compute kernel reaches its units. Shared by kernels and the host; private to Sunfleck.
//
// A `name` is that of the kernel API's call, as a literal, for messages.
#pragma once

#include <stdint.h>

#include "sunfleck_device/vector_calls.h"

namespace sunfleck::device {

enum class Operation : uint8_t {
    kNone,
    kCopy,
    kTranspose,
    kTilize,
    kUntilize,
    kAdd,
    kSubtract,
    kMultiply,
    kMatmul,
    kReduceSum,
    kReduceMax,
    /// Add, subtract or multiply: unpack is not told which, and math is.
    kAnyOfTwo,
};

/// What an init selects, and what a call then needs to find selected.
struct Mode {
    Operation operation = Operation::kNone;
    uint8_t broadcast = 0;  ///< None, column, row, scalar.
    uint8_t reuse = 0;      ///< Dst stands in for: neither source, SrcA, SrcB.
    uint8_t reduction = 0;  ///< None, each row, each column, the whole tile.

    bool operator==(const Mode&) const = default;
};

enum InitFlag : uint32_t {
    kAddToDst = 1,
    kTransposeFaces = 2,
    kTransposeWithinFaces = 4,
    kMathHasItsOwnInit = 8,
    /// Times this: how many tiles wide the rows of the input are, for a tilize or a matmul.
    kTilesInARow = 256,
};

/// Of a block of tiles; one tile is {1, 1}.
struct BlockShape {
    uint32_t rows = 1;
    uint32_t columns = 1;

    bool operator==(const BlockShape&) const = default;
};

/// Stands for a buffer or a Dst tile where a call has none.
constexpr uint32_t kNotGiven = ~uint32_t{0};

struct UnpackCalls {
    /// `only_once` is false for the older full inits, which kernels repeat.
    void (*start_up)(uint32_t src_a, uint32_t src_b, bool only_once);
    /// `source` is 0 for SrcA and 1 for SrcB. Does nothing if `old` has the same format.
    void (*reconfigure)(uint32_t source, uint32_t old, uint32_t buffer);
    void (*init)(const char* name, Mode mode, uint32_t flags, BlockShape shape);
    void (*uninit)();
    void (*one_tile)(const char* name, Mode mode, uint32_t buffer, uint32_t tile);
    /// `row` is the one that a row broadcast repeats.
    void (*two_tiles)(const char* name, Mode mode, uint32_t a, uint32_t a_tile, uint32_t b,
                      uint32_t b_tile, uint32_t row);
    /// The tiles of in0 lie `in0_step` apart.
    void (*matmul)(const char* name, uint32_t in0, uint32_t in0_tile, uint32_t in1,
                   uint32_t in1_tile, BlockShape shape, uint32_t in0_step, bool transposed);
    /// Tile `column` of 32 rows that start at page `first` and are `columns` tiles wide.
    void (*rows)(const char* name, uint32_t buffer, uint32_t first, uint32_t columns,
                 uint32_t column);
    /// The same tile, for a reduction over its rows. What a tiny tile lacks counts as `padding`,
    /// the bits of a float32. The first row of that scaler tile serves all faces.
    void (*rows_to_reduce)(uint32_t buffer, uint32_t columns, uint32_t column, uint32_t padding,
                           uint32_t scaler, uint32_t scaler_tile);
    /// Until the next init, a matmul's tiles of in1 lie so far apart.
    void (*set_in1_step)(uint32_t tiles);
};

enum class VectorFunction : uint8_t;  // See compute_vector_table.h.

struct VectorRequest {
    const char* name;
    const char* init;
    /// By address, as the names are: a kernel pays for filling this in, and the time model was
    /// fitted with three addresses.
    const VectorFunction* function;
    uint32_t out;
    uint32_t in[3] = {kNotGiven, kNotGiven, kNotGiven};
    uint32_t parameter = 0;
    uint8_t faces = 0xF;
    bool approximate = false;
    /// The DataFormat of integer inputs and results; 0 for floats.
    uint8_t integers_in = 0;
    uint8_t integers_out = 0;
};

/// A function takes 32 cells at a time: the even or the odd columns of four rows.
constexpr uint32_t kStepsOfAFace = 8;

/// A function in which a cell depends on other places. The request's function combines two cells.
enum class Across : uint8_t {
    kRunningSums,  ///< Down each column. The parameter is 1 to start them afresh.
    kEachColumn,
    kMeanOfEachColumn,
    kEachRow,  ///< Of as many tiles as the parameter says.
    kWithFirstRow,
    kWithFirstColumn,
    kRotatePairs,
};

struct MathCalls {
    void (*init)();
    void (*acquire)();
    void (*commit)();
    /// Works on what unpack's matching call delivered.
    void (*matrix)(const char* name, Mode mode, uint32_t dst);
    /// Pack may call these three too. An init's name may end in `<true>` or `<false>`, for the
    /// approximate version or the precise one.
    void (*vector_init)(const char* name);
    void (*vector)(const VectorRequest& request);
    /// A request's second and third parameter, until the next init, which makes them 1.0. With
    /// fewer `steps` than a face has, those two stay, and the next request takes only so many.
    void (*set_vector_settings)(uint32_t second, uint32_t third, uint32_t steps);
    void (*vector_across)(const VectorRequest& request, Across kind);
    void (*print_dst)(uint32_t dst);
    /// Math's half of an init whose other half is Operation::kAnyOfTwo.
    void (*own_init)(Mode mode, uint32_t flags);
    /// Within each face, and with `faces` the whole tile.
    void (*transpose_dst)(uint32_t dst, bool faces);
};

/// The kernel means to mask tiles that the matrix unit has not reduced.
constexpr uint8_t kMaskOfAnyTile = 0x80;

/// Above a count of columns come the columns in each block, for the calls whose init is told those,
/// and then the number of cells in each narrow row.
constexpr uint32_t kBlockColumnsShift = 16;
constexpr uint32_t kNarrowRowShift = 24;

struct PackCalls {
    /// Also ends whatever the packer's other settings were.
    void (*start_up)(uint32_t buffer);
    /// Does nothing if `old` has the same format.
    void (*reconfigure)(uint32_t old, uint32_t buffer);
    void (*wait)();
    void (*release)();
    /// `page` may be kNotGiven: the next one.
    void (*tile)(const char* name, uint32_t dst, uint32_t buffer, uint32_t page);
    /// Writes tile `column` of the `band`th 32 rows, which are `columns` tiles wide.
    void (*rows)(const char* name, uint32_t dst, uint32_t buffer, uint32_t band, uint32_t columns,
                 uint32_t column);
    void (*set_accumulating)(bool on);
    /// The ReluType in the low bits, and the threshold's 16 bits on top.
    void (*set_relu)(uint32_t word);
    /// As in Mode, perhaps with kMaskOfAnyTile.
    void (*set_reduction)(uint8_t reduction);
    /// `tile` then packs so many tiles, one after another.
    void (*set_width)(uint32_t tiles);
    /// Prepares `rows` for these columns. With 0, the packer writes tiles again.
    void (*set_rows)(uint32_t columns);
};

/// Rows and columns of a tile: from, up to, step.
struct TileRange {
    uint8_t rows[3];
    uint8_t columns[3];
};

enum PrintFlag : uint32_t { kAtWritePointer = 1, kEndRows = 2, kAsStored = 4 };

struct ComputeCalls {
    UnpackCalls unpack;
    MathCalls math;
    PackCalls pack;
    /// For math or pack.
    VectorCalls vector;
    /// Any CPU may call this one.
    void (*print_tile)(uint32_t buffer, uint32_t tile, TileRange range, uint32_t flags);
};

}  // namespace sunfleck::device
