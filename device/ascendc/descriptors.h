// What an AscendC function hands to the software core. Not part of the public interface.
//
// Each function fills in one of the structs of `op` and calls `issue`. Nothing is checked here: the
// decoder does that, in src/ascend/decode. A new instruction takes a struct and an entry in the
// list below, its public function, and its `Decoder::decode`.
#pragma once

#include "ascendc/core.h"

namespace sunfleck::ascend::detail {

/// ascendc/vector.h lists them.
enum class VectorOp : uint8_t;

namespace op {

/// A name that is declared but not modelled. It ends the kernel.
struct Unmodelled {
    const char* name;
};
/// A library's own check has failed. It ends the kernel.
struct Rejection {
    const char* name;
    const char* message;
};
/// Buffers are reserved up to `end`.
struct Reserve {
    Space space;
    uint64_t end;
};

struct SetFlag {
    AscendC::HardEvent event;
    int32_t id;
};
struct WaitFlag {
    AscendC::HardEvent event;
    int32_t id;
};
struct Barrier {
    pipe_t pipe;
};
struct CrossCoreSet {
    uint8_t mode;
    pipe_t pipe;
    uint16_t id;
};
struct CrossCoreWait {
    uint16_t id;
};

/// `issue` returns the element's bits.
struct GetValue {
    Operand from;
};
struct SetValue {
    Operand to;
    uint64_t bits;
};

struct Copy {
    Operand to;
    Operand from;
    AscendC::DataCopyParams params;
};
struct CopyCount {
    Operand to;
    Operand from;
    uint32_t elements;
};
struct CopyNd2Nz {
    Operand to;
    Operand from;
    AscendC::Nd2NzParams params;
};
struct CopyPadded {
    Operand to;
    Operand from;
    AscendC::DataCopyExtParams params;
    AscendC::DataCopyPadExtParams<uint64_t> padding;
};
struct InitConstValue {
    Operand to;
    AscendC::InitConstValueParams<uint64_t> params;
};
/// Stores to GM add to what is there, as `type`, until it is turned off.
struct SetAtomicAdd {
    bool on;
    Type type;
};

struct Load2d {
    Operand to;
    Operand from;
    Operand index;  ///< absent, or the indices of a 4:2 sparse matrix
    AscendC::LoadData2DParams params;
};
struct LoadTransposed {
    Operand to;
    Operand from;
    AscendC::LoadData2dTransposeParams params;
};
struct Load3d {
    Operand to;
    Operand from;
    AscendC::LoadData3DGeometry params;
};
struct SetFmatrix {
    uint16_t height;
    uint16_t width;
    const uint8_t* pads;  ///< four
    bool right;
};
struct Mmad {
    Operand c;
    Operand a;
    Operand b;
    const Operand* bias;  ///< may be null
    AscendC::MmadParams params;
    bool sparse;
};
struct Fixpipe {
    Operand to;
    Operand from;
    AscendC::FixpipeParamsV220 params;
    bool row_major;
};
struct SetFixpipeScales {
    Operand scales;
};

/// What a call writes to the core's mask register, which has 128 bits.
struct SetMask {
    enum class Form : uint8_t {
        kKept,    ///< nothing
        kBits,    ///< `low` and `high`
        kLength,  ///< its first `low` bits are set
        /// Only in a Vector: `low` elements in all. The mask and its mode are then reset.
        kCount,
    };

    Form form;
    uint64_t low;
    uint64_t high;
};
/// In NORMAL mode the mask picks lanes of each repeat. In COUNTER mode its low word counts the
/// elements of the whole instruction, whose number of repeats follows from that.
struct SetMaskMode {
    AscendC::MaskMode mode;
};

/// Every instruction of the vector unit. A repeat works on 256 bytes of the widest operand, in
/// blocks of 32 bytes.
struct Vector {
    struct Tensor {
        Operand operand;
        // Both count blocks.
        uint16_t block_stride;
        uint16_t repeat_stride;
    };

    VectorOp op;
    Tensor to;
    Tensor from[2];  ///< as many as the operation has
    uint64_t scalar;
    AscendC::RoundMode rounding;
    SetMask mask;
    uint8_t repeats;
};

}  // namespace op

/// X(struct, what findings call it). The decoder names those that have no one name.
#define SUNFLECK_ASCEND_DESCRIPTORS(X)            \
    X(Unmodelled, "")                             \
    X(Rejection, "")                              \
    X(Reserve, "InitBuffer")                      \
    X(SetFlag, "SetFlag")                         \
    X(WaitFlag, "WaitFlag")                       \
    X(Barrier, "PipeBarrier")                     \
    X(CrossCoreSet, "CrossCoreSetFlag")           \
    X(CrossCoreWait, "CrossCoreWaitFlag")         \
    X(GetValue, "GetValue")                       \
    X(SetValue, "SetValue")                       \
    X(Copy, "DataCopy")                           \
    X(CopyCount, "DataCopy")                      \
    X(CopyNd2Nz, "DataCopy")                      \
    X(CopyPadded, "DataCopyPad")                  \
    X(InitConstValue, "InitConstValue")           \
    X(SetAtomicAdd, "SetAtomicAdd")               \
    X(Load2d, "LoadData")                         \
    X(LoadTransposed, "LoadDataWithTranspose")    \
    X(Load3d, "LoadData")                         \
    X(SetFmatrix, "SetFmatrix")                   \
    X(Mmad, "Mmad")                               \
    X(Fixpipe, "Fixpipe")                         \
    X(SetFixpipeScales, "SetFixPipeConfig")       \
    X(SetMask, "SetVectorMask")                   \
    X(SetMaskMode, "SetMaskCount or SetMaskNorm") \
    X(Vector, "")

#define SUNFLECK_ASCEND_OPCODE(Fields, name) k##Fields,
enum class Opcode : uint8_t { SUNFLECK_ASCEND_DESCRIPTORS(SUNFLECK_ASCEND_OPCODE) };
#undef SUNFLECK_ASCEND_OPCODE

struct Descriptor {
    Opcode opcode;
    const void* fields;  ///< the struct that the opcode names
    Site site;
};

// `issue(fields, site)`, for each struct.
#define SUNFLECK_ASCEND_ISSUE(Fields, name)                              \
    inline uint64_t issue(const op::Fields& fields, Site site) {         \
        return current_core().issue({Opcode::k##Fields, &fields, site}); \
    }
SUNFLECK_ASCEND_DESCRIPTORS(SUNFLECK_ASCEND_ISSUE)
#undef SUNFLECK_ASCEND_ISSUE

[[noreturn]] inline void refuse_unmodelled(const char* name, Site site) {
    issue(op::Unmodelled{name}, site);
    __builtin_unreachable();
}

/// For a library's own checks: ends the kernel with this message.
[[noreturn]] inline void reject(const char* name, const char* message, Site site) {
    issue(op::Rejection{name, message}, site);
    __builtin_unreachable();
}

}  // namespace sunfleck::ascend::detail
