#include "sunfleck/detail/host_resources.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>

namespace sunfleck::detail::host {
namespace {

int available_cpus() {
    cpu_set_t cpus;
    const long count = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                           ? CPU_COUNT(&cpus)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return static_cast<int>(std::clamp<long>(count, 1, kMaxThreads));
}

[[noreturn]] void refuse_thread_count(const std::string& setting, const std::string& value) {
    throw std::invalid_argument(setting + " must be a whole number from 1 to " +
                                std::to_string(kMaxThreads) + ", not " + value);
}

/// 0 if it is not set.
int threads_from_environment() {
    const char* text = std::getenv("SUNFLECK_THREADS");
    if (text == nullptr || *text == '\0') {
        return 0;
    }
    const char* end = text + std::strlen(text);
    int count = 0;
    if (std::from_chars(text, end, count).ptr != end || count < 1 || count > kMaxThreads) {
        refuse_thread_count("SUNFLECK_THREADS", "'" + std::string(text) + "'");
    }
    return count;
}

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

int thread_count(int requested, std::int64_t useful) {
    if (requested < 0 || requested > kMaxThreads) {
        refuse_thread_count("threads", std::to_string(requested));
    }
    int count = requested > 0 ? requested : threads_from_environment();
    if (count == 0) {
        count = useful > 1 ? available_cpus() : 1;  // Tiny products cannot afford a system call.
    }
    return static_cast<int>(std::clamp<std::int64_t>(useful, 1, count));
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
