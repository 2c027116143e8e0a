// The fields of a command, and a core's share of the work.
#pragma once

#include "komorebi/abi/km_abi.h"

namespace km {

constexpr uint32_t handler(const km_command_t& command) { return command.hdr & 0xFF; }
/// The byte's top bit is Sunfleck's own.
constexpr uint32_t flags(const km_command_t& command) { return command.hdr >> 8 & 0x7F; }
constexpr uint32_t slot(const km_command_t& command) { return command.hdr >> 16 & 0xFF; }
constexpr uint32_t program(const km_command_t& command) { return command.hdr >> 24; }
constexpr uint32_t first(const km_command_t& command) { return command.group & 0xFFFF; }
constexpr uint32_t count(const km_command_t& command) { return command.group >> 16; }

constexpr bool in_group(const km_command_t& command, uint32_t me) {
    return me - first(command) < count(command);
}

constexpr bool groups_overlap(uint32_t word_a, uint32_t word_b) {
    const uint32_t first_a = word_a & 0xFFFF;
    const uint32_t first_b = word_b & 0xFFFF;
    return first_a < first_b + (word_b >> 16) && first_b < first_a + (word_a >> 16);
}

/// Whether sequence number `a` came after `b`, even across a wrap.
constexpr bool newer(uint32_t a, uint32_t b) { return static_cast<int32_t>(a - b) > 0; }

struct Partition {
    uint32_t start;
    uint32_t len;
};

/// The first `items % count` ranks get one item more than the others.
constexpr Partition partition(uint32_t items, uint32_t rank, uint32_t count) {
    const uint32_t each = items / count;
    const uint32_t extra = items % count;
    return {rank * each + (rank < extra ? rank : extra), each + (rank < extra ? 1 : 0)};
}

}  // namespace km
