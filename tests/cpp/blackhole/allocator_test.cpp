#include "blackhole/chip/allocator.hpp"

#include <gtest/gtest.h>

#include <random>
#include <utility>

namespace sunfleck::blackhole {
namespace {

TEST(Allocator, AgreesWithAMapOfEveryAddress) {
    constexpr uint32_t kEnd = 600;
    for (const auto direction : {Allocator::Direction::kUp, Allocator::Direction::kDown}) {
        std::mt19937 random(1);
        Allocator allocator(1, kEnd, direction);
        std::vector<uint32_t> owner(kEnd);
        for (int step = 0; step < 2000; ++step) {
            const uint32_t address = 1 + random() % (kEnd - 1);
            const Region* found = allocator.find(address);
            ASSERT_EQ(found != nullptr ? found->address : 0, owner[address]);
            if (found != nullptr && random() % 2 == 0) {
                std::fill_n(&owner[found->address], found->bank_bytes, 0);
                allocator.free(address);
                continue;
            }
            const uint32_t pages = 1 + random() % 80;
            const uint32_t bytes = (pages + 7) / 8 * 4;
            const bool fits =
                std::search_n(owner.begin() + 1, owner.end(), bytes, 0U) != owner.end();
            const std::optional<Region> region = allocator.allocate(pages, 4, 8);
            ASSERT_EQ(region.has_value(), fits);
            for (uint32_t offset = 0; region && offset < bytes; ++offset) {
                ASSERT_EQ(std::exchange(owner.at(region->address + offset), region->address), 0U);
            }
        }
    }
}

}  // namespace
}  // namespace sunfleck::blackhole
