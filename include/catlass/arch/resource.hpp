// A core's memories, each reserved whole. A block places its buffers in them by byte offset.
#pragma once

#include "catlass/arch/arch.hpp"

namespace Catlass::Arch {

template <AscendC::TPosition POSITION, uint32_t BYTES>
struct LocalTensorBuffer {
    template <class Element = half>
    AscendC::LocalTensor<Element> GetBufferByByte(uint32_t offset) const {
        const AscendC::LocalTensor<uint8_t> whole(POSITION, 0, BYTES);
        return whole[offset].template ReinterpretCast<Element>();
    }
};

/// An architecture with other memories specialises this.
template <class ArchTag>
struct Resource {
    LocalTensorBuffer<AscendC::TPosition::A1, ArchTag::L1_SIZE> l1Buf;
    LocalTensorBuffer<AscendC::TPosition::A2, ArchTag::L0A_SIZE> l0ABuf;
    LocalTensorBuffer<AscendC::TPosition::B2, ArchTag::L0B_SIZE> l0BBuf;
    LocalTensorBuffer<AscendC::TPosition::CO1, ArchTag::L0C_SIZE> l0CBuf;
    LocalTensorBuffer<AscendC::TPosition::C2, ArchTag::BIAS_SIZE> btBuf;
    LocalTensorBuffer<AscendC::TPosition::C2PIPE2GM, ArchTag::FIXBUF_SIZE> fpBuf;
    LocalTensorBuffer<AscendC::TPosition::VECCALC, ArchTag::UB_SIZE> ubBuf;
};

}  // namespace Catlass::Arch
