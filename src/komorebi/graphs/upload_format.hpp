// Komorebi's format of a graph or stream. All is little-endian, and each part is padded to a line.
//
//     stream   header, operations, templates
//     graph    header, nodes, edges (u16 successors, node by node), operations, templates
//
// It has no place for a binding's name, a graph's constants or the length of a command's arguments,
// all of which programs written for Sunfleck 0.1.0 get back from `decode`. Those are the notes.
// They fill the padding, part by part, and only what is left of them makes the upload longer.
#pragma once

#include <array>
#include <cstdint>

#include "komorebi/graphs/script.hpp"

namespace sunfleck::engines::detail::upload {

constexpr uint32_t kStreamMagic = 0x4B4D5354;
constexpr uint32_t kGraphMagic = 0x4B4D4752;
constexpr uint32_t kVersion = 1;
constexpr size_t kLine = 64;
/// Then their size in 4 bytes, and the notes.
constexpr uint32_t kNotesMagic = 0x314E4653;  // "SFN1"

constexpr size_t padded(size_t bytes) { return (bytes + kLine - 1) / kLine * kLine; }

struct StreamHeader {
    uint32_t magic, version, op_count, command_count, max_steps, deadline_microseconds, req, seed;
};

struct GraphHeader {
    uint32_t magic, version, node_count, edge_count, op_count, command_count, req, again_register,
        max_runs, deadline_microseconds, step_limit, flags;
};

struct PackedOperation {
    uint8_t opcode, a, b, c;
    uint32_t immediate;
    uint32_t unused[2];
};

/// By our Opcode. A queued command of a stream has kEnqueue in place of kSubmit's.
constexpr std::array<uint8_t, 21> kOpcodes{0,  1,  2,  3,  5,  6,  7,  9,  4,  8, 10,
                                           16, 17, 18, 19, 32, 40, 41, 48, 49, 20};
constexpr uint8_t kEnqueue = 33;

struct PackedNode {
    enum : uint8_t { kCommand = 1, kCpu, kJoin };
    uint8_t kind, unused, predecessors, skip_register;
    uint16_t first;  ///< Its template, or its first operation.
    uint16_t op_count;
    uint8_t result_register, unused_too;
    uint16_t first_edge, edge_count, unused_last;
};

struct PackedTemplate {
    /// With notes, `sequence` holds how many of the ten arguments were left out.
    km_command_t command;
    uint8_t arguments[kMostRegisterArgs], registers[kMostRegisterArgs];
    uint8_t first_register, count_register, used;
    uint8_t unused[5];
};

constexpr std::array kArgumentFields{
    &km_command_t::a0, &km_command_t::a1, &km_command_t::a2, &km_command_t::a3, &km_command_t::a4,
    &km_command_t::a5, &km_command_t::a6, &km_command_t::a7, &km_command_t::a8, &km_command_t::a9};

static_assert(sizeof(PackedOperation) == 16 && sizeof(PackedNode) == 16 &&
              sizeof(PackedTemplate) == 80);

}  // namespace sunfleck::engines::detail::upload
