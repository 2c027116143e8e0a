// Taking the format of another buffer. Given the old buffer too, a call does nothing if the two
// have the same format.
#pragma once

#include "sunfleck_device/compute_types.h"

namespace ckernel {

template <auto...>
ALWI void reconfig_data_format_srca(uint32_t old, uint32_t cb) {
    UNPACK((sunfleck::device::unpacker().reconfigure(0, old, cb)));
}
template <auto...>
ALWI void reconfig_data_format_srca(uint32_t cb) {
    reconfig_data_format_srca(sunfleck::device::kNotGiven, cb);
}

template <auto...>
ALWI void reconfig_data_format_srcb(uint32_t old, uint32_t cb) {
    UNPACK((sunfleck::device::unpacker().reconfigure(1, old, cb)));
}
template <auto...>
ALWI void reconfig_data_format_srcb(uint32_t cb) {
    reconfig_data_format_srcb(sunfleck::device::kNotGiven, cb);
}

template <auto...>
ALWI void reconfig_data_format(uint32_t old_a, uint32_t a, uint32_t old_b, uint32_t b) {
    reconfig_data_format_srca(old_a, a);
    reconfig_data_format_srcb(old_b, b);
}
template <auto...>
ALWI void reconfig_data_format(uint32_t a, uint32_t b) {
    reconfig_data_format_srca(a);
    reconfig_data_format_srcb(b);
}

template <auto...>
ALWI void pack_reconfig_data_format(uint32_t old, uint32_t out) {
    PACK((sunfleck::device::packer().reconfigure(old, out)));
}
template <auto...>
ALWI void pack_reconfig_data_format(uint32_t out) {
    pack_reconfig_data_format(sunfleck::device::kNotGiven, out);
}

}  // namespace ckernel
