// The checker's compact structures, against plain ones under random use.
#include <algorithm>
#include <vector>

#include "check/knowledge.hpp"
#include "check/shadow.hpp"
#include "fuzz/fuzzer.hpp"

namespace sunfleck::check {
namespace {

void compare_with_plain_clocks(fuzz::Random& random, int turns) {
    constexpr unsigned kActors = 3 * Knowledge::kActorsPerCore;
    std::vector<Knowledge> clocks;
    std::vector<std::vector<int32_t>> plain(kActors, std::vector<int32_t>(kActors));
    for (unsigned actor = 0; actor < kActors; ++actor) {
        clocks.emplace_back(actor / Knowledge::kActorsPerCore, kActors / Knowledge::kActorsPerCore);
    }
    for (int turn = 0; turn < turns; ++turn) {
        const unsigned from = random() % kActors;
        const unsigned to = random() % kActors;
        plain[from][from] = ++clocks[from].at(from % Knowledge::kActorsPerCore);
        clocks[to].join(clocks[from]);
        for (unsigned actor = 0; actor < kActors; ++actor) {
            plain[to][actor] = std::max(plain[to][actor], plain[from][actor]);
            ASSERT_EQ(clocks[to].of(actor), plain[to][actor]);
            ASSERT_EQ(clocks[from].of(actor), plain[from][actor]);
        }
    }
}

TEST(Knowledge, AgreesWithAPlainVectorClock) {
    fuzz::Random random(1);
    compare_with_plain_clocks(random, 3000);
    // Young clocks differ in which places they have columns for.
    for (int round = 0; round < 50; ++round) {
        compare_with_plain_clocks(random, 100);
    }
}

TEST(Shadow, AgreesWithACellForEachByte) {
    fuzz::Random random(2);
    Arena arena;
    Shadow<int> shadow(arena);
    std::vector<int> plain(1 << 16);
    for (int turn = 1; turn < 4000; ++turn) {
        const uint32_t unit = 1U << random() % 10;
        const uint32_t first = random() % (turn % 2 == 0 ? 60000 : 2000) / unit * unit;
        const uint32_t bytes = random() % 8 * unit;
        uint32_t next = first;
        shadow.for_each(first, bytes, [&](int& cell, uint32_t address, uint32_t size) {
            EXPECT_EQ(address, std::exchange(next, next + size));
            EXPECT_EQ(std::count(&plain[address], &plain[address + size], cell), size);
            // Some neighbours end up equal, and some do not.
            std::fill_n(&plain[address], size, cell = turn % 3 == 0 ? turn : (cell + turn) % 4);
        });
        ASSERT_EQ(next, first + bytes);
    }
}

}  // namespace
}  // namespace sunfleck::check
