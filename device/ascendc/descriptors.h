// What an AscendC function hands to the software core. Not part of the public interface.
//
// Each function fills in one of the structs of `op` and calls `issue`. Nothing is checked here: the
// decoder does that, in src/ascend/decode. A new instruction takes a struct and an entry in the
// list below, its public function, and its `Decoder::decode`.
#pragma once

#include "ascendc/core.h"
#include "ascendc/cube_params.h"
#include "ascendc/params.h"
#include "ascendc/vector_params.h"

namespace sunfleck::ascend::detail {

/// ascendc/vector_issue.h lists them.
enum class VectorOp : uint8_t;

namespace op {

/// A name that is declared but not modelled. It ends the kernel.
struct Unmodelled {
    const char* name;
};
/// A library's own check has failed.
struct Rejection {
    const char* name;
    const char* message;
    const char* rule = "bad-parameter";
    /// Another call that has a part in it, if its line is not 0.
    const char* other_name = "";
    Site other_site{};
    /// Whether the kernel can go on. If it cannot after other cases of the rule, this one is mild.
    bool goes_on = false;
};
/// One value of a printf, as it was passed.
struct Printed {
    enum class Kind : uint8_t { kSigned, kUnsigned, kReal, kText, kPointer };

    Kind kind;
    uint64_t bits;  ///< of a 64-bit integer, a double or a pointer
};
struct Print {
    const char* format;
    const Printed* values;
    uint32_t count;
    /// If not null, an assertion has failed, the text is its message, and the kernel ends.
    const char* failed_condition;
};
struct Dump {
    Operand from;
    uint32_t tag;
    uint32_t count;
    uint32_t row_length;  ///< 0 for all in one row
};
/// Buffers are reserved up to `end`.
struct Reserve {
    Space space;
    uint64_t end;
};

struct SetFlag {
    AscendC::HardEvent event;
    int32_t id;
    const char* name = "SetFlag";
};
struct WaitFlag {
    AscendC::HardEvent event;
    int32_t id;
    const char* name = "WaitFlag";
};
struct Barrier {
    pipe_t pipe;
};
struct CrossCoreSet {
    uint8_t mode;
    pipe_t pipe;
    uint16_t id;
    const char* name = "CrossCoreSetFlag";
};
struct CrossCoreWait {
    uint16_t id;
    const char* name = "CrossCoreWaitFlag";
};
/// The calls that synchronise cores through a workspace in GM. Each 32 bytes of that are a mailbox.
/// Both kinds first wait for all the core's pipes.
struct Mail {
    enum class What : uint8_t {
        kPost,
        kAwait,  ///< the next post that this core has not seen
        kTake,   ///< the next post that no core has taken
    };

    const char* name;
    What what;
    Operand workspace;
    int64_t mailbox;
    /// The card counts on from what the mailbox holds.
    bool must_be_zeroed = false;
};

/// `issue` returns the element's bits.
struct GetValue {
    Operand from;
    bool bypasses_cache = false;
};
struct SetValue {
    Operand to;
    uint64_t bits;
    bool bypasses_cache = false;
};
/// Writes the data cache's line of `at` back and drops it, or does so for all lines.
struct CleanCache {
    Operand at;
    bool all;
};
/// `issue` returns the register once the scalar unit has waited for what writes it.
struct ReadRegister {
    enum class Which : uint8_t { kSum, kExtreme, kKeptCount, kMergedCounts, kSaturation, kClock };

    const char* name;
    Which which;
};
/// Registers that only change how later instructions are decoded.
struct SetRegister {
    enum class Which : uint8_t {
        kAll,  ///< to what they are when a kernel starts
        kCopyPadding,
        kLoadPadding,
        kDequantScale,
        kFixpipeScale,
        kFixpipeMatrices,  ///< their number and the two strides, in 16 bits each
        kSaturation,
    };

    Which which;
    uint64_t value;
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
struct CopyNz2Nd {
    Operand to;
    Operand from;
    AscendC::Nz2NdParamsFull params;
};
struct CopySlices {
    Operand to;
    Operand from;
    const AscendC::SliceInfo* to_slices;
    const AscendC::SliceInfo* from_slices;
    uint32_t dimensions;
};
struct CopyPadded {
    Operand to;
    Operand from;
    AscendC::DataCopyExtParams params;
    AscendC::DataCopyPadParams padding;
};
/// Fills elements of GM from a vector core.
struct FillGlobal {
    Operand to;
    uint32_t elements;
    uint64_t bits;
};
struct InitConstValue {
    Operand to;
    AscendC::InitConstValueParams<uint64_t> params;
};
/// Stores to GM are combined with what is there, as `type`, until it is turned off.
struct SetAtomic {
    enum class How : uint8_t { kOff, kAdd, kMax, kMin, kAsBefore };

    const char* name;
    How how;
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
    Operand scales{};  ///< in L1; if absent, those of SetFixPipeConfig
    /// The scale and the matrices' number and strides are those of the registers.
    bool uses_registers = false;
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
        kUnused,  ///< Only in a Vector: the instruction has no mask.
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
        // Both count blocks, unless the operation's row says otherwise.
        int32_t block_stride = 1;
        int32_t repeat_stride = 8;
    };

    VectorOp op;
    const char* name;
    SetMask mask;
    int32_t repeats;
    Tensor to;
    Tensor from[3] = {};  ///< as many as the operation has
    uint64_t scalar = 0;
    uint8_t mode = 0;                 ///< the call's RoundMode, CMPMODE, SELMODE or the like
    const uint64_t* list = nullptr;   ///< addresses or sizes, for the few that need more
    const Operand* listed = nullptr;  ///< the tensors of those addresses, if the call has them
};

}  // namespace op

/// X(struct, what findings call it, how it finds its core). The decoder names those that have no
/// one name.
#define SUNFLECK_ASCEND_DESCRIPTORS(X)                             \
    X(Unmodelled, "", current_core)                                \
    X(Rejection, "", current_core)                                 \
    X(Print, "printf", current_core)                               \
    X(Dump, "DumpTensor", current_core)                            \
    X(Reserve, "InitBuffer", current_core)                         \
    X(SetFlag, "", current_core)                                   \
    X(WaitFlag, "", current_core)                                  \
    X(Barrier, "PipeBarrier", current_core)                        \
    X(CrossCoreSet, "", core_for_vector_work)                      \
    X(CrossCoreWait, "", core_for_vector_work)                     \
    X(Mail, "", current_core)                                      \
    X(GetValue, "GetValue", current_core)                          \
    X(SetValue, "SetValue", current_core)                          \
    X(CleanCache, "DataCacheCleanAndInvalid", current_core)        \
    X(ReadRegister, "", current_core)                              \
    X(SetRegister, "", current_core)                               \
    X(Copy, "DataCopy", current_core)                              \
    X(CopyCount, "DataCopy", current_core)                         \
    X(CopyNd2Nz, "DataCopy", current_core)                         \
    X(CopyNz2Nd, "DataCopy", core_for_vector_work)                 \
    X(CopySlices, "DataCopy", core_for_vector_work)                \
    X(CopyPadded, "DataCopyPad", core_for_vector_work)             \
    X(FillGlobal, "InitOutput", core_for_vector_work)              \
    X(InitConstValue, "InitConstValue", current_core)              \
    X(SetAtomic, "", current_core)                                 \
    X(Load2d, "LoadData", core_for_cube_work)                      \
    X(LoadTransposed, "LoadDataWithTranspose", core_for_cube_work) \
    X(Load3d, "LoadData", core_for_cube_work)                      \
    X(SetFmatrix, "SetFmatrix", current_core)                      \
    X(Mmad, "Mmad", core_for_cube_work)                            \
    X(Fixpipe, "Fixpipe", core_for_cube_work)                      \
    X(SetFixpipeScales, "SetFixPipeConfig", current_core)          \
    X(SetMask, "SetVectorMask", current_core)                      \
    X(SetMaskMode, "SetMaskCount or SetMaskNorm", current_core)    \
    X(Vector, "", core_for_vector_work)

#define SUNFLECK_ASCEND_OPCODE(Fields, name, core) k##Fields,
enum class Opcode : uint8_t { SUNFLECK_ASCEND_DESCRIPTORS(SUNFLECK_ASCEND_OPCODE) };
#undef SUNFLECK_ASCEND_OPCODE

struct Descriptor {
    Opcode opcode;
    const void* fields;  ///< the struct that the opcode names
    Site site;
};

// `issue(fields, site)`, for each struct.
#define SUNFLECK_ASCEND_ISSUE(Fields, name, core)                \
    inline uint64_t issue(const op::Fields& fields, Site site) { \
        return core().issue({Opcode::k##Fields, &fields, site}); \
    }
SUNFLECK_ASCEND_DESCRIPTORS(SUNFLECK_ASCEND_ISSUE)
#undef SUNFLECK_ASCEND_ISSUE

[[noreturn]] inline void refuse_unmodelled(const char* name, Site site) {
    issue(op::Unmodelled{name}, site);
    __builtin_unreachable();
}

/// For a library's own checks: ends the kernel with this message.
[[noreturn]] inline void reject(const op::Rejection& rejection, Site site) {
    issue(rejection, site);
    __builtin_unreachable();
}
[[noreturn]] inline void reject(const char* name, const char* message, Site site) {
    reject({name, message}, site);
}

inline void set_register(op::SetRegister::Which which, uint64_t value, Site site = {}) {
    issue(op::SetRegister{which, value}, site);
}

}  // namespace sunfleck::ascend::detail
