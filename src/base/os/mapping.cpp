#include "base/os/mapping.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

#include "base/assert.hpp"

namespace sunfleck::os {
namespace {

void* checked(void* data, size_t bytes) {
    if (data == MAP_FAILED && errno != EEXIST) {
        throw std::system_error(
            errno, std::generic_category(),
            fmt::format("cannot map {} KiB: raise `ulimit -v` or vm.max_map_count, or close a "
                        "Session",
                        bytes >> 10));
    }
    return data;
}

void* map_zeros(void* place, size_t bytes, int flags) {
    return checked(mmap(place, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0),
                   bytes);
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

Mapping Mapping::anonymous(size_t bytes) { return {map_zeros(nullptr, bytes, 0), bytes}; }

Mapping Mapping::if_free(std::byte* first, size_t bytes) {
    const size_t lead = reinterpret_cast<uintptr_t>(first) % page_bytes();
    void* data = map_zeros(first - lead, lead + bytes, MAP_FIXED_NOREPLACE);
    Mapping mapping = data != MAP_FAILED ? Mapping(data, lead + bytes) : Mapping();
    // Before Linux 4.17, and under qemu, the address is only a hint.
    return data == first - lead ? std::move(mapping) : Mapping();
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
    const size_t page = page_bytes();
    const size_t first = (offset + page - 1) / page * page;
    const size_t last = (offset + bytes) / page * page;
    if (first < last) {
        madvise(data_ + first, last - first, MADV_DONTNEED);
    }
}

void Mapping::prefer_huge_pages() const { madvise(data_, size_, MADV_HUGEPAGE); }

void fill_with_huge_page(std::byte* first) {
    constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older headers lack.
    madvise(first, kHugePageBytes, MADV_HUGEPAGE);
    *static_cast<volatile std::byte*>(first) = std::byte{};
    madvise(first, kHugePageBytes, kCollapse);  // If some had been touched before.
}

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

size_t address_space_left() {
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return SIZE_MAX;
    }
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return limit.rlim_cur - std::min<size_t>(limit.rlim_cur, pages * page_bytes());
}

}  // namespace sunfleck::os
