// Single instructions against their formulas, and what they refuse.
#include <bit>
#include <cmath>

#include "card_test.hpp"
#include "math/isa.hpp"

namespace instructions_test {

using namespace AscendC;
using namespace card_test;
using sunfleck::ascend::launch;
using enum TPosition;

constexpr uint32_t kSecond = 64 << 10;  // a second buffer in L1

uint32_t zz(uint32_t r, uint32_t c, uint32_t columns, uint32_t c0) {
    return (r / 16 * ((columns + c0 - 1) / c0) + c / c0) * 16 * c0 + r % 16 * c0 + c % c0;
}
uint32_t nz(uint32_t r, uint32_t c, uint32_t columns, uint32_t c0) {
    return (r / c0 * ((columns + 15) / 16) + c / 16) * 16 * c0 + c % 16 * c0 + r % c0;
}

template <class T>
void load(TPosition to, const Gm<T>& from, uint8_t fractals) {
    LoadData(at<T>(to), from.tensor(), LoadData2DParams(0, fractals, 1, 0, 0, false, 0));
}

template <class T>
void store(const Gm<T>& c, uint16_t m, uint16_t n) {
    drain();
    Fixpipe<T, T>(c.tensor(), at<T>(CO1), FixpipeParamsV220(n, m, (m + 15) / 16 * 16, n, false));
}

/// Operands that are already in L0's formats, with junk beyond m, n and k.
template <class T, class Sum>
void check_mmad(uint16_t m, uint16_t n, uint16_t k) {
    constexpr uint32_t kC0 = 32 / sizeof(T);
    const Gm<T> a(128 * 16 * kC0, 1);
    const Gm<T> b(128 * 16 * kC0, 77);
    const Gm<Sum> c(m * n);
    launch(1, [&] {
        load(A2, a, 128);
        load(B2, b, 128);
        for (const bool first : {true, false}) {
            drain();
            Mmad(at<Sum>(CO1), at<T>(A2), at<T>(B2), MmadParams(m, n, k, 0, false, first));
        }
        store(c, m, n);
    });
    std::vector<Sum> expected(m * n);
    for (uint32_t i = 0; i < expected.size(); ++i) {
        for (uint32_t p = 0; p < k; ++p) {
            expected[i] += 2 * a[m == 1 ? p : zz(i / n, p, k, kC0)] * b[nz(p, i % n, n, kC0)];
        }
    }
    EXPECT_EQ(c.values(), expected) << m << " x " << n << " x " << k;
}

TEST(Mmad, MatchesItsFormulaOnEveryInstructionSet) {
    for (const sunfleck::math::Isa isa : sunfleck::math::supported_isas()) {
        sunfleck::math::force_isa(isa);
        check_mmad<half, float>(35, 90, 70);
        check_mmad<half, float>(1, 20, 100);
        check_mmad<bfloat16_t, float>(270, 17, 9);
        check_mmad<float, float>(17, 64, 67);
        check_mmad<int8_t, int32_t>(48, 70, 130);
    }
    sunfleck::math::force_isa(std::nullopt);
}

TEST(Mmad, Int4IsTransposedAndSaturates) {
    const Gm<int8_t> a(512, 3);
    const Gm<int8_t> b(2048, 4);  // 64 x 64, row-major
    const Gm<int32_t> bias(64);
    const Gm<int32_t> c(16 * 64);
    for (int j = 0; j < 64; ++j) {
        bias[j] = j % 3 == 0 ? 0 : j % 3 == 1 ? INT32_MAX : INT32_MIN;
    }
    launch(1, [&] {
        load(A2, a, 1);
        DataCopy(at<int8_t>(B1), b.tensor(), 2048);
        DataCopy(at<int32_t>(C1, kSecond), bias.tensor(), 64);
        drain();
        LoadDataWithTranspose(at<int4b_t>(B2), at<int4b_t>(B1), {0, 1, 0, 0, 0});
        DataCopy(at<int32_t>(C2), at<int32_t>(C1, kSecond), DataCopyParams(1, 4, 0, 0));
        drain();
        Mmad(at<int32_t>(CO1), at<int4b_t>(A2), at<int4b_t>(B2),
             MmadParams(16, 64, 64, 0, true, false));
        store(c, 16, 64);
    });
    const auto nibble = [](const Gm<int8_t>& from, int i) {
        return ((from[i / 2] >> i % 2 * 4 & 15) ^ 8) - 8;
    };
    for (int i = 0; i < 16 * 64; ++i) {
        int64_t sum = bias[i % 64];
        for (int p = 0; p < 64; ++p) {
            sum += nibble(a, i / 64 * 64 + p) * nibble(b, p * 64 + i % 64);
        }
        ASSERT_EQ(c[i], std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX)) << i;
    }
}

/// Reads 16 x 16 floats of L0A back, by multiplying them with the identity.
std::vector<float> read_l0a(const Gm<float>& l1, const std::function<void()>& fill_l0a) {
    const Gm<float> identity(256);
    const Gm<float> c(256);
    for (uint32_t i = 0; i < 256; ++i) {
        identity[nz(i / 16, i % 16, 16, 8)] = i / 16 == i % 16 ? 1 : 0;
    }
    launch(1, [&] {
        DataCopy(at<float>(A1), l1.tensor(), 2048);
        load(B2, identity, 2);
        drain();
        fill_l0a();
        drain();
        Mmad(at<float>(CO1), at<float>(A2), at<float>(B2), MmadParams(16, 16, 16, 0, false, true));
        store(c, 16, 16);
    });
    return c.values();
}

TEST(LoadData, TransposesAndTakesWindows) {
    const Gm<float> l1(2048, 9);
    const auto square = read_l0a(l1, [] {
        LoadDataWithTranspose(at<float>(A2), at<float>(A1), {3, 1, 0, 0, 0});
    });
    const auto window = [&](bool transpose) {
        return read_l0a(l1, [transpose] {
            static constexpr IsResetLoad3dConfig kFromRegister{false, false};
            const uint8_t pads[4] = {};
            SetFmatrix(4, 10, pads, FmatrixMode::FMATRIX_RIGHT);
            LoadData3DParamsV2<float> params;
            params.kExtension = params.mExtension = 16;
            params.kStartPt = 8;
            params.mStartPt = 5;
            params.enTranspose = transpose;
            params.fMatrixCtrl = true;
            LoadData<float, kFromRegister>(at<float>(A2), at<float>(A1), params);
        });
    };
    const auto plain = window(false);
    const auto transposed = window(true);
    for (int i = 0; i < 16; ++i) {
        for (int j = 0; j < 16; ++j) {
            ASSERT_EQ(square[j * 16 + i], l1[(6 + j / 8) * 128 + i * 8 + j % 8]);
            ASSERT_EQ(plain[i * 16 + j], l1[((1 + j / 8) * 40 + 5 + i) * 8 + j % 8]);
            ASSERT_EQ(transposed[j * 16 + i], plain[i * 16 + j]);
        }
    }
}

TEST(Fixpipe, QuantisesAndWritesNz) {
    const Gm<int8_t> a(512, 1);
    const Gm<int8_t> b(1024, 2);
    const Gm<uint64_t> scales(32);
    const Gm<int32_t> sums(16 * 32);
    const Gm<half> halves(16 * 32);
    const Gm<int8_t> bytes(16 * 32);
    for (int j = 0; j < 32; ++j) {
        scales[j] = std::bit_cast<uint32_t>(static_cast<float>(j) / 4) | 0x1fff;
    }
    launch(1, [&] {
        load(A2, a, 1);
        load(B2, b, 2);
        DataCopy(at<uint64_t>(C1), scales.tensor(), 32);
        drain();
        DataCopy(at<uint64_t>(C2PIPE2GM), at<uint64_t>(C1), DataCopyParams(1, 2, 0, 0));
        Mmad(at<int32_t>(CO1), at<int8_t>(A2), at<int8_t>(B2),
             MmadParams(16, 32, 32, 0, false, true));
        store(sums, 16, 32);
        SetFixPipeConfig(at<uint64_t>(C2PIPE2GM));
        Fixpipe<half, int32_t, CFG_NZ>(halves.tensor(), at<int32_t>(CO1),
                                       {32, 16, 16, 16, true, VDEQF16});
        // Halved by a shift, then times 3, minus 5, signed.
        const uint64_t word =
            std::bit_cast<uint32_t>(3.0F) | 1ULL << 36 | 507ULL << 37 | 1ULL << 46;
        Fixpipe<int8_t, int32_t>(bytes.tensor(), at<int32_t>(CO1),
                                 {32, 16, 16, 32, false, REQ8, word});
    });
    for (int i = 0; i < 16; ++i) {
        for (int j = 0; j < 32; ++j) {
            const int sum = sums[i * 32 + j];
            ASSERT_EQ(halves[j / 16 * 256 + i * 16 + j % 16],
                      half(static_cast<float>(std::max(sum, 0) * j) / 4));
            ASSERT_EQ(bytes[i * 32 + j], std::clamp((sum >> 1) * 3 - 5, -128, 127));
        }
    }
}

/// Multiplies `loaded` rows of A, and stores `stored` rows of the product.
std::string multiply_rows(uint16_t loaded, uint16_t stored, const Gm<half>& a) {
    const Gm<half> b(256, 2);
    const Gm<float> c(256);
    return findings_of([&] {
        DataCopy(at<half>(A1), a.tensor(), Nd2NzParams(1, loaded, 16, 0, 16, 16, 1, 0));
        load(B2, b, 1);
        drain();
        LoadData(at<half>(A2), at<half>(A1), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
        drain();
        Mmad(at<float>(CO1), at<half>(A2), at<half>(B2), MmadParams(16, 16, 16, 0, false, true));
        store(c, stored, 16);
    });
}
constexpr int kLoadLine = __LINE__ - 6;

TEST(UnwrittenData, MattersOnlyIfItIsStored) {
    const Gm<half> a(80, 1);
    EXPECT_EQ(multiply_rows(5, 5, a), "");
    EXPECT_TRUE(sunfleck::ascend::last_report().warnings.empty());
    expect_words(multiply_rows(5, 6, a),
                 {"[unwritten-data]", "from L1 reaches GM", "MTE1", line(kLoadLine), "Fixpipe"});
    expect_words(multiply_rows(5, 5, Gm<half>(80)), {"[unwritten-data]", "from allocation"});
}

TEST(ReadPastTheEnd, WarnsUnlessItIsStored) {
    const Gm<half> a(80, 1);
    EXPECT_EQ(multiply_rows(8, 5, a), "");
    expect_words(sunfleck::ascend::last_report().warnings.at(0),
                 {"warning", "past the end", "160 bytes", line(kLoadLine - 3)});
    expect_words(multiply_rows(8, 6, a),
                 {"error [out-of-range]", "past the end", line(kLoadLine - 3)});
}

#define EXPECT_REFUSED(call, ...) \
    expect_words(findings_of([&] { call; }), {line(__LINE__), __VA_ARGS__})

TEST(Refusals, NameTheRuleAndTheLine) {
    const Gm<half> gm(256, 1);
    const Gm<float> small(8);
    const auto l1 = at<half>(A1);
    const LoadData2DParams two(0, 2, 1, 0, 0, false, 0);
    const FixpipeParamsV220 tile(16, 16, 16, 16, false);
    std::vector<half> on_host(16);
    GlobalTensor<half> host;
    host.SetGlobalBuffer(on_host.data());
    TBuf<A2> buffer;
    EXPECT_REFUSED(DataCopy(l1[8], gm.tensor(), 16), "[misaligned]", "0x10 of L1");
    EXPECT_REFUSED(LoadData(at<half>(A2, 32), l1, two), "[misaligned]", "L0A", "512");
    EXPECT_REFUSED(LoadData(at<half>(B2, 0xfe00), l1, two), "[out-of-range]", "L0B");
    EXPECT_REFUSED(DataCopy(l1[256 << 10], gm.tensor(), 16), "[out-of-range]", "L1");
    EXPECT_REFUSED(Fixpipe(small.tensor(), at<float>(CO1), tile), "[out-of-range]");
    EXPECT_REFUSED(Fixpipe(gm.tensor(), at<float>(CO1), tile), "[wrong-type]");
    EXPECT_REFUSED(DataCopy(l1, host, 16), "[not-in-gm]", "aclrtMalloc");
    EXPECT_REFUSED(DataCopy(LocalTensor<half>(), gm.tensor(), 16), "[no-memory]");
    EXPECT_REFUSED(DataCopy(at<half>(VECIN), gm.tensor(), 16), "[wrong-core]");
    EXPECT_REFUSED(SetFlag<HardEvent::MTE2_V>(0), "[wrong-core]");
    EXPECT_REFUSED(SetFlag<HardEvent::M_FIX>(8), "[bad-event-id]");
    EXPECT_REFUSED(PipeBarrier<PIPE_S>(), "[bad-parameter]");
    EXPECT_REFUSED(TPipe().InitBuffer(buffer, 65537), "L0A has 65536");
    EXPECT_REFUSED(SetHF32Mode(true), "[not-modelled]", "SetHF32Mode");
    EXPECT_REFUSED(SetLoadDataBoundary(1024), "[not-modelled]", "SetLoadDataBoundary");
    EXPECT_REFUSED(SetLoadDataRepeat({1, 2, 0}), "[not-modelled]", "SetLoadDataRepeat");
    EXPECT_EQ(findings_of([] { SetLoadDataBoundary(0), SetLoadDataRepeat({0, 1, 0}); }), "");
    EXPECT_REFUSED(LoadData(l1, l1, LoadData2DParamsV2{}), "the A2 has no LoadData2DParamsV2");
    EXPECT_REFUSED(CastDeq(l1, l1, 16), "[not-modelled]", "CastDeq");
    EXPECT_REFUSED(Adds(l1, 1, l1, 64), "this form of Adds");
    EXPECT_THROW(drain(), std::logic_error);
    EXPECT_THROW(launch(0, drain), std::invalid_argument);
}

TEST(VectorCore, ComputesAndTalksToItsScalarUnit) {
    const Gm<half> in(20, 5);
    const Gm<int32_t> out(2 * 20);
    launch(1, {}, [&] {
        const auto raw = at<half>(VECIN);
        const auto x = at<float>(VECCALC, 1024);
        const auto y = at<float>(VECCALC, 2048);
        DataCopyPad(raw, in.tensor(), {1, 40, 0, 0, 0}, {});
        Duplicate(y, 0.25F, 20);
        SetFlag<HardEvent::MTE2_S>(0);
        WaitFlag<HardEvent::MTE2_S>(0);
        const float first = raw.GetValue(0);
        Cast(x, raw, RoundMode::CAST_NONE, 24);
        PipeBarrier<PIPE_V>();
        Sub(x, x, y, 20);
        PipeBarrier<PIPE_V>();
        Adds(x, x, first + 0.75F, 20);
        PipeBarrier<PIPE_V>();
        Cast(y.ReinterpretCast<int32_t>(), x, RoundMode::CAST_RINT, 20);
        drain();
        DataCopyPad(out.tensor(GetBlockIdx() * 20), y.ReinterpretCast<int32_t>(), {1, 80, 0, 0, 0});
    });
    for (int i = 0; i < 40; ++i) {
        EXPECT_EQ(out[i], std::nearbyint(in[i % 20] + in[0] + 0.5F));
    }
}

TEST(Acl, RefusesWhatIsNotAllocated) {
    const Gm<float> gm(4);
    float host[8] = {1, 2, 3, 4};
    EXPECT_EQ(aclrtMemcpy(gm.address(), 16, host, 16, ACL_MEMCPY_HOST_TO_DEVICE), ACL_SUCCESS);
    EXPECT_EQ(gm[3], 4);
    EXPECT_NE(aclrtMemcpy(gm.address(), 32, host, 32, ACL_MEMCPY_HOST_TO_DEVICE), ACL_SUCCESS);
    expect_words(aclGetRecentErrMsg(), {"aclrtMemcpy", "32 bytes"});
    EXPECT_NE(aclrtMemcpy(host, 8, gm.address(), 16, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
    EXPECT_NE(aclrtFree(host), ACL_SUCCESS);
    EXPECT_NE(aclrtSetDevice(1), ACL_SUCCESS);
    void* huge = nullptr;
    EXPECT_EQ(aclrtMalloc(&huge, SIZE_MAX, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_BAD_ALLOC);
}

}  // namespace instructions_test
