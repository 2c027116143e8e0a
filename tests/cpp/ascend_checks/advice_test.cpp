// A hang lists its cause first, and a finding does not ask for a call that is there.
#include "twins.hpp"

namespace advice_test {

using namespace twins;

void expect_mixed_twins(std::initializer_list<std::string> words, const Twins& kernel) {
    const auto findings = [&](bool faulty) {
        blamed_lines().clear();
        const auto both = [&] { kernel(faulty); };
        return all_findings(both, both, 2);
    };
    EXPECT_EQ(findings(false), "");
    expect_first(findings(true), words);
}

TEST(Hang, TheCoreThatOthersWaitForComesFirst) {
    const Gm<int32_t> workspace(256);
    expect_mixed_twins({"[deadlock] on core 1:", "which will not come"}, [&](bool faulty) {
        if (ASCEND_IS_AIV && GetBlockIdx() == 0 && !faulty) {
            IBSet(workspace.tensor(), at<int32_t>(VECIN), 0, 0);
        } else if (ASCEND_IS_AIV && GetBlockIdx() == 3) {
            BLAMED(IBWait(workspace.tensor(), at<int32_t>(VECIN), 0, 0));
        }
        SyncAll<false>();
    });
}

TEST(Hang, ASenderThatHasEndedIsNamed) {
    expect_mixed_twins({"on core 1:", "vector core of core 1 has ended"}, [](bool faulty) {
        if ASCEND_IS_AIC {
            BLAMED(CrossCoreWaitFlag(1));
            CrossCoreSetFlag<0, PIPE_FIX>(2);
            CrossCoreWaitFlag(2);
        } else if (!faulty || GetBlockIdx() != 3) {
            CrossCoreSetFlag<2, PIPE_MTE3>(1);
        }
    });
}

TEST(Hang, ASetThatIsStuckInItsPipeComesFirst) {
    expect_mixed_twins({"[deadlock]", "which V never sets"}, [](bool faulty) {
        if ASCEND_IS_AIC {
            CrossCoreWaitFlag(1);
            CrossCoreSetFlag<2, PIPE_FIX>(2);
            return;
        }
        if (!faulty) {
            SetFlag<HardEvent::V_MTE3>(0);
        }
        BLAMED(WaitFlag<HardEvent::V_MTE3>(0));
        CrossCoreSetFlag<2, PIPE_MTE3>(1);
        CrossCoreWaitFlag(2);
    });
}

TEST(Hang, ASetWithAnotherIdIsShown) {
    expect_mixed_twins({"[deadlock]", "give both the same id"}, [](bool faulty) {
        if ASCEND_IS_AIC {
            BLAMED(CrossCoreSetFlag<2, PIPE_FIX>(1 + 2 * faulty));
            CrossCoreWaitFlag(2);
        } else {
            BLAMED(CrossCoreWaitFlag(1));
            CrossCoreSetFlag<2, PIPE_MTE3>(2);
        }
    });
    expect_twins(On::kOneVector, {"[deadlock]", "if V_MTE2 id 0 is meant"}, [](bool faulty) {
        BLAMED(faulty ? SetFlag<HardEvent::V_MTE2>(0) : SetFlag<HardEvent::MTE2_V>(0));
        BLAMED(WaitFlag<HardEvent::MTE2_V>(0));
    });
}

TEST(Race, AFlagInTheWrongPlaceIsShown) {
    const Gm<float> in(64, 1);
    const LocalTensor<float> ub = at<float>(VECIN);
    expect_twins(On::kOneVector, {"[race]", "comes before the first: move it"}, [&](bool faulty) {
        faulty ? fence<HardEvent::MTE2_V>() : void();
        BLAMED(DataCopy(ub, in.tensor(), 64));
        faulty ? void() : fence<HardEvent::MTE2_V>();
        BLAMED(Abs(ub, ub, 64));
    });
    expect_twins(On::kOneVector, {"[race]", "the EnQue", "is not waited for"}, [&](bool faulty) {
        TPipe pipe;
        TQue<VECIN, 1> queue;
        pipe.InitBuffer(queue, 1, 256);
        const LocalTensor<float> tile = queue.AllocTensor<float>();
        BLAMED(DataCopy(tile, in.tensor(), 64));
        queue.EnQue(tile);
        BLAMED(Abs(tile, faulty ? tile : queue.DeQue<float>(), 64));
    });
}

TEST(FlagLeftSet, OfAQueueAsksForItsDeQue) {
    expect_twins(On::kOneVector, {"[flag-left-set]", "each EnQue its DeQue"}, [](bool faulty) {
        TPipe pipe;
        TQue<VECIN, 1> queue;
        pipe.InitBuffer(queue, 1, 32);
        BLAMED(queue.EnQue(queue.AllocTensor<float>()));
        if (!faulty) {
            queue.FreeTensor(queue.DeQue<float>());
        }
    });
}

}  // namespace advice_test
