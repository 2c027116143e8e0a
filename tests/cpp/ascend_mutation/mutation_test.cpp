// Leaves flags out of the shipped ping-pong pipeline, line by line, and expects a finding for each.
// The pipeline is compiled once, with SetFlag and WaitFlag replaced by versions that can be muted.
#include <map>
#include <set>

#include "ascend/card_test.hpp"

namespace AscendC {
namespace {

struct FlagLine {
    HardEvent event;
    bool sets;
    std::set<int32_t> ids;
};
std::map<std::string, FlagLine> seen;  // by "file:line"
std::set<std::string> muted;

bool runs(HardEvent event, bool sets, int32_t id, detail::Site site) {
    const std::string place = site.file + (":" + std::to_string(site.line));
    seen.try_emplace(place, FlagLine{event, sets, {}}).first->second.ids.insert(id);
    return muted.count(place) == 0;
}

template <HardEvent kEvent>
void MutableSetFlag(int32_t id, detail::Site site = detail::Site::here()) {
    if (runs(kEvent, true, id, site)) {
        SetFlag<kEvent>(id, site);
    }
}

template <HardEvent kEvent>
void MutableWaitFlag(int32_t id, detail::Site site = detail::Site::here()) {
    if (runs(kEvent, false, id, site)) {
        WaitFlag<kEvent>(id, site);
    }
}

}  // namespace
}  // namespace AscendC

#define SetFlag MutableSetFlag
#define WaitFlag MutableWaitFlag
#include "catlass/gemm/block/block_mmad.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/device/device_gemm.hpp"
#include "catlass/gemm/kernel/matmul_bias.hpp"

namespace {

using namespace Catlass;
using namespace card_test;
using AscendC::HardEvent;
using AscendC::muted;
using AscendC::seen;

/// A type of this file's own, so that its instances of the pipeline are too.
struct Operand : Gemm::GemmType<half, layout::RowMajor> {};
using Block = Gemm::Block::BlockMmad<Gemm::MmadAtlasA2PingpongBias<false>, GemmShape<16, 16, 32>,
                                     GemmShape<16, 16, 16>, Operand, Operand, Operand,
                                     Gemm::GemmType<half, layout::VectorLayout>>;

/// Three blocks of three K tiles on one core.
std::string run_without(std::set<std::string> lines) {
    muted = std::move(lines);
    const Gm<half> a(48 * 96, 1);
    const Gm<half> b(96 * 16, 2);
    const Gm<half> c(48 * 16);
    Gemm::Device::DeviceGemm<
        Gemm::Kernel::MatmulBias<Block, void, Gemm::Block::GemmIdentityBlockSwizzle<>>>
        gemm;
    gemm.Initialize({{48, 16, 96}, a.address(), b.address(), c.address(), b.address()});
    return failure_of([&] { gemm(nullptr, 1); });
}

void expect_finding(const std::string& text, HardEvent event) {
#define SUNFLECK_PIPES(source, target) std::pair{#source, #target},
    constexpr std::pair<const char*, const char*> kPipes[] = {
        SUNFLECK_ASCEND_EVENTS(SUNFLECK_PIPES)};
    const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
    EXPECT_TRUE(has("[race]") || has("[deadlock]") || has("[flag-left-set]")) << text;
    const auto& [source, target] = kPipes[static_cast<int>(event)];
    expect_words(text, {source, target, " bytes 0x", ".hpp:"});
}

TEST(Mutation, EveryLineOfFlagsIsNeeded) {
    ASSERT_EQ(run_without({}), "");
    EXPECT_EQ(seen.size(), 38U);
    for (const auto& [place, line] : std::map(seen)) {
        SCOPED_TRACE(place);
        expect_finding(run_without({place}), line.event);
    }
}

// Without both ends of a flag nothing hangs and nothing is left up: only happens-before can tell.
TEST(Mutation, EveryNeededFlagIsMissed) {
    ASSERT_EQ(run_without({}), "");
    std::map<std::pair<HardEvent, std::set<int32_t>>, std::set<std::string>> flags;
    for (const auto& [place, line] : seen) {
        flags[{line.event, line.ids}].insert(place);
    }
    EXPECT_EQ(flags.size(), 12U);
    // The flags of A come first and so do the work of these too: L0B's, and the bias's three.
    const std::set<std::pair<HardEvent, int32_t>> implied{{HardEvent::M_MTE1, 2},
                                                          {HardEvent::M_MTE1, 4},
                                                          {HardEvent::MTE2_MTE1, 4},
                                                          {HardEvent::MTE1_MTE2, 4}};
    for (const auto& [flag, places] : flags) {
        SCOPED_TRACE(*places.begin());
        const std::string text = run_without(places);
        if (implied.count({flag.first, *flag.second.begin()}) != 0) {
            EXPECT_EQ(text, "");
        } else {
            expect_words(text, {"[race]"});
            expect_finding(text, flag.first);
        }
    }
}

}  // namespace
