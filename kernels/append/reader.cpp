#include <string.h>

#include "plan.h"

namespace {

// A tile is four faces of 16 x 16 numbers, so each of its rows lies in two pieces. A block format
// begins with a byte of exponent for each piece.
constexpr uint32_t kFaceSide = 16;
constexpr uint32_t kPieces = 2 * kSide;

/// Where a row's left half, 0, and its right half, 1, lie in the tile at an address.
struct TileBytes {
    explicit TileBytes(uint32_t page_bytes)
        : exponent(page_bytes / kPieces % 2), piece(page_bytes / kPieces - exponent) {}

    uint8_t* exponent_at(uint32_t tile, uint32_t row, uint32_t half) const {
        return reinterpret_cast<uint8_t*>(tile + number_of(row, half));
    }
    uint8_t* piece_at(uint32_t tile, uint32_t row, uint32_t half) const {
        return reinterpret_cast<uint8_t*>(tile + kPieces * exponent + piece * number_of(row, half));
    }
    static uint32_t number_of(uint32_t row, uint32_t half) {
        return (row / kFaceSide * 2 + half) * kFaceSide + row % kFaceSide;
    }

    uint32_t exponent;  // 1 for a block format, whose pieces have an odd size with it; or else 0.
    uint32_t piece;
};

void copy_row(TileBytes bytes, uint32_t from, uint32_t from_row, uint32_t to, uint32_t to_row) {
    for (uint32_t half = 0; half < 2; ++half) {
        memcpy(bytes.piece_at(to, to_row, half), bytes.piece_at(from, from_row, half), bytes.piece);
        if (bytes.exponent != 0) {
            *bytes.exponent_at(to, to_row, half) = *bytes.exponent_at(from, from_row, half);
        }
    }
}

void clear_row(TileBytes bytes, uint32_t tile, uint32_t row) {
    for (uint32_t half = 0; half < 2; ++half) {
        memset(bytes.piece_at(tile, row, half), 0, bytes.piece);
        if (bytes.exponent != 0) {
            *bytes.exponent_at(tile, row, half) = 0;
        }
    }
}

/// Makes the job's tile at `tile` in L1.
void assemble(const km_command_t& command, Job job, uint32_t tile) {
    const auto source = TensorAccessor(TensorAccessorArgs<0>(), job.source);
    const uint32_t page_bytes = source.get_aligned_page_size();
    const TileBytes bytes(page_bytes);
    const uint32_t top = job.row * kSide;
    const uint32_t columns = command.a6;
    // The tile's rows from `kept` to `end` are the source's from `first` on.
    const uint32_t kept = clipped(top, kSide, command.a4);
    const uint32_t end = clipped(top, kSide, command.a4 + command.a5);
    const uint32_t first = top + kept - command.a4;
    const uint32_t first_page = first / kSide * columns + job.column;

    if (command.a4 % kSide == 0) {
        noc_async_read_page(first_page, source, tile);
        noc_async_read_barrier();
    } else {
        const uint32_t new_tiles = get_write_ptr(kNewTiles);
        const uint32_t count = first % kSide + end - kept > kSide ? 2 : 1;
        start_reading(source, {first_page, count, 1, columns}, new_tiles, 1);
        if (kept != 0) {
            noc_async_read_page(job.page, TensorAccessor(TensorAccessorArgs<0>(), job.cache), tile);
        }
        noc_async_read_barrier();
        for (uint32_t row = kept, from = first % kSide; row < end; ++row, ++from) {
            copy_row(bytes, new_tiles + from / kSide * page_bytes, from % kSide, tile, row);
        }
    }
    // A tile that had rows was cleared when it got its first.
    for (uint32_t row = end; kept == 0 && row < kSide; ++row) {
        clear_row(bytes, tile, row);
    }
}

}  // namespace

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        for_each_job(reader, command, [&](Job job) {
            if (!reader.reserve(kOutput, 1)) {
                return false;
            }
            assemble(command, job, get_write_ptr(kOutput));
            cb_push_back(kOutput, 1);
            return true;
        });
    });
}
