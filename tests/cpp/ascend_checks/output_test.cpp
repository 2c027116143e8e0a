// What the host copies out, although nothing wrote it.
#include "ascendc/launch.h"
#include "twins.hpp"

namespace output_test {

using namespace twins;

/// What the copy prints. A finding is printed once for its lines, so each test has its own store.
template <class T>
std::string copy_out(const Gm<T>& gm, size_t count) {
    std::vector<T> host(count);
    testing::internal::CaptureStderr();
    aclrtMemcpy(host.data(), count * sizeof(T), gm.address(), count * sizeof(T),
                ACL_MEMCPY_DEVICE_TO_HOST);
    return testing::internal::GetCapturedStderr();
}

/// As `<<<1>>>` does for a vector kernel.
void enqueue(const std::function<void()>& kernel) {
    sunfleck::ascend::detail::launch_kernel(
        {.vector = [](const void* call) { (*static_cast<const std::function<void()>*>(call))(); },
         .argument = &kernel,
         .shape = sunfleck::ascend::detail::BlockShape::kVector,
         .queued_blocks = 1},
        1);
}

DataCopyExtParams bytes(uint32_t count) { return {1, count, 0, 0, 0}; }

void fill_ub() {
    Duplicate(at<int32_t>(VECOUT), 7, 64);
    drain();
}

TEST(Output, ThatNoKernelStoredTo) {
    const Gm<float> out(3);
    expect_words(copy_out(out, 3), {"[unwritten-data]", "12 bytes", "no kernel has stored"});
    aclrtMemset(out.address(), 12, 0, 12);
    EXPECT_EQ(copy_out(out, 3), "");
}

TEST(Output, IsFollowedToTheByte) {
    for (const uint32_t size : {1, 8, 13, 64}) {
        for (uint32_t written = 1; written <= size; ++written) {
            const Gm<int8_t> out(size);
            enqueue([&] {
                fill_ub();
                DataCopyPad(out.tensor(), at<int8_t>(VECOUT), bytes(written));
            });
            sunfleck::ascend::settings().rules = "unwritten-data=error";
            std::vector<int8_t> host(size);
            const auto is_clean = [&](size_t count) {
                return aclrtMemcpy(host.data(), size, out.address(), count,
                                   ACL_MEMCPY_DEVICE_TO_HOST) == ACL_SUCCESS;
            };
            EXPECT_TRUE(is_clean(written));
            EXPECT_EQ(is_clean(std::min(written + 1, size)), written == size);
            sunfleck::ascend::settings().rules.reset();
        }
    }
}

TEST(Output, NamesTheStoreThatFellShort) {
    for (const bool faulty : {false, true}) {
        const Gm<float> out(16);
        findings_on(On::kBothVectors, [&] {
            fill_ub();
            const auto own = out.tensor(GetSubBlockIdx() * 9);
            const uint32_t count = GetSubBlockIdx() == 0 ? 9 - faulty : 7;
            BLAMED(DataCopyPad(own, at<float>(VECOUT), bytes(4 * count)));
        });
        if (faulty) {
            expect_first(copy_out(out, 16), {"warning [unwritten-data]", "4 bytes", "at 0x20"});
        } else {
            EXPECT_EQ(copy_out(out, 16), "");
        }
    }
}

TEST(Output, OfAFailedLaunchIsNoFindingOfItsOwn) {
    const Gm<float> out(16);
    EXPECT_NE(findings_of([] { ascendc_assert(GetBlockIdx() == 1); }), "");
    sunfleck::ascend::settings().rules = "unwritten-data=error";
    float host = 0;
    EXPECT_EQ(aclrtMemcpy(&host, 4, out.address(), 4, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
    sunfleck::ascend::settings().rules.reset();
}

TEST(Output, MayHoldAnyBytes) {
    const Gm<uint8_t> out(256 * 8);
    enqueue([&] {
        for (uint32_t i = 0; i < 256 * 8; ++i) {
            out.tensor().SetValue(i, i / 8);
        }
    });
    EXPECT_EQ(copy_out(out, 256 * 8), "");
}

TEST(Output, StaysUnwrittenThroughACopyOnTheCard) {
    const Gm<float> fresh(16);
    const Gm<float> out(16);
    aclrtMemset(out.address(), 64, 0, 64);
    enqueue([&] { BLAMED(fresh.tensor().SetValue(0, 1)); });
    aclrtMemcpy(&out[1], 60, fresh.address(), 24, ACL_MEMCPY_DEVICE_TO_DEVICE);
    EXPECT_EQ(copy_out(out, 2), "");
    expect_first(copy_out(out, 16), {"20 bytes", "at 0x8"});
}

TEST(Output, NamesTheCauseBehindAWorkspace) {
    const Gm<float> in(64, 1);
    const Gm<float> workspace(64);
    const Gm<float> out(64);
    const LocalTensor<float> ub = at<float>(VECIN);
    enqueue([&] {
        for (const int count : {64, 32}) {
            BLAMED(DataCopy(ub, in.tensor(), count));
            drain();
            BLAMED(DataCopy(workspace.tensor(), ub, 64));
            drain();
        }
    });
    enqueue([&] {
        DataCopy(ub, workspace.tensor(), 64);
        drain();
        DataCopy(out.tensor(), ub, 64);
    });
    EXPECT_EQ(copy_out(out, 32), "");
    expect_first(copy_out(out, 33), {"[stale-data]", "from byte 0x80"});
}

}  // namespace output_test
