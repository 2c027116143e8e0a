// What the card's unpacker, matrix unit and packer compute, as pure functions of whole tiles.
//
// Every tile here is 1024 cells in face order (see format.hpp). A *narrow* cell is the 16 bits of a
// bfloat16. A *wide* cell is the 32 bits of a float32, and also holds TF32 and float16 values.
// Integers lie in the low bits of either. No pointer needs any alignment.
#pragma once

#include <cstddef>
#include <span>

#include "base/format.hpp"

namespace sunfleck::math {

/// Room for a tile of either width.
struct alignas(64) TileSpace {
    std::byte bytes[kTileElements * 4];
};

/// A tile in SrcA or SrcB: at most 10 fraction bits a cell.
struct Source {
    const std::byte* cells = nullptr;
    bool wide = false;

    size_t bytes() const { return size_t{kTileElements} * (wide ? 4 : 2); }
};

/// What the destination registers hold. Only kBfloat16 is stored in narrow cells.
enum class DstKind : uint8_t { kBfloat16, kFloat16, kFloat32 };

/// A tile in Dst. If `zero`, it reads as zeros whatever its cells hold, so that clearing Dst costs
/// nothing. A function that writes a DstTile writes every cell.
struct DstTile {
    std::byte* cells = nullptr;
    DstKind kind = DstKind::kBfloat16;
    bool zero = false;

    bool wide() const { return kind != DstKind::kBfloat16; }
    size_t bytes() const { return Source{cells, wide()}.bytes(); }
};

struct Precision {
    /// Multiplier passes: 1 is LoFi, 2 to 4 are HiFi2 to HiFi4.
    uint8_t phases = 4;
    /// Plain float32 arithmetic, rounded to nearest even into Dst, in place of the card's.
    bool fast = false;
};

// Unpacking. A result lies in `space`, or in the page itself if that needed no conversion.

/// Decodes a page. float32 is truncated to what the source registers keep beside such a Dst.
Source unpack(Format format, const std::byte* page, DstKind kind, TileSpace& space);

/// Exchanges the two off-diagonal faces, transposes inside each face, or both: a full transpose.
/// `tile` must not lie in `space`.
Source transpose(Source tile, bool faces, bool within_faces, TileSpace& space);

enum class Broadcast : uint8_t { kNone, kColumn, kRow, kScalar };

/// Repeats column 0, row `row` or cell [0,0] over a tile. `tile` must not lie in `space`.
Source broadcast(Source tile, Broadcast what, uint32_t row, TileSpace& space);

/// Moves a Dst tile back into a source register, truncating it.
Source to_source(DstTile dst, TileSpace& space);

/// Between a page and 32 rows that lie `row_bytes` apart. Not for block floats.
void tilize(Format format, const std::byte* rows, size_t row_bytes, std::byte* page);
void untilize(Format format, const std::byte* page, std::byte* rows, size_t row_bytes);

// The matrix unit. `a` is SrcA and `b` is SrcB.

void copy(Source a, DstTile dst);

/// dst += a + b, or dst += a - b. Pass a `zero` Dst for a plain sum.
void add(Source a, Source b, bool subtract, DstTile dst, Precision precision);

/// dst += a * b, cell by cell.
void multiply(Source a, Source b, DstTile dst, Precision precision);

inline constexpr uint32_t kPrefetchBytes = 2048;

/// dst[r * columns.size() + c] += rows[r] x columns[c]. Rows are SrcB and columns are SrcA.
/// Each list has at least one tile, and all its tiles have one width.
/// Meanwhile it fetches kPrefetchBytes from each of `upcoming` into the host's cache.
void matmul(std::span<const Source> rows, std::span<const Source> columns, const DstTile* dst,
            Precision precision, std::span<const std::byte* const> upcoming = {});

/// Where a reduction leaves its results: column 0, row 0 or cell [0,0].
enum class Reduction : uint8_t { kNone, kEachRow, kEachColumn, kWholeTile };

/// Adds to `dst` the sums of `a`, each face weighted by row 0 of the same face of `scaler`
/// (twice for kWholeTile). Sums are taken in float32 and rounded once.
void reduce_sum(Source a, Source scaler, Reduction over, DstTile dst, Precision precision);

/// The largest of `a` and, unless it is `zero`, of what `dst` holds. Each cell is first multiplied
/// by its scaler's power of two, and left out if that scaler is 0.
void reduce_max(Source a, Source scaler, Reduction over, DstTile dst);

// Packing.

enum class Relu : uint8_t { kNone, kZero, kMinThreshold, kMaxThreshold };

struct PackOptions {
    /// Add to what the page holds. Only for float32, bfloat16 and float16.
    bool accumulate = false;
    /// Round block floats once, not twice.
    bool precise = false;
    /// Write zero outside that reduction's results.
    Reduction keep = Reduction::kNone;
    Relu relu = Relu::kNone;
    float relu_threshold = 0;
};

void pack(DstTile dst, Format format, const PackOptions& options, std::byte* page);

}  // namespace sunfleck::math
