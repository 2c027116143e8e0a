// Sets of cores that work together.
#pragma once

#include "komorebi/device/km_command.hpp"

namespace km {

/// `size` cores, `stride` apart from core `base`, of which the caller is number `rank`.
struct Group {
    uint32_t base;
    uint32_t stride;
    uint32_t size;
    uint32_t rank;
};

constexpr Group group_of(const km_command_t& command, uint32_t me) {
    return {first(command), 1, count(command), me - first(command)};
}

constexpr uint32_t core_of(const Group& group, uint32_t rank) {
    return group.base + rank * group.stride;
}

}  // namespace km
