// out = gate / (1 + exp(-gate)) * value. The blocks take the tiles in turn; the last may be short.
#pragma once

#include "kernel_operator.h"

constexpr uint32_t BLOCK_NUM = 8;
constexpr uint32_t TILE_LENGTH = 1024;
constexpr int32_t BUFFER_NUM = 1;  // With 2, a tile is loaded while the one before is computed.

class KernelSwiglu {
public:
    __aicore__ inline void Init(GM_ADDR gate, GM_ADDR value, GM_ADDR out, uint32_t length) {
        totalLength = length;
        gateGm.SetGlobalBuffer((__gm__ float*)gate, length);
        valueGm.SetGlobalBuffer((__gm__ float*)value, length);
        outGm.SetGlobalBuffer((__gm__ float*)out, length);
        pipe.InitBuffer(gateQueue, BUFFER_NUM, TILE_LENGTH * sizeof(float));
        pipe.InitBuffer(valueQueue, BUFFER_NUM, TILE_LENGTH * sizeof(float));
        pipe.InitBuffer(outQueue, BUFFER_NUM, TILE_LENGTH * sizeof(float));
    }

    __aicore__ inline void Process() {
        const uint32_t step = AscendC::GetBlockNum() * TILE_LENGTH;
        for (uint32_t at = AscendC::GetBlockIdx() * TILE_LENGTH; at < totalLength; at += step) {
            const uint32_t count = totalLength - at < TILE_LENGTH ? totalLength - at : TILE_LENGTH;
            CopyIn(at, count);
            Compute(count);
            CopyOut(at, count);
        }
    }

private:
    __aicore__ inline static AscendC::DataCopyExtParams OneBurst(uint32_t count) {
        return {1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(uint32_t at, uint32_t count) {
        const AscendC::DataCopyPadExtParams<float> noPadding{false, 0, 0, 0};
        AscendC::LocalTensor<float> gate = gateQueue.AllocTensor<float>();
        AscendC::LocalTensor<float> value = valueQueue.AllocTensor<float>();
        AscendC::DataCopyPad(gate, gateGm[at], OneBurst(count), noPadding);
        AscendC::DataCopyPad(value, valueGm[at], OneBurst(count), noPadding);
        gateQueue.EnQue(gate);
        valueQueue.EnQue(value);
    }

    __aicore__ inline void Compute(uint32_t count) {
        AscendC::LocalTensor<float> gate = gateQueue.DeQue<float>();
        AscendC::LocalTensor<float> value = valueQueue.DeQue<float>();
        AscendC::LocalTensor<float> out = outQueue.AllocTensor<float>();
        AscendC::Muls(out, gate, -1.0f, count);
        AscendC::Exp(out, out, count);
        AscendC::Adds(out, out, 1.0f, count);
        AscendC::Div(out, gate, out, count);
        AscendC::Mul(out, out, value, count);
        outQueue.EnQue(out);
        gateQueue.FreeTensor(gate);
        valueQueue.FreeTensor(value);
    }

    __aicore__ inline void CopyOut(uint32_t at, uint32_t count) {
        AscendC::LocalTensor<float> out = outQueue.DeQue<float>();
        AscendC::DataCopyPad(outGm[at], out, OneBurst(count));
        outQueue.FreeTensor(out);
    }

    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECIN, BUFFER_NUM> gateQueue, valueQueue;
    AscendC::TQue<AscendC::TPosition::VECOUT, BUFFER_NUM> outQueue;
    AscendC::GlobalTensor<float> gateGm, valueGm, outGm;
    uint32_t totalLength;
};
