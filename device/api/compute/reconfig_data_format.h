// Taking the format of another buffer. Given the old buffer too, a call does nothing if the two
// have the same format. The flags among the template arguments are about tile shapes and 8-bit
// integers, which the units here take from each buffer as they use it.
#pragma once

#include "sunfleck_device/compute_types.h"

namespace sunfleck::device {

constexpr bool is_reverse(SrcOrder order) { return order == SrcOrder::Reverse; }
constexpr bool is_reverse(bool /*flag*/) { return false; }

}  // namespace sunfleck::device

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

/// With SrcOrder::Reverse, the first buffer goes to SrcB, as a matmul's does.
template <auto... kOptions>
ALWI void reconfig_data_format(uint32_t old_a, uint32_t a, uint32_t old_b, uint32_t b) {
    constexpr bool kReverse = (false || ... || sunfleck::device::is_reverse(kOptions));
    reconfig_data_format_srca(kReverse ? old_b : old_a, kReverse ? b : a);
    reconfig_data_format_srcb(kReverse ? old_a : old_b, kReverse ? a : b);
}
template <auto... kOptions>
ALWI void reconfig_data_format(uint32_t a, uint32_t b) {
    reconfig_data_format<kOptions...>(sunfleck::device::kNotGiven, a, sunfleck::device::kNotGiven,
                                      b);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name.
#define SUNFLECK_SAME_AS(NAME, OTHER)             \
    template <auto... kOptions, class... Buffers> \
    ALWI void NAME(Buffers... buffers) {          \
        OTHER<kOptions...>(buffers...);           \
    }
// NOLINTEND(bugprone-macro-parentheses)
SUNFLECK_SAME_AS(reconfig_full_operand, reconfig_data_format)
SUNFLECK_SAME_AS(reconfig_full_operand_srca, reconfig_data_format_srca)
SUNFLECK_SAME_AS(reconfig_full_operand_srcb, reconfig_data_format_srcb)
SUNFLECK_SAME_AS(reconfig_data_format_skip_int8, reconfig_data_format)
SUNFLECK_SAME_AS(reconfig_data_format_srca_skip_int8, reconfig_data_format_srca)
SUNFLECK_SAME_AS(reconfig_data_format_srcb_skip_int8, reconfig_data_format_srcb)
#undef SUNFLECK_SAME_AS

template <auto...>
ALWI void pack_reconfig_data_format(uint32_t old, uint32_t out) {
    PACK((sunfleck::device::pack_unit().reconfigure(old, out)));
}
template <auto...>
ALWI void pack_reconfig_data_format(uint32_t out) {
    pack_reconfig_data_format(sunfleck::device::kNotGiven, out);
}

}  // namespace ckernel
