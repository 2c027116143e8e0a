// The scalar unit's data cache against other cores and the copy pipes, and modes left on.
#include "twins.hpp"

namespace data_cache_test {

using namespace twins;

struct DataCache : testing::Test {
    const Gm<float> gm{64, 1};
    const LocalTensor<float> ub = at<float>(VECCALC);

    void clean(size_t element = 0,
               AscendC::detail::Site site = AscendC::detail::Site::here()) const {
        DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(gm.tensor(element), site);
    }
    void copy_out(size_t element,
                  AscendC::detail::Site site = AscendC::detail::Site::here()) const {
        Duplicate(ub, 5.0F, 8);
        drain();
        DataCopy(gm.tensor(element), ub, 8, site);
        drain();
    }
    static bool is_first() { return GetSubBlockIdx() == 0; }
};

TEST_F(DataCache, AStoreThatIsNeverWrittenBack) {
    expect_twins(On::kOneVector, {"[data-cache]", "a barrier does not"}, [&](bool faulty) {
        BLAMED(gm.tensor().SetValue(0, 1));
        faulty ? drain() : clean();
        BLAMED(DataCopy(ub, gm.tensor(), 8));
    });
}

TEST_F(DataCache, ACleanOfAnotherLine) {
    expect_twins(On::kOneVector, {"[data-cache]", "or another line"}, [&](bool faulty) {
        BLAMED(gm.tensor().SetValue(16, 1));
        BLAMED(clean(faulty ? 15 : 16));
        BLAMED(DataCopy(ub, gm.tensor(), 32));
    });
}

TEST_F(DataCache, ACleanAfterTheFlag) {
    for (const int writer : {0, 1}) {
        expect_twins(On::kBothVectors, {"[data-cache]", "cleans too late"}, [&](bool faulty) {
            if (GetSubBlockIdx() == writer) {
                BLAMED(gm.tensor().SetValue(0, 1));
                faulty ? drain() : clean();
                SyncAll();
                BLAMED(clean());
            } else {
                SyncAll();
                BLAMED(gm.tensor().GetValue(0));
            }
        });
    }
}

TEST_F(DataCache, APolledStoreThatIsNeverWrittenBack) {
    expect_twins(On::kBothVectors, {"[data-cache]", "may still be in"}, [&](bool faulty) {
        if (is_first()) {
            BLAMED(gm.tensor().SetValue(0, 100));
            faulty ? drain() : clean();
        } else {
            BLAMED(ReadGmByPassDCache(&gm[0]));
        }
    });
}

TEST_F(DataCache, ALineThatWasReadAgainAfterAClean) {
    expect_twins(On::kOneVector, {"[data-cache]", "cleans too early"}, [&](bool faulty) {
        BLAMED(clean());
        gm.tensor().GetValue(0);
        BLAMED(copy_out(0));
        faulty ? drain() : clean();
        BLAMED(gm.tensor().GetValue(0));
    });
}

TEST_F(DataCache, ALineThatANeighbouringWordBroughtIn) {
    for (const int writer : {0, 1}) {
        expect_twins(On::kBothVectors, {"[data-cache]", "as it was before"}, [&](bool faulty) {
            if (GetSubBlockIdx() == writer) {
                BLAMED(copy_out(8));
                SyncAll();
            } else {
                gm.tensor().GetValue(faulty ? 0 : 16);
                SyncAll();
                BLAMED(gm.tensor().GetValue(8));
            }
        });
    }
}

TEST_F(DataCache, ALineThatIsWrittenBackOverACopy) {
    expect_twins(On::kOneVector, {"[data-cache]", "may be undone"}, [&](bool faulty) {
        BLAMED(gm.tensor().SetValue(0, 1));
        faulty ? drain() : clean();
        BLAMED(copy_out(8));
    });
    expect_twins(On::kOneVector, {"[data-cache]", "may be undone"}, [&](bool faulty) {
        gm.tensor().GetValue(0);
        BLAMED(copy_out(8));
        for (int i = 0; i < 16 - faulty; ++i) {
            BLAMED(gm.tensor().SetValue(i, 1));
        }
    });
    for (const int copier : {0, 1}) {
        expect_twins(On::kBothVectors, {"[data-cache]", "may be undone"}, [&](bool faulty) {
            if (GetSubBlockIdx() == copier) {
                BLAMED(copy_out(faulty ? 8 : 16));
            } else {
                BLAMED(gm.tensor().SetValue(0, 1));
                clean();
            }
        });
    }
}

TEST_F(DataCache, CoresMayTakeTurnsOnOneLine) {
    expect_twins(On::kBothVectors, {"[data-cache]", "two cores store"}, [&](bool faulty) {
        for (int turn = 0; turn < 2; ++turn) {
            if (GetSubBlockIdx() == turn) {
                BLAMED(gm.tensor().SetValue(turn, 1));
                faulty ? drain() : clean();
            }
            SyncAll();
        }
    });
}

TEST_F(DataCache, IsCheckedWithoutRaces) {
    sunfleck::ascend::settings().rules = "race=off";
    expect_twins(On::kBothVectors, {"[data-cache]"}, [&](bool faulty) {
        BLAMED(gm.tensor().SetValue(GetSubBlockIdx() * (faulty ? 15 : 16), 1));
    });
    sunfleck::ascend::settings().rules.reset();
}

TEST(Modes, MustBeOffAtTheEnd) {
    expect_twins(On::kCube, {"[atomic-left-on]", "SetAtomicMax"}, [](bool faulty) {
        BLAMED(SetAtomicMax<float>());
        faulty ? drain() : SetAtomicNone();
    });
    expect_twins(On::kOneVector, {"[mode-left-on]", "SetMaskNorm"}, [](bool faulty) {
        BLAMED(SetMaskCount());
        faulty ? ResetMask() : SetMaskNorm();
    });
    expect_twins(On::kOneVector, {"[mode-left-on]", "infinities"}, [](bool faulty) {
        BLAMED(SetSaturationFlag<SaturationMode::FLOAT>(true));
        faulty ? InitSocState() : SetSaturationFlag<SaturationMode::FLOAT>(false);
    });
}

}  // namespace data_cache_test
