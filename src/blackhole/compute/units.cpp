#include "blackhole/compute/units.hpp"

namespace sunfleck::blackhole::compute {

void report_beyond_grant(Processor& cpu, const PageAccess& access) {
    const CircularBuffer& buffer = access.buffer;
    const bool reads = &access.end == &buffer.front;
    const uint64_t page = (access.offset + access.bytes - 1) / buffer.page_bytes;
    if (access.end.page + page >= buffer.pages && !reads && buffer.page_bytes < buffer.tile_bytes &&
        access.bytes == buffer.tile_bytes && access.offset == 0 && !buffer.tile.is_whole()) {
        cpu.report(
            "pack-overruns-buffer", {},
            "{} writes a tile of {} bytes at the last pages of buffer {}, which have {} each",
            access.name, access.bytes, access.id, buffer.page_bytes);
        cpu.tensix.checked_address(cpu, buffer.address_at(access.end), access.bytes);
        return;
    }
    const char* const likely_cause =
        buffer.page_bytes < buffer.tile_bytes && access.bytes == buffer.tile_bytes
            ? ". Its pages are smaller than a tile of its format: is the format or page_bytes "
              "wrong?"
            : "";
    // Where only a tile's first cell is wanted, a kernel may have a buffer for little more.
    const bool is_part_of_a_tile =
        reads && access.offset == 0 && buffer.pages * buffer.page_bytes < buffer.tile_bytes;
    if (is_part_of_a_tile) {
        cpu.tensix.checked_address(cpu, buffer.address_at(access.end), access.bytes);
    } else if (access.end.page + page >= buffer.pages) {
        cpu.fail("buffer-end",
                 "{} reaches page {} after the {} pointer of buffer {}, which is past the "
                 "buffer's end: the pointer is at page {} of {}, of {} bytes each. Indices do not "
                 "wrap around: make the buffer a whole number of blocks of whole tiles{}",
                 access.name, page, reads ? "read" : "write", access.id, access.end.page,
                 buffer.pages, buffer.page_bytes, likely_cause);
    }
    if (buffer.is_on_tensor && (reads ? buffer.back : buffer.front).cpu == nullptr) {
        return;  // There is nobody to wait for.
    }
    cpu.report(reads ? report::Rule("index-beyond-wait") : report::Rule("pack-beyond-reserve"), {},
               "{} {} page {} of buffer {}, but has {} {}{}", access.name,
               reads ? "reads" : "writes", page, access.id, reads ? "waited for" : "reserved",
               access.end.granted, likely_cause);
}

void report_stale_format(Processor& cpu, const PageAccess& access, const char* unit,
                         math::Format configured, const char* fix) {
    cpu.report("stale-format", {.fix = fix},
               "{} takes buffer {} to be {}, the format that {} was last given, but it is {}",
               access.name, access.id, name_of(configured), unit, name_of(access.buffer.format));
    // In a wider format the access runs on beyond its pages, as on the card, but never beyond L1.
    const uint64_t more =
        math::tile_bytes(configured) -
        std::min(math::tile_bytes(configured), math::tile_bytes(access.buffer.format));
    cpu.tensix.checked_address(cpu, access.buffer.address_at(access.end) + access.offset,
                               access.bytes + more);
}

void fail_without_start_up(Processor& cpu, const char* name) {
    cpu.fail("missing-start-up",
             "{} comes before the compute units have any formats. Call compute_kernel_hw_startup "
             "once, before any other compute call",
             name);
}

void require_modelled_format(Processor& cpu, const char* name, uint32_t id) {
    if (!cpu.tensix.buffer(cpu, id).has_modelled_format) {
        cpu.fail("not-modelled",
                 "{}: Sunfleck's compute units do not model the format of buffer {}", name, id);
    }
}

uint64_t row_bytes(Processor& cpu, const char* name, math::Format format, uint32_t columns) {
    if (math::is_block_float(format)) {
        cpu.fail("block-float-rows",
                 "{}: {} exists only as tiles, so a buffer of rows needs another format", name,
                 name_of(format));
    }
    if (columns > device::kL1Bytes / math::tile_bytes(format)) {
        cpu.fail("buffer-end", "{}: rows that are {} tiles wide do not fit in L1", name, columns);
    }
    return uint64_t{columns} * math::kTileSide * math::element_bytes(format);
}

}  // namespace sunfleck::blackhole::compute
