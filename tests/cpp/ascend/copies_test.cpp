// Padded and sliced copies, atomic stores, the 3D load and Fixpipe's forms, against plain loops.
#include "vector_trial.hpp"

namespace copies_test {

using namespace vector_trial;
using sunfleck::ascend::launch;
using enum TPosition;

TEST(Copies, PaddingIsTheValueOrElseTheFirstElement) {
    std::mt19937 random(1);
    const Gm<int16_t> in(2048, 3);
    const Image before = Image::of<int16_t>([] { return 77; });
    for (int round = 0; round < 30; ++round) {
        const uint16_t rows = 1 + random() % 4;
        const uint32_t count = 1 + random() % 40;
        const uint8_t left = round % 3 == 0 ? 0 : random() % 17;
        const uint8_t right = round % 3 == 0 ? 0 : random() % 17;
        const DataCopyExtParams params(rows, 2 * count, 2 * (random() % 9), random() % 3, 0);
        const uint32_t width = (left + count + right + 15) / 16 * 16;
        Image expected = before;
        for (uint32_t i = 0; i < rows * width; ++i) {
            const int16_t* row = &in[i / width * (count + params.srcStride / 2)];
            const uint32_t column = i % width - left;
            expected.put<int16_t>(2 * i + i / width * params.dstStride * 32,
                                  column < count      ? row[column]
                                  : left + right == 0 ? row[0]
                                                      : -9);
        }
        ASSERT_EQ(expected.difference(before.after([&] {
            SetPadValue<int16_t>(round % 2 == 0 ? 1 : -9);
            DataCopyPad(region<int16_t>(0), in.tensor(), params, {round % 2 == 0, left, right, -9});
        })),
                  -1)
            << "round " << round;
    }
    expect_words(findings_of({},
                             [&] {
                                 DataCopyPad(region<int16_t>(0), in.tensor(),
                                             DataCopyExtParams(1, 3, 0, 0, 0), {});
                             }),
                 {"[misaligned]", "blockLen"});
    expect_words(findings_of({},
                             [&] {
                                 DataCopyPad(region<int16_t>(0), in.tensor(),
                                             DataCopyExtParams(1, 4, 0, 0, 0), {true, 17, 0, 0});
                             }),
                 {"[bad-parameter]", "leftPadding"});
}

TEST(Copies, ARaggedCountIsRoundedDownAndAnOddAddressRefused) {
    const Gm<float> in(64, 1);
    const Gm<float> out(64, 2);
    const std::vector<float> old = out.values();
    const auto report = launch(1, {}, [&] {
        DataCopy(region<float>(0), in.tensor(), 16);
        drain();
        DataCopy(out.tensor(), region<float>(0), 15);
    });
    expect_words(report.warnings.at(0), {"[ragged-count]", "last 28"});
    EXPECT_EQ(out[7], in[7]);
    EXPECT_EQ(out[8], old[8]);
    GlobalTensor<float> odd;
    odd.SetGlobalBuffer(reinterpret_cast<float*>(in.address() + 2));
    expect_words(findings_of({}, [&] { DataCopy(region<float>(0), odd, 8); }),
                 {"[misaligned]", "in GM"});
}

TEST(Copies, BetweenUbAndTheCubesMemoriesAreRefusedThoughBothCoresRun) {
    const auto ub = at<half>(TPosition::VECOUT);
    const auto l1 = at<half>(TPosition::A1);
    const auto expect = [](const std::function<void()>& copy, const char* route) {
        expect_words(findings_of(copy, copy), {"[wrong-memory]", route});
    };
    expect([&] { DataCopy(l1, ub, 16); }, "from UB to L1 is not modelled");
    expect([&] { DataCopy(l1, ub, Nd2NzParams(1, 1, 16, 0, 16, 1, 1, 0)); }, "from UB to L1");
    expect([&] { DataCopy(ub, l1, DataCopyParams(1, 1, 0, 0)); }, "from L1 to UB");
}

TEST(Copies, SlicesAndStrips) {
    const Gm<float> in(4 * 5 * 50, 1);
    const Gm<float> out(3 * 40, 2);
    const SliceInfo from[] = {{3, 23, 5, 1, 50}, {1, 3, 1, 1, 5}, {0, 3, 2, 1, 4}};
    const SliceInfo to[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}, {0, 1, 0, 1, 2}};
    const Image after =
        Image().after([&] { DataCopy(region<float>(0), in.tensor(), to, from, 3); });
    for (uint32_t i = 0; i < 64; ++i) {
        ASSERT_EQ(after.get<float>(4 * i),
                  in[i / 32 * 3 * 250 + (1 + i / 16 % 2 * 2) * 50 + 3 + i / 8 % 2 * 13 + i % 8]);
    }
    float next = 0;
    Image::of<float>([&] { return next++; }).after([&] {
        DataCopy(out.tensor(), region<float>(0), Nz2NdParamsFull(1, 3, 32, 1, 5, 40, 1));
    });
    for (uint32_t i = 0; i < 3 * 32; ++i) {
        ASSERT_EQ(out[i / 32 * 40 + i % 32], (i % 32 / 16 * 5 + i / 32) * 16 + i % 16);
    }
}

template <class T>
void check_atomics() {
    const Gm<T> in(6 * 32, 1);
    for (int how = 0; how < 3; ++how) {
        const Gm<T> out(32, 2);
        std::vector<T> expected = out.values();
        launch(3, {}, [&] {
            DataCopy(region<T>(0), in.tensor(32 * GetBlockIdx()), 32);
            drain();
            how == 0 ? SetAtomicAdd<T>() : how == 1 ? SetAtomicMax<T>() : SetAtomicMin<T>();
            DataCopy(out.tensor(), region<T>(0), 32);
            DisableDmaAtomic();
        });
        for (uint32_t i = 0; i < 6 * 32; ++i) {
            T& x = expected[i % 32];
            x = how == 0   ? static_cast<T>(x + in[i])
                : how == 1 ? std::max(x, in[i])
                           : std::min(x, in[i]);
        }
        EXPECT_TRUE(out.values() == expected) << how << " of " << sizeof(T);
    }
}

TEST(Copies, AtomicStoresAddOrKeepAnExtreme) {
    check_atomics<float>();
    check_atomics<half>();
    check_atomics<bfloat16_t>();
    check_atomics<int32_t>();
    check_atomics<int16_t>();
    check_atomics<int8_t>();
}

TEST(Copies, StoresOfTheSameBytesAreNoRace) {
    const Gm<float> in(256, 1);
    const Gm<float> out(256);
    const auto store = [&](uint32_t step) {
        return findings_of(
            {},
            [&] {
                DataCopy(region<float>(0), in.tensor(step * GetBlockIdx()), 128);
                drain();
                DataCopy(out.tensor(), region<float>(0), 128);
            },
            2);
    };
    EXPECT_EQ(store(0), "");
    expect_words(store(8), {"[race]"});
    EXPECT_EQ(findings_of(
                  {}, [&] { InitOutput(out.tensor(GetBlockIdx()), 100); }, 2),
              "");
    EXPECT_EQ(out[102], 0);
}

/// What L0A holds, as rows of `depth`, by a product with the identity.
std::vector<float> loaded(const Gm<half>& image, uint16_t rows, uint16_t depth,
                          const std::function<void()>& load) {
    const Gm<half> identity(size_t{depth} * depth, 0);
    for (uint32_t i = 0; i < uint32_t{depth} * depth; ++i) {
        identity[i] = i / depth == i % depth ? 1.0F : 0.0F;
    }
    const Gm<float> out(size_t{rows} * depth);
    launch(1, [&] {
        DataCopy(at<half>(A1), image.tensor(), image.values().size());
        DataCopy(at<half>(B1, 65536), identity.tensor(),
                 Nd2NzParams(1, depth, depth, 0, depth, depth, 1, 0));
        drain();
        load();
        LoadData(at<half>(B2), at<half>(B1, 65536),
                 LoadData2DParams(0, depth * depth / 256, 1, 0, 0, false, 0));
        drain();
        Mmad(at<float>(CO1), at<half>(A2), at<half>(B2),
             MmadParams(rows, depth, depth, 0, false, true));
        drain();
        Fixpipe(out.tensor(), at<float>(CO1), FixpipeParamsV220(depth, rows, rows, depth, false));
    });
    return out.values();
}

TEST(Load3d, GivesThePixelsUnderTheFilter) {
    std::mt19937 random(3);
    const Gm<half> image(4096, 5);
    for (int round = 0; round < 24; ++round) {
        const auto draw = [&](uint32_t least, uint32_t most) {
            return static_cast<uint8_t>(least + random() % (most - least + 1));
        };
        const uint8_t pads[] = {draw(0, 2), draw(0, 2), draw(0, 2), draw(0, 2)};
        const int channels = round % 4 == 3 ? 36 : 32;
        const LoadData3DParamsV2<half> p(
            pads, draw(6, 9), draw(6, 9), channels, 48, 32, 16 * draw(0, 2), draw(0, 3), draw(1, 2),
            draw(1, 2), draw(2, 3), draw(2, 3), draw(1, 2), draw(1, 2), false, false, 9.0F);
        const int taps = p.filterH * p.filterW;
        LoadData3DParamsV2<half> params = p;
        params.kStartPt = channels == 36 ? (32 * taps + 4 * taps) / 16 * 16 - 48 : p.kStartPt;
        const std::vector<float> got =
            loaded(image, 32, 48, [&] { LoadData(at<half>(A2), at<half>(A1), params); });
        const int across =
            (p.l1W + pads[0] + pads[1] - p.dilationFilterW * (p.filterW - 1) - 1) / p.strideW + 1;
        for (int i = 0; i < 32 * 48; ++i) {
            const int place = p.mStartPt + i / 48;
            const int k = params.kStartPt + i % 48;
            const int plane = std::min(k / (16 * taps), 2);
            const int width = plane < 2 ? 16 : 4;
            const int tap = (k - plane * 16 * taps) / width;
            const int y =
                place / across * p.strideH + tap / p.filterW * p.dilationFilterH - pads[2];
            const int x =
                place % across * p.strideW + tap % p.filterW * p.dilationFilterW - pads[0];
            const bool inside = y >= 0 && y < p.l1H && x >= 0 && x < p.l1W;
            const float expected =
                inside ? image[plane * p.l1H * p.l1W * 16 + (y * p.l1W + x) * width + k % width]
                       : half(9.0F);
            ASSERT_EQ(got[i], expected) << "round " << round << ", element " << i;
        }
    }
}

TEST(Load3d, ThePackedFormIsTheSame) {
    const Gm<half> image(4096, 5);
    const uint8_t pads[] = {1, 0, 2, 1};
    EXPECT_EQ(loaded(image, 16, 32,
                     [&] {
                         LoadData(at<half>(A2), at<half>(A1),
                                  LoadData3DParamsV2<half>(pads, 7, 8, 32, 32, 16, 16, 3, 2, 1, 3,
                                                           2, 1, 2, false, false, 4.0F));
                     }),
              loaded(image, 16, 32, [&] {
                  Load3DSetFMatrixCal(7, 8, pads);
                  SetLoadDataPaddingValue(half(4.0F));
                  LoadData(at<half>(A2), at<half>(A1),
                           LoadData3DParamsV2Pro(32, false, false, false, false, false,
                                                 0x0003'0010'0010'0020, 0x02'01'02'03'01'02));
              }));
}

/// Leaves 16 x 16 sums in L0C, each 16 times the square of `value`.
void multiply(float value) {
    InitConstValue(at<half>(A2), {1, 1, 0, value});
    InitConstValue(at<half>(B2), {1, 1, 0, value});
    drain();
    Mmad(at<float>(CO1), at<half>(A2), at<half>(B2),
         MmadParams(16, 16, 16, false, 7, true, true, true));
    drain();
}

TEST(Fixpipe, TakesScalesFromL1AndFromRegisters) {
    const Gm<uint64_t> scales(16);
    for (uint32_t j = 0; j < 16; ++j) {
        scales[j] = std::bit_cast<uint32_t>(static_cast<float>(j) / 16);
    }
    const Gm<uint8_t> out(512);
    launch(1, [&] {
        DataCopy(at<uint64_t>(C1), scales.tensor(), 16);
        multiply(2);
        Fixpipe(out.tensor(), at<float>(CO1), at<uint64_t>(C1),
                FixpipeParamsV220(16, 16, 16, 16, false, VQF322B8_PRE));
        SetFixpipeNz2ndFlag(1, 0, 0);
        SetFixpipePreQuantFlag(std::bit_cast<uint32_t>(0.5F));
        DataCopy(out.tensor(256), at<float>(CO1),
                 DataCopyCO12DstParams(16, 16, 16, 16, QF322B8_PRE, 0, false, true));
    });
    for (uint32_t i = 0; i < 512; ++i) {
        ASSERT_EQ(out[i], i < 256 ? 4 * (i % 16) : 32);
    }
}

TEST(Fixpipe, SaturatesOnRequestAndRefusesOverlappingRows) {
    const Gm<half> out(512);
    const FixpipeParamsV220 narrow(16, 16, 16, 16, false, F322F16);
    launch(1, [&] {
        multiply(100);
        Fixpipe(out.tensor(), at<float>(CO1), narrow);
        SetCtrlSpr<48, 48>(0);
        Fixpipe(out.tensor(256), at<float>(CO1), narrow);
    });
    EXPECT_EQ(out[0], INFINITY);
    EXPECT_EQ(out[256], 65504);
    const auto store = [&]<int kConfig>(uint32_t offset, uint16_t columns, uint32_t pitch) {
        return findings_of([&] {
            Fixpipe<half, float, kConfig>(
                out.tensor(offset), at<float>(CO1),
                FixpipeParamsV220(columns, 16, 16, pitch, false, F322F16));
        });
    };
    expect_words(store.operator()<CFG_ROW_MAJOR>(0, 16, 15), {"[bad-parameter]", "overlap"});
    expect_words(store.operator()<CFG_NZ>(0, 8, 16), {"[misaligned]", "nSize"});
    expect_words(store.operator()<CFG_NZ>(1, 16, 16), {"[misaligned]", "target"});
    constexpr FixpipeConfig kRowsToGm = {CO2Layout::ROW_MAJOR, false};
    expect_words(store.operator()<kRowsToGm>(0, 16, 15), {"the rows of the target overlap"});
}

}  // namespace copies_test
