// What the files of this folder share.
#pragma once

#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/compute/costs.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole::compute {

device::UnpackCalls unpack_calls();
device::MathCalls math_calls();
device::PackCalls pack_calls();
device::VectorCalls vector_calls();
void vector_init(const char* name);
void vector(const device::VectorRequest& request);
void set_vector_settings(uint32_t second, uint32_t third, uint32_t steps);
void vector_across(const device::VectorRequest& request, device::Across kind);
/// The section that math works on.
DstSection& held_section(Processor& cpu, const char* name);
/// The section that pack works on.
DstSection& awaited_section(Processor& cpu, const char* name);
void mark_written(DstSection& section, uint32_t first, uint32_t tiles, bool integers);

void print_tile(uint32_t buffer, uint32_t tile, device::TileRange range, uint32_t flags);
/// Prints a tile of Dst as 32 rows.
void print_dst_tile(Processor& cpu, math::DstTile tile, bool integers);

/// Format names are literals.
inline const char* name_of(math::Format format) { return math::format_name(format).data(); }

/// A call's use of a buffer: `bytes`, from `offset` bytes after the pointer of `end`.
struct PageAccess {
    const char* name;
    uint32_t id;
    const CircularBuffer& buffer;
    const CircularBuffer::End& end;
    uint64_t offset;
    uint64_t bytes;
};

[[gnu::cold]] void report_beyond_grant(Processor& cpu, const PageAccess& access);

/// Where those bytes are. Warns if they were not waited for or reserved, and fails if they lie past
/// the buffer's end.
inline std::byte* granted_bytes(Processor& cpu, const PageAccess& access) {
    const CircularBuffer& buffer = access.buffer;
    const uint64_t pages = std::min(access.end.granted, buffer.pages - access.end.page);
    if (access.offset + access.bytes > pages * buffer.page_bytes) [[unlikely]] {
        report_beyond_grant(cpu, access);
    }
    const uint32_t address = buffer.address_at(access.end) + access.offset;
    cpu.tell(&Observer::unit_touching, address, access.bytes);
    return cpu.tensix.l1(address);
}

/// For a unit that takes the tiles to be in the format `configured`, which is not their buffer's.
/// Call it after `granted_bytes`.
[[gnu::cold]] void report_stale_format(Processor& cpu, const PageAccess& access, const char* unit,
                                       math::Format configured, const char* fix);

[[noreturn, gnu::cold]] void fail_without_start_up(Processor& cpu, const char* name);

/// Fails unless Dst can hold that format.
inline void require_room_in_dst(Processor& cpu, const char* name, math::Format format) {
    if ((format == math::Format::kInt32 || format == math::Format::kUint32) &&
        !engine_of(cpu).config.dst_32bit) [[unlikely]] {
        cpu.fail("dst-width",
                 "{}: {} does not fit the 16-bit Dst registers. Set fp32_dest_acc_en in the "
                 "program's compute options",
                 name, name_of(format));
    }
}

/// Fails unless the compute units know the buffer's format.
void require_modelled_format(Processor& cpu, const char* name, uint32_t id);

/// The length of each of 32 rows that are `columns` tiles wide, or else `cpu` fails.
uint64_t row_bytes(Processor& cpu, const char* name, math::Format format, uint32_t columns);

}  // namespace sunfleck::blackhole::compute
