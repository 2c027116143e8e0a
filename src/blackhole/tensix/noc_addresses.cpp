#include "blackhole/tensix/noc_addresses.hpp"

#include <cinttypes>

namespace sunfleck::blackhole {
namespace {

using namespace device;

constexpr uint64_t kOffsetMask = (uint64_t{1} << 36) - 1;
constexpr uint32_t kDispatcherMailboxBytes = 1 << 12;

unsigned field(uint64_t address, unsigned lowest_bit) { return address >> lowest_bit & 63; }

uint32_t remote_l1_address(Processor& cpu, uint64_t offset, uint32_t bytes) {
    if (cpu.tensix.memories.is_l1_pointer(offset)) {
        offset %= kL1Stride;
    }
    if (offset < kZerosAddress || offset + bytes > kL1Bytes) [[unlikely]] {
        cpu.fail("outside-l1",
                 "%u bytes at address 0x%" PRIx64
                 " of another core lie outside L1, where kernels may use 0x%x to 0x%x",
                 bytes, offset, kZerosAddress, kL1Bytes);
    }
    return offset;
}

[[noreturn, gnu::cold]] void fail_outside_tensor(Processor& cpu, unsigned bank, uint64_t offset,
                                                 uint32_t bytes, const PageOf* page) {
    const Allocator& tensors = cpu.tensix.memories.dram_tensors;
    const auto address = static_cast<uint32_t>(page != nullptr ? page->base : offset);
    const Region* tensor = tensors.find(address);
    if (const Region* freed = tensors.find_freed(address); tensor == nullptr && freed != nullptr) {
        cpu.fail("freed-tensor",
                 "the tensor at DRAM address 0x%x has been freed; keep its Tensor object alive for "
                 "as long as kernels use its address",
                 freed->address);
    }
    if (tensor != nullptr && page != nullptr) {
        cpu.fail(
            "outside-tensor",
            "page %u (%u bytes) lies outside the tensor at DRAM address 0x%x, which has %" PRIu64
            " pages of %u bytes; check the page number and the accessor's page size",
            page->page, bytes, tensor->address, tensor->pages, tensor->page_stride);
    }
    cpu.fail("outside-tensor",
             "%u bytes at address 0x%" PRIx64
             " of DRAM bank %u lie outside every tensor; check the address that the command "
             "carries, and the size",
             bytes, offset, bank);
}

void aim_at_bank(Processor& cpu, Request& request, unsigned x, unsigned y, uint64_t offset,
                 uint32_t bytes, const PageOf* page) {
    const unsigned bank = (x - dram_x(0)) * 4 + (y - dram_y(0, 0)) / 3;
    const Allocator& tensors = cpu.tensix.memories.dram_tensors;
    const Region* tensor = tensors.find(page != nullptr ? page->base : offset);
    if (tensor == nullptr || offset < tensor->address ||
        offset + bytes > tensor->end_in(bank, kDramBanks)) [[unlikely]] {
        fail_outside_tensor(cpu, bank, offset, bytes, page);
    }
    if (y != dram_y(bank, request.noc()) && request.kind != Request::Kind::kRead) [[unlikely]] {
        cpu.fail("wrong-noc",
                 "a write on NoC %u goes to a DRAM address that was not made for that NoC, and the "
                 "card would lose its bytes; pass the same noc to get_noc_addr and to the write",
                 request.noc());
    }
    request.target = Request::Target::kBank;
    request.index = bank;
    request.remote = offset;
    request.value = tensor->address;
}

}  // namespace

void aim(Processor& cpu, Request& request, uint64_t address, uint32_t bytes, const PageOf* page) {
    const unsigned x = field(address, 36);
    const unsigned y = field(address, 42);
    const uint64_t offset = address & kOffsetMask;
    if (address >> 48 != 0) [[unlikely]] {
        cpu.fail("bad-noc-address",
                 "0x%" PRIx64
                 " is not the address of one tile; a multicast address needs a "
                 "multicast call",
                 address);
    }
    if (x - dram_x(0) < 2 && y - dram_y(0, 0) < 12) {
        aim_at_bank(cpu, request, x, y, offset, bytes, page);
    } else if (const std::optional<unsigned> core = cpu.tensix.grid.core_at(x, y)) {
        request.target = Request::Target::kCore;
        request.index = *core;
        request.remote = remote_l1_address(cpu, offset, bytes);
    } else if (x == kDispatcherX && y == kDispatcherY && request.kind == Request::Kind::kWrite &&
               offset + bytes <= kDispatcherMailboxBytes) {
        request.target = Request::Target::kDispatcher;
        request.remote = offset;
    } else {
        cpu.fail(
            "bad-noc-address",
            "no core or DRAM bank is at NoC coordinates (%u, %u); cores are at x 1-7 and 10-14, "
            "y 2-11. Build the address with get_noc_addr or an accessor",
            x, y);
    }
}

void aim_at_rectangle(Processor& cpu, Request& request, uint64_t address, uint32_t bytes,
                      uint32_t receivers) {
    const Grid grid = cpu.tensix.grid;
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
                 "the multicast's corners (%u, %u) and (%u, %u) are not both cores; build the "
                 "address with get_noc_multicast_addr",
                 x0, y0, x1, y1);
    }
    if (x0 > x1 || y0 > y1) {
        cpu.fail("multicast-corners",
                 "the multicast's corners are in the wrong order for NoC %u: it starts at the %s",
                 request.noc(), request.noc() == 0 ? "top left" : "bottom right");
    }
    const CoreRange range{
        static_cast<uint8_t>(*first % grid.columns), static_cast<uint8_t>(*first / grid.columns),
        static_cast<uint8_t>(*last % grid.columns), static_cast<uint8_t>(*last / grid.columns)};
    const bool has_sender = range.holds(cpu.own_view.column, cpu.own_view.row);
    const bool loops_back = (request.flags & kLoopback) != 0;
    const unsigned reached = range.size() - (has_sender && !loops_back ? 1 : 0);
    if (receivers != reached || range.size() == (has_sender ? 1U : 0U)) {
        cpu.fail(
            "multicast-count",
            "num_dests is %u, but the multicast reaches %u cores (the sender %s), and the card "
            "would hang; it must be the true number, and reach another core",
            receivers, reached, has_sender && loops_back ? "included" : "does not count");
    }
    request.target = Request::Target::kRectangle;
    request.rectangle = range;
    request.remote = remote_l1_address(cpu, address & kOffsetMask, bytes);
}

}  // namespace sunfleck::blackhole
