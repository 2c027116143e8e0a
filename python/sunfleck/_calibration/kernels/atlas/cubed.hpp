// Row A2: a square matmul of halves, with A in rows and B in columns. Each core owns one patch of
// the result, and goes down it tile by tile. A reaches L0 by one 3D load, and B by four 2D loads.
#include <algorithm>

#include "kernel_operator.h"
#include "sunfleck/detail/ascend_call.hpp"

using namespace AscendC;
using sunfleck::ascend::detail::Call;
using sunfleck::ascend::detail::Instance;

constexpr uint32_t kSide = 8192, kPatchRows = 2048, kPatchColumns = 1536;
constexpr uint32_t kRows = 128, kColumns = 256, kDepth = 64, kSteps = kSide / kDepth;
constexpr size_t kMatrix = size_t{kSide} * kSide;
constexpr uint32_t kStrip = 16, kL1BufferBytes = 128 << 10, kL0BufferBytes = 32 << 10;

/// An operand's two buffers in L1. Each holds `lines` lines, for as many steps of K as fit.
class Panels {
public:
    Panels(uint32_t first_buffer, uint32_t lines)
        : first_(first_buffer),
          lines_(lines),
          steps_(kL1BufferBytes / sizeof(half) / lines / kDepth) {
        SetFlag<HardEvent::MTE1_MTE2>(first_);
        SetFlag<HardEvent::MTE1_MTE2>(first_ + 1);
    }
    ~Panels() {
        WaitFlag<HardEvent::MTE1_MTE2>(first_);
        WaitFlag<HardEvent::MTE1_MTE2>(first_ + 1);
    }

    void begin(const GlobalTensor<half>& source) {
        source_ = source;
        fetch(0);
    }
    LocalTensor<half> take(uint32_t step) const {
        if (step % steps_ == 0) {
            WaitFlag<HardEvent::MTE2_MTE1>(buffer_for(step));
        }
        return panel(step)[step % steps_ * kDepth * lines_];
    }
    void give_back(uint32_t step) const {
        if ((step + 1) % steps_ == 0) {
            SetFlag<HardEvent::MTE1_MTE2>(buffer_for(step));
        }
    }
    /// Fills the buffer that is free after this step, if one is.
    void refill(uint32_t step) const {
        if (step == 0) {
            fetch(steps_);
        } else if ((step + 1) % steps_ == 0 && step + 1 + steps_ < kSteps) {
            fetch(step + 1 + steps_);
        }
    }

private:
    uint32_t buffer_for(uint32_t step) const { return first_ + step / steps_ % 2; }
    LocalTensor<half> panel(uint32_t step) const {
        return {TPosition::A1, buffer_for(step) * kL1BufferBytes, kL1BufferBytes / sizeof(half)};
    }
    void fetch(uint32_t step) const {
        WaitFlag<HardEvent::MTE1_MTE2>(buffer_for(step));
        DataCopy(panel(step), source_[step * kDepth],
                 Nd2NzParams(1, lines_, steps_ * kDepth, 0, kSide, lines_, 1, 0));
        SetFlag<HardEvent::MTE2_MTE1>(buffer_for(step));
    }

    const uint32_t first_, lines_, steps_;
    GlobalTensor<half> source_;
};

static void multiply_tile(const Panels& a, const Panels& b, const GlobalTensor<half>& result) {
    const LocalTensor<float> sums(TPosition::CO1, 0, kRows * kColumns);
    LoadData3DParamsV2<half> window;
    window.l1H = 1;
    window.l1W = window.mExtension = kRows;
    window.channelSize = window.kExtension = kDepth;
    for (uint32_t step = 0; step < kSteps; ++step) {
        const uint32_t side = step % 2;
        const LocalTensor<half> left(TPosition::A2, side * kL0BufferBytes, kRows * kDepth);
        const LocalTensor<half> right(TPosition::B2, side * kL0BufferBytes, kColumns * kDepth);
        WaitFlag<HardEvent::M_MTE1>(side);
        const LocalTensor<half> rows = a.take(step), columns = b.take(step);
        LoadData(left, rows, window);
        for (uint32_t at = 0; at < kDepth * kColumns; at += kStrip * kColumns) {
            LoadData(right[at], columns[at],
                     LoadData2DParams(0, kColumns / kStrip, 1, 0, 0, false, 0));
        }
        a.give_back(step);
        b.give_back(step);
        SetFlag<HardEvent::MTE1_M>(side);
        WaitFlag<HardEvent::MTE1_M>(side);
        Mmad(sums, left, right,
             MmadParams(kRows, kColumns, kDepth, step + 1 < kSteps ? 2 : 3, false, step == 0));
        SetFlag<HardEvent::M_MTE1>(side);
        b.refill(step);
        a.refill(step);
    }
    FixpipeParamsV220 store(kColumns, kRows, kRows, kSide, false);
    store.quantPre = F322F16;
    store.unitFlag = 3;
    Fixpipe(result, sums, store);
}

static void multiply(const void* call) {
    GlobalTensor<half> gm;
    gm.SetGlobalBuffer(reinterpret_cast<half*>(static_cast<const Call*>(call)->workspace));
    const uint32_t top = GetBlockIdx() % (kSide / kPatchRows) * kPatchRows;
    const uint32_t left = GetBlockIdx() / (kSide / kPatchRows) * kPatchColumns;
    Panels a(0, kRows), b(2, kColumns);
    SetFlag<HardEvent::M_MTE1>(0);
    SetFlag<HardEvent::M_MTE1>(1);
    for (uint32_t column = left; column < std::min(left + kPatchColumns, kSide);
         column += kColumns) {
        for (uint32_t row = top; row < top + kPatchRows; row += kRows) {
            a.begin(gm[row * kSide]);
            b.begin(gm[kMatrix + column * kSide]);
            multiply_tile(a, b, gm[2 * kMatrix + row * kSide + column]);
        }
    }
    WaitFlag<HardEvent::M_MTE1>(0);
    WaitFlag<HardEvent::M_MTE1>(1);
}

static Instance make_instance() {
    return {[](const Call&) { return 3 * kMatrix * sizeof(half); }, multiply, nullptr, nullptr};
}
