#include "blackhole/observe/bounds.hpp"

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

/// ttnn puts them among the code, and some kernels count in them.
bool is_in_own_arguments(const Processor& cpu, uint32_t address) {
    const auto& placed = cpu.tensix.image().placed_arguments;
    const PlacedArguments own =
        placed ? (*placed)[static_cast<unsigned>(cpu.role)] : PlacedArguments{};
    return address - own.address < own.count * sizeof(uint32_t);
}

}  // namespace

void Bounds::check_code(Processor& cpu, uint32_t address, uint32_t bytes, uintptr_t site) const {
    if (address < code_end_ && address + bytes > device::kFirmwareBytes) [[unlikely]] {
        cpu.report("overwrites-code", {.site = site},
                   "{} bytes are written at L1 address {:#x}, and from {:#x} to {:#x} the card "
                   "keeps the kernels' code",
                   bytes, address, device::kFirmwareBytes, code_end_);
    }
}

void Bounds::touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                      uintptr_t site) {
    if (kind == jit::Probed::kStore && !is_in_own_arguments(cpu, address)) {
        check_code(cpu, address, bytes, site);
    }
}

void Bounds::issuing(Processor& cpu, Request& request) {
    if (request.kind != Request::Kind::kRead) {
        if (request.target_kind == TileKind::kTensix) {
            check_code(cpu, request.remote, request.bytes, 0);
        }
        return;
    }
    check_code(cpu, request.local, request.bytes, 0);
    for (const BufferLayout& buffer : cpu.tensix.image().buffers) {
        if (const uint32_t end = buffer.address + buffer.pages * buffer.page_bytes;
            request.local >= buffer.address && request.local < end &&
            request.local + request.bytes > end) {
            cpu.report("read-overruns-buffer", {},
                       "a read of {} bytes runs {} bytes past the end of buffer {}", request.bytes,
                       request.local + request.bytes - end, buffer.index);
        }
    }
}

}  // namespace sunfleck::blackhole
