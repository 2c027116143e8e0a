// The rules of synchronisation, each with a program that breaks it and one that keeps it; and the
// time model against Huawei's published measurements of single instructions.
#include <random>
#include <set>

#include "card_test.hpp"
#include "check/vector_clock.hpp"

namespace sync_test {

using namespace AscendC;
using namespace card_test;
using sunfleck::ascend::launch;
using sunfleck::check::Footprint;
using enum TPosition;

void fill_l0() {
    InitConstValue(at<half>(A2), {1, 64, 0, 1});
    InitConstValue(at<half>(B2), {1, 64, 0, 1});
    drain();
}

void mmad(uint16_t m, uint16_t n, uint8_t unit_flag = 0, bool first = true) {
    Mmad(at<float>(CO1), at<half>(A2), at<half>(B2), MmadParams(m, n, 64, unit_flag, false, first));
}

void store(const GlobalTensor<float>& to, uint16_t columns = 16, uint8_t unit_flag = 0) {
    Fixpipe(to, at<float>(CO1), {columns, 16, 16, 32, false, NoQuant, 0, 1, 0, 0, unit_flag});
}

TEST(Footprints, OverlapAsTheirBytesDo) {
    std::mt19937 random(1);
    const auto draw = [&](std::set<int64_t>& bytes) {
        const auto upto = [&](int most) { return static_cast<int64_t>(random() % most); };
        const int64_t v[] = {100 + upto(40),  1 + upto(4), 1 + upto(5),
                             upto(4) * 5 - 5, 1 + upto(2), upto(30) - 9};
        for (int64_t i = 0; i < v[1] * v[2] * v[4]; ++i) {
            bytes.insert(v[0] + i % v[1] + i / v[1] % v[2] * v[3] + i / v[1] / v[2] * v[5]);
        }
        return Footprint::of(v[0], v[1], v[2], v[3], v[4], v[5]);
    };
    for (int trial = 0; trial < 3000; ++trial) {
        std::set<int64_t> first;
        std::set<int64_t> second;
        const Footprint a = draw(first);
        const Footprint b = draw(second);
        const size_t apart = first.size() + second.size();
        first.merge(second);
        ASSERT_EQ(a.overlaps(b), first.size() < apart) << trial;
    }
}

TEST(AccessLog, KeepsTheLatestOfEachFootprint) {
    sunfleck::check::AccessLog<int> log;
    log.add({1, Footprint::of(9000, 8), -1});
    for (int step = 2; step <= 5000; ++step) {
        log.add({static_cast<uint32_t>(step), Footprint::of(step % 100 * 8, 8), step});
    }
    EXPECT_EQ(log.find_unordered(0, Footprint::of(9007, 1))->label, -1);
    EXPECT_EQ(log.find_unordered(0, Footprint::of(8, 8))->label, 4901);
    EXPECT_EQ(log.find_unordered(4901, Footprint::of(8, 8)), nullptr);
}

TEST(Flags, AWaitMayBeIssuedBeforeItsSet) {
    const Gm<float> c(512);
    const auto kernel = [&](int mmads_while_waiting) {
        return findings_of([&] {
            fill_l0();
            WaitFlag<HardEvent::M_FIX>(0);
            store(c.tensor());
            WaitFlag<HardEvent::MTE1_M>(0);
            for (int i = 0; i < mmads_while_waiting; ++i) {
                mmad(16, 160, 0, i == 0);
            }
            SetFlag<HardEvent::M_FIX>(0);
            SetFlag<HardEvent::MTE1_M>(0);
        });
    };
    EXPECT_EQ(kernel(3), "");
    EXPECT_EQ(c[0], 3 * 64);
    expect_words(kernel(40), {"[deadlock]", "room in the queue of M"});
}

TEST(Flags, SetsAreJudgedInProgramOrder) {
    constexpr int kFirstSet = __LINE__ + 2;
    const auto twice = [] {
        SetFlag<HardEvent::MTE1_M>(2);
        SetFlag<HardEvent::MTE1_M>(2);
    };
    expect_words(findings_of(twice),
                 {"[flag-left-set]", "MTE1_M id 2", line(kFirstSet), line(kFirstSet + 1)});
    expect_words(findings_of([] { SetFlag<HardEvent::M_FIX>(1); }, {}, 5),
                 {"cores 0-4", "when the kernel ends"});
    EXPECT_EQ(findings_of([] {
                  WaitFlag<HardEvent::FIX_M>(0);  // holds M back while MTE1 runs ahead
                  for (int i = 0; i < 2; ++i) {
                      SetFlag<HardEvent::MTE1_M>(0);
                      WaitFlag<HardEvent::MTE1_M>(0);
                  }
                  SetFlag<HardEvent::FIX_M>(0);
              }),
              "");
}

TEST(OnePipe, NeedsABarrierOnlyWhereTheCardDoes) {
    const Gm<half> gm(1024, 1);
    const auto copies = [&](uint32_t second, bool barrier) {
        return findings_of([&] {
            DataCopy(at<half>(A1), gm.tensor(), DataCopyParams(4, 1, 0, 1));
            barrier ? PipeBarrier<PIPE_MTE2>() : void();
            DataCopy(at<half>(A1, second), gm.tensor(), DataCopyParams(4, 1, 0, 1));
        });
    };
    EXPECT_EQ(copies(32, false), "");
    EXPECT_EQ(copies(64, true), "");
    expect_words(copies(64, false), {"[race]", "L1", "PipeBarrier<PIPE_MTE2>"});
    const auto mmads = [](uint16_t n, bool barrier) {
        return findings_of([&] {
            fill_l0();
            mmad(16, n);
            barrier ? PipeBarrier<PIPE_M>() : void();
            mmad(16, n, 0, false);
        });
    };
    EXPECT_EQ(mmads(160, false), "");
    EXPECT_EQ(mmads(144, true), "");
    expect_words(mmads(144, false), {"[race]", "L0C", "PipeBarrier<PIPE_M>"});
}

TEST(UnitFlag, ReplacesTheFlagsAroundFixpipe) {
    const Gm<float> c(512);
    const auto kernel = [&](uint8_t of_mmad, uint8_t of_fixpipe, uint16_t columns) {
        return findings_of([&] {
            fill_l0();
            mmad(16, 32, of_mmad);
            store(c.tensor(), columns, of_fixpipe);
        });
    };
    EXPECT_EQ(kernel(3, 3, 17), "");
    expect_words(kernel(3, 3, 16), {"[flag-left-set]", "L0C bytes 0x400"});
    expect_words(kernel(2, 3, 32), {"[deadlock]", "FIX waits for unit flags", "L0C"});
    expect_words(kernel(3, 0, 32), {"[race]", "L0C"});
}

TEST(GlobalMemory, RacesBetweenCoresAreFound) {
    const Gm<float> c(512, 0);
    const auto kernel = [&](uint32_t spacing, bool atomic) {
        return findings_of(
            [&] {
                fill_l0();
                mmad(16, 16, 3);
                atomic ? SetAtomicAdd<float>() : SetAtomicNone();
                store(c.tensor(GetBlockIdx() * spacing), 16, 3);
            },
            {}, 2);
    };
    EXPECT_EQ(kernel(16, false), "");
    EXPECT_EQ(kernel(15, true), "");
    EXPECT_EQ(c[15], 3 * 64);
    expect_words(kernel(15, false), {"[race]", "cores 0-1", "GM bytes", "CrossCoreSetFlag"});
}

TEST(CrossCoreFlags, VouchOnlyForTheirPipe) {
    const Gm<float> c(512);
    const auto kernel = [&](void (*signal)()) {
        return findings_of(
            [&] {
                fill_l0();
                mmad(16, 16, 3);
                store(c.tensor(), 16, 3);
                signal();
            },
            [&] {
                CrossCoreWaitFlag(4);
                DataCopy(at<float>(VECIN), c.tensor(), 16);
            });
    };
    EXPECT_EQ(kernel([] { CrossCoreSetFlag<2, PIPE_FIX>(4); }), "");
    expect_words(kernel([] { CrossCoreSetFlag<2, PIPE_M>(4); }),
                 {"[race]", "FIX", "MTE2 of vector core 0"});
    expect_words(kernel([] { CrossCoreSetFlag<0, PIPE_FIX>(4); }),
                 {"[deadlock]", "cross-core flag 4"});
    expect_words(kernel([] {
                     for (int i = 0; i < 16; ++i) {
                         CrossCoreSetFlag<2, PIPE_FIX>(4);
                     }
                 }),
                 {"[flag-overflow]"});
}

TEST(CrossCoreFlags, ModeOneJoinsOnlySisters) {
    const Gm<int32_t> gm(32, 0);
    const auto kernel = [&](int64_t partner_bit) {
        return findings_of(
            {},
            [&] {
                Duplicate(at<int32_t>(VECOUT), 7, 8);
                drain();
                DataCopy(gm.tensor(8 * GetBlockIdx()), at<int32_t>(VECOUT), 8);
                CrossCoreSetFlag<1, PIPE_MTE3>(0);
                CrossCoreWaitFlag(0);
                gm.tensor().GetValue(8 * (GetBlockIdx() ^ partner_bit));
            },
            2);
    };
    EXPECT_EQ(kernel(1), "");
    expect_words(kernel(2), {"[race]"});
}

TEST(Faults, AnExceptionEndsOnlyTheLaunch) {
    expect_words(findings_of([] { throw std::runtime_error("boom"); }), {"boom"});
    EXPECT_THROW(sunfleck::ascend::last_report(), std::logic_error);
    EXPECT_EQ(findings_of(drain), "");
}

#if defined(__x86_64__)
TEST(Faults, ADivisionByZeroCanBeSurvived) {
    int reached = 0;
    const auto kernel = [&] {
        static const int64_t zeros[40] = {};
        // Assembly, so that no sanitizer steps in: divisors in a register and in memory.
        asm volatile(
            "xor %%ecx, %%ecx; div %%ecx; idivb %%cl; divq (%0); idivw 8(%0); divl 300(%0,%%rcx,4)"
            :
            : "r"(zeros)
            : "rax", "rcx", "rdx", "cc");
        ++reached;
    };
    sunfleck::ascend::settings().by_name["ascend_zero_divisor"] = "error";
    expect_words(findings_of(kernel), {"error [divide-by-zero]", "ZERO_DIVISOR=warn"});
    sunfleck::ascend::settings().survive_zero_divisor = true;
    expect_words(launch(1, kernel).warnings.at(0), {"warning [divide-by-zero]", "sync_test.cpp"});
    sunfleck::ascend::settings() = {};
    EXPECT_EQ(reached, 1);
}
#endif

TEST(Timing, ChainsOfMmadsTakeWhatWasMeasured) {
    for (const auto& [n, measured_cycles] : {std::pair{256, 4209.0}, std::pair{128, 2172.0}}) {
        const auto report = launch(1, [n = n] {
            fill_l0();
            for (int i = 0; i < 8; ++i) {
                mmad(128, n, 0, i == 0);
            }
        });
        EXPECT_NEAR(report.busy.at("M") * 1800 / measured_cycles, 1, 0.03);
    }
}

// The sample copies 12288 x 12288 halves from HBM on 24 cores. An eighth of the rows gives the
// rate. No constant is fitted to these times.
TEST(Timing, CopiesFromHbmTakeWhatWasMeasured) {
    const Gm<half> matrix(1536 * 12288);
    sunfleck::ascend::settings() = {.chip = "910B1", .arithmetic = false};
    const auto microseconds = [&](uint16_t width, uint16_t pitch) {
        return 8 *
               launch(24, [&] {
                   for (uint32_t column = 0, turn = 0; column < 12288; column += width, ++turn) {
                       DataCopy(at<half>(A1, turn % 16 << 15),
                                matrix.tensor(GetBlockIdx() * 64 * pitch + column),
                                Nd2NzParams(1, 64, width, 0, pitch, 64, 1, 0));
                       turn % 16 == 15 ? PipeBarrier<PIPE_MTE2>() : void();
                   }
               }).busy.at("MTE2");
    };
    EXPECT_NEAR(microseconds(256, 12288) / 214.5, 1, 0.1);
    EXPECT_NEAR(microseconds(64, 12288) / 283.5, 1, 0.35) << "short rows are known to be slow";
    EXPECT_NEAR(microseconds(256, 12287) / 422.5, 1, 0.1);
    sunfleck::ascend::settings() = {};
}

}  // namespace sync_test
