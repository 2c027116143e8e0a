// The types of the constants that tt-metal's host generates for a kernel's buffers, tensors,
// semaphores and scratch memory.
#pragma once

#include "api/tensor/tensor_accessor_args.h"

namespace binding_details {

struct LLKMetadata {
    static constexpr uint8_t kNoFormat = static_cast<uint8_t>(DataFormat::Invalid);

    uint8_t format = kNoFormat;
    uint8_t face_r_dim = 16;
    uint8_t face_c_dim = 16;
    uint8_t num_faces_r_dim = 2;
    uint8_t num_faces_c_dim = 2;
};

}  // namespace binding_details

namespace dfb {
/// How several threads share a buffer. With one on each side, all are the same.
enum AccessPattern : uint8_t { STRIDED, ALL, BLOCKED, UNKNOWN };
}  // namespace dfb

template <dfb::AccessPattern kProducer = dfb::UNKNOWN, dfb::AccessPattern kConsumer = dfb::UNKNOWN>
struct DFBBindingToken {
    constexpr explicit DFBBindingToken(uint16_t buffer) : id(buffer) {}
    constexpr DFBBindingToken(uint16_t buffer, binding_details::LLKMetadata tiles)
        : id(buffer), metadata(tiles) {}
    constexpr operator uint32_t() const { return id; }

    uint16_t id;
    binding_details::LLKMetadata metadata;
};

enum class SemScope : uint8_t { LOCAL_NONATOMIC, DM_LOCAL_CACHED, EXTERNAL, COMPUTE_ATOMIC };

struct SemaphoreBindingToken {
    uint32_t id;
    SemScope scope;
};

struct ScratchpadBindingToken {
    /// The common argument that has its address.
    uint32_t argument;
    uint32_t bytes;
    binding_details::LLKMetadata metadata{};
};

namespace tensor_accessor {

/// Its layout is in the compile-time arguments, and its address that many bytes into the common
/// ones.
template <uint32_t kFirstCompileArgument, uint32_t kAddressOffset>
struct TensorBindingToken {
    using args_t = TensorAccessorArgs<kFirstCompileArgument>;
    static constexpr args_t args{};
    static constexpr uint32_t addr_crta_offset = kAddressOffset;

    binding_details::LLKMetadata metadata;
};

/// For a binding that the program lacks. Code may name one in a branch that it never takes.
struct NullTensorBindingToken {
    NullTensorBindingToken() = delete;
};

}  // namespace tensor_accessor
