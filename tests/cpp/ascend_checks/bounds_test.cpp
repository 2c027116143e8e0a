// Calls that leave their LocalTensor, and tensors that leave their queue.
#include "twins.hpp"

namespace bounds_test {

using namespace twins;

void expect_overrun(const char* verb, const Twins& kernel) {
    expect_twins(On::kOneVector, {"[beyond-buffer]", verb}, [&](bool faulty) {
        Duplicate(at<float>(VECCALC), 0.0F, 4096);
        drain();
        kernel(faulty);
    });
}

/// With neighbours on both sides.
template <class T = float>
LocalTensor<T> tensor_of(uint32_t count) {
    return {VECCALC, 4096, count};
}

TEST(Bounds, OfATensorThatIsPlacedByItsAddress) {
    const Gm<float> gm(1024, 1);
    expect_twins(
        On::kOneVector, {"[beyond-buffer]", "it writes", "of 256 bytes"},
        [&](bool faulty) { BLAMED(DataCopy(tensor_of(64), gm.tensor(), 64 + 8 * faulty)); });
    expect_overrun("it reads", [&](bool faulty) {
        BLAMED(DataCopy(gm.tensor(), tensor_of(64), DataCopyParams(4, 2, faulty, 0)));
    });
    expect_overrun("it writes",
                   [](bool faulty) { BLAMED(tensor_of(64).SetValue(63 + faulty, 1)); });
    expect_overrun("it reads", [](bool faulty) { BLAMED(tensor_of(64).GetValue(63 + faulty)); });
}

TEST(Bounds, HoldThroughViews) {
    expect_overrun("ends 224 bytes after",
                   [](bool faulty) { BLAMED(Duplicate(tensor_of(64)[8], 1.0F, 56 + faulty)); });
    expect_overrun("ends 32 bytes before", [](bool faulty) {
        BLAMED(Duplicate(tensor_of(64)[56 + 16 * faulty], 1.0F, 8));
    });
    expect_overrun("begins 32 bytes later", [](bool faulty) {
        BLAMED(Duplicate(tensor_of(64)[8][-8 - 8 * faulty], 1.0F, 8));
    });
    expect_overrun("it writes", [](bool faulty) {
        BLAMED(Duplicate(tensor_of<half>(64).ReinterpretCast<float>(), 1.0F, faulty ? 64 : 32));
    });
}

TEST(Bounds, OfAPartOfATBuf) {
    const auto with_buffer = [](const auto& use) {
        return [use](bool faulty) {
            TPipe pipe;
            TBuf<> buffer;
            pipe.InitBuffer(buffer, 1024);
            use(buffer, faulty);
        };
    };
    expect_overrun("of 256 bytes", with_buffer([](const TBuf<>& buffer, bool faulty) {
                       BLAMED(Duplicate(buffer.GetWithOffset<float>(64, 256), 1.0F, 64 + faulty));
                   }));
    expect_overrun("of 1024 bytes", with_buffer([](const TBuf<>& buffer, bool faulty) {
                       BLAMED(Duplicate(buffer.Get<float>(512), 1.0F, 256 + faulty));
                   }));
    expect_overrun("of 32 bytes", with_buffer([](const TBuf<>& buffer, bool faulty) {
                       LocalTensor<float> tensor = buffer.Get<float>(8);
                       tensor.SetSize(faulty ? 8 : 16);
                       BLAMED(Duplicate(tensor, 1.0F, 16));
                   }));
}

TEST(Bounds, OfEachOperandOfARoutine) {
    const LocalTensor<float> large = at<float>(VECCALC, 8192);
    const LocalTensor<float> other = at<float>(VECCALC, 12288);
    expect_overrun("it reads", [&](bool faulty) {
        BLAMED(Brcb(large, tensor_of(8), 1 + faulty, {1, 8}));
    });
    expect_overrun("it reads", [&](bool faulty) {
        const auto offsets = at<uint32_t>(VECCALC);
        offsets.SetValue(3, faulty ? 256 : 252);
        BLAMED(Gather(large, tensor_of(64), offsets, 0, 8));
    });
    expect_overrun("it reads", [&](bool faulty) {
        const auto bits = tensor_of<uint8_t>(32);
        constexpr SELMODE kMode = SELMODE::VSEL_TENSOR_TENSOR_MODE;
        BLAMED(Select(large, bits, other, other, kMode, faulty ? 320 : 256));
    });
    expect_overrun("it writes", [&](bool faulty) {
        BLAMED(WholeReduceSum(tensor_of(8), large, 64, 8 + faulty, 1, 1, 8));
    });
    expect_overrun("it reads", [&](bool faulty) {
        const MrgSortSrcList<float> lists(other, tensor_of(64), other, other);
        const uint16_t lengths[4] = {32, static_cast<uint16_t>(32 + faulty), 0, 0};
        BLAMED(MrgSort(large, lists, MrgSort4Info(lengths, false, 3, 1)));
    });
    expect_overrun("it writes", [&](bool faulty) {
        LocalTensor<half> to[16];
        LocalTensor<half> from[16];
        for (uint32_t i = 0; i < 16; ++i) {
            to[i] = tensor_of<half>(256)[16 * (i + faulty)];
            from[i] = at<half>(VECCALC, 32 * i);
        }
        BLAMED(TransDataTo5HD(to, from, TransDataTo5HDParams(false, false, 1, 0, 0)));
    });
}

struct CubeBounds : testing::Test {
    const Gm<half> in{2048, 1};
    const Gm<float> out{1024};
    const LocalTensor<half> l1{A1, 0, 512};
    const LocalTensor<half> a{A2, 0, 512};
    const LocalTensor<half> b{B2, 0, 512};
    const LocalTensor<float> c{CO1, 0, 256};

    void expect_overrun(const char* where, const Twins& kernel) const {
        expect_twins(On::kCube, {"[beyond-buffer]", where}, [&](bool faulty) {
            DataCopy(at<half>(A1), in.tensor(), 2048);
            drain();
            LoadData(at<half>(A2), at<half>(A1), fractals(4));
            LoadData(at<half>(B2), at<half>(A1), fractals(4));
            drain();
            Mmad(at<float>(CO1), at<half>(A2), at<half>(B2), {32, 32, 16, 0, false, true});
            drain();
            kernel(faulty);
        });
    }
};

TEST_F(CubeBounds, OfEachMemory) {
    expect_overrun("reads L1",
                   [&](bool faulty) { BLAMED(LoadData(at<half>(A2), l1, fractals(2 + faulty))); });
    expect_overrun("writes L0B",
                   [&](bool faulty) { BLAMED(LoadData(b, at<half>(A1), fractals(2 + faulty))); });
    expect_overrun("reads L0A", [&](bool faulty) {
        BLAMED(Mmad(c, a, at<half>(B2), MmadParams(16, 16, 32 + faulty, 0, false, true)));
    });
    expect_overrun("writes L0C", [&](bool faulty) {
        BLAMED(Mmad(c, a, b, MmadParams(16 + faulty, 16, 16, 0, false, true)));
    });
    expect_overrun("reads L0C", [&](bool faulty) {
        BLAMED(Fixpipe(out.tensor(), c, sums_of(16 + faulty, 16)));
    });
}

TEST_F(CubeBounds, WhatFillsAFractalCountsOnlyInAResult) {
    expect_overrun("past the end of a tensor in L1", [&](bool faulty) {
        BLAMED(LoadData(a, LocalTensor<half>(A1, 0, 12 * 16), fractals(1)));
        LoadData(b, l1, fractals(1));  // The same bytes are good for their own tensor.
        drain();
        Mmad(c, a, b, {16, 16, 16, 0, false, true});
        drain();
        BLAMED(Fixpipe(out.tensor(), c, sums_of(12 + faulty, 16)));
    });
}

TEST(Queues, TakeOnlyTheirOwnTensors) {
    expect_twins(On::kOneVector, {"warning [queue-misuse]", "another queue"}, [](bool faulty) {
        TPipe pipe;
        TQue<VECIN, 1> queues[2];
        pipe.InitBuffer(queues[0], 1, 32);
        pipe.InitBuffer(queues[1], 1, 32);
        const LocalTensor<float> tensor = BLAMED(queues[0].AllocTensor<float>());
        BLAMED(queues[faulty].FreeTensor(tensor));
    });
}

}  // namespace bounds_test
