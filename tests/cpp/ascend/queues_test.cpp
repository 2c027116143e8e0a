// Queues and allocators, the orderings that the compiler inserts, and what cores tell each other.
#include "vector_trial.hpp"

namespace queues_test {

using namespace vector_trial;
using sunfleck::ascend::launch;
using sunfleck::ascend::settings;
using enum TPosition;

/// Doubles 16 tiles of each core's part, and returns the modelled time.
double double_through_queues(uint8_t buffers) {
    const Gm<float> in(2 * 16 * 1024, 1);
    const Gm<float> out(2 * 16 * 1024);
    const auto report = launch(1, {}, [&] {
        TPipe pipe;
        TQue<VECIN, 1> source;
        TQue<VECOUT, 1> target;
        pipe.InitBuffer(source, buffers, 4096);
        pipe.InitBuffer(target, buffers, 4096);
        for (int64_t tile = 16 * GetBlockIdx(); tile < 16 * (GetBlockIdx() + 1); ++tile) {
            const auto x = source.AllocTensor<float>();
            DataCopy(x, in.tensor(tile * 1024), 1024);
            source.EnQue(x);
            const auto y = target.AllocTensor<float>();
            Muls(y, source.DeQue<float>(), 2, 1024);
            source.FreeTensor(x);
            target.EnQue(y);
            DataCopy(out.tensor(tile * 1024), target.DeQue<float>(), 1024);
            target.FreeTensor(y);
        }
    });
    EXPECT_EQ(report.warnings.size(), 0);
    for (uint32_t i = 0; i < 2 * 16 * 1024; i += 37) {
        EXPECT_EQ(out[i], 2 * in[i]);
    }
    return report.microseconds - launch(1, {}, [] {}).microseconds;
}

TEST(Queues, ASecondBufferHidesTheCopies) {
    EXPECT_LT(double_through_queues(2), 0.7 * double_through_queues(1));
}

std::string misuse(const std::function<void(TQue<VECIN, 1>&)>& calls) {
    return findings_of({}, [&] {
        TPipe pipe;
        TQue<VECIN, 1> queue;
        pipe.InitBuffer(queue, 2, 64);
        calls(queue);
    });
}

TEST(Queues, MisuseNamesBothLines) {
    expect_words(misuse([](auto& queue) {
                     queue.template AllocTensor<half>();
                     queue.template DeQue<half>();
                 }),
                 {"[queue-misuse]", "is empty", "DeQue at", "was not queued at"});
    expect_words(misuse([](auto& queue) {
                     for (int i = 0; i < 3; ++i) {
                         queue.template AllocTensor<half>();
                     }
                 }),
                 {"no buffer of the queue is free"});
    expect_words(misuse([](auto& queue) {
                     queue.EnQue(queue.template AllocTensor<half>());
                     queue.EnQue(queue.template AllocTensor<half>());
                 }),
                 {"is full"});
    expect_words(misuse([](auto& queue) {
                     const auto x = queue.template AllocTensor<half>();
                     queue.FreeTensor(x);
                     queue.FreeTensor(x);
                 }),
                 {"freed before"});
    expect_words(misuse([](auto& queue) { queue.EnQue(region<half>(0)); }), {"did not come from"});
    expect_words(misuse([](auto& /*queue*/) {
                     for (int i = 0; i < 9; ++i) {
                         GetTPipePtr()->AllocEventID<HardEvent::V_S>();
                     }
                 }),
                 {"all 8 ids"});
}

TEST(Queues, SpaceIsHandedOutInOrderAndPoolsShareIt) {
    std::vector<uint64_t> addresses;
    EXPECT_EQ(findings_of([] {},
                          [&] {
                              if (GetSubBlockIdx() != 0) {
                                  return;
                              }
                              TPipe pipe;
                              TBuf<> first;
                              TBuf<> inner;
                              TBufPool<VECCALC> pool;
                              TBufPool<VECCALC> twin;
                              TQue<VECIN, 0> in_place;
                              pipe.InitBuffer(first, 33);
                              pipe.InitBufPool(pool, 1024);
                              pipe.InitBufPool(twin, 512, pool);
                              pool.InitBuffer(inner, 100);
                              pool.InitBuffer(in_place, 2, 32);
                              LocalTensor<half> x;
                              in_place.AllocTensor(x);
                              in_place.EnQue(x);
                              in_place.DeQue(x);
                              in_place.FreeTensor(x);
                              addresses = {inner.Get<half>().GetPhyAddr(), x.GetPhyAddr(),
                                           inner.GetWithOffset<half>(4, 32).GetPhyAddr()};
                              pool.Reset();
                              twin.InitBuffer(inner, 32);
                              addresses.push_back(inner.Get<half>().GetPhyAddr());
                              LocalMemAllocator<> allocator;
                              allocator.Alloc<half, 17>();
                              addresses.push_back(allocator.Alloc<float>(1).GetPhyAddr());
                              LocalTensor<float> rest;
                              PopStackBuffer<float, TPosition::LCM>(rest);
                              x.SetAddrWithOffset(rest, 8);
                              addresses.insert(addresses.end(), {rest.GetLength(), x.GetPhyAddr()});
                          }),
              "");
    EXPECT_EQ(addresses,
              (std::vector<uint64_t>{64, 192, 96, 64, 64, (192 << 10) - 128 - 1088, 1088 + 32}));
}

TEST(Numbers, ALargeIntegerIsAnInfiniteHalf) {
    EXPECT_EQ(float{half(INT32_MAX)}, INFINITY);
    EXPECT_EQ(float{half(-70000)}, -INFINITY);
    EXPECT_EQ(float{half(2049)}, 2048);
}

TEST(Queues, ASecondTPipeIsFineOnceTheFirstIsDestroyed) {
    EXPECT_EQ(warnings_of([] {
                  TPipe first;
                  const TPipe copy = first;
                  first.Destroy();
                  const TPipe second;
              }),
              "");
}

TEST(Queues, ACubesTPipeHoldsThreeFlags) {
    const auto set_own = [](bool destroys) {
        return findings_of([&] {
            TPipe pipe;
            if (destroys) {
                pipe.Destroy();
            }
            const TPipe copy = pipe;
            SetFlag<HardEvent::M_MTE1>(2);
            WaitFlag<HardEvent::M_MTE1>(2);
        });
    };
    expect_words(set_own(false), {"[flag-left-set]", "M_MTE1 id 2"});
    EXPECT_EQ(set_own(true), "");
}

TEST(AutoSync, OrdersTheScalarUnitAndVButNoTwoOtherPipes) {
    const Gm<float> in(64, 1);
    const Gm<float> out(64);
    const auto kernel = [&] {
        const auto x = region<float>(0);
        DataCopy(x, in.tensor(), 8);
        x(0) += x.GetValue(1);
        Adds(x, x, 1, 8);
        Muls(x, x, 2, 8);
        out.tensor().SetValue(16 * GetBlockIdx(), x(0));
    };
    EXPECT_EQ(findings_of({}, kernel), "");
    EXPECT_EQ(out[16], 2 * (in[0] + in[1] + 1));
    settings().by_name["ascend_auto_sync"] = "off";
    expect_words(findings_of({}, kernel), {"[race]", "MTE2_S"});
    settings() = {};
    expect_words(findings_of({},
                             [&] {
                                 DataCopy(region<float>(0), in.tensor(), 8);
                                 region<float>(1).SetValue(0, 1);
                                 Abs(region<float>(2), region<float>(0), 8);
                             }),
                 {"[race]", "MTE2_V"});
}

TEST(AutoSync, CostsWhatTheBarrierWould) {
    const auto time_of = [](uint32_t second_source, bool barrier) {
        return launch(1, {},
                      [&] {
                          Duplicate(region<float>(0), 1, 1024);
                          if (barrier) {
                              PipeBarrier<PIPE_V>();
                          }
                          Abs(region<float>(1), region<float>(second_source), 1024);
                      })
            .microseconds;
    };
    EXPECT_EQ(time_of(0, false), time_of(0, true));
    EXPECT_LT(time_of(2, false), time_of(0, false));
}

TEST(MixedKernels, WorkForTheOtherKindOfCoreIsDropped) {
    const Gm<half> in(256, 1);
    const auto kernel = [&] {
        DataCopy(at<half>(A1), in.tensor(), 256);
        DataCopy(region<half>(0), in.tensor(), 256);
        SetFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(0);
        SetFlag<HardEvent::MTE2_MTE1>(0);
        WaitFlag<HardEvent::MTE2_MTE1>(0);
        Abs(region<half>(0), region<half>(0), 256);
        LoadData(at<half>(A2), at<half>(A1), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    };
    const auto report = launch(1, kernel, kernel);
    EXPECT_EQ(report.warnings.size(), 0);
    EXPECT_EQ(report.bytes_read, 3 * 512);
    expect_words(launch(1, [] { SetFlag<HardEvent::MTE2_S>(0), WaitFlag<HardEvent::MTE2_S>(0); })
                     .warnings.at(0),
                 {"[wrong-core]", "MTE2_S"});
}

/// Each of 6 vector cores adds 1 to what the one before has stored, between `wait` and `tell`.
std::string pass_along(const std::function<void(int, const GlobalTensor<int32_t>&)>& wait,
                       const std::function<void(int, const GlobalTensor<int32_t>&)>& tell) {
    const Gm<int32_t> values(7 * 8, 0);
    const Gm<int32_t> workspace(1024, 0);
    std::fill_n(&workspace[0], 1024, 0);
    std::string outcome = failure_of([&] {
        const auto report = launch(3, {}, [&] {
            const auto self = static_cast<int>(GetBlockIdx());
            wait(self, workspace.tensor());
            DataCopy(region<int32_t>(0), values.tensor(8 * self), 8);
            drain();
            Adds(region<int32_t>(0), region<int32_t>(0), 1, 8);
            drain();
            DataCopy(values.tensor(8 * self + 8), region<int32_t>(0), 8);
            tell(self, workspace.tensor());
        });
        EXPECT_EQ(report.warnings, std::vector<std::string>());
        EXPECT_EQ(values[48], values[0] + 6);
        EXPECT_GT(report.microseconds - launch(3, {}, [] {}).microseconds, 6 * 600 / 1800.0)
            << "each core waits for two latencies of GM";
    });
    return outcome;
}

TEST(AmongCores, EveryWayOfWaitingOrdersTheCoresAndTheirTimes) {
    using Workspace = const GlobalTensor<int32_t>&;
    const auto ub = region<int32_t>(1);
    const auto nothing = [](int, Workspace) {};
    expect_words(pass_along(nothing, nothing), {"[race]"});
    const auto wait_for_block = [&](int self, Workspace gm) {
        self > 0 ? IBWait(gm, ub, self - 1, 2) : void();
    };
    EXPECT_EQ(pass_along(wait_for_block, [&](int self, Workspace gm) { IBSet(gm, ub, self, 2); }),
              "");
    expect_words(
        pass_along(wait_for_block, [&](int self, Workspace gm) { IBSet(gm, ub, self, 1); }),
        {"[deadlock]", "IBWait"});
    EXPECT_EQ(
        pass_along(
            [&](int, Workspace gm) { InitDetermineComputeWorkspace(gm, ub), WaitPreBlock(gm, ub); },
            [&](int, Workspace gm) { NotifyNextBlock(gm, ub); }),
        "");
    const auto barriers = [&](int count, Workspace gm) {
        for (int i = 0; i < count; ++i) {
            SyncAll(gm, ub);
        }
    };
    EXPECT_EQ(pass_along(barriers, [&](int self, Workspace gm) { barriers(6 - self, gm); }), "");
    EXPECT_EQ(pass_along(
                  [](int self, Workspace) {
                      for (int i = 0; i < self; ++i) {
                          SyncAll();
                      }
                  },
                  [](int self, Workspace) {
                      for (int i = self; i < 6; ++i) {
                          SyncAll();
                      }
                  }),
              "");
    const auto group = [](int number, Workspace gm) {
        return GroupBarrier<PipeMode::MTE3_MODE>(
            reinterpret_cast<uint8_t*>(gm.GetPhyAddr(128 * number)), 1, 1);
    };
    EXPECT_EQ(
        pass_along([&](int self, Workspace gm) { self > 0 ? group(self - 1, gm).Wait(0) : void(); },
                   [&](int self, Workspace gm) { group(self, gm).Arrive(0); }),
        "");
}

TEST(AmongCores, APolledWordOrdersWhatCameBeforeItsStore) {
    using Workspace = const GlobalTensor<int32_t>&;
    const auto poll = [](int self, Workspace gm) {
        while (self > 0 && ReadGmByPassDCache(gm.GetPhyAddr(16 * (self - 1))) == 0) {
        }
    };
    const auto publish = [](int self, Workspace gm) {
        WriteGmByPassDCache(gm.GetPhyAddr(16 * self), 1);
    };
    EXPECT_EQ(pass_along(poll, [&](int self, Workspace gm) { drain(), publish(self, gm); }), "");
    expect_words(pass_along(poll, publish), {"[race]", "MTE3"});
    const auto clean = [](Workspace word) {
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(word);
    };
    EXPECT_EQ(pass_along(
                  [&](int self, Workspace gm) {
                      while (self > 0 &&
                             (clean(gm[16 * (self - 1)]), gm.GetValue(16 * (self - 1)) == 0)) {
                      }
                  },
                  [&](int self, Workspace gm) {
                      drain(), gm.SetValue(16 * self, 1), clean(gm[16 * self]);
                  }),
              "");
}

TEST(AmongCores, AnEndlessPollIsADeadlock) {
    const Gm<int32_t> word(16, 0);
    expect_words(findings_of([&] {
                     while (ReadGmByPassDCache(&word[0]) != 99) {
                     }
                 }),
                 {"[deadlock]", "polls a word"});
}

TEST(AmongCores, SyncAllCanTakeInTheCubesAndIdsWrap) {
    const Gm<int32_t> values(64);
    const auto kernel = [&] {
        if (ASCEND_IS_AIC && GetBlockIdx() == 1) {
            WriteGmByPassDCache(&values[0], 7);
        }
        SyncAll<false>();
        DataCopy(region<int32_t>(0), values.tensor(), 8);
        CrossCoreSetFlag<0, PIPE_MTE2>(19);
        CrossCoreWaitFlag(3);
    };
    EXPECT_EQ(launch(2, kernel, kernel).warnings.size(), 0);
}

TEST(DataCache, AStaleOrSharedLineIsReported) {
    const Gm<float> values(64, 1);
    const auto warnings_of = [](const std::function<void()>& kernel) {
        const auto warnings = launch(1, {}, kernel).warnings;
        return warnings.empty() ? "" : warnings[0];
    };
    expect_words(warnings_of([&] { values.tensor().SetValue(GetBlockIdx(), 1); }),
                 {"[data-cache]", "one line"});
    EXPECT_EQ(warnings_of([&] { values.tensor().SetValue(16 * GetBlockIdx(), 1); }), "");
    const auto read_again = [&](bool cleans) {
        return warnings_of([&] {
            const auto own = values.tensor(16 * GetBlockIdx());
            own.GetValue(0);
            InitOutput(own, 8, 5);
            if (cleans) {
                DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(own);
            }
            own.GetValue(0);
        });
    };
    expect_words(read_again(false), {"[data-cache]", "as it was before"});
    EXPECT_EQ(read_again(true), "");
}

TEST(Scalar, TheClockIsTheModelsAndAReadJustPastTheEndWarns) {
    const Gm<half> in(65536, 1);
    int64_t ticks = 0;
    const auto report = launch(1, [&] {
        DataCopy(at<half>(A1), in.tensor(), 65536);
        drain();
        ticks = GetSystemCycle();
        EXPECT_EQ(in.tensor().GetValue(65536), 0);
    });
    EXPECT_NEAR(static_cast<double>(ticks), 50 * report.core_microseconds[0], 1);
    expect_words(report.warnings.at(0), {"[read-past-the-end]", "GetValue"});
}

TEST(Printing, LinesComeInTheOrderOfTheCores) {
    const Gm<half> in(4, 1);
    std::copy_n(std::vector<half>{1.5F, -2.0F, 0.0F, 8.0F}.begin(), 4, &in[0]);
    testing::internal::CaptureStdout();
    launch(2, [&] {
        AscendC::printf("%d: %5.2f %s %x %u%% %s %d\n", GetBlockIdx(), in.tensor().GetValue(0),
                        "text", -1, uint64_t{1} << 40, 7);
        const uint32_t shape[] = {2, 2};
        DumpTensor(in.tensor(), 9, 4, ShapeInfo(2, shape));
    });
    const std::string rest =
        ":  1.50 text ffffffff 1099511627776% 7 %d\nDumpTensor: desc=9, addr=0, data_type=half, "
        "position=GM, dump_size=4\n[1.5, -2]\n[0, 8]\n";
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "0" + rest + "1" + rest);
    expect_words(findings_of([] { ascendc_assert(GetBlockNum() > 1, "only %d\n", GetBlockNum()); }),
                 {"[assert]", "`GetBlockNum() > 1` is false: only 1"});
}

}  // namespace queues_test
