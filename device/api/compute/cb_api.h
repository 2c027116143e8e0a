// Circular buffers, as a compute kernel sees them.
#pragma once

#include "sunfleck_device/compute_types.h"

namespace ckernel {

/// By this CPU's own read pointer.
ALWI uint32_t get_tile_l1_byte_address(uint32_t cb, uint32_t tile) {
    using sunfleck::device::common;
    return common().read_pointer(cb) + tile * common().buffer_shape(cb).page_bytes;
}

/// The L1 address of a tile, counted from the front. Unpack finds it, and all three CPUs get it.
ALWI uint32_t get_tile_address(uint32_t cb, uint32_t tile) {
    using sunfleck::device::common;
#if defined(TRISC_UNPACK)
    const uint32_t address = get_tile_l1_byte_address(cb, tile);
    common().mailbox_send(address);
    return address;
#else
    return common().mailbox_receive();
#endif
}

/// The 32-bit word number `word` of a tile. Unpack reads it, and all three CPUs get it.
ALWI uint32_t read_tile_value(uint32_t cb, uint32_t tile, uint32_t word) {
    using sunfleck::device::common;
#if defined(TRISC_UNPACK)
    const uint32_t value = common().load_word(get_tile_l1_byte_address(cb, tile) + word * 4);
    common().mailbox_send(value);
    return value;
#else
    return common().mailbox_receive();
#endif
}

}  // namespace ckernel
