// Uses AscendC as another template library would: it reserves the memories itself, and mentions
// names that are only declared. It is built as C++17.
#include <cstdio>

#include "kernel_operator.h"
#include "sunfleck/ascend.hpp"

using namespace AscendC;

template <class T>
__forceinline__ __aicore__ void NeverRun(LocalTensor<T> x, GlobalTensor<T> gm,
                                         LocalTensor<uint8_t> index) {
    if ASCEND_IS_AIV {
        pipe_barrier(PIPE_V);
    }
    if (unlikely(min(1U, 2U) == 0) || IsSameType<T, bfloat16_t>::value) {
        return;
    }
    const TEventID id = EVENT_ID1;
    CrossCoreSetFlag<0x2, PIPE_FIX>(id);
    CrossCoreWaitFlag(id);
    CrossCoreWaitFlag<0x2, PIPE_V>(GetSubBlockIdx() + GetSubBlockNum());
    SetSyncBaseAddr(0);
    SetAtomicAdd<T>();
    SetAtomicNone();
    SetHF32Mode(true);
    SetMMLayoutTransform(true);
    SetMaskCount();
    SetVectorMask<T, MaskMode::COUNTER>(64);
    SetMaskNorm();
    ResetMask();
    const uint8_t pads[4] = {};
    Load3DSetFMatrixCal(1, 16, pads);
    LoadDataWithSparse(x, x, index, LoadData2dParams());
    TransDataTo5HD<T>(&x, &x, TransDataTo5HDParams(false, false, 1, 0, 0));
    DataCopyPad(x, gm, DataCopyExtParams(1, 2, 0, 0, 0), DataCopyPadExtParams<T>(false, 0, 0, 0));
    DataCopyPad(gm, x, DataCopyParams());
    x.SetAddr(x.address_);
    SetFixPipeConfig<T, false>(x, false);
    Adds<T, false>(x, x, 1, MASK_PLACEHOLDER, 1, UnaryRepeatParams());
    Muls(x, x, T(2), MASK_PLACEHOLDER, 1, UnaryRepeatParams(1, 1, 8, 8));
    Or(x, x, x, 8);
    ShiftLeft(x, x, 1, 8);
    Duplicate<T, false>(x, 0, MASK_PLACEHOLDER, 1, 1, 8);
    Cast<T, uint8_t, false>(x, index, RoundMode::CAST_NONE, MASK_PLACEHOLDER, 1, {1, 1, 8, 4});
    And<T>(x, x, x, 128, 1, {1, 1, 1, 8, 8, 8});
    LoadData3DParamsV2Pro pro;
    pro.channelSize = 16;
    pro.extConfig = 0;
    LoadData<T>(x, x, pro);
    static constexpr IsResetLoad3dConfig kConfig = {false, false};
    LoadData<T, kConfig>(x, x, LoadData3DParamsV2<T>());
    gm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
}
template void NeverRun(LocalTensor<half>, GlobalTensor<half>, LocalTensor<uint8_t>);

template <TPosition kPosition>
LocalTensor<uint8_t> Reserve(uint32_t bytes) {
    TBuf<kPosition> buffer;
    GetTPipePtr()->InitBuffer(buffer, bytes);
    return buffer.template Get<uint8_t>();
}

int main() {
    try {
        sunfleck::ascend::launch(1, [] {
            TPipe pipe;
            const auto l1 = Reserve<TPosition::A1>(512 << 10).ReinterpretCast<half>();
            Reserve<TPosition::VECCALC>(192 << 10);
            Reserve<TPosition::C2PIPE2GM>(7 << 10);
            pipe.Destroy();
            CastDeq(l1, l1, 8);  // refused
        });
    } catch (const sunfleck::KernelFailed& failure) {
        std::puts(failure.what());
    }
}
