// What a Program's description comes to.
#pragma once

#include <array>

#include "sunfleck/program.hpp"

namespace sunfleck::detail {

constexpr uint32_t kLastProgramBuffer = 28;
constexpr std::array kKernelRoles{"reader", "writer", "compute"};

/// The entry of that role, for which "movement" may stand.
template <class Value>
Value for_role(const std::map<std::string, Value>& by_role, const std::string& role,
               Value fallback) {
    auto found = by_role.find(role);
    if (found == by_role.end() && role != "compute") {
        found = by_role.find("movement");
    }
    return found != by_role.end() ? found->second : fallback;
}

/// Throws ProgramError unless the two can share a core.
void require_same_options(const Program& one, const Program& other);

/// Throws std::invalid_argument for its name or number.
void validate_overlay(const Overlay& overlay);
/// By role; empty where it has no part. Throws SourceNotFound and ProgramError.
std::array<std::filesystem::path, 3> sources_of(const Overlay& overlay);

/// Pairs are split into their halves.
std::vector<Buffer> buffers_of(const Program& program);

void validate_depth(uint32_t depth);

/// The reader's, the writer's and compute's source. Throws SourceNotFound and ProgramError.
std::array<std::filesystem::path, 3> sources_of(const Program& program);

/// Throws ProgramError if the sources give a half of a pair two fillers or two drainers, or one
/// source both parts.
void check_pair_use(const Program& program, const std::array<std::filesystem::path, 3>& sources);

}  // namespace sunfleck::detail
