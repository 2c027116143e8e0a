// What a Program's description comes to.
#pragma once

#include <array>

#include "sunfleck/program.hpp"

namespace sunfleck::detail {

/// Pairs are split into their halves.
std::vector<Buffer> buffers_of(const Program& program);

void validate_depth(uint32_t depth);

/// The reader's, the writer's and compute's source. Throws SourceNotFound and ProgramError.
std::array<std::filesystem::path, 3> sources_of(const Program& program);

/// Throws ProgramError if the sources give a half of a pair two fillers or two drainers, or one
/// source both parts.
void check_pair_use(const Program& program, const std::array<std::filesystem::path, 3>& sources);

}  // namespace sunfleck::detail
