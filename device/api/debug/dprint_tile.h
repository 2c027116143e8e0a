// Printing part of a buffer's tile: `DPRINT << TSLICE(cb, 0, SliceRange::hw0_32_8()) << ENDL()`.
#pragma once

#include "api/debug/dprint.h"
#include "sunfleck_device/compute_calls.h"

/// Rows from h0 up to h1 in steps of hs, and columns likewise.
struct SliceRange {
    uint8_t h0, h1, hs, w0, w1, ws;

    static constexpr SliceRange hw0_32_16() { return {0, 32, 16, 0, 32, 16}; }
    static constexpr SliceRange hw0_32_8() { return {0, 32, 8, 0, 32, 8}; }
    static constexpr SliceRange hw0_32_4() { return {0, 32, 4, 0, 32, 4}; }
    static constexpr SliceRange h0_w0_32() { return {0, 1, 1, 0, 32, 1}; }
    static constexpr SliceRange h0_32_w0() { return {0, 32, 1, 0, 1, 1}; }
    static constexpr SliceRange hw041() { return {0, 4, 1, 0, 4, 1}; }
};

enum TileSliceBuffer { TSLICE_INPUT_CB, TSLICE_OUTPUT_CB };
enum TileSlicePointer { TSLICE_RD_PTR, TSLICE_WR_PTR };

class TileSlice {
public:
    /// Counts the tile from the write pointer on pack, and from the read pointer elsewhere. Without
    /// `untilized`, the page is shown as it is stored, 32 elements to a row.
    FORCE_INLINE TileSlice(uint32_t cb, uint32_t tile, SliceRange range, bool end_rows = true,
                           bool untilized = true)
        : TileSlice(cb, tile, range, TSLICE_INPUT_CB, kOwnPointer, end_rows, untilized) {}

    FORCE_INLINE TileSlice(uint32_t cb, uint32_t tile, SliceRange range, TileSliceBuffer /*kind*/,
                           TileSlicePointer pointer, bool end_rows = true, bool untilized = true)
        : cb_(cb),
          tile_(tile),
          range_{{range.h0, range.h1, range.hs}, {range.w0, range.w1, range.ws}},
          flags_((pointer == TSLICE_WR_PTR ? sunfleck::device::kAtWritePointer : 0U) |
                 (end_rows ? sunfleck::device::kEndRows : 0U) |
                 (untilized ? 0U : sunfleck::device::kAsStored)) {}

    friend FORCE_INLINE sunfleck::device::Printer operator<<(sunfleck::device::Printer printer,
                                                             const TileSlice& slice) {
        sunfleck::device::kHostCalls.compute.print_tile(slice.cb_, slice.tile_, slice.range_,
                                                        slice.flags_);
        return printer;
    }

private:
#ifdef TRISC_PACK
    static constexpr TileSlicePointer kOwnPointer = TSLICE_WR_PTR;
#else
    static constexpr TileSlicePointer kOwnPointer = TSLICE_RD_PTR;
#endif

    uint32_t cb_;
    uint32_t tile_;
    sunfleck::device::TileRange range_;
    uint32_t flags_;
};

using TSLICE = TileSlice;
