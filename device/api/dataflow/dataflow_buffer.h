#pragma once

#include "sunfleck_device/binding_tokens.h"
#include "sunfleck_device/buffer_object.h"

/// As an end of a transfer, it gives its read pointer as a source and its write pointer as a
/// target.
class DataflowBuffer : public sunfleck::device::BufferObject {
public:
    /// See api/lock.h.
    struct LockedEntries {
        template <class T = uint32_t>
        CoreLocalMem<T> get_ptr() const {
            return address;
        }

        uint32_t address;
    };

    constexpr DataflowBuffer(uint32_t id) : BufferObject(id) {}
    template <dfb::AccessPattern kProducer, dfb::AccessPattern kConsumer>
    constexpr DataflowBuffer(DFBBindingToken<kProducer, kConsumer> token)
        : BufferObject(token.id) {}

    constexpr uint16_t get_id() const { return id_; }
    FORCE_INLINE uint32_t get_entry_size() const { return shape().page_bytes; }
    FORCE_INLINE uint32_t get_total_num_entries() const { return shape().pages; }
    FORCE_INLINE uint32_t get_total_size_bytes() const { return fifo_size(shape()); }

    // These differ from the three above only where several threads share a side.
    FORCE_INLINE uint32_t get_stride_size() const { return get_entry_size(); }
    FORCE_INLINE uint32_t get_local_num_entries() const { return get_total_num_entries(); }
    FORCE_INLINE uint32_t get_local_size_bytes() const { return get_total_size_bytes(); }
    FORCE_INLINE uint32_t get_ring_span_num_entries() const { return get_total_num_entries(); }
    FORCE_INLINE uint32_t get_ring_span_bytes() const { return get_total_size_bytes(); }
    void finish() const {}

    constexpr uint32_t get_tile_r_dim() const { return unpack_tile_r_dim[id_]; }
    constexpr uint32_t get_tile_c_dim() const { return unpack_tile_c_dim[id_]; }
    constexpr uint32_t get_face_r_dim() const { return unpack_tile_face_r_dim[id_]; }
    constexpr uint32_t get_tile_num_faces() const { return unpack_tile_num_faces[id_]; }
    constexpr uint32_t get_num_faces_r_dim() const { return unpack_num_faces_r_dim[id_]; }
    constexpr uint32_t get_num_faces_c_dim() const { return unpack_num_faces_c_dim[id_]; }
    constexpr uint32_t get_partial_face() const { return unpack_partial_face[id_]; }
    constexpr uint32_t get_narrow_tile() const { return unpack_narrow_tile[id_]; }
    constexpr DataFormat get_unpack_dst_format() const {
        return static_cast<DataFormat>(unpack_dst_format[id_]);
    }
    constexpr DataFormat get_pack_src_format() const {
        return static_cast<DataFormat>(pack_src_format[id_]);
    }
    constexpr DataFormat get_pack_dst_format() const { return get_dataformat(); }

    FORCE_INLINE void evil_set_write_ptr(uint32_t address) const {
        get_local_cb_interface(id_).fifo_wr_ptr = address;
    }
    FORCE_INLINE void evil_set_read_ptr(uint32_t address) const {
        get_local_cb_interface(id_).fifo_rd_ptr = address;
    }

    [[nodiscard]] LockedEntries scoped_write_lock(uint32_t /*entries*/ = 1) const {
        return {target_address()};
    }
    [[nodiscard]] LockedEntries scoped_read_lock(uint32_t /*entries*/ = 1) const {
        return {source_address()};
    }

#ifndef COMPILE_FOR_TRISC
    FORCE_INLINE void write_barrier(const Noc& noc) const { noc.async_write_barrier(); }
#endif

private:
    FORCE_INLINE sunfleck::device::BufferShape shape() const {
        return sunfleck::device::common().buffer_shape(id_);
    }
};

using DataflowBufferAnyPattern = DataflowBuffer;

template <class T>
inline constexpr bool is_dataflow_buffer_v = __is_same(T, DataflowBuffer);
