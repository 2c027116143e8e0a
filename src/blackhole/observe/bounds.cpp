#include "blackhole/observe/bounds.hpp"

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

constexpr std::array kAccessNames{"a load", "a store", "a write", "a read", "a read"};

uint32_t end_of(const BufferLayout& buffer) {
    return buffer.address + buffer.pages * buffer.page_bytes;
}
bool begins_in(const BufferLayout& buffer, uint32_t address) {
    return address >= buffer.address && address < end_of(buffer);
}
unsigned kernel_of(const Processor& cpu) { return std::min(cpu.number(), 2U); }

/// Of the buffers whose bits are in `among`: one that holds all the bytes, or else the first.
const BufferLayout* buffer_at(const Tensix& core, uint32_t address, uint32_t bytes,
                              uint64_t among = ~uint64_t{0}) {
    const BufferLayout* found = nullptr;
    for (const BufferLayout& buffer : core.image().buffers) {
        if ((among >> buffer.index & 1) != 0 && begins_in(buffer, address) &&
            (found == nullptr || address + bytes > end_of(*found))) {
            found = &buffer;
        }
    }
    return found;
}

/// The nearest of those that ends less than its own size before `address`, or begins within a page
/// after it.
const BufferLayout* buffer_near(const Tensix& core, uint32_t address, uint64_t among) {
    const BufferLayout* nearest = nullptr;
    uint32_t least = UINT32_MAX;
    for (const BufferLayout& buffer : core.image().buffers) {
        const bool is_after = address >= end_of(buffer);
        const uint32_t distance =
            is_after ? address - end_of(buffer) : buffer.address - address - 1;
        if ((among >> buffer.index & 1) != 0 && !buffer.is_on_tensor && distance < least &&
            distance < buffer.page_bytes * (is_after ? buffer.pages : 1)) {
            nearest = &buffer;
            least = distance;
        }
    }
    return nearest;
}

void report_outside(Processor& cpu, report::Rule rule, uintptr_t site, const char* what,
                    const Tensix& core, const BufferLayout& buffer, uint32_t address,
                    uint32_t bytes) {
    const bool is_before = address < buffer.address;
    const BufferLayout* const other =
        buffer_at(core, is_before ? address : std::max(address, end_of(buffer)), 1);
    const uint32_t distance =
        is_before ? buffer.address - address : address + bytes - end_of(buffer);
    const char* const side = is_before ? "before the start" : "past the end";
    const char* const whose = &core != &cpu.tensix ? "another core's " : "";
    if (other != nullptr) {
        cpu.report(rule, {.site = site},
                   "{} of {} bytes runs {} bytes {} of {}buffer {}, into buffer {}", what, bytes,
                   distance, side, whose, buffer.index, other->index);
    } else {
        cpu.report(rule, {.site = site}, "{} of {} bytes runs {} bytes {} of {}buffer {}", what,
                   bytes, distance, side, whose, buffer.index);
    }
}

/// Returns whether it begins in a sharded tensor.
bool judge_in_tensor(Processor& cpu, uintptr_t site, const char* what, uint32_t address,
                     uint32_t bytes) {
    const Region* const tensor = cpu.tensix.memories.l1_tensors.find(address);
    if (tensor != nullptr && address + bytes > tensor->end()) {
        cpu.report("outside-buffer", {.site = site},
                   "{} of {} bytes runs {} bytes past the end of the sharded tensor at {:#x}", what,
                   bytes, address + bytes - tensor->end(), tensor->address);
    }
    return tensor != nullptr;
}

void judge_code(Processor& cpu, uint32_t address, uint32_t bytes, uintptr_t site,
                uint32_t code_end) {
    using namespace device;
    if (address < code_end && address + bytes > kFirmwareBytes) {
        cpu.report("overwrites-code", {.site = site},
                   "{} bytes are written at L1 address {:#x}, and from {:#x} to {:#x} the card "
                   "keeps the kernels' code",
                   bytes, address, kFirmwareBytes, code_end);
    } else if (address < kZerosAddress + kZerosBytes) {
        cpu.report("overwrites-code", {.site = site},
                   "{} bytes are written at L1 address {:#x}, over the firmware's zeros", bytes,
                   address);
    }
}

}  // namespace

bool Bounds::explains(TileId core, uint32_t address) const {
    return core < cores_.size() &&
           buffer_at(*tensix_[core], address, 1, cores_[core].overrun) != nullptr;
}

void Bounds::loaded(std::span<Tensix* const> cores) {
    for (const Tensix* core : cores) {
        cores_[core->id] = {};
    }
}

void Bounds::dropping_buffers(Tensix& core) { cores_[core.id] = {}; }

void Bounds::located_buffer(Processor& cpu, uint32_t id) {
    CoreState& core = cores_[cpu.tile()];
    core.located[kernel_of(cpu)] |= id < device::kBuffers ? uint64_t{1} << id : 0;
    for (Trail& trail : core.trails[cpu.number()]) {
        trail.edge = 0;
    }
}

void Bounds::forget_allowed(const Processor& cpu, uint32_t id) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    for (Trail& trail : cores_[cpu.tile()].trails[cpu.number()]) {
        for (Range& range : trail.allowed) {
            range.end =
                range.first - buffer.address < buffer.pages * buffer.page_bytes ? 0 : range.end;
        }
    }
}

void Bounds::got_pages(Processor& cpu, uint32_t id, bool back, uint32_t /*pages*/) {
    BufferState& state = cores_[cpu.tile()].buffers[id];
    (back ? state.reserve : state.wait) = cpu.site();
    forget_allowed(cpu, id);
}

void Bounds::gave_pages(Processor& cpu, uint32_t id, bool back) {
    forget_allowed(cpu, id);
    if (BufferState& state = cores_[cpu.tile()].buffers[id]; back && state.early_read != 0) {
        cpu.report("beyond-reserve",
                   {.earlier_cpu = &cpu,
                    .earlier_site = state.early_reserve,
                    .site = std::exchange(state.early_read, 0)},
                   "a read fills a page of buffer {} that lies beyond the reserve", id);
    }
}

void Bounds::touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                      uintptr_t site) {
    follow(cpu, kind == jit::Probed::kStore ? kStore : kLoad, address, bytes, site);
}

void Bounds::issuing(Processor& cpu, Request& request) {
    if (request.kind == Request::Kind::kRead) {
        follow(cpu, request.is_for_dram() ? kReadingDram : kReadingL1, request.local, request.bytes,
               0);
    } else if (request.kind == Request::Kind::kWrite) {
        follow(cpu, kSending, request.local, request.bytes, 0);
    }
    if (request.target_kind == TileKind::kTensix &&
        request.remote + request.bytes > device::kFirmwareBytes) {
        request.for_each_target(cpu.tensix.map,
                                [&](TileId target) { judge_far_end(cpu, request, target); });
    }
}

inline void Bounds::follow(Processor& cpu, Access access, uint32_t address, uint32_t bytes,
                           uintptr_t site) {
    Trail& trail = cores_[cpu.tile()].trails[cpu.number()][access];
    const uintptr_t place = site != 0 ? site : cpu.site();
    if (address == trail.edge && place == trail.site) [[unlikely]] {
        if (const BufferLayout* left = buffer_at(cpu.tensix, address - 1, 2);
            left != nullptr && end_of(*left) == address) {
            report_outside(cpu,
                           access >= kReadingDram ? report::Rule("read-overruns-buffer")
                                                  : report::Rule("outside-buffer"),
                           site, kAccessNames[access], cpu.tensix, *left, address, bytes);
        }
    }
    auto& allowed = trail.allowed;
    if (!allowed[0].holds(address, bytes)) {
        const bool is_second = allowed[1].holds(address, bytes);
        const Range found = is_second ? allowed[1]
                            : allowed[2].holds(address, bytes)
                                ? allowed[2]
                                : judge(cpu, access, address, bytes, site);
        allowed = {found, allowed[0], is_second ? allowed[2] : allowed[1]};
    }
    trail.edge = address + bytes == allowed[0].end ? allowed[0].end : 0;
    trail.site = place;
}

Bounds::Range Bounds::judge(Processor& cpu, Access access, uint32_t address, uint32_t bytes,
                            uintptr_t site) {
    const Tensix& core = cpu.tensix;
    if (address < std::max(code_end_, core.image().runtime_end)) {
        return judge_below_buffers(cpu, access, address, bytes, site);
    }
    const report::Rule rule = access >= kReadingDram ? report::Rule("read-overruns-buffer")
                                                     : report::Rule("outside-buffer");
    const uint64_t located = cores_[core.id].located[kernel_of(cpu)];
    const BufferLayout* const any = buffer_at(core, address, bytes);
    const BufferLayout* const own = buffer_at(core, address, bytes, located);
    if (any != nullptr && address + bytes > end_of(*any)) {
        report_outside(cpu, rule, site, kAccessNames[access], core, own != nullptr ? *own : *any,
                       address, bytes);
    } else if (own != nullptr) {
        return judge_pages(cpu, access, own->index, address, bytes, site);
    } else if (judge_in_tensor(cpu, site, kAccessNames[access], address, bytes)) {
        const Region& tensor = *core.memories.l1_tensors.find(address);
        return {tensor.address, tensor.end()};
    } else if (const auto [first, end] = core.image().runtime_tail;
               address >= first && address < end) {
        return {first, end};
    } else if (const BufferLayout* near = buffer_near(core, address, located);
               near != nullptr &&
               (any != nullptr ? !any->is_on_tensor : core.memories.knows_tensors)) {
        report_outside(cpu, rule, site, kAccessNames[access], core, *near, address, bytes);
    }
    return {};
}

Bounds::Range Bounds::judge_below_buffers(Processor& cpu, Access access, uint32_t address,
                                          uint32_t bytes, uintptr_t site) const {
    using namespace device;
    if (address >= kSemaphoreAddress && address < kArgumentsAddress) {
        return {kSemaphoreAddress, kArgumentsAddress};
    }
    if (address >= code_end_) {
        return {code_end_, cpu.tensix.image().runtime_end};
    }
    // ttnn puts the lists among the code, and some kernels count in them.
    const PlacedArguments& lists = cpu.arguments();
    const std::array<Range, 2> ranges{
        {{lists.address, lists.address + 4 * lists.count},
         {lists.common_address, lists.common_address + 4 * lists.common_count}}};
    const Range* nearest = nullptr;
    for (const Range& list : ranges) {
        if (list.holds(address, bytes)) {
            return list;
        }
        if (address - list.first < kArgumentListBytes &&
            (nearest == nullptr || list.first > nearest->first)) {
            nearest = &list;
        }
    }
    if (nearest != nullptr && access <= kStore) {
        cpu.report(
            "no-such-argument",
            {.fix = "stay within the list, or give every core all the words that the kernel reads",
             .site = site},
            "{} reaches runtime argument {} through a pointer, but this core's list has {}",
            kAccessNames[access], (address + bytes - 1 - nearest->first) / 4,
            (nearest->end - nearest->first) / 4);
    } else if (access != kLoad && access != kSending) {
        judge_code(cpu, address, bytes, site, code_end_);
    }
    return {};
}

// A kernel that holds no pages of a buffer uses it as scratch, and one that holds some keeps to
// those.
Bounds::Range Bounds::judge_pages(Processor& cpu, Access access, uint32_t id, uint32_t address,
                                  uint32_t bytes, uintptr_t site) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    CoreState& core = cores_[cpu.tile()];
    BufferState& state = core.buffers[id];
    const uint32_t size = buffer.pages * buffer.page_bytes;
    const auto held = [&](const CircularBuffer::End& end) {
        return end.holder == &cpu ? end.granted * buffer.page_bytes : 0;
    };
    const uint32_t reserved = held(buffer.back);
    const uint32_t awaited = held(buffer.front);
    const bool writes = access != kLoad && access != kSending;
    const Range whole{buffer.address, buffer.address + size};
    if ((writes ? reserved : awaited) % size == 0 || buffer.is_on_tensor) {
        return whole;
    }
    for (const auto& [end, length] :
         {std::pair(&buffer.back, reserved), std::pair(&buffer.front, awaited)}) {
        const uint32_t first = buffer.address_at(*end);
        for (const Range& part : {Range{first, std::min(first + length, whole.end)},
                                  Range{whole.first, std::max(first + length, whole.end) - size}}) {
            if (part.holds(address, bytes)) {
                return part;
            }
        }
    }
    const uint32_t page = (address + bytes - 1 - buffer.address) / buffer.page_bytes;
    if (!writes) {
        core.overrun |= uint64_t{1} << id;
        cpu.report(
            "index-beyond-wait", {.earlier_cpu = &cpu, .earlier_site = state.wait, .site = site},
            "{} takes from page {} of buffer {}, but the kernel has waited for {} from page {} on",
            kAccessNames[access], page, id, buffer.front.granted, buffer.front.page);
    } else if (page < buffer.back.count) {
        core.overrun |= uint64_t{1} << id;
        cpu.report("beyond-reserve",
                   {.earlier_cpu = &cpu, .earlier_site = state.reserve, .site = site},
                   "{} fills page {} of buffer {}, which lies beyond the reserve of {} from page "
                   "{} on, and may still be in the consumer's hands",
                   kAccessNames[access], page, id, buffer.back.granted, buffer.back.page);
    } else if (access == kReadingDram) {
        state.early_read = cpu.site();
        state.early_reserve = state.reserve;
    }
    return {};
}

void Bounds::judge_far_end(Processor& cpu, const Request& request, TileId target) const {
    const Tensix& core = *tensix_[target];
    const bool reads = request.kind == Request::Kind::kRead;
    const char* const what = reads ? "a read" : "a write";
    if (request.remote < code_end_ && !reads) {
        judge_code(cpu, request.remote, request.bytes, 0, code_end_);
    }
    if (!core.is_loaded() || request.remote < std::max(code_end_, core.image().runtime_end)) {
        return;
    }
    const BufferLayout* buffer = buffer_at(core, request.remote, request.bytes);
    if (const auto [first, end] = core.image().runtime_tail;
        buffer == nullptr && core.memories.knows_tensors &&
        (request.remote < first || request.remote >= end) && core.card == cpu.tensix.card &&
        !judge_in_tensor(cpu, 0, what, request.remote, request.bytes)) {
        buffer = buffer_near(core, request.remote, ~uint64_t{0});
    }
    if (buffer != nullptr &&
        (request.remote < buffer->address || request.remote + request.bytes > end_of(*buffer))) {
        report_outside(cpu, "outside-buffer", 0, what, core, *buffer, request.remote,
                       request.bytes);
    }
}

}  // namespace sunfleck::blackhole
