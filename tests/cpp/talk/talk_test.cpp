#include <gtest/gtest.h>

#include <random>
#include <set>

#include "komorebi/device/km_group.hpp"
#include "sunfleck/engines.hpp"

namespace {

using namespace sunfleck::engines;

TEST(ReduceSchedule, EveryPartIsAwaitedWhereItIsSent) {
    for (const uint32_t form : {km::kReduceOwner, km::kReduceTree}) {
        for (uint32_t size = 1; size <= 128; ++size) {
            std::map<std::pair<uint32_t, uint32_t>, uint32_t> sent;
            std::set<std::pair<uint32_t, uint32_t>> slots;
            for (uint32_t rank = size; rank-- != 0;) {
                const km::Group group{5, 3, size, rank};
                for (uint32_t port = 0; port < KM_PORTS; ++port) {
                    ASSERT_EQ(km::reduce_wants(group, form, port), (sent[{5 + 3 * rank, port}]));
                }
                const km::ReduceStep step = km::reduce_send(group, form);
                ASSERT_EQ(step.root, rank == 0);
                if (!step.root) {
                    ++sent[{step.to, step.port}];
                    ASSERT_LT(step.slot, km::reduce_slots(group, form));
                    ASSERT_TRUE(slots.emplace(step.to, step.slot).second);
                }
            }
        }
    }
}

TEST(DigitGroup, HoldsTheCoresThatDifferInThatDigitAlone) {
    constexpr uint32_t kFirst = 7, kCount = 53;
    const km_command_t command{.group = kFirst | kCount << 16};
    for (const auto& [stride, radix] : {std::pair(1U, 12U), {12U, 10U}, {4U, 4U}, {5U, 1U}}) {
        for (uint32_t own = 0; own < kCount; ++own) {
            std::vector<uint32_t> expected;
            for (uint32_t other = 0; other < kCount; ++other) {
                if (other % stride == own % stride &&
                    other / stride / radix == own / stride / radix) {
                    expected.push_back(kFirst + other);
                }
            }
            const km::Group group = km::digit_group(command, kFirst + own, stride, radix);
            ASSERT_EQ(group.size, expected.size());
            ASSERT_EQ(km::core_of(group, 0), expected.front());
            ASSERT_EQ(km::core_of(group, group.size - 1), expected.back());
            ASSERT_EQ(km::core_of(group, group.rank), kFirst + own);
        }
    }
}

Bytes counting_graph() {
    Graph graph({.max_runs = 8, .step_limit = 50});
    const Register turn = graph.new_register();
    const Register limit = graph.binding("limit");
    const Node placed = graph.command({.handler = 1, .first = turn, .count = 2U, .args = {turn}});
    const Node queued = graph.command({.handler = 2, .count = limit}, {}, graph.new_register());
    CpuNode node =
        graph.cpu({.after = {graph.join({.after = {placed, queued}})}, .skip_if_zero = limit});
    node.addi(turn, turn, 1);
    node.lt(graph.again(), turn, limit);
    return graph.encode();
}

Bytes counting_stream() {
    Stream stream({.max_steps = 200});
    const Register turn = stream.new_register();
    const Register limit = stream.new_register();
    const Label again = stream.label();
    stream.submit({.handler = 1, .count = limit, .args = {turn}}, true);
    stream.wait(1);
    stream.event(turn);
    stream.addi(turn, turn, 1);
    stream.jlt(turn, limit, again);
    stream.halt(turn);
    return stream.encode();
}

TEST(Engines, BothKindsCountToTheirBinding) {
    const std::vector<uint32_t> registers{0, 5};
    EXPECT_EQ(simulate(counting_graph(), registers).commands.size(), 10);
    EXPECT_EQ(simulate(counting_stream(), registers).events.back().value, 5);
}

TEST(Engines, DamagedBytesAreRefusedOrRunToAnEnd) {
    // A stream's steps, and a graph's rounds and steps. Larger ones would only take long.
    const auto is_limit = [](size_t place, bool of_graph) {
        return of_graph ? place / 4 == 8 || place / 4 == 10 : place / 4 == 4;
    };
    const char* wanted = std::getenv("SUNFLECK_FUZZ_ROUNDS");
    const int rounds = wanted != nullptr ? std::atoi(wanted) : 2000;
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < rounds; ++round) {
        Bytes bytes = round % 2 == 0 ? counting_graph() : counting_stream();
        for (uint32_t left = 1 + random() % 3; left != 0; --left) {
            if (const size_t place = random() % bytes.size(); !is_limit(place, round % 2 == 0)) {
                bytes[place] = static_cast<std::byte>(random() % (random() % 2 == 0 ? 256 : 20));
            }
        }
        bytes.resize(round % 16 < 2 ? random() % bytes.size() : bytes.size());
        try {
            const Outcome outcome = simulate(bytes, std::vector<uint32_t>{0, 5});
            ASSERT_NE(outcome.events.back().kind, Event::Kind::kProgress);
            // Padding and unused fields are not kept, so it is the second encoding that must
            // repeat.
            const auto again = [&](const Bytes& from) {
                return round % 2 == 0 ? Graph::decode(from).encode()
                                      : Stream::decode(from).encode();
            };
            ASSERT_EQ(again(again(bytes)), again(bytes));
        } catch (const std::invalid_argument&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, rounds / 10);
    EXPECT_LT(refused, rounds - rounds / 10);
}

}  // namespace
