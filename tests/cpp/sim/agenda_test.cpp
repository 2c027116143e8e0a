#include "sim/agenda.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace sunfleck::sim {
namespace {

TEST(Agenda, PopsInTheOrderOfASortedSet) {
    std::mt19937 random(1);
    Agenda agenda;
    std::set<std::tuple<Cycles, uint32_t, uint32_t>> expected;
    Cycles now = 10'000;
    uint32_t item = 0;
    for (int round = 0; round < 3000; ++round) {
        for (unsigned count = random() % 8; count > 0; --count, ++item) {
            const Cycles spread = random() % 4 == 0 ? 20'000 : 40;
            const Agenda::Entry entry{now - spread / 4 + random() % spread, item * 7919 % 100'003,
                                      item};
            agenda.push(entry);
            expected.emplace(entry.time, entry.order, entry.item);
        }
        now += random() % 50 == 0 ? 9000 : random() % 30;
        while (!expected.empty() && std::get<0>(*expected.begin()) < now) {
            ASSERT_EQ(agenda.next_time(), std::get<0>(*expected.begin()));
            ASSERT_EQ(agenda.pop().item, std::get<2>(*expected.begin()));
            expected.erase(expected.begin());
        }
        ASSERT_GE(agenda.next_time(), now);
        agenda.turn_to(now);
    }
}

}  // namespace
}  // namespace sunfleck::sim
