// Tails of earlier tiles that reach a result, and the uses of old data that are meant.
#include "twins.hpp"

namespace stale_test {

using namespace twins;

struct Stale : testing::Test {
    const Gm<half> halves{4096, 1};
    const Gm<float> in{1024, 2};
    const Gm<float> out{1024};
    const LocalTensor<half> l1 = at<half>(A1);
    const LocalTensor<half> a = at<half>(A2);
    const LocalTensor<half> b = at<half>(B2);
    const LocalTensor<float> c = at<float>(CO1);
    const LocalTensor<float> x = at<float>(VECIN);
    const LocalTensor<float> y = at<float>(VECOUT, 4096);

    /// Two steps of K, of 32 and 24.
    void multiply(const std::function<void(bool is_tail)>& load_l1,
                  const std::function<void(bool is_tail)>& load_b) const {
        for (const bool is_tail : {false, true}) {
            load_l1(is_tail);
            drain();
            LoadData(a, l1, fractals(2));
            load_b(is_tail);
            drain();
            Mmad(c, a, b, MmadParams(16, 16, is_tail ? 24 : 32, 0, false, !is_tail));
            drain();
        }
        BLAMED(Fixpipe(out.tensor(), c, sums_of(16, 16)));
    }
    void load_all() const { DataCopy(l1, halves.tensor(), 512); }
};

TEST_F(Stale, AShortLoadIntoL0) {
    expect_twins(On::kCube, {"[stale-data]", "in L0B"}, [&](bool faulty) {
        multiply([&](bool) { load_all(); },
                 [&](bool is_tail) { BLAMED(LoadData(b, l1, fractals(2 - (faulty && is_tail)))); });
    });
}

TEST_F(Stale, ATailWithALineOfItsOwn) {
    expect_twins(On::kCube, {"[stale-data]", "in L0B"}, [&](bool faulty) {
        multiply([&](bool) { load_all(); },
                 [&](bool is_tail) {
                     if (is_tail) {
                         BLAMED(LoadData(b, l1, fractals(2 - faulty)));
                     } else {
                         BLAMED(LoadData(b, l1, fractals(2)));
                     }
                 });
    });
}

TEST_F(Stale, ALoopOfLoadsThatEndsEarly) {
    expect_twins(On::kCube, {"[stale-data]", "not loaded again in L0B"}, [&](bool faulty) {
        multiply([&](bool) { load_all(); },
                 [&](bool is_tail) {
                     for (int i = 0; i < 2 - (faulty && is_tail); ++i) {
                         BLAMED(LoadData(b[256 * i], l1[256 * i], fractals(1)));
                     }
                 });
    });
}

TEST_F(Stale, AShortLoadIntoL1) {
    expect_twins(On::kCube, {"[stale-data]", "in L1"}, [&](bool faulty) {
        multiply(
            [&](bool is_tail) {
                const uint16_t depth = !is_tail ? 32 : faulty ? 16 : 24;
                BLAMED(DataCopy(l1, halves.tensor(), Nd2NzParams(1, 16, depth, 0, 64, 16, 1, 0)));
            },
            [&](bool) { LoadData(b, l1, fractals(2)); });
    });
}

TEST_F(Stale, SumsOfAnEarlierTile) {
    expect_twins(On::kCube, {"[stale-data]", "in L0C"}, [&](bool faulty) {
        load_all();
        drain();
        LoadData(a, l1, fractals(1));
        LoadData(b, l1, fractals(2));
        for (const uint16_t n : {32, 16}) {
            drain();
            BLAMED(Mmad(c, a, b, MmadParams(16, n, 16, 0, false, true)));
            drain();
            BLAMED(Fixpipe(out.tensor(), c, sums_of(16, faulty ? 32 : n)));
        }
    });
}

TEST_F(Stale, AShortTileThatIsSummedWhole) {
    expect_twins(On::kOneVector, {"[stale-data]", "in UB", "the scalar unit"}, [&](bool faulty) {
        for (const int count : {64, 40}) {
            BLAMED(DataCopy(x, in.tensor(), count));
            drain();
            Abs(x, x, 64);
            ReduceSum(y, x, y[64], faulty ? 64 : count);
            BLAMED(y.GetValue(0));
        }
    });
}

TEST_F(Stale, OneElementOfAResult) {
    expect_twins(On::kOneVector, {"[stale-data]", "in UB"}, [&](bool faulty) {
        DataCopy(x, in.tensor(), 64);
        for (const uint32_t count : {64, 43}) {
            drain();
            BLAMED(Muls(y, x, 2.0F, count - (faulty && count < 64)));
            drain();
            BLAMED(DataCopyPad(out.tensor(), y, DataCopyExtParams(1, 4 * count, 0, 0, 0)));
        }
    });
}

TEST_F(Stale, ARowThatAQueuesBufferStillHolds) {
    expect_twins(On::kOneVector, {"[stale-data]", "not loaded again in UB"}, [&](bool faulty) {
        TPipe pipe;
        TQueBind<VECIN, VECOUT, 1> queue;
        pipe.InitBuffer(queue, 1, 4 * 64);
        for (const int rows : {4, 3}) {
            const LocalTensor<float> tile = queue.AllocTensor<float>();
            for (int row = 0; row < rows; ++row) {
                BLAMED(DataCopy(tile[16 * row], in.tensor(100 * row), 16));
            }
            queue.EnQue(tile);
            BLAMED(DataCopy(out.tensor(64 * rows), queue.DeQue<float>(), faulty ? 64 : 16 * rows));
            queue.FreeTensor(tile);
        }
    });
}

TEST_F(Stale, OldDataThatIsMeantIsClean) {
    const auto findings_between = [&](const std::function<void()>& first,
                                      const std::function<void()>& second) {
        return findings_on(On::kOneVector, [&] {
            for (const auto* step : {&first, &second}) {
                (*step)();
                drain();
                DataCopy(out.tensor(), x, 64);
                drain();
            }
        });
    };
    const auto load = [&](uint32_t first, uint32_t count) {
        return [this, first, count] { DataCopy(x[first], in.tensor(), count); };
    };
    EXPECT_NE(findings_between(load(0, 64), load(0, 32)), "");
    EXPECT_EQ(findings_between([&] { Duplicate(x, 0.0F, 64); }, load(0, 32)), "") << "padding";
    EXPECT_EQ(findings_between(load(0, 64), [&] { Adds(x, x, 1.0F, 32); }), "") << "in place";
    EXPECT_EQ(findings_between(load(0, 64), [&] { x.SetValue(0, 1); }), "") << "one element";
    EXPECT_EQ(findings_between([&] { load(0, 32)(), load(32, 32)(); }, load(0, 32)), "")
        << "a sliding window";
}

TEST_F(Stale, FixpipeMayFillTheBufferThatHeldItsScales) {
    const Gm<uint64_t> scales(32, 1);
    const Gm<int8_t> bytes(512);
    EXPECT_EQ(findings_on(On::kCube,
                          [&] {
                              load_all();
                              drain();
                              LoadData(a, l1, fractals(1));
                              LoadData(b, l1, fractals(2));
                              drain();
                              Mmad(c, a, b, MmadParams(16, 32, 16, 0, false, true));
                              DataCopy(at<uint64_t>(C1), scales.tensor(), 32);
                              drain();
                              FixpipeParamsV220 params(32, 16, 16, 16, false);
                              params.quantPre = VQF322B8_PRE;
                              Fixpipe<int8_t, float, CFG_NZ>(at<int8_t>(C1), c, at<uint64_t>(C1),
                                                             params);
                              drain();
                              DataCopy(bytes.tensor(), at<int8_t>(C1), 512);
                          }),
              "");
}

TEST_F(Stale, TheRestOfALoadMayStillBeReadByItself) {
    const Gm<float> other(32, 3);
    for (const bool reduces : {false, true}) {
        expect_twins(On::kOneVector, {"[stale-data]", "in UB"}, [&](bool faulty) {
            BLAMED(DataCopy(x, in.tensor(), 64));
            drain();
            Abs(y, x, 64);
            drain();
            DataCopy(x, other.tensor(), 32);
            drain();
            if (reduces) {
                BLAMED(WholeReduceSum(y, x, 32 + faulty, 1, 1, 1, 8));
            } else {
                BLAMED(Abs(y[64], x, 32 + faulty));
                Abs(y, y[64 + 32 * faulty], 1);
            }
            Add(y[8], y, x[32], 1);
            BLAMED(y.GetValue(8));
        });
    }
}

}  // namespace stale_test
