#include "blackhole/chip/address_space.hpp"

#include <pthread.h>

#include <new>
#include <stdexcept>

namespace sunfleck::blackhole {
namespace {

using device::kL1Bytes;
using device::kL1Stride;

/// Linux maps nothing below this.
constexpr uint32_t kLowestAddress = 1 << 16;

std::mutex& process_turn() {
    static std::mutex turn;
    // The thread that held it does not exist in a forked child.
    [[maybe_unused]] static const int fork_safe =
        pthread_atfork(nullptr, nullptr, [] { new (&turn) std::mutex; });
    return turn;
}

}  // namespace

AddressSpace::AddressSpace(unsigned cores)
    : low_(os::Mapping::below_2gib(size_t{cores} * kL1Stride, kL1Stride)) {
    if (!low_) {
        throw std::runtime_error(
            "no room for another card: each open Session needs 240 MiB of addresses below 2 GiB. "
            "Close a Session first, or use another process");
    }
    for (unsigned core = 0; core < cores; ++core) {
        constexpr size_t kSkew = 11 * 4096;
        if (!views_.emplace_back(low_.alias(size_t{core} * kL1Stride, kL1Bytes + kSkew, 0))) {
            throw std::runtime_error("cannot map the cores' L1 (is vm.max_map_count too low?)");
        }
        low_.forbid(size_t{core} * kL1Stride + kL1Bytes, kL1Stride - kL1Bytes);
    }
}

AddressSpace::Turn::Turn() : lock_(process_turn()) {}

AddressSpace::Window::Window(const AddressSpace& space, unsigned core)
    : space_(space), base_(space.base() + core * kL1Stride) {}

bool AddressSpace::Window::borrowing_helps(uintptr_t pointer) const {
    return !borrowed_ && pointer >= kLowestAddress && pointer < kL1Bytes;
}

bool AddressSpace::Window::borrow_lowest_addresses() {
    borrowed_ = space_.low_.alias(base_ - space_.base() + kLowestAddress, kL1Bytes - kLowestAddress,
                                  kLowestAddress);
    return static_cast<bool>(borrowed_);
}

const char* AddressSpace::Window::explain(uintptr_t pointer) const {
    if (pointer < kL1Bytes) {
        return "is in L1, but this process cannot map it there; use km::l1(address), not a cast";
    }
    return pointer < kL1Stride || space_.holds(pointer)
               ? "is past the end of L1, which has 1,572,864 bytes"
               : "is not in L1; a DRAM address cannot be cast to a pointer, only read over the NoC";
}

}  // namespace sunfleck::blackhole
