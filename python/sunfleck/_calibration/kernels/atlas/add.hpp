// Row A6: z = x + y on square matrices of halves. Each of kWorkers vector cores takes a band of
// rows, kTile elements at a time, through kStages sets of buffers. With kBypass, x and y go past
// L2.
#include <algorithm>

#include "kernel_operator.h"
#include "sunfleck/detail/ascend_call.hpp"

using namespace AscendC;
using sunfleck::ascend::detail::Call;
using sunfleck::ascend::detail::Instance;

constexpr uint32_t kSide = 8192;
constexpr size_t kMatrix = size_t{kSide} * kSide;
/// Buffers are this far apart whatever the tile, so x and y always meet in the same groups of
/// banks.
constexpr uint32_t kBufferBytes = 32768;

template <HardEvent kEvent>
static void pass_on(int id) {
    SetFlag<kEvent>(id);
    WaitFlag<kEvent>(id);
}

static void add(const void* call) {
    const uint32_t worker = GetBlockIdx();
    if (worker >= kWorkers) {
        return;
    }
    GlobalTensor<half> inputs;
    inputs.SetGlobalBuffer(reinterpret_cast<half*>(static_cast<const Call*>(call)->workspace));
    const GlobalTensor<half> sums = inputs[2 * kMatrix];
    if (kBypass) {
        inputs.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    }
    const auto start_of = [](uint32_t band) {
        return (band * (kSide / kWorkers) + std::min(band, kSide % kWorkers)) * kSide;
    };
    const uint32_t end = start_of(worker + 1);
    for (uint32_t at = start_of(worker), turn = 0; at < end; at += kTile, ++turn) {
        const uint32_t count = std::min<uint32_t>(kTile, end - at);
        const int stage = turn % kStages;
        const auto buffer = [&](uint32_t index) {
            return LocalTensor<half>(TPosition::VECCALC, (3 * stage + index) * kBufferBytes, kTile);
        };
        const bool was_used = turn >= kStages;
        const bool is_needed_again = at + kStages * kTile < end;
        if (was_used) {
            WaitFlag<HardEvent::V_MTE2>(stage);
        }
        DataCopy(buffer(0), inputs[at], count);
        DataCopy(buffer(1), inputs[kMatrix + at], count);
        pass_on<HardEvent::MTE2_V>(stage);
        if (was_used) {
            WaitFlag<HardEvent::MTE3_V>(stage);
        }
        Add(buffer(2), buffer(0), buffer(1), count);
        pass_on<HardEvent::V_MTE3>(stage);
        DataCopy(sums[at], buffer(2), count);
        if (is_needed_again) {
            SetFlag<HardEvent::V_MTE2>(stage);
            SetFlag<HardEvent::MTE3_V>(stage);
        }
    }
}

static Instance make_instance() {
    return {[](const Call&) { return 3 * kMatrix * sizeof(half); }, nullptr, add, nullptr};
}
