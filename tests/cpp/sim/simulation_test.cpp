#include "sim/simulation.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "base/assert.hpp"
#include "report/finding.hpp"

namespace sunfleck::sim {
namespace {

using testing::HasSubstr;

struct ToyCore : Core {
    Cpu first{*this, "first"};
    Cpu second{*this, "second"};
    std::vector<Cycles> log;
};

struct ToyMachine {
    std::deque<ToyCore> cores;
    explicit ToyMachine(size_t count) : cores(count) {}

    std::optional<Fault> run(unsigned workers = 1) {
        std::vector<Core*> pointers;
        for (ToyCore& core : cores) {
            pointers.push_back(&core);
        }
        Simulation simulation(pointers, workers);
        const Simulation::Running running(simulation);
        while (simulation.fault() == nullptr && simulation.next_time() != kNever) {
            simulation.run_round(simulation.next_time() + 256);
        }
        return simulation.fault() != nullptr ? std::optional(*simulation.fault()) : std::nullopt;
    }
};

TEST(Simulation, CpusThatCatchUpRunInTimeOrderOnAnyNumberOfWorkers) {
    for (const unsigned workers : {1, 2, 7}) {
        ToyMachine machine(16);
        unsigned seed = 0;
        for (ToyCore& core : machine.cores) {
            for (Cpu* cpu : {&core.first, &core.second}) {
                cpu->start(
                    [cpu, &core, own_seed = ++seed] {
                        std::minstd_rand random(own_seed);
                        for (int step = 0; step < 500; ++step) {
                            cpu->spend(random() % 100);
                            cpu->catch_up();
                            core.log.push_back(cpu->now);
                        }
                    },
                    0);
            }
        }
        EXPECT_FALSE(machine.run(workers));
        for (const ToyCore& core : machine.cores) {
            EXPECT_EQ(core.log.size(), 1000U);
            EXPECT_TRUE(std::is_sorted(core.log.begin(), core.log.end()));
        }
    }
}

TEST(Simulation, AParkedCpuWakesWhenItsWordChangesOrAtItsLimit) {
    ToyMachine machine(1);
    ToyCore& core = machine.cores[0];
    volatile uint32_t word = 0;
    core.first.start(
        [&] {
            core.first.park_on_word({}, &word);
            core.log.push_back(core.first.now);
            core.first.park_on_word({}, &word, 5'000'000'000);
            core.log.push_back(core.first.now);
        },
        0);
    core.second.start(
        [&] {
            core.second.spend(1234);
            word = 1;
        },
        0);
    machine.run();
    EXPECT_THAT(core.log, testing::ElementsAre(1234, 5'000'000'000));
}

TEST(Simulation, AParkedCpuKnowsItsLine) {
    ToyMachine machine(1);
    Cpu& cpu = machine.cores[0].first;
    const unsigned line = __LINE__ + 3;
    cpu.start(
        [&] {
            cpu.park({.kind = 7});
            ADD_FAILURE() << "nothing wakes this CPU";
        },
        0);
    machine.run();
    EXPECT_EQ(cpu.wait().kind, 7);
    EXPECT_EQ(report::locate(cpu.backtrace()).line, line);
}

[[gnu::noinline]] int recurse(volatile int* depth) {
    volatile int deeper = *depth + 1;
    return deeper < 0 ? 0 : recurse(&deeper) + deeper;
}

TEST(Simulation, CrashesBecomeFaultsAndTheEarliestWins) {
    const std::vector<std::pair<std::string, std::function<void()>>> cases{
        {"null-pointer", [] { *reinterpret_cast<volatile int*>(0x2000) = 1; }},
        {"stack-overflow",
         [] {
             volatile int depth = 0;
             recurse(&depth);
         }},
        {"trap", [] { __builtin_trap(); }},
        {"exception", [] { throw std::runtime_error("thrown"); }},
        {"internal-error", [] { SUNFLECK_ASSERT_THAT(2, <, 1); }},
    };
    for (const auto& [rule, body] : cases) {
        ToyMachine machine(8);
        for (size_t core = 0; core < 8; ++core) {
            machine.cores[core].second.start(body, core == 5 ? 10 : 20);
        }
        const std::optional<Fault> fault = machine.run(2);
        ASSERT_TRUE(fault);
        EXPECT_EQ(fault->cpu, &machine.cores[5].second);
        EXPECT_THAT(report::finding_of(*fault, 5).text(), HasSubstr("[" + rule + "] on core 5"));
    }
}

TEST(Finding, IdenticalCoresAreGrouped) {
    std::vector<report::Finding> findings;
    for (const unsigned core : {9, 0, 2, 1, 2}) {
        report::add_grouped(findings, {.rule = "race", .cores = {core}});
    }
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(report::cores_text(findings[0].cores), "cores 0-2, 9");
}

}  // namespace
}  // namespace sunfleck::sim
