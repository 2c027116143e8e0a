#include "base/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <system_error>
#include <utility>
#include <vector>

namespace sunfleck {
namespace fs = std::filesystem;

size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column < row.size(); ++column) {
            const size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

std::string advice_on_missing(const fs::path& file) {
    std::error_code error;
    if (exists(file, error)) {
        return is_directory(file, error) ? "; that is a folder, so name a file in it"
                                         : "; see that it is a plain file that you may read";
    }
    // The first part of the path that is not there is the one to correct.
    const fs::path whole = absolute(file, error);
    fs::path missing = whole;
    while (missing.has_relative_path() && !exists(missing.parent_path(), error)) {
        missing = missing.parent_path();
    }
    const std::string name = missing.filename();
    const fs::path folder = missing.parent_path();
    std::pair<size_t, std::string> nearest{std::min<size_t>(name.size() / 3, 2) + 1, ""};
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        const std::string other = entry.path().filename();
        nearest = std::min(nearest, {edit_distance(name, other), other});
    }
    if (!nearest.second.empty() && nearest.second != name) {
        return fmt::format("; did you mean '{}' for '{}'?", nearest.second, name);
    }
    return fmt::format("; {} has no '{}', so correct the path{}", folder.string(), name,
                       file.is_relative() ? ", which starts at the working folder" : "");
}

}  // namespace sunfleck
