#include "blackhole/observe/bounds.hpp"

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

constexpr std::array kAccessNames{"a load", "a store", "a write", "a read",
                                  "a read", "a read",  "a write"};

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

bool holds_page_at(const Processor& cpu, uint32_t id, uint32_t address) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    return std::ranges::any_of(std::array{&buffer.back, &buffer.front}, [&](const auto* end) {
        return end->holder == &cpu &&
               address - buffer.address_at(*end) < end->granted * buffer.page_bytes;
    });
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
    if (id < device::kBuffers) {
        cores_[cpu.tile()].located[kernel_of(cpu)] |= uint64_t{1} << id;
        walks_of(cpu).note_located(id);
    }
}

Walks& Bounds::walks_of(const Processor& cpu) {
    std::unique_ptr<Walks>& walks = cores_[cpu.tile()].walks[cpu.number()];
    return walks != nullptr ? *walks : *(walks = std::make_unique<Walks>());
}

[[gnu::always_inline]] inline void Bounds::walk(Processor& cpu, const Walks::Step& step) {
    Walks* const walks = cores_[cpu.tile()].walks[cpu.number()].get();
    if (walks == nullptr || !walks->goes_on(step)) {
        turn(cpu, step);
    }
}

[[gnu::noinline]] void Bounds::turn(Processor& cpu, Walks::Step step) {
    const Tensix& core = *tensix_[step.tile];
    const BufferLayout* buffer =
        buffer_at(core, step.address, 1, cores_[cpu.tile()].located[kernel_of(cpu)]);
    buffer = buffer != nullptr ? buffer : buffer_at(core, step.address, 1);
    Walks::Place place;
    if (buffer != nullptr) {
        place = {buffer->address, end_of(*buffer), buffer->page_bytes,
                 static_cast<uint8_t>(buffer->index),
                 step.tile == cpu.tile() && holds_page_at(cpu, buffer->index, step.address)};
    } else if (const Region* tensor = core.memories.l1_tensors.find(step.address)) {
        place = {tensor->address, tensor->end()};
    }
    if (const std::optional<Walks::Overrun> overrun = walks_of(cpu).turn(step, place)) {
        report_overrun(cpu, *overrun);
    }
}

void Bounds::report_overrun(Processor& cpu, const Walks::Overrun& overrun) const {
    const auto& [step, left] = overrun;
    const bool lands = step.kind == kReadingData || step.kind == kReadingZeros;
    const report::Rule rule =
        lands ? report::Rule("read-overruns-buffer") : report::Rule("outside-buffer");
    const uintptr_t site = step.site;
    if (left.buffer == Walks::kTensor) {
        cpu.report(rule, {.site = site}, "{} of {} bytes walks out of the sharded tensor at {:#x}",
                   kAccessNames[step.kind], step.bytes, left.first);
    } else {
        const BufferLayout layout{.index = left.buffer,
                                  .address = left.first,
                                  .page_bytes = left.end - left.first,
                                  .pages = 1};
        report_outside(cpu, rule, site, kAccessNames[step.kind], *tensix_[step.tile], layout,
                       step.address, step.bytes);
    }
}

void Bounds::finishing(Processor& cpu) {
    while (const std::optional<Walks::Overrun> overrun = walks_of(cpu).end_one()) {
        report_overrun(cpu, *overrun);
    }
}

void Bounds::forget_allowed(const Processor& cpu, uint32_t id) {
    const CircularBuffer& buffer = *cpu.tensix.find_buffer(id);
    for (Allowed& ranges : cores_[cpu.tile()].allowed[cpu.number()]) {
        for (Range& range : ranges) {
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
        follow(cpu,
               request.is_for_dram() || request.remote >= code_end_ ? kReadingData : kReadingZeros,
               request.local, request.bytes, 0);
    } else if (request.kind == Request::Kind::kWrite) {
        follow(cpu, kSending, request.local, request.bytes, 0);
    }
    if (request.target_kind == TileKind::kTensix &&
        request.remote + request.bytes > device::kFirmwareBytes) {
        TileId last = 0;
        request.for_each_target(cpu.tensix.map, [&](TileId target) {
            judge_far_end(cpu, request, target);
            last = target;
        });
        if (const Tensix& core = *tensix_[last];
            core.is_loaded() && request.remote >= std::max(code_end_, core.image().runtime_end)) {
            walk(cpu, {cpu.site(), request.remote, request.bytes, last,
                       request.kind == Request::Kind::kRead ? kFarSource : kFarTarget});
        }
    }
}

inline void Bounds::follow(Processor& cpu, Access access, uint32_t address, uint32_t bytes,
                           uintptr_t site) {
    if (address >= code_end_ && address >= cpu.tensix.image().runtime_end) {
        walk(cpu, {site != 0 ? site : cpu.site(), address, bytes, cpu.tile(), access});
    }
    Allowed& allowed = cores_[cpu.tile()].allowed[cpu.number()][access];
    if (!allowed[0].holds(address, bytes)) {
        const bool is_second = allowed[1].holds(address, bytes);
        const Range found = is_second ? allowed[1]
                            : allowed[2].holds(address, bytes)
                                ? allowed[2]
                                : judge(cpu, access, address, bytes, site);
        allowed = {found, allowed[0], is_second ? allowed[2] : allowed[1]};
    }
}

Bounds::Range Bounds::judge(Processor& cpu, Access access, uint32_t address, uint32_t bytes,
                            uintptr_t site) {
    const Tensix& core = cpu.tensix;
    if (address < std::max(code_end_, core.image().runtime_end)) {
        return judge_below_buffers(cpu, access, address, bytes, site);
    }
    const report::Rule rule = access >= kReadingData ? report::Rule("read-overruns-buffer")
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
    constexpr uint32_t kFewWords = 8;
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
        if (access <= kSending && list.first - address - 1 < kFewWords * 4 &&
            !cpu.tensix.image().placed_arguments) {
            cpu.report("no-such-argument", {.fix = "count arguments from 0", .site = site},
                       "{} reaches before the first runtime argument", kAccessNames[access]);
            return {};
        }
        if (address - list.first < kArgumentListBytes &&
            (nearest == nullptr || list.first > nearest->first)) {
            nearest = &list;
        }
    }
    if (nearest != nullptr && access <= kSending) {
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
    } else if (access == kReadingData) {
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
