// What a user may have meant, for messages.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace sunfleck {

/// How many letters must be added, dropped or replaced.
size_t edit_distance(std::string_view from, std::string_view to);

/// What to say after the name of a file that could not be read: the nearest name beside it, or else
/// where it was looked for. It begins with "; ".
std::string advice_on_missing(const std::filesystem::path& file);

}  // namespace sunfleck
