// A buffer's state, as the fields of the firmware's structure. Compute counts addresses and sizes
// in words of 16 bytes.
#pragma once

#include "sunfleck_device/buffer_tables.h"

constexpr uint32_t NUM_CIRCULAR_BUFFERS = sunfleck::device::kBuffers;
#ifdef COMPILE_FOR_TRISC
constexpr uint32_t cb_addr_shift = 4;
#else
constexpr uint32_t cb_addr_shift = 0;
#endif

namespace sunfleck::device {

enum class BufferFact { kSize, kLimit, kPageSize, kPages, kReadPointer, kWritePointer, kPacked };

FORCE_INLINE uint32_t fifo_size(const BufferShape& shape) { return shape.page_bytes * shape.pages; }

template <BufferFact kFact>
FORCE_INLINE uint32_t fact_of(uint32_t cb) {
    if constexpr (kFact == BufferFact::kReadPointer) {
        return common().read_pointer(cb) >> cb_addr_shift;
    } else if constexpr (kFact == BufferFact::kWritePointer) {
        return common().write_pointer(cb) >> cb_addr_shift;
    } else if constexpr (kFact == BufferFact::kPacked) {
        fail("not-modelled", {"Sunfleck lets a kernel set fifo_wr_tile_ptr, but not read it"});
    } else {
        const BufferShape shape = common().buffer_shape(cb);
        const uint32_t bytes = kFact == BufferFact::kPageSize ? shape.page_bytes : fifo_size(shape);
        return kFact == BufferFact::kPages
                   ? shape.pages
                   : (bytes + (kFact == BufferFact::kLimit ? shape.base : 0)) >> cb_addr_shift;
    }
}

struct BufferNumber {
    uint32_t value;
};

/// A field that asks the card each time. A copy, as `auto` makes one, is a plain number.
template <BufferFact kFact>
class BufferField {
public:
    constexpr BufferField(BufferNumber cb) : number_(cb.value) {}
    FORCE_INLINE BufferField(const BufferField& other) : number_(other), is_copy_(true) {}

    FORCE_INLINE operator uint32_t() const { return is_copy_ ? number_ : fact_of<kFact>(number_); }
    FORCE_INLINE BufferField& operator=(uint32_t value) {
        if (is_copy_) {
            number_ = value;
        } else if constexpr (kFact == BufferFact::kPacked) {
            common().set_packed(number_, value << cb_addr_shift);
        } else if constexpr (kFact >= BufferFact::kReadPointer) {
            common().set_pointer(number_, kFact == BufferFact::kWritePointer,
                                 value << cb_addr_shift);
        } else {
            fail("not-modelled", {"Sunfleck cannot change the shape of buffer {}", number_});
        }
        return *this;
    }
    FORCE_INLINE BufferField& operator=(const BufferField& other) {
        return *this = uint32_t{other};
    }
    FORCE_INLINE BufferField& operator+=(uint32_t amount) { return *this = *this + amount; }
    FORCE_INLINE BufferField& operator-=(uint32_t amount) { return *this = *this - amount; }

private:
    uint32_t number_;  ///< The buffer's, or a copy's value.
    bool is_copy_ = false;
};

}  // namespace sunfleck::device

struct LocalCBInterface {
    using Fact = sunfleck::device::BufferFact;

    sunfleck::device::BufferField<Fact::kSize> fifo_size;
    sunfleck::device::BufferField<Fact::kLimit> fifo_limit;
    sunfleck::device::BufferField<Fact::kPageSize> fifo_page_size;
    sunfleck::device::BufferField<Fact::kPages> fifo_num_pages;
    sunfleck::device::BufferField<Fact::kReadPointer> fifo_rd_ptr;
    sunfleck::device::BufferField<Fact::kWritePointer> fifo_wr_ptr;
    /// How far after the write pointer the next pack_tile writes.
    sunfleck::device::BufferField<Fact::kPacked> fifo_wr_tile_ptr;
};

namespace sunfleck::device {

constexpr LocalCBInterface fields_of(BufferNumber cb) { return {cb, cb, cb, cb, cb, cb, cb}; }

template <uint32_t... kNumbers>
FORCE_INLINE LocalCBInterface& interface_of(uint32_t cb) {
    if constexpr (sizeof...(kNumbers) < kBuffers) {
        return interface_of<kNumbers..., sizeof...(kNumbers)>(cb);
    } else {
        // Constant, so that it is not among the kernel's globals. No field writes to itself.
        static constexpr LocalCBInterface kAll[] = {fields_of({kNumbers})...};
        return const_cast<LocalCBInterface&>(kAll[cb]);
    }
}

}  // namespace sunfleck::device

FORCE_INLINE LocalCBInterface& get_local_cb_interface(uint32_t cb) {
    return sunfleck::device::interface_of(cb);
}
