#include "sunfleck/detail/host_resources.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>

#include "base/os/process.hpp"
#include "base/settings.hpp"

namespace sunfleck::detail::host {
namespace {

std::size_t measure_level2_share() {
    const std::string folder = "/sys/devices/system/cpu/cpu0/cache/index2/";
    std::size_t kibibytes = 0;
    std::string mask;
    std::ifstream(folder + "size") >> kibibytes;
    std::ifstream(folder + "shared_cpu_map") >> mask;
    int sharers = 0;
    for (const char& digit : mask) {
        unsigned bits = 0;
        std::from_chars(&digit, &digit + 1, bits, 16);
        sharers += std::popcount(bits);
    }
    constexpr std::size_t kGuess = 512 << 10;
    return kibibytes > 0 && sharers > 0 ? (kibibytes << 10) / sharers : kGuess;
}

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
constexpr std::size_t kMappedBytes = kScratchBytes + kHugePageBytes;

void* first_huge_page(void* mapping) {
    return static_cast<char*>(mapping) +
           -reinterpret_cast<std::uintptr_t>(mapping) % kHugePageBytes;
}

/// Unlike a thread_local object, a key's value lasts through the destructors that `exit` runs.
pthread_key_t make_scratch_key() {
    pthread_key_t key{};
    if (pthread_key_create(&key, [](void* mapping) { munmap(mapping, kMappedBytes); }) != 0) {
        throw std::bad_alloc();
    }
    return key;
}

// Set when the library loads. A child that is forked while another thread sets a function's static
// would wait for that thread for ever.
const pthread_key_t scratch_key = make_scratch_key();
const std::size_t level2_share = measure_level2_share();

}  // namespace

void check_threads(std::int64_t requested) {
    constexpr auto kMost =
        static_cast<std::int64_t>(settings::kTable[settings::Name("threads").index].most);
    if (requested < 0 || requested > kMost) {
        throw std::invalid_argument(
            fmt::format("threads must be from 1 to {}, not {}", kMost, requested));
    }
}

int thread_count(int requested, std::int64_t useful) {
    check_threads(requested);
    std::int64_t allowed =
        requested > 0 ? requested : settings::Values().find<"threads">().value_or(0);
    if (allowed == 0) {
        allowed =
            useful > 1 ? os::available_cpus() : 1;  // Tiny products cannot afford a system call.
    }
    return static_cast<int>(std::clamp<std::int64_t>(std::min(useful, allowed), 1, kMaxThreads));
}

void* thread_scratch() {
    const pthread_key_t key = scratch_key;
    void* mapping = pthread_getspecific(key);
    if (mapping == nullptr) {
        mapping = mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED) {
            throw std::bad_alloc();
        }
        pthread_setspecific(key, mapping);
        // The packed tiles come first. In one huge page they spread evenly over the cache's sets.
        madvise(first_huge_page(mapping), kHugePageBytes, MADV_HUGEPAGE);
    }
    return first_huge_page(mapping);
}

std::size_t level2_cache_bytes() { return level2_share; }

}  // namespace sunfleck::detail::host
