#include "blackhole/compute/dst_lanes.hpp"

#include <cstring>

#include "blackhole/compute/units.hpp"

namespace sunfleck::blackhole::compute {
namespace {

using math::DstKind;
using math::Vector;

enum LaneFormat : uint32_t {
    kThatOfDst = 0,
    kFloat16 = 1,
    kBfloat16 = 2,
    kFloat32 = 3,
    kInt32 = 4,
    kUint16 = 6,
    kRawWord = 7,
    kSwappedWord = 9,
    kAlsoInt32 = 12,
    kLowHalf = 14,
    kHighHalf = 15,
};

constexpr uint32_t kTileRows = math::kTileElements / math::kFaceSide;
constexpr const char* kWho = "the vector unit";

struct LanePlace {
    math::DstTile tile;
    uint32_t first_cell;
};

LanePlace lanes_at(Processor& cpu, uint32_t row, bool writes, bool integers = false) {
    ComputeEngine& engine = engine_of(cpu);
    engine.backlog.settle();
    DstSection& section =
        cpu.role == Role::kPack ? awaited_section(cpu, kWho) : held_section(cpu, kWho);
    math::DstTile tile = engine.dst_tile(cpu, kWho, section, row / kTileRows);
    if (writes) {
        if (std::exchange(tile.zero, false)) {
            std::memset(tile.cells, 0, tile.bytes());
        }
        mark_written(section, row / kTileRows, 1, integers);
    }
    return {tile, row % kTileRows / 4 * 4 * math::kFaceSide + row / 2 % 2};
}

template <class Function>
Vector map_lanes(Vector vector, Function function) {
    for (uint32_t lane = 0; lane < device::kVectorLanes; ++lane) {
        vector.lanes[lane] = function(vector.lanes[lane], lane);
    }
    return vector;
}

/// Each cell of a 32-bit Dst is two of 16 bits, and a 16-bit access sees eight rows of upper halves
/// and then eight of lower ones. This gives the row of whole cells, and how far up the half lies.
std::pair<uint32_t, uint32_t> half_at(const Processor& cpu, uint32_t row) {
    return engine_of(cpu).dst_kind != DstKind::kFloat32
               ? std::pair(row, 16U)
               : std::pair(row / 16 * 8 + row % 8, row % 16 < 8 ? 16U : 0U);
}

uint32_t format_of(Processor& cpu, uint32_t format) {
    const DstKind kind = engine_of(cpu).dst_kind;
    const uint32_t own = kind == DstKind::kFloat32   ? kFloat32
                         : kind == DstKind::kFloat16 ? kFloat16
                                                     : kBfloat16;
    if (format == kThatOfDst || format == own) {
        return kThatOfDst;
    }
    const bool is_word = format == kFloat32 || format == kInt32 || format == kAlsoInt32 ||
                         format == kRawWord || format == kSwappedWord;
    const bool is_half = format == kBfloat16 || format == kUint16 || format >= kLowHalf;
    if (!(is_word && kind == DstKind::kFloat32) && !(is_half && kind != DstKind::kFloat16)) {
        cpu.fail("not-modelled",
                 "the vector unit takes a {}-bit Dst to be in format {}, which Sunfleck does not "
                 "model; 32-bit formats need fp32_dest_acc_en",
                 kind == DstKind::kFloat32 ? 32 : 16, format);
    }
    return format;
}

/// A float32 takes two rows of a 16-bit Dst: see half_at. The lower half then reads as a bfloat16,
/// whose exponent Dst keeps below its fraction.
void store_as_two_halves(Processor& cpu, LaneAccess access, const Vector& from) {
    access = {access.row / 8 * 16 + access.row % 8, kBfloat16, access.enabled};
    store_to_dst(cpu, access, from);
    access.row += 8;
    store_to_dst(cpu, access, map_lanes(from, [](uint32_t value, uint32_t /*lane*/) {
                     return (value & 0x8000) << 16 | (value & 0xFF) << 23 | (value & 0x7F00) << 8;
                 }));
}

}  // namespace

void load_from_dst(Processor& cpu, const LaneAccess& access, Vector& to) {
    const uint32_t format = format_of(cpu, access.format);
    const bool is_half = format == kBfloat16 || format == kUint16 || format >= kLowHalf;
    const auto half = half_at(cpu, access.row);
    const auto [tile, first] = lanes_at(cpu, is_half ? half.first : access.row, false);
    Vector cells{};
    math::load_lanes(tile, first, cells);
    if (format == kRawWord || format == kSwappedWord) {
        cpu.fail("not-modelled", "Sunfleck does not model SFPLOAD in format {}", format);
    }
    if (is_half) {
        cells = map_lanes(cells, [&](uint32_t cell, uint32_t lane) {
            const uint32_t bits = cell >> half.second & 0xFFFF;
            const uint32_t old = to.lanes[lane];
            return format == kBfloat16  ? bits << 16
                   : format == kUint16  ? bits
                   : format == kLowHalf ? (old & 0xFFFF'0000) | bits
                                        : (old & 0xFFFF) | bits << 16;
        });
    }
    math::copy_lanes(cells, access.enabled, to);
}

void store_to_dst(Processor& cpu, const LaneAccess& access, const Vector& from) {
    if (access.format == kFloat32 && engine_of(cpu).dst_kind == DstKind::kBfloat16) {
        return store_as_two_halves(cpu, access, from);
    }
    const uint32_t format = format_of(cpu, access.format);
    const bool is_half = format == kBfloat16 || format == kUint16 || format >= kLowHalf;
    const auto half = half_at(cpu, access.row);
    const auto [tile, first] =
        lanes_at(cpu, is_half ? half.first : access.row, true, format > kFloat32);
    if (!is_half && format != kRawWord) {
        // The card packs a 16-bit integer from a cell's upper half, where kSwappedWord puts it. Our
        // packer takes the lower half, so that format keeps the halves and kRawWord swaps them.
        math::store_lanes(from, access.enabled, format == kThatOfDst, tile, first);
        return;
    }
    Vector cells{};
    math::load_lanes(tile, first, cells);
    cells = map_lanes(cells, [&](uint32_t cell, uint32_t lane) {
        const bool is_denormal = format == kBfloat16 && (from.lanes[lane] & 0x7F80'0000) == 0;
        const uint32_t value = from.lanes[lane] & (is_denormal ? 0x8000'0000 : ~0U);
        const uint32_t bits =
            format == kUint16 || format == kLowHalf ? value & 0xFFFF : value >> 16;
        return is_half ? (cell & ~(0xFFFFU << half.second)) | bits << half.second
                       : std::rotl(value, 16);
    });
    math::store_lanes(cells, access.enabled, false, tile, first);
}

}  // namespace sunfleck::blackhole::compute
