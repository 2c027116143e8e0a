#include "blackhole/chip/address_space.hpp"

namespace sunfleck::blackhole {

namespace {

constexpr uint32_t kPage = 4096;

}  // namespace

// A stack lies near the middle of its span. Were all at one address, they would crowd each other
// out of one set of the host's TLB, and a run would take several times as long.
uint32_t AddressSpace::stack_of(unsigned cpu) const {
    constexpr uint32_t kSpread = 512 << 10;
    static const auto page = static_cast<uint32_t>(os::page_bytes());
    return kFirstStack + cpu * kStackSpan + kSpread + (core_ * kRoles + cpu) * page % kSpread;
}

sim::Stack AddressSpace::make_stack(unsigned cpu) const {
    return {window_.map(stack_of(cpu), stack_of(cpu) + sim::Stack::kBytes), cpu};
}

void AddressSpace::make_room(unsigned cpu, const jit::MeteredLibrary& kernel) {
    const uint32_t first = kernel.data_start() / kPage * kPage;
    const uint32_t end = (kernel.data_end() + kPage - 1) / kPage * kPage;
    // Most kernels have the same few pages, and mapping 600 of them takes milliseconds.
    if (Data& data = data_[cpu]; data.first != first || data.end != end) {
        data = {};
        data = {first, end, window_.map(first, end)};
    }
}

void AddressSpace::add_part(uint32_t first, uint32_t end) {
    first = first / kPage * kPage;
    end = (end + kPage - 1) / kPage * kPage;
    if (!parts_.contains(end)) {
        parts_.emplace(end, Data{first, end, window_.map(first, end)});
    }
}

uint32_t AddressSpace::room_at(uint32_t address) const {
    uint32_t room = 0;
    const auto consider = [&](uint32_t first, uint32_t end) {
        room = address >= first && address < end ? end - address : room;
    };
    consider(device::kZerosAddress, first_part_end_);
    if (const auto part = parts_.upper_bound(address); part != parts_.end()) {
        consider(part->second.first, part->second.end);
    }
    for (unsigned cpu = 0; cpu < kRoles && room == 0; ++cpu) {
        consider(data_[cpu].first, data_[cpu].end);
        consider(stack_of(cpu), stack_of(cpu) + sim::Stack::kBytes);
    }
    return room;
}

const char* AddressSpace::explain(uint32_t address) {
    if (address - kFirstStack < kRoles * kStackSpan) {
        return "is just outside the stack: check the index of a local array";
    }
    if (address - kFirstHome < kRoles * kKernelSpan ||
        address - kFirstOverlay < kRoles * device::kOverlays * kOverlaySpan) {
        return "is just outside the kernel's globals: check the index of a global array";
    }
    // DRAM tensors begin there.
    constexpr uint32_t kNearL1 = 1 << 21;
    return address < kNearL1
               ? "is past the end of L1, which has 1,572,864 bytes"
               : "is not in L1: check the index. A DRAM address cannot be cast to a pointer, only "
                 "read over the NoC";
}

}  // namespace sunfleck::blackhole
