// What CircularBuffer and DataflowBuffer share. On Blackhole they are the same ring of pages.
#pragma once

#include "api/compile_time_args.h"
#include "api/core_local_mem.h"
#include "internal/circular_buffer_interface.h"
#ifdef COMPILE_FOR_TRISC
#include "api/compute/common_globals.h"
#endif

namespace sunfleck::device {

class BufferObject {
public:
    constexpr explicit BufferObject(uint32_t id) : id_(id) {}

    FORCE_INLINE void reserve_back(uint32_t pages) const { cb_reserve_back(id_, pages); }
    FORCE_INLINE void push_back(uint32_t pages) const { cb_push_back(id_, pages); }
    FORCE_INLINE void wait_front(uint32_t pages) const { cb_wait_front(id_, pages); }
    FORCE_INLINE void pop_front(uint32_t pages) const { cb_pop_front(id_, pages); }

    /// In compute, these two count words of 16 bytes.
    FORCE_INLINE uint32_t get_write_ptr() const { return target_address() >> cb_addr_shift; }
    FORCE_INLINE uint32_t get_read_ptr() const { return source_address() >> cb_addr_shift; }
    FORCE_INLINE uint32_t source_address() const { return common().read_pointer(id_); }
    FORCE_INLINE uint32_t target_address() const { return common().write_pointer(id_); }

    constexpr DataFormat get_dataformat() const { return ::get_dataformat(id_); }
    constexpr uint32_t get_tile_size() const { return ::get_tile_size(id_); }
    constexpr uint32_t get_tile_hw() const { return ::get_tile_hw(id_); }

#ifdef COMPILE_FOR_TRISC
    FORCE_INLINE uint32_t get_tile_address(uint32_t tile) const {
        return ckernel::get_tile_address(id_, tile);
    }
    /// `index` counts items of type T.
    template <class T = uint32_t>
    FORCE_INLINE T read_tile_value(uint32_t tile, uint32_t index) const {
        static_assert(sizeof(T) <= sizeof(uint32_t), "a value passes between the CPUs as one word");
        const uint32_t byte = index * sizeof(T);
        const uint32_t bits = ckernel::read_tile_value(id_, tile, byte / 4) >> byte % 4 * 8;
        T value;
        __builtin_memcpy(&value, &bits, sizeof value);
        return value;
    }
#else
    FORCE_INLINE uint32_t get_tile_address(uint32_t tile) const {
        return source_address() + tile * common().buffer_shape(id_).page_bytes;
    }
    template <class T = uint32_t>
    FORCE_INLINE T read_tile_value(uint32_t tile, uint32_t index) const {
        return reinterpret_cast<const volatile T*>(uintptr_t{get_tile_address(tile)})[index];
    }
    FORCE_INLINE bool pages_reservable_at_back(uint32_t pages) const {
        return cb_pages_reservable_at_back(id_, pages);
    }
    FORCE_INLINE bool pages_available_at_front(uint32_t pages) const {
        return cb_pages_available_at_front(id_, pages);
    }
#endif

protected:
    uint32_t id_;
};

}  // namespace sunfleck::device
