#include "blackhole/tensix/noc_addresses.hpp"

namespace sunfleck::blackhole {
namespace {

using namespace device;

constexpr uint64_t kOffsetMask = (uint64_t{1} << 36) - 1;

unsigned field(uint64_t address, unsigned lowest_bit) { return address >> lowest_bit & 63; }

bool is_bank(unsigned x, unsigned y) { return x - dram_x(0) < 2 && y - dram_y(0, 0) < 12; }
unsigned bank_at(unsigned x, unsigned y) { return (x - dram_x(0)) * 4 + (y - dram_y(0, 0)) / 3; }

uint32_t remote_l1_address(Processor& cpu, uint64_t offset, uint32_t bytes) {
    if (offset < kZerosAddress || offset + bytes > kL1Bytes) [[unlikely]] {
        cpu.fail("outside-l1",
                 "{} bytes at address {:#x} of another core lie outside L1, where kernels may use "
                 "{:#x} to {:#x}",
                 bytes, offset, kZerosAddress, kL1Bytes);
    }
    return offset;
}

void set_target(Processor& cpu, Request& request, TileKind kind, unsigned index, uint32_t remote) {
    request.target = cpu.tensix.map.tile(kind, index);
    request.target_kind = kind;
    request.remote = remote;
}

[[gnu::cold]] void report_outside_tensor(Processor& cpu, unsigned bank, uint64_t offset,
                                         uint32_t bytes, const PageOf* page) {
    const Allocator& tensors = cpu.tensix.memories.dram_tensors;
    const auto address = static_cast<uint32_t>(page != nullptr ? page->base : offset);
    const Region* tensor = tensors.find(address);
    if (const Region* freed = tensors.find_freed(address); tensor == nullptr && freed != nullptr) {
        cpu.report(
            "freed-tensor", {},
            "the tensor at DRAM address {:#x} has been freed; keep its Tensor object alive for "
            "as long as kernels use its address",
            freed->address);
    } else if (tensor != nullptr && page != nullptr) {
        cpu.report("outside-tensor", {},
                   "page {} ({} bytes) lies outside the tensor at DRAM address {:#x}, which has {} "
                   "pages of {} bytes; check the page number and the accessor's page size",
                   page->page, bytes, tensor->address, tensor->pages, tensor->page_stride);
    } else {
        const bool may_be_joined =
            cpu.tensix.cards.size() > 1 && address < Memories::kFirstDramAddress;
        cpu.report(
            "outside-tensor",
            {.fix = may_be_joined ? "over islands, tensor.address is only for km::Tensor; an "
                                    "accessor needs tensor.parts[island].address"
                                  : ""},
            "{} bytes at address {:#x} of DRAM bank {} lie outside every tensor; check the address "
            "that the command carries, and the size",
            bytes, offset, bank);
    }
    if (offset + bytes > Memories::kBankBytes) {
        cpu.fail("outside-tensor", "{} bytes at address {:#x} lie beyond the end of DRAM bank {}",
                 bytes, offset, bank);
    }
}

/// What keeps DRAM accesses in order takes a stretch of addresses for a tensor.
uint32_t stretch_of(uint64_t offset, uint32_t bytes) {
    constexpr unsigned kBits = 18;
    return offset >> kBits == (offset + bytes - 1) >> kBits ? (offset >> kBits) + 1
                                                            : Request::kAnyTensor;
}

void aim_at_bank(Processor& cpu, Request& request, unsigned x, unsigned y, uint64_t offset,
                 uint32_t bytes, const PageOf* page) {
    const unsigned bank = bank_at(x, y);
    const Allocator& tensors = cpu.tensix.memories.dram_tensors;
    const Region* tensor = tensors.find(page != nullptr ? page->base : offset);
    if (!cpu.tensix.memories.knows_tensors && offset + bytes <= Memories::kBankBytes) {
        request.tensor = stretch_of(offset, bytes);
    } else if (tensor == nullptr || offset < tensor->address ||
               offset + bytes > tensor->end_in(bank, kDramBanks)) [[unlikely]] {
        report_outside_tensor(cpu, bank, offset, bytes, page);
        request.tensor = Request::kAnyTensor;
    } else {
        request.tensor = tensor->address;
    }
    if (y != dram_y(bank, request.noc()) && request.kind != Request::Kind::kRead) [[unlikely]] {
        cpu.report(
            "wrong-noc", {},
            "a write on NoC {} goes to a DRAM address that was not made for that NoC, and the "
            "card would lose its bytes; pass the same noc to get_noc_addr and to the write",
            request.noc());
    }
    set_target(cpu, request, TileKind::kDram, bank, offset);
}

/// The tiles that are neither cores nor banks. False if none answers to this request.
bool aim_at_other(Processor& cpu, Request& request, unsigned x, unsigned y, uint64_t offset,
                  uint32_t bytes) {
    const CardMap& map = cpu.tensix.map;
    if (const unsigned cluster = y - x280_y(0);
        x == kX280X && cluster < map.tiles(TileKind::kX280)) {
        set_target(cpu, request, TileKind::kX280, cluster, offset);
        return request.kind == Request::Kind::kWrite && offset + bytes <= kX280MailboxBytes;
    }
    const unsigned tile = x - ethernet_x(0);
    if (y != kEthernetY || tile >= map.tiles(TileKind::kEthernet)) {
        return false;
    }
    if (offset + bytes > kEthernetL1Bytes) {
        cpu.fail(
            "outside-l1",
            "{} bytes at address {:#x} lie outside the L1 of an Ethernet tile, which ends at {:#x}",
            bytes, offset, kEthernetL1Bytes);
    }
    set_target(cpu, request, TileKind::kEthernet, tile, offset);
    return true;
}

/// Only km:: makes such an address, from its own tables. So only a page number can be wrong.
[[gnu::noinline]] void aim_far(Processor& cpu, Request& request, uint64_t address, uint32_t bytes) {
    const unsigned number = (address >> kFarCardShift & 7) - 1;
    const unsigned x = field(address, 36);
    const unsigned y = field(address, 42);
    const uint64_t offset = address & kOffsetMask;
    const auto& [map, memories] = cpu.tensix.cards[number];
    const std::optional<unsigned> core = map.grid.core_at(x, y);
    unsigned index = y - x280_y(0);
    request.target_kind = TileKind::kX280;
    if (core) {
        index = *core;
        request.target_kind = TileKind::kTensix;
        remote_l1_address(cpu, offset, bytes);
    } else if (is_bank(x, y)) {
        index = bank_at(x, y);
        request.target_kind = TileKind::kDram;
        const Region* tensor = memories->dram_tensors.find(offset);
        if (tensor == nullptr || offset + bytes > tensor->end_in(index, kDramBanks)) {
            cpu.fail(
                "outside-tensor",
                "{} bytes at address {:#x} of DRAM bank {} of island {} lie outside every tensor",
                bytes, offset, index, number);
        }
        request.tensor = tensor->address;
    } else if (x != kX280X || index >= map.tiles(TileKind::kX280)) {
        cpu.fail("bad-noc-address", "{:#x} is not the address of a tile", address);
    }
    request.target = map.tile(request.target_kind, index);
    request.remote = offset;
    request.crossing =
        (address & kRelayed) != 0 ? Request::Crossing::kRelayed : Request::Crossing::kThereAndBack;
}

bool names_another_card(const Processor& cpu, uint64_t address) {
    const unsigned number = (address >> kFarCardShift & 7) - 1;
    return number < cpu.tensix.cards.size() && number != cpu.tensix.card &&
           (address >> 48 & 0xFFF) == 0;
}

}  // namespace

void aim(Processor& cpu, Request& request, uint64_t address, uint32_t bytes, const PageOf* page) {
    const unsigned x = field(address, 36);
    const unsigned y = field(address, 42);
    const uint64_t offset = address & kOffsetMask;
    if (address >> 48 != 0) [[unlikely]] {
        if (names_another_card(cpu, address)) {
            request.flags ^= cpu.other_noc;
            return aim_far(cpu, request, address, bytes);
        }
        cpu.fail("bad-noc-address",
                 "{:#x} is not the address of one tile; a multicast address needs a "
                 "multicast call",
                 address);
    }
    if (is_bank(x, y)) {
        aim_at_bank(cpu, request, x, y, offset, bytes, page);
    } else if (const std::optional<unsigned> core = cpu.tensix.map.grid.core_at(x, y)) {
        set_target(cpu, request, TileKind::kTensix, *core, remote_l1_address(cpu, offset, bytes));
    } else if (!aim_at_other(cpu, request, x, y, offset, bytes)) {
        cpu.fail(
            "bad-noc-address",
            "no core or DRAM bank is at NoC coordinates ({}, {}); cores are at x 1-7 and 10-14, "
            "y 2-11. Build the address with get_noc_addr or an accessor",
            x, y);
    }
    request.flags ^= cpu.other_noc;
}

void aim_at_rectangle(Processor& cpu, Request& request, uint64_t address, uint32_t bytes,
                      uint32_t receivers) {
    const Grid grid = cpu.tensix.map.grid;
    unsigned x0 = field(address, 48), y0 = field(address, 54);
    unsigned x1 = field(address, 36), y1 = field(address, 42);
    if (request.noc() == 1) {
        std::swap(x0, x1);
        std::swap(y0, y1);
    }
    const std::optional<unsigned> first = grid.core_at(x0, y0);
    const std::optional<unsigned> last = grid.core_at(x1, y1);
    if (!first || !last) {
        cpu.fail("bad-noc-address",
                 "the multicast's corners ({}, {}) and ({}, {}) are not both cores; build the "
                 "address with get_noc_multicast_addr",
                 x0, y0, x1, y1);
    }
    if (x0 > x1 || y0 > y1) {
        cpu.fail("multicast-corners",
                 "the multicast's corners are in the wrong order for NoC {}: it starts at the {}",
                 request.noc(), request.noc() == 0 ? "top left" : "bottom right");
    }
    const CoreRange range{
        static_cast<uint8_t>(*first % grid.columns), static_cast<uint8_t>(*first / grid.columns),
        static_cast<uint8_t>(*last % grid.columns), static_cast<uint8_t>(*last / grid.columns)};
    const unsigned sender_index = cpu.tensix.map.index_of(TileKind::kTensix, cpu.tile());
    const bool has_sender = range.holds(sender_index % grid.columns, sender_index / grid.columns);
    const bool loops_back = (request.flags & kLoopback) != 0;
    const unsigned reached = range.size() - (has_sender && !loops_back ? 1 : 0);
    const bool reaches_another = range.size() != (has_sender ? 1U : 0U);
    if (receivers != reached || !reaches_another) {
        constexpr const char* kMessage =
            "num_dests is {}, but the multicast reaches {} cores (the sender {}), and the card "
            "would hang; it must be the true number, and reach another core";
        const char* sender = has_sender && loops_back ? "included" : "does not count";
        if (!reaches_another) {
            cpu.fail("multicast-count", kMessage, receivers, reached, sender);
        }
        cpu.report("multicast-count", {}, kMessage, receivers, reached, sender);
    }
    request.flags ^= cpu.other_noc;
    request.is_multicast = true;
    request.rectangle = range;
    request.remote = remote_l1_address(cpu, address & kOffsetMask, bytes);
}

}  // namespace sunfleck::blackhole
