#pragma once

#include "sunfleck_device/buffer_object.h"

/// As an end of a transfer, it gives its read pointer as a source and its write pointer as a
/// target.
class CircularBuffer : public sunfleck::device::BufferObject {
public:
    enum class AddrSelector { WRITE_PTR, READ_PTR };

    constexpr explicit CircularBuffer(uint32_t id) : BufferObject(id) {}

    constexpr uint32_t get_cb_id() const { return id_; }
    [[nodiscard]] auto scoped_lock() const {
        return Lock([] {});
    }
};

/// An end that gives the chosen pointer either way.
template <CircularBuffer::AddrSelector kPointer>
struct CircularBufferView {
    FORCE_INLINE uint32_t source_address() const {
        return kPointer == CircularBuffer::AddrSelector::READ_PTR ? cb.source_address()
                                                                  : cb.target_address();
    }
    FORCE_INLINE uint32_t target_address() const { return source_address(); }

    const CircularBuffer& cb;
};

template <CircularBuffer::AddrSelector kPointer>
constexpr CircularBufferView<kPointer> use(const CircularBuffer& cb) {
    return {cb};
}
