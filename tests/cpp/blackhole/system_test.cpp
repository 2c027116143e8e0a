// Programs belong to cores: several at once, loaded and halted on running cards. No public call
// does that yet, so these drive a Device as a programming model would.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "host/allocation.hpp"
#include "host/card_driver.hpp"
#include "host/load.hpp"

namespace sunfleck::detail {
namespace {

constexpr bool kCanCheck = jit::kHostIsa == jit::HostIsa::kX86;

using blackhole::Topology;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr uint32_t kPages = 96;
constexpr uint32_t kPageWords = 64;
constexpr Topology kSmallCard{.grid = {4, 2}};
constexpr const char* kDoubling = "doubling_reader.cpp";
constexpr const char* kInverting = "inverting_reader.cpp";

std::filesystem::path kernel_file(const char* name) {
    return std::filesystem::path(SUNFLECK_SOURCE_DIR "/tests/cpp/blackhole/kernels") / name;
}

/// What a tensor holds after `change` has been applied to the numbers from `first` on.
template <class Change>
Words expected_words(Change change, uint32_t first = 0) {
    Words words(kPages * kPageWords);
    std::iota(words.begin(), words.end(), first);
    std::transform(words.begin(), words.end(), words.begin(), change);
    return words;
}
uint32_t unchanged(uint32_t word) { return word; }
uint32_t doubled(uint32_t word) { return 2 * word; }
uint32_t inverted(uint32_t word) { return ~word; }

class Bench {
public:
    explicit Bench(const Topology& topology = kSmallCard, Settings settings = {})
        : device(std::make_shared<Device>(
              SessionOptions{.settings = std::move(settings),
                             .log = [this](const std::string& line) { log.push_back(line); }},
              topology)) {}

    const Allocation& tensor(const Words& words = {}, unsigned card = 0) {
        const Allocation& made = tensors_.emplace_back(
            device, Shape{kPages, kPageWords}, DType::kUint32, Layout::kRow, std::nullopt, card);
        if (!words.empty()) {
            made.write_pages(0, std::as_bytes(std::span(words)));
        }
        return made;
    }

    static Words words_of(const Allocation& tensor) {
        Words words(kPages * kPageWords);
        tensor.read_pages(0, std::as_writable_bytes(std::span(words)));
        return words;
    }

    /// The cores share the first `pages` pages equally.
    std::unique_ptr<Load> map(const char* reader, const std::vector<uint32_t>& cores,
                              const Allocation& from, const Allocation& to,
                              uint32_t pages = kPages) {
        const auto kernel = [&](const char* name, const Allocation& tensor) {
            return Kernel{.source = kernel_file(name), .args = [&](uint32_t core) {
                              const uint32_t rank =
                                  std::find(cores.begin(), cores.end(), core) - cores.begin();
                              const uint32_t share = pages / cores.size();
                              return Words{tensor.region.address, rank * share, share};
                          }};
        };
        // Each reader has its own size of buffer, so that the cores' layouts differ too.
        const uint32_t buffer_pages = reader == kDoubling ? 2 : 5;
        return std::make_unique<Load>(
            *device, ImagePlan{.name = reader,
                               .kernels = {{{kernel(reader, from), "O2", 0},
                                            {kernel("writer.cpp", to), "O2", 1, true}}},
                               .buffers = {{0, DType::kUint32, 4 * kPageWords, buffer_pages}},
                               .cores = cores});
    }

    std::unique_ptr<Load> visit(const std::vector<uint32_t>& cores, const Words& args) {
        const Kernel visitor{.source = kernel_file("visitor.cpp"),
                             .args = [&](uint32_t) { return args; }};
        return std::make_unique<Load>(*device, ImagePlan{.name = "visit",
                                                         .kernels = {{{visitor, "O2"}}},
                                                         .buffers = {{0, DType::kUint32, 128, 1}},
                                                         .cores = cores});
    }

    void run_until(Cycles time) {
        Peer nobody;
        CardDriver(*device, "test").advance(nobody, time, [] { return false; });
    }

    /// Returns when the load's kernels did.
    Cycles finish(const Load& load) {
        Peer nobody;
        EXPECT_TRUE(CardDriver(*device, "test").advance(nobody, kNever, [&] {
            return load.unfinished_cores().empty();
        }));
        return load.end_time();
    }

    std::vector<std::string> log;
    const std::shared_ptr<Device> device;

private:
    std::deque<Allocation> tensors_;
};

TEST(System, TwoProgramsWithDifferentReadersRunAtOnce) {
    Bench bench;
    const Allocation& input = bench.tensor(expected_words(unchanged));
    const Allocation& twice = bench.tensor();
    const Allocation& inverse = bench.tensor();
    const auto first = bench.map(kDoubling, {0, 1}, input, twice);
    const auto second = bench.map(kInverting, {2, 7}, input, inverse);
    const Cycles first_end = bench.finish(*first);
    const Cycles second_end = bench.finish(*second);

    EXPECT_EQ(Bench::words_of(twice), expected_words(doubled));
    EXPECT_EQ(Bench::words_of(inverse), expected_words(inverted));
    // One after the other, the second would end twice as late.
    EXPECT_NEAR(static_cast<double>(second_end) / first_end, 1, 0.3);
}

TEST(System, CoresShareALibraryOnlyIfTheirBinariesAreTheSame) {
    Bench bench;
    const Allocation& tensor = bench.tensor();
    const auto first = bench.map(kDoubling, {0}, tensor, tensor);
    const auto second = bench.map(kInverting, {1}, tensor, tensor);
    const auto code_on = [&](unsigned core, blackhole::Role role) {
        return bench.device->system().core(core).cpu(role).code().library;
    };
    EXPECT_NE(code_on(0, blackhole::Role::kReader), code_on(1, blackhole::Role::kReader));
    EXPECT_EQ(code_on(0, blackhole::Role::kWriter), code_on(1, blackhole::Role::kWriter));
}

TEST(System, ALoadedCoreIsNotLoadedAgain) {
    Bench bench;
    const Allocation& tensor = bench.tensor();
    const auto first = bench.map(kDoubling, {3}, tensor, tensor);
    EXPECT_THAT(
        [&] {
            bench.map(kInverting, {2, 3}, tensor, tensor);
        },
        ThrowsMessage<Error>(HasSubstr("core 3 still runs doubling_reader.cpp")));
    EXPECT_FALSE(bench.device->system().core(2).is_loaded());
}

TEST(System, AGroupIsLoadedAgainWhileAnotherWorks) {
    Bench bench(kSmallCard, {.check = kCanCheck});
    const Allocation& input = bench.tensor(expected_words(unchanged));
    const Allocation& slow_output = bench.tensor();
    const Allocation& middle = bench.tensor();
    const Allocation& output = bench.tensor();
    const auto slow = bench.map(kInverting, {0}, input, slow_output);

    auto group = bench.map(kDoubling, {4, 5, 6, 7}, input, middle);
    const Cycles first_end = bench.finish(*group);
    group->halt();
    // In another order, so that each core reads what another has written.
    group = bench.map(kInverting, {7, 6, 5, 4}, middle, output);
    EXPECT_GE(group->start_time(), first_end);
    EXPECT_GT(bench.finish(*group), first_end);
    EXPECT_THAT(slow->unfinished_cores(), ElementsAre(0));
    bench.finish(*slow);

    EXPECT_EQ(Bench::words_of(output), expected_words([](uint32_t word) { return ~(2 * word); }));
    EXPECT_EQ(Bench::words_of(slow_output), expected_words(inverted));
    EXPECT_THAT(bench.log, IsEmpty());
}

// Whatever the halted cores have in flight, it must not reach their next program.
TEST(System, AGroupCanBeHaltedAtAnyMomentWithTheSameTimesOnAnyWorkers) {
    std::vector<std::vector<Cycles>> ends;
    for (const Settings& settings :
         {Settings{.threads = 1}, Settings{.threads = 3}, Settings{.check = kCanCheck}}) {
        Bench bench(kSmallCard, settings);
        const Allocation& input = bench.tensor(expected_words(unchanged));
        std::mt19937 random(1);
        std::vector<Cycles>& own = ends.emplace_back();
        for (int trial = 0; trial < 12; ++trial) {
            const Allocation& steady_output = bench.tensor();
            const Allocation& output = bench.tensor();
            const auto steady = bench.map(kDoubling, {0}, input, steady_output);
            auto group = bench.map(kDoubling, {1, 2, 5}, input, output);
            bench.run_until(random() % 20'000);
            ASSERT_THAT(group->unfinished_cores(), ElementsAre(1, 2, 5));
            group->halt();
            group = bench.map(kInverting, {5, 2, 1}, input, output);
            own.insert(own.end(), {bench.finish(*group), bench.finish(*steady)});
            EXPECT_EQ(Bench::words_of(output), expected_words(inverted));
            EXPECT_EQ(Bench::words_of(steady_output), expected_words(doubled));
        }
        EXPECT_THAT(bench.log, IsEmpty());
    }
    EXPECT_THAT(ends, testing::Each(ends[0]));
}

TEST(System, AHaltedCoresSignalDoesNotReachTheNextProgram) {
    Bench bench(kSmallCard, {.horizon = 8});
    const Allocation& tensor = bench.tensor();
    const auto steady = bench.map(kDoubling, {7}, tensor, tensor);
    const volatile uint32_t& target = bench.device->system().core(0).word(0x1800);
    int caught_on_its_way = 0;
    uint32_t before_the_halt = 0;
    // Ever later halts, until the signal has landed first.
    for (Cycles after = 0; before_the_halt == 0; after += 20) {
        ASSERT_LT(after, 10'000U);
        auto load = bench.visit({6}, {device::tensix_x(0), device::tensix_y(0), 37, 0});
        bench.run_until(load->start_time() + after);
        before_the_halt = target;
        load->halt();
        caught_on_its_way += target != before_the_halt ? 1 : 0;
        load = bench.visit({0}, {device::kX280X, device::x280_y(0), 0, 0});
        bench.run_until(bench.finish(*load) + 1000);
        EXPECT_EQ(target, 0U) << "halted after " << after;
    }
    EXPECT_GT(caught_on_its_way, 0);
}

TEST(System, OneProgramsFaultLeavesTheOtherRunning) {
    Bench bench;
    const Allocation& input = bench.tensor(expected_words(unchanged));
    const Allocation& output = bench.tensor();
    const auto good = bench.map(kDoubling, {0}, input, output);
    const auto bad = bench.visit({1}, {9, 9, 0, 0});
    EXPECT_THAT([&] { bench.finish(*good); },
                ThrowsMessage<KernelFailed>(HasSubstr("[bad-noc-address] on core 1")));
    bad->halt();
    bench.finish(*good);
    EXPECT_EQ(Bench::words_of(output), expected_words(doubled));
}

TEST(System, TwoCardsPassACheckedRun) {
    Bench bench({.cards = 2}, {.check = kCanCheck});
    std::vector<const Allocation*> outputs;
    std::vector<std::unique_ptr<Load>> loads;
    for (const unsigned card : {0, 1}) {
        const Allocation& input = bench.tensor(expected_words(unchanged, 1000 * card), card);
        outputs.push_back(&bench.tensor({}, card));
        std::vector<uint32_t> cores(48);
        std::iota(cores.begin(), cores.end(), 120 * card + 72);
        loads.push_back(bench.map(kDoubling, cores, input, *outputs.back()));
    }
    EXPECT_EQ(outputs[0]->region.address, outputs[1]->region.address);
    EXPECT_EQ(bench.finish(*loads[0]), bench.finish(*loads[1]));
    EXPECT_EQ(Bench::words_of(*outputs[0]), expected_words(doubled));
    EXPECT_EQ(Bench::words_of(*outputs[1]), expected_words(doubled, 1000));
    EXPECT_THAT(bench.log, IsEmpty());
}

TEST(System, ARaceOnTheSecondCardIsFound) {
    Bench bench({.cards = 2}, {.check = kCanCheck});
    const Allocation& input = bench.tensor(expected_words(unchanged), 1);
    const Allocation& output = bench.tensor({}, 1);
    const auto first = bench.map(kDoubling, {238}, input, output, 1);
    const auto second = bench.map(kInverting, {239}, input, output, 1);
    bench.run_until(kNever);
    EXPECT_THAT(bench.log, ElementsAre(AllOf(
                               HasSubstr("[race] on core 23"), HasSubstr("page 0 of the tensor at"),
                               HasSubstr("on card 1"), HasSubstr("another core's writer"))));
}

// The host orders a halted core only before those that it loads afterwards.
TEST(System, ARaceWithAnEarlierLoadHasThatLoadsLine) {
    Bench bench(kSmallCard, {.check = kCanCheck});
    const Allocation& shared = bench.tensor(expected_words(unchanged));
    const Allocation& other = bench.tensor(expected_words(unchanged));
    const auto slow = bench.map(kDoubling, {0}, shared, bench.tensor());
    // Only its last page is raced for, and `slow` gets to that long after.
    const ImagePlan writes_last_page = {
        .name = "quick",
        .kernels = {{{Kernel{.source = kernel_file(kInverting),
                             .args =
                                 [&](uint32_t) {
                                     return Words{other.region.address, 0, 1};
                                 }},
                      "O2", 0},
                     {Kernel{.source = kernel_file("writer.cpp"),
                             .args =
                                 [&](uint32_t) {
                                     return Words{shared.region.address, kPages - 1, 1};
                                 }},
                      "O2", 1, true}}},
        .buffers = {{0, DType::kUint32, 4 * kPageWords, 1}},
        .cores = {1}};
    bench.finish(Load(*bench.device, writes_last_page));
    const auto next = bench.visit({1}, {device::kX280X, device::x280_y(0), 0, 0});
    EXPECT_THAT(bench.log, IsEmpty());
    bench.finish(*slow);
    EXPECT_THAT(bench.log,
                ElementsAre(AllOf(HasSubstr("[race] on core 0"), HasSubstr("writer.cpp:6"))));
}

TEST(System, AnEthernetTileHoldsWhatCoresWriteAndAdd) {
    Bench bench({.grid = {2, 1}, .ethernet_tiles = 2}, {.check = kCanCheck});
    auto load = bench.visit({1}, {device::ethernet_x(1), device::kEthernetY, 37, 1});
    bench.finish(*load);
    const blackhole::Tensix& core = bench.device->card().core(1);
    EXPECT_EQ(core.word(core.find_buffer(0)->address), 42U);
    EXPECT_EQ(bench.device->card().ethernet(1).word(0x1804), 37U);
    EXPECT_EQ(bench.device->card().ethernet(0).word(0x1804), 0U);
    EXPECT_THAT(bench.log, IsEmpty());

    load->halt();
    load = bench.visit({0, 1}, {device::ethernet_x(0), device::kEthernetY, 1, 0});
    bench.finish(*load);
    EXPECT_THAT(bench.log, ElementsAre(HasSubstr("L1 address 0x1800 of Ethernet tile 0")));

    load->halt();
    load = bench.visit({0}, {device::ethernet_x(2), device::kEthernetY, 1, 0});
    EXPECT_THAT([&] { bench.finish(*load); },
                ThrowsMessage<KernelFailed>(HasSubstr("bad-noc-address")));
}

TEST(System, EachX280ClusterOfEachCardGetsItsOwnMail) {
    Bench bench({.cards = 2, .grid = {2, 1}, .x280_clusters = 3});
    const auto load = bench.visit({3}, {device::kX280X, device::x280_y(2), 7, 0});
    bench.finish(*load);
    EXPECT_THAT(bench.device->card(0).x280(2).mail(), IsEmpty());
    EXPECT_THAT(bench.device->card(1).x280(0).mail(), IsEmpty());
    EXPECT_THAT(bench.device->card(1).x280(2).mail(),
                ElementsAre(testing::FieldsAre(testing::Gt(0U), 3, 0x800, Words(32, 7))));
}

TEST(System, AProfileFollowsACoreThroughItsLoads) {
    const std::string path = testing::TempDir() + "loads-" + std::to_string(getpid()) + ".jsonl";
    setenv("SUNFLECK_PROFILE", path.c_str(), 1);
    Bench bench;
    const Allocation& input = bench.tensor(expected_words(unchanged));
    auto slow = bench.map(kDoubling, {0}, input, bench.tensor());
    unsetenv("SUNFLECK_PROFILE");
    uint64_t busy = 0;
    for (const char* reader : {kDoubling, kInverting}) {
        bench.run_until(bench.device->system().now() + 5000);
        const auto quick = bench.map(reader, {1}, input, bench.tensor(), 8);
        bench.finish(*quick);
        busy += bench.device->system().core(1).cpu(blackhole::Role::kReader).busy_cycles();
    }
    const Cycles end = bench.finish(*slow);
    slow->halt();

    const auto record = nlohmann::json::parse(std::ifstream(path));
    std::filesystem::remove(path);
    ASSERT_EQ(record["tracks"].size(), 4U);
    EXPECT_EQ(record["end"], end);
    uint64_t not_busy = 0;
    const std::vector<uint64_t> causes_and_cycles = record["tracks"][2]["totals"];
    for (size_t index = 1; index < causes_and_cycles.size(); index += 2) {
        not_busy += causes_and_cycles[index];
    }
    EXPECT_EQ(end - not_busy, busy);
}

TEST(System, EveryCpuHasTheSettingsOfItsOwnDevice) {
    const Bench first(kSmallCard, {.horizon = 5});
    const Bench second(kSmallCard, {.by_name = {{"horizon", "9"}}});
    for (const blackhole::Processor& cpu : first.device->system().core(7).cpus()) {
        EXPECT_EQ(cpu.settings().get<"horizon">(), 5U);
    }
    EXPECT_EQ(second.device->system().core(0).cpus()[0].settings().get<"horizon">(), 9U);
}

TEST(System, ACardThatCannotBeIsRefused) {
    EXPECT_THAT([] { Bench({.ethernet_tiles = 13}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("0 to 12 Ethernet tiles")));
}

}  // namespace
}  // namespace sunfleck::detail
