// Tiles as text, for TSLICE and dprint_tensix_dest_reg.
#include <fmt/format.h>

#include <cstring>

#include "blackhole/compute/units.hpp"
#include "math/host_codec.hpp"

namespace sunfleck::blackhole::compute {
namespace {

using math::Format;

/// Prints values that are row-major and of the host's type for `format`.
void print_values(Processor& cpu, Format format, const std::byte* values, device::TileRange range,
                  uint32_t flags) {
    const size_t size = math::value_bytes(format);
    for (uint32_t row = range.rows[0]; row < range.rows[1]; row += range.rows[2]) {
        for (uint32_t column = range.columns[0]; column < range.columns[1];
             column += range.columns[2]) {
            uint32_t bits = 0;
            std::memcpy(&bits, values + (row * math::kTileSide + column) * size, size);
            const double value = math::is_float(format)     ? double{std::bit_cast<float>(bits)}
                                 : format == Format::kInt32 ? double(static_cast<int32_t>(bits))
                                                            : double(bits);
            const bool first = column == range.columns[0] &&
                               ((flags & device::kEndRows) != 0 || row == range.rows[0]);
            const int digits =
                math::is_float(format) ? std::clamp(cpu.printing().precision, 1, 17) : 10;
            cpu.print(fmt::format("{}{:.{}g}", first ? "" : " ", value, digits));
        }
        if ((flags & device::kEndRows) != 0) {
            cpu.print("\n");
        }
    }
}

}  // namespace

void print_tile(uint32_t id, uint32_t tile, device::TileRange range, uint32_t flags) {
    Processor& cpu = Processor::enter();
    for (const uint8_t* axis : {range.rows, range.columns}) {
        if (axis[1] > math::kTileSide || axis[2] == 0) {
            return cpu.report(
                "tile-slice", {},
                "TSLICE goes from {} up to {} in steps of {}, but a range ends at 32 at most "
                "and steps by at least 1",
                axis[0], axis[1], axis[2]);
        }
    }
    cpu.catch_up();
    engine_of(cpu).backlog.settle();
    const CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    // Looking at any page of the buffer is harmless, whoever holds it.
    const CircularBuffer::End& end =
        (flags & device::kAtWritePointer) != 0 ? buffer.back : buffer.front;
    const uint64_t offset = (end.page + uint64_t{tile}) * buffer.page_bytes;
    if (offset + math::tile_bytes(buffer.format) > uint64_t{buffer.pages} * buffer.page_bytes) {
        return cpu.report(
            "tile-slice", {},
            "TSLICE shows tile {} after page {} of buffer {}, which has {} pages of {} bytes", tile,
            end.page, id, buffer.pages, buffer.page_bytes);
    }
    const std::byte* page = cpu.tensix.l1(buffer.address) + offset;
    math::TileSpace values;
    if ((flags & device::kAsStored) != 0 && !math::is_block_float(buffer.format)) {
        math::decode_row(buffer.format, page, math::kTileElements, values.bytes);
    } else {
        math::decode_tile(buffer.format, page, values.bytes, math::kTileSide);
    }
    print_values(cpu, buffer.format, values.bytes, range, flags);
}

void print_dst_tile(Processor& cpu, math::DstTile tile, bool integers) {
    const Format wide = integers ? Format::kInt32 : Format::kFloat32;
    const Format narrow = integers ? Format::kUint16 : Format::kBfloat16;
    const Format format = tile.wide() ? wide : narrow;
    math::TileSpace values{};
    if (!tile.zero) {
        math::decode_tile(format, tile.cells, values.bytes, math::kTileSide);
    }
    print_values(cpu, format, values.bytes, {{0, 32, 1}, {0, 32, 1}}, device::kEndRows);
}

}  // namespace sunfleck::blackhole::compute
