// In a checked run with the setting `l1_cache`: follows what each Tensix CPU's data cache would
// hold, and reports a load that would get an old value from it.
#pragma once

#include <vector>

#include "blackhole/chip/core_image.hpp"
#include "blackhole/chip/observer.hpp"

namespace sunfleck::blackhole {

class DataCaches final : public Observer {
public:
    explicit DataCaches(size_t cores) : caches_(cores * kRoles) {}

private:
    static constexpr uint32_t kLineBytes = 16;

    struct Line {
        uint32_t address = 0;
        std::array<std::byte, kLineBytes> bytes{};
    };
    /// The one that was used last comes first.
    using Cache = std::array<Line, 4>;

    void loaded(std::span<Tensix* const> cores) override;
    void touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                  uintptr_t site) override;
    void storing_word(Processor& cpu, uint32_t address, uint32_t value) override;
    void invalidating(Processor& cpu) override;
    // In tt-metal, these calls invalidate too. A wait for pages does not.
    void saw_word(Processor& cpu, uint32_t /*address*/) override { invalidating(cpu); }
    void awaited_word(Processor& cpu, uint32_t /*address*/, device::Until /*test*/,
                      uint32_t /*value*/) override {
        invalidating(cpu);
    }
    void passed_barrier(Processor& cpu, uint32_t /*flags*/, uint32_t /*tag*/) override {
        invalidating(cpu);
    }
    void got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) override;

    Cache& cache_of(const Processor& cpu);

    std::vector<Cache> caches_;
};

}  // namespace sunfleck::blackhole
