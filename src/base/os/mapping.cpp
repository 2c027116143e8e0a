#include "base/os/mapping.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "base/assert.hpp"

namespace sunfleck::os {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

void* map_exactly_at(uintptr_t address, size_t bytes, int sharing) {
    void* wanted = reinterpret_cast<void*>(address);
    void* got = mmap(wanted, bytes, kReadWrite,
                     sharing | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (got != MAP_FAILED && got != wanted) {  // Old kernels take the address as a hint.
        munmap(got, bytes);
    }
    return got == wanted ? got : nullptr;
}

}  // namespace

Mapping& Mapping::operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
}

Mapping::~Mapping() {
    if (data_ != nullptr) {
        munmap(data_, size_);
    }
}

Mapping Mapping::anonymous(size_t bytes) {
    void* data =
        mmap(nullptr, bytes, kReadWrite, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) {
        throw std::system_error(
            errno, std::generic_category(),
            fmt::format("cannot reserve {} MiB of address space (is `ulimit -v` set?)",
                        bytes >> 20));
    }
    return {data, bytes};
}

Mapping Mapping::below_2gib(size_t bytes, size_t alignment) {
    // From the top down: a program that is not position-independent has its heap near the bottom.
    // AddressSanitizer owns the last pages below 2 GiB.
    constexpr uintptr_t kCeiling = 0x7FF00000;
    constexpr uintptr_t kFloor = 0x01000000;
    for (uintptr_t address = (kCeiling - bytes) / alignment * alignment; address >= kFloor;
         address -= alignment) {
        if (void* data = map_exactly_at(address, bytes, MAP_SHARED)) {
            return {data, bytes};
        }
    }
    return {};
}

Mapping Mapping::alias(size_t offset, size_t bytes, uintptr_t address) const {
    if (address == 0) {
        void* view = mremap(data_ + offset, 0, bytes, MREMAP_MAYMOVE);
        return view != MAP_FAILED ? Mapping(view, bytes) : Mapping();
    }
    void* place = map_exactly_at(address, bytes, MAP_PRIVATE);
    if (place == nullptr) {
        return {};
    }
    Mapping view(place, bytes);
    // An old size of zero asks for a second mapping of the same shared pages.
    if (mremap(data_ + offset, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED) {
        return {};
    }
    return view;
}

void Mapping::forbid(size_t offset, size_t bytes) const {
    SUNFLECK_ASSERT_THAT(offset + bytes, <=, size_);
    if (mprotect(data_ + offset, bytes, PROT_NONE) != 0) {
        throw std::system_error(errno, std::generic_category(),
                                "cannot place a guard page (is vm.max_map_count too low?)");
    }
}

void Mapping::discard(size_t offset, size_t bytes) const {
    SUNFLECK_ASSERT_THAT(offset + bytes, <=, size_);
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t first = (offset + page - 1) / page * page;
    const size_t last = (offset + bytes) / page * page;
    if (first < last) {
        madvise(data_ + first, last - first, MADV_DONTNEED);
    }
}

void Mapping::prefer_huge_pages() const { madvise(data_, size_, MADV_HUGEPAGE); }

}  // namespace sunfleck::os
