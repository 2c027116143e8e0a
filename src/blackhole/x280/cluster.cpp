#include "blackhole/x280/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "blackhole/chip/cpu_calls.hpp"

namespace sunfleck::blackhole {
namespace {

using jit::Probed;

constexpr uint32_t kFirstView = jit::kPassAddress + jit::kPassBytes;
constexpr uint32_t kHoleBytes = 1 << 20;
constexpr uint32_t kViewsEnd = kFirstView + Cluster::kMostRegionBytes + 64 * kHoleBytes;
constexpr size_t kThreadStackBytes = 32 << 10;

}  // namespace

X280Cpu::X280Cpu(Cluster& owner, const Home& home, const char* title, unsigned number)
    : KernelCpu(home, std::array{"x280 0", "x280 1", "x280 2", "x280 3"}[number], title, number),
      cluster(owner) {}

bool X280Cpu::run(bool (* /*main*/)()) {
    cluster.serve(*this);
    return true;
}

// Line by line, since a later line may evict an earlier one.
void X280Cpu::copy_from(void* to, uint64_t pointer, size_t bytes) {
    for (size_t done = 0, piece = 0; done < bytes; done += piece) {
        piece = std::min<size_t>(bytes - done,
                                 Cache::kLineBytes - (pointer + done) % Cache::kLineBytes);
        const char* const source = bytes_at(pointer + done, piece);
        cluster.touch(*this, pointer + done, piece, Probed::kLoad, site());
        std::memcpy(static_cast<char*>(to) + done, source, piece);
    }
}

void X280Cpu::copy_to(uint64_t pointer, const void* from, size_t bytes) {
    for (size_t done = 0, piece = 0; done < bytes; done += piece) {
        piece = std::min<size_t>(bytes - done,
                                 Cache::kLineBytes - (pointer + done) % Cache::kLineBytes);
        char* const target = bytes_at(pointer + done, piece);
        cluster.touch(*this, pointer + done, piece, Probed::kStore, site());
        std::memcpy(target, static_cast<const char*>(from) + done, piece);
    }
}

Cluster::Cluster(Setup setup)
    : name(std::move(setup.name)),
      tile(setup.tile),
      bank(setup.bank),
      bank_memory(setup.bank_memory),
      clock(setup.clock),
      addresses_(setup.tile, 2 * kArguments),
      regions_(std::move(setup.regions)),
      cache_(window(), bank_memory,
             setup.is_checked ? nullptr : reinterpret_cast<uint8_t*>(window() + jit::kPassAddress)),
      code_{std::make_shared<const jit::MeteredLibrary>(setup.binary, AddressSpace::home_of(0),
                                                        meter_hooks(), setup.imports),
            setup.binary} {
    window_ = &addresses_.window();
    *library().library().symbol<jit::ProbeHook>("sunfleck_probe") = &probe;
    addresses_.make_room(0, library());
    addresses_.add_part(jit::kPassAddress, kFirstView);
    uint32_t next = kFirstView + kHoleBytes;
    for (Region& region : regions_) {
        region.view = next;
        addresses_.add_part(next, next + region.bytes);
        next += (region.bytes / kHoleBytes + 2) * kHoleBytes;
    }
    const KernelCpu::Home home{
        *this, tile, TileKind::kX280, addresses_, output_, setup.severities, setup.settings};
    for (unsigned number = 0; number < kCores; ++number) {
        cpus_.emplace_back(*this, home, name.c_str(), number);
    }
}

void Cluster::start(Cycles time, const Observers& observers) {
    for (X280Cpu& core : cpus_) {
        core.load(code_, {time, observers, nullptr});
    }
}

void Cluster::run(Cycles round_end, Cycles quiet_end) {
    round_end_ = round_end;
    run_until(quiet_end);
}

void Cluster::unload() {
    halt();
    std::ranges::for_each(cpus_, &X280Cpu::unload);
}

void Cluster::probe(uintptr_t address, uint64_t bytes, Probed marked, uintptr_t return_address) {
    auto& caller = static_cast<X280Cpu&>(KernelCpu::running());
    Cluster& self = caller.cluster;
    const uintptr_t site = return_address - 1;
    const auto kind = static_cast<Probed>(static_cast<unsigned>(marked) %
                                          static_cast<unsigned>(Probed::kOfACopy));
    // A global that the code names has been paid for already.
    if (const std::optional<uint32_t> global = self.library().address_at(address)) {
        return self.touch(caller, *global, bytes, kind, site);
    }
    const auto pointer = static_cast<uint32_t>(address);
    if (pointer - kFirstView >= kViewsEnd - kFirstView) {
        caller.now += self.clock(x280_costs::kLocalWord);
        self.check_stack(caller, site);
    } else if (const uint64_t alignment = bytes == 8 && kind == marked ? 8 : 4;
               bytes >= 4 && pointer % alignment != 0 && (kind == marked || bytes <= 8)) {
        caller.report("thread-misaligned", {.site = site},
                      "{} bytes of a region are accessed at once, {} bytes past a multiple of {}",
                      bytes, pointer % alignment, alignment);
    }
    self.touch(caller, pointer, bytes, kind, site);
}

void Cluster::check_stack(X280Cpu& caller, uintptr_t site) {
    // The host's own frames lie on it too.
    constexpr size_t kOfTheHost = 4 << 10;
    const size_t used =
        caller.stack().top() - static_cast<const std::byte*>(__builtin_frame_address(0));
    if (used > kThreadStackBytes + kOfTheHost) [[unlikely]] {
        caller.report("private-memory", {.fix = "keep large arrays in a region", .site = site},
                      "a stack of about {} KiB is in use, and an X280 core has 32", used >> 10);
    }
}

void Cluster::touch(X280Cpu& caller, uint32_t pointer, size_t bytes, Probed kind, uintptr_t site) {
    const auto region = std::ranges::find_if(regions_, [&](const Region& each) {
        return pointer - (each.view - kHoleBytes / 2) < each.bytes + kHoleBytes;
    });
    if (region == regions_.end()) {
        return caller.tell(&Observer::thread_touching, tile, pointer, bytes, kind, site);
    }
    const int64_t offset = int64_t{pointer} - region->view;
    if (offset < 0 || offset + bytes > region->bytes) {
        caller.fail("outside-region", "{} bytes at offset {} lie outside region '{}', which has {}",
                    bytes, offset, region->name, region->bytes);
    }
    constexpr uint32_t kLine = Cache::kLineBytes;
    static const auto kFill =
        static_cast<Cycles>(x280_costs::kLineFillNanoseconds * costs::kCyclesPerMicrosecond / 1000);
    for (uint32_t line = offset / kLine * kLine; line < offset + bytes; line += kLine) {
        if (cache_.use(caller.number(), region->view + line, region->address + line,
                       kind >= Probed::kStore, line + kLine <= region->bytes)) {
            caller.now += kFill;
        }
    }
    caller.tell(&Observer::thread_touching, bank, region->address + offset, bytes, kind, site);
}

void Cluster::flush(X280Cpu& caller, const Region& region, uint64_t offset, uint64_t bytes) {
    constexpr uint32_t kLine = Cache::kLineBytes;
    if (offset >= region.bytes || bytes == 0) {
        return;
    }
    const uint32_t first = offset / kLine;
    const uint32_t end = (offset + std::min(bytes, region.bytes - offset) + kLine - 1) / kLine;
    for (uint32_t line = first; line < end; ++line) {
        cache_.flush(region.address + line * kLine);
    }
    caller.tell(&Observer::flushed, bank, region.address + first * kLine, (end - first) * kLine);
    caller.spend(clock(x280_costs::kLineFlush * (end - first)));
}

void Cluster::flush_all(X280Cpu& caller) {
    cache_.flush_all();
    for (const Region& region : regions_) {
        caller.tell(&Observer::flushed, bank, region.address, region.bytes);
    }
}

const char* Cluster::explain_access(uintptr_t address) const {
    const auto pointer = static_cast<uint32_t>(address);
    return pointer >= kViewsEnd || pointer - AddressSpace::home_of(0) < AddressSpace::kKernelSpan
               ? AddressSpace::explain(pointer)
               : "is in no region, global or stack. A thread reaches DRAM only through kmx_region, "
                 "and no core's L1";
}

}  // namespace sunfleck::blackhole
