// What a load learns from the text of a program's sources.
#pragma once

#include <array>
#include <filesystem>

#include "host/device.hpp"

namespace sunfleck::detail {

/// Whether they define `km_program`, and not `kernel_main`. One that has both is of the form that
/// is `wanted`. Throws ProgramError if the three differ.
bool is_in_runtimes_form(const Program& program,
                         const std::array<std::filesystem::path, 3>& sources, bool wanted);

/// For a load over islands: finds the page calls that see only their own card. It throws
/// ProgramError in Komorebi's later release, and otherwise warns.
void check_own_island_calls(const std::filesystem::path& source, Device& device,
                            unsigned depth = 0);

}  // namespace sunfleck::detail
