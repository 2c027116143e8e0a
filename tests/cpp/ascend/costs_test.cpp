// Each mechanism of the time model, by two kernels that differ only in it.
#include <algorithm>
#include <array>
#include <random>

#include "card_test.hpp"

namespace costs_test {

using namespace AscendC;
using namespace card_test;
using sunfleck::ascend::launch;
using sunfleck::ascend::Report;
using sunfleck::ascend::settings;
using enum TPosition;

/// Only times matter here, so copies may overwrite each other.
class Costs : public testing::Test {
protected:
    void SetUp() override {
        settings() = {.chip = "910B1", .arithmetic = false, .rules = "race=off"};
    }
    void TearDown() override { settings() = {}; }

    static double cycles(const Report& report, const char* pipe) {
        return report.busy.at(pipe) * 1850;
    }

    /// MTE2's cycles on one core, for `copies` tiles that lie one below the other.
    static double read_tiles(uint16_t copies, uint16_t rows, uint16_t width, uint16_t pitch,
                             uint32_t first = 0) {
        const Gm<half> matrix(first + copies * rows * pitch);
        const auto kernel = [&] {
            for (uint32_t copy = 0; copy < copies; ++copy) {
                DataCopy(at<half>(A1), matrix.tensor(first + copy * rows * pitch),
                         Nd2NzParams(1, rows, width, 0, pitch, rows, 1, 0));
            }
        };
        return cycles(launch(1, kernel), "MTE2");
    }

    /// The cycles of one vector call on each vector core.
    static double vector_cycles(const std::function<void()>& call) {
        return cycles(launch(1, {}, call), "V");
    }
    static double add_cycles(uint32_t to, uint32_t first, uint32_t second, uint8_t repeats,
                             BinaryRepeatParams strides = {1, 1, 1, 8, 8, 8}) {
        return vector_cycles([&] {
            Add(at<float>(VECCALC, to), at<float>(VECCALC, first), at<float>(VECCALC, second),
                uint64_t{64}, repeats, strides);
        });
    }
    /// What a call costs besides its repeats.
    static double vector_overhead() { return add_cycles(0x20000, 0, 0x10100, 1) - 1; }
};

TEST_F(Costs, StridedRowsComeSlowerThanAdjacentOnes) {
    EXPECT_GT(read_tiles(8, 256, 256, 4096), 1.3 * read_tiles(8, 256, 256, 256));
}

TEST_F(Costs, RowsThatStraddleLinesCostMoreTheWorseTheyAreAligned) {
    double before = 0;
    for (const uint32_t first : {0, 128, 64, 1}) {
        const double time = read_tiles(8, 256, 256, 4096, first);
        EXPECT_GT(time, 1.1 * before) << first;
        before = time;
    }
}

TEST_F(Costs, TheSameBytesCostMoreInSmallCopiesOrShortRows) {
    const double whole = read_tiles(4, 256, 256, 4096);
    EXPECT_GT(read_tiles(256, 4, 256, 4096), 3 * whole);
    EXPECT_GT(read_tiles(8, 256, 128, 4096), 1.8 * whole);
}

TEST_F(Costs, AMissBringsInItsWholeLine) {
    const Gm<half> line(256);
    const Report report = launch(1, [&] {
        DataCopy(at<half>(A1), line.tensor(), 64);
        DataCopy(at<half>(A1), line.tensor(192), 64);
    });
    EXPECT_EQ(report.bytes_read_from_l2, 128);
}

TEST_F(Costs, EachCoreThatStartsDelaysALaunch) {
    const auto idle = [] {};
    const double each = launch(2, idle).microseconds - launch(1, idle).microseconds;
    EXPECT_GT(each, 0.05);
    EXPECT_NEAR(launch(24, idle, idle).microseconds - launch(24, idle).microseconds, 48 * each,
                1e-6);
    EXPECT_NEAR(launch(8, {}, idle).microseconds, launch(16, idle).microseconds, 1e-6);
}

TEST_F(Costs, ATileIsHandedToTheVectorCoresThroughL2) {
    const Gm<float> tile(64 * 64);
    const Gm<float> other(64 * 64);
    const auto reading = [&](const Gm<float>& source) {
        const auto cube = [&] {
            Fixpipe(tile.tensor(), at<float>(CO1), FixpipeParamsV220(64, 64, 64, 64, false));
            CrossCoreSetFlag<2, PIPE_FIX>(0);
        };
        return launch(1, cube, [&] {
            CrossCoreWaitFlag(0);
            DataCopy(at<float>(VECIN), source.tensor(), 64 * 64);
        });
    };
    const Report handed = reading(tile);
    EXPECT_EQ(handed.bytes_read_from_l2, handed.bytes_read);
    EXPECT_LT(handed.microseconds, reading(other).microseconds);
    const auto idle = [] {};
    EXPECT_GT(handed.microseconds - launch(1, idle, idle).microseconds,
              handed.busy.at("FIX") + handed.busy.at("VECTOR_MTE2") + 0.1);
}

TEST_F(Costs, StoresCostHbmNothingUntilReadsPushThemOutOfL2) {
    settings().chip = "910B4";
    constexpr uint32_t kTile = 16384, kCores = 40;
    constexpr uint32_t kTiles = 60;  // Of x alone, 79 MB of L2's 101.
    const Gm<half> x(kCores * kTiles * kTile);
    const Gm<half> z(kCores * kTiles * kTile);
    const auto time = [&](bool stores, CacheMode mode) {
        return launch(kCores / 2, {},
                      [&] {
                          GlobalTensor<half> source = x.tensor();
                          source.SetL2CacheHint(mode);
                          for (uint32_t tile = 0; tile < kTiles; ++tile) {
                              const uint32_t start = (GetBlockIdx() * kTiles + tile) * kTile;
                              DataCopy(at<half>(VECIN), source[start], kTile);
                              if (stores) {
                                  SetFlag<HardEvent::MTE2_MTE3>(0);
                                  WaitFlag<HardEvent::MTE2_MTE3>(0);
                                  DataCopy(z.tensor(start), at<half>(VECIN), kTile);
                              }
                          }
                      })
            .microseconds;
    };
    const double reads_alone = time(false, CacheMode::CACHE_MODE_NORMAL);
    EXPECT_LT(time(true, CacheMode::CACHE_MODE_DISABLE), 1.05 * reads_alone);
    EXPECT_GT(time(true, CacheMode::CACHE_MODE_NORMAL), 1.3 * reads_alone);
}

TEST_F(Costs, The3dLoadsSetUpDoesNotOverlapTheNext) {
    const auto time = [](int loads, bool is_3d) {
        LoadData3DParamsV2<half> window;
        window.l1H = 1;
        window.l1W = window.mExtension = window.channelSize = window.kExtension = 64;
        const auto kernel = [&] {
            for (int load = 0; load < loads; ++load) {
                is_3d ? LoadData(at<half>(A2), at<half>(A1), window)
                      : LoadData(at<half>(A2), at<half>(A1),
                                 LoadData2DParams(0, 16, 1, 0, 0, false, 0));
            }
        };
        return cycles(launch(1, kernel), "MTE1");
    };
    EXPECT_NEAR(time(2, true) - time(1, true), time(2, false) - time(1, false) + 50, 1e-6);
}

// The placements of Huawei's sample bank_conflict_ub, and whether it finds a conflict in each.
TEST_F(Costs, BanksConflictWhereTheReferenceSays) {
    const auto per_repeat = [&](auto... call) {
        return (add_cycles(call...) - vector_overhead()) / 64;
    };
    EXPECT_NEAR(per_repeat(0x20000, 0, 0x10100, 64), 1, 1e-6);
    EXPECT_NEAR(per_repeat(0x10000, 0, 0x4000, 64), 2, 1e-6) << "two reads of a bank";
    EXPECT_NEAR(per_repeat(0x14100, 0, 0x10000, 64), 2, 1e-6) << "two reads of a group";
    EXPECT_NEAR(per_repeat(0x4000, 0, 0x10100, 64), 1, 1e-6) << "the write is put off";
    EXPECT_NEAR(per_repeat(0x4020, 0, 0x10100, 64), 2, 1e-6) << "a read and a write of a bank";
    EXPECT_NEAR(per_repeat(0x10100, 0, 0x10100, 64), 1, 1e-6) << "in place";
    EXPECT_NEAR(per_repeat(0x10100, 0, 0x10100, 64, BinaryRepeatParams(1, 0, 1, 8, 1, 8)), 1.5,
                1e-6);
    EXPECT_NEAR(per_repeat(0x10100, 0, 0x10100, 64, BinaryRepeatParams(1, 0, 1, 8, 8, 8)), 1, 1e-6);
}

TEST_F(Costs, RandomStridesTakeWhatTheFullestGroupNeeds) {
    std::mt19937 random(5);
    const double overhead = vector_overhead();
    for (int round = 0; round < 60; ++round) {
        // The target and the sources, each in banks of its own.
        std::array<uint32_t, 3> start{};
        std::array<uint8_t, 3> block{};
        std::array<uint8_t, 3> repeat{};
        for (uint32_t i = 0; i < 3; ++i) {
            start[i] = i * 2048 + random() % 16;
            block[i] = 1 + random() % 16;
            repeat[i] = 1 + random() % 40;
        }
        int expected = 0;
        for (uint32_t turn = 0; turn < 32; ++turn) {
            std::array<int, 32> writes_and_reads{};
            for (uint32_t i = 0; i < 3; ++i) {
                for (uint32_t index = 0; index < 8; ++index) {
                    ++writes_and_reads[(i == 0 ? 0 : 16) +
                                       (start[i] + turn * repeat[i] + index * block[i]) % 16];
                }
            }
            expected += *std::max_element(writes_and_reads.begin(), writes_and_reads.end());
        }
        EXPECT_NEAR(add_cycles(32 * start[0], 32 * start[1], 32 * start[2], 32,
                               {block[0], block[1], block[2], repeat[0], repeat[1], repeat[2]}) -
                        overhead,
                    expected, 1e-6)
            << "round " << round;
    }
}

TEST_F(Costs, ExpTakes32ElementsACycleOfEitherType) {
    const auto time = [&]<class T>(T) {
        return vector_cycles([] { Exp(at<T>(VECCALC, 0x10000), at<T>(VECCALC), 4096); }) -
               vector_overhead();
    };
    EXPECT_NEAR(time(half()), 4096.0 / 32, 1e-6);
    EXPECT_NEAR(time(float()), 4096.0 / 32, 1e-6);
}

TEST_F(Costs, ShortVectorCallsEachPayForTheirStart) {
    const auto time = [](uint32_t calls) {
        return vector_cycles([=] {
            for (uint32_t call = 0, count = 8192 / calls; call < calls; ++call) {
                Duplicate(at<float>(VECCALC, 4 * call * count), 1, count);
            }
        });
    };
    EXPECT_GE(time(8), time(1) + 7);
}

}  // namespace costs_test
