#include "jit/inputs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/os/files.hpp"
#include "jit/digest.hpp"

namespace sunfleck::jit {
namespace fs = std::filesystem;
namespace {

constexpr const char* kNoFile = "none";
constexpr const char* kAFolder = "folder";

std::string digest_of(std::string_view bytes) { return Digest().add(bytes).hex(); }

/// The prerequisites in a make rule.
std::vector<fs::path> prerequisites(const std::string& rule) {
    std::vector<fs::path> paths;
    std::string path;
    for (size_t at = rule.find(':') + 1; at <= rule.size(); ++at) {
        const char letter = rule[at];
        const char next = at < rule.size() ? rule[at + 1] : '\0';
        if ((letter == '\\' && (next == ' ' || next == '#')) || (letter == '$' && next == '$')) {
            path += rule[++at];
        } else if (letter != ' ' && letter != '\n' && letter != '\0' &&
                   !(letter == '\\' && next == '\n')) {
            path += letter;
        } else if (!path.empty()) {
            paths.emplace_back(path);
            path.clear();
        }
    }
    return paths;
}

/// An `#include` or a `__has_include`.
struct HeaderRequest {
    std::string name;  ///< Empty if a macro gives it.
    bool is_quoted = false;
    bool is_test = false;
    bool skips_first = false;  ///< As `#include_next` does.
};

// Those in comments and in branches that are off are found too, which only watches more.
std::vector<HeaderRequest> requests_in(std::string_view text) {
    constexpr std::string_view kWord = "include";
    std::vector<HeaderRequest> requests;
    for (size_t at = text.find(kWord); at != text.npos; at = text.find(kWord, at + 1)) {
        const std::string_view before = text.substr(0, at);
        std::string_view rest = text.substr(at + kWord.size());
        const auto take = [&](std::string_view start) {
            const bool is_there = rest.starts_with(start);
            rest.remove_prefix(is_there ? start.size() : 0);
            rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
            return is_there;
        };
        HeaderRequest request{.is_test = before.ends_with("__has_"), .skips_first = take("_next")};
        if (request.is_test
                ? !take("(")
                : !before.substr(0, before.find_last_not_of(" \t") + 1).ends_with('#')) {
            continue;
        }
        request.is_quoted = !rest.starts_with('<');
        if (rest.starts_with('"') || rest.starts_with('<')) {
            request.name = rest.substr(1, rest.find_first_of("\">\n", 1) - 1);
        }
        requests.push_back(std::move(request));
    }
    return requests;
}

/// A compiler lists the headers that it has found, but not where it looked in vain. So the search
/// for each is made again here.
class InputSearch {
public:
    explicit InputSearch(const BuildRecord& build)
        : build_(build), read_(prerequisites(build.rule)) {
        std::erase_if(read_,
                      [&](const fs::path& path) { return path.parent_path() == build.scratch; });
    }

    std::optional<std::vector<Input>> run() {
        follow_requests(build_.prelude, {});
        for (const fs::path& path : read_) {
            is_certain_ &= watch(path);
            follow_requests(os::read_file(path).value_or(""), path.parent_path() / "");
        }
        for (const fs::path& folder : build_.setup.missing_folders) {
            watch(folder);
        }
        std::vector<Input> inputs;
        for (const auto& [path, input] : files_) {
            inputs.push_back(input);
        }
        if (std::ranges::any_of(inputs,
                                [](const Input& each) { return each.path.is_relative(); })) {
            inputs.push_back(
                {Input::Kind::kWorkingFolder, ".", digest_of(fs::current_path().native()), "-"});
        }
        for (const fs::path& program : build_.setup.programs) {
            if (const std::optional<os::FileStatus> status = os::status_of(program)) {
                inputs.push_back({Input::Kind::kProgram, program, "-", status->stamp});
            }
        }
        return is_certain_ ? std::optional(std::move(inputs)) : std::nullopt;
    }

private:
    /// Returns whether it is a file.
    bool watch(fs::path path) {
        // One missing folder stands for all the headers that were sought in it.
        while (path.has_relative_path() && path.has_parent_path() &&
               !is_there(path.parent_path())) {
            path = path.parent_path();
        }
        const auto [entry, is_new] = files_.try_emplace(path.native());
        if (is_new) {
            entry->second = look_at(path);
        }
        return entry->second.state != kNoFile && entry->second.state != kAFolder;
    }

    bool is_there(const fs::path& folder) {
        const auto [entry, is_new] = folders_.try_emplace(folder.native());
        if (is_new) {
            entry->second = os::status_of(folder).has_value();
        }
        return entry->second;
    }

    Input look_at(const fs::path& path) {
        const std::optional<std::string> bytes = os::read_file(path);
        const std::optional<os::FileStatus> status = os::status_of(path);
        if (!status || status->is_folder) {
            return {Input::Kind::kFile, path, status ? kAFolder : kNoFile, "-"};
        }
        // A file saved during the build may not be the one that was compiled.
        const fs::file_time_type now = fs::file_time_type::clock::now();
        is_certain_ &= status->changed <= build_.start || status->changed > now;
        // File systems keep times coarsely, so a new file may change again and keep its stamp.
        const bool is_settled = status->changed < now - std::chrono::seconds(3);
        return {Input::Kind::kFile, path, digest_of(bytes.value_or("")),
                is_settled ? status->stamp : "-"};
    }

    void follow_requests(std::string_view text, const fs::path& own_folder) {
        for (HeaderRequest& request : requests_in(text)) {
            if (!request.name.empty()) {
                search(request, own_folder);
                continue;
            }
            is_certain_ &= !request.is_test;
            for (const std::string& name : names_of_all_read()) {
                request.name = name;
                search(request, own_folder);
            }
        }
    }

    void search(const HeaderRequest& request, const fs::path& own_folder) {
        const auto ends_in = [&](const fs::path& folder) {
            return watch(folder / request.name) && !request.skips_first;
        };
        if (request.is_quoted && ((!own_folder.empty() && ends_in(own_folder)) ||
                                  std::ranges::any_of(build_.setup.quote_folders, ends_in))) {
            return;
        }
        for (const fs::path& folder : build_.setup.folders) {
            if (ends_in(folder)) {
                return;
            }
        }
    }

    /// Whatever an `#include MACRO` may have asked for.
    std::set<std::string> names_of_all_read() const {
        std::set<std::string> names;
        for (const auto* folders : {&build_.setup.quote_folders, &build_.setup.folders}) {
            for (const fs::path& folder : *folders) {
                const std::string start = folder / "";
                for (const fs::path& path : read_) {
                    if (path.native().starts_with(start)) {
                        names.insert(path.native().substr(start.size()));
                    }
                }
            }
        }
        return names;
    }

    const BuildRecord& build_;
    std::vector<fs::path> read_;
    std::map<std::string, Input> files_;
    std::map<std::string, bool> folders_;
    bool is_certain_ = true;
};

}  // namespace

bool Input::is_unchanged() const {
    if (kind == Kind::kWorkingFolder) {
        std::error_code error;
        return state == digest_of(fs::current_path(error).native());
    }
    const std::optional<os::FileStatus> status = os::status_of(path);
    if (!status || status->is_folder) {
        return state == (status ? kAFolder : kNoFile);
    }
    return status->stamp == stamp ||
           (kind == Kind::kFile && state == digest_of(os::read_file(path).value_or("")));
}

std::optional<std::vector<Input>> inputs_of(const BuildRecord& build) {
    return build.setup.folders.empty() ? std::nullopt : InputSearch(build).run();
}

}  // namespace sunfleck::jit
