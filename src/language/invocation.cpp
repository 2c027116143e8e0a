#include "language/invocation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/os/files.hpp"
#include "language/tokens.hpp"

namespace sunfleck::language {
namespace {

namespace fs = std::filesystem;
using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Names names) {
    return std::find(names.begin(), names.end(), word) != names.end();
}

/// Which of the names the word starts with; empty if none.
std::string_view prefix_among(std::string_view word, Names names) {
    const auto* found = std::find_if(names.begin(), names.end(),
                                     [&](std::string_view name) { return word.starts_with(name); });
    return found != names.end() ? *found : "";
}

bool takes_next_word(std::string_view word) {
    return is_one_of(word, {"-o",         "-x",        "-I",        "-isystem", "-iquote",
                            "-idirafter", "-include",  "-imacros",  "-D",       "-U",
                            "-MF",        "-MT",       "-MQ",       "-L",       "-l",
                            "-u",         "-T",        "-z",        "-Xlinker", "-Xclang",
                            "-mllvm",     "-isysroot", "--sysroot", "-target",  "--param"});
}

/// libsunfleck stands in for these.
bool is_vendor_library(std::string_view name) {
    return is_one_of(
        name, {"ascendcl", "acl_rt", "runtime", "ascendc_runtime", "tiling_api", "platform",
               "register", "graph_base", "profapi", "mmpa", "ascend_dump", "c_sec", "error_manager",
               "nnopbase", "ascendalog", "unified_dlog", "ascend_hal"});
}

/// Our templates have no header of this name, so a user's copies of some of them are not taken for
/// it.
bool holds_original_catlass(const fs::path& folder) {
    std::error_code unreadable;
    return exists(folder / "catlass/catlass.hpp", unreadable) &&
           exists(folder / "catlass/detail/macros.hpp", unreadable);
}

/// What the `#include` at that token names; empty if there is none.
std::string_view included_at(const std::vector<Token>& tokens, size_t index) {
    if (index + 2 >= tokens.size() || tokens[index] != "#" || tokens[index + 1] != "include") {
        return {};
    }
    const std::string_view first = tokens[index + 2].text;
    if (first.size() > 2 && first.starts_with('"')) {
        return first.substr(1, first.size() - 2);
    }
    const auto close = std::find(tokens.begin() + static_cast<ptrdiff_t>(index), tokens.end(), ">");
    return first == "<" && close != tokens.end()
               ? std::string_view(first.data() + 1, close->text.data())
               : "";
}

}  // namespace

Invocation::Invocation(const Words& arguments) {
    std::string language;
    for (size_t index = 0; index < arguments.size(); ++index) {
        const std::string& word = arguments[index];
        const bool has_value = takes_next_word(word) && index + 1 < arguments.size();
        const Words whole = has_value ? Words{word, arguments[++index]} : Words{word};
        const auto value_after = [&](std::string_view flag) {
            return has_value ? whole[1] : word.substr(flag.size());
        };
        const auto add_to = [&](Words& words) {
            words.insert(words.end(), whole.begin(), whole.end());
        };
        if (word == "-dc") {  // Device code can always call that of other sources.
            goal = Goal::kObject;
            has_card_flags = true;
        } else if (take_card_flag(word, whole.back())) {
            has_card_flags = true;
        } else if (is_one_of(word, {"-c", "-S", "-E", "-fsyntax-only"})) {
            goal = word == "-c"   ? Goal::kObject
                   : word == "-S" ? Goal::kAssembly
                   : word == "-E" ? Goal::kPreprocess
                                  : Goal::kSyntax;
        } else if (word.starts_with("-o")) {
            output = value_after("-o");
        } else if (word.starts_with("-x")) {
            language = value_after("-x");
        } else if (const std::string_view flag =
                       prefix_among(word, {"-I", "-isystem", "-iquote", "-idirafter"});
                   !flag.empty()) {
            include_folders_.emplace_back(value_after(flag));
            add_to(preprocessor_flags);
        } else if (!prefix_among(word, {"-D", "-U", "-include", "-imacros", "-Wp,"}).empty()) {
            add_to(preprocessor_flags);
        } else if (word.starts_with("-M")) {
            add_to(dependency_flags);
            lists_dependencies = lists_dependencies || is_one_of(word, {"-M", "-MM"});
        } else if (word.starts_with("-l") && is_vendor_library(value_after("-l"))) {
            continue;
        } else if (!prefix_among(word, {"-l", "-L", "-Wl,", "-Xlinker", "-shared", "-static",
                                        "-rdynamic", "-pie", "-no-pie", "-fuse-ld", "-T", "-z"})
                        .empty() ||
                   is_one_of(word, {"-u", "-s"})) {
            add_to(link_words);
        } else if (word.starts_with('-')) {
            add_to(compiler_flags);
        } else {
            const std::string suffix = fs::path(word).extension();
            if (is_one_of(language, {"asc", "c++"}) ||
                is_one_of(suffix, {".asc", ".cpp", ".cc", ".cxx", ".c++", ".C", ".c"})) {
                sources.push_back({word, link_words.size(), language == "asc" || suffix == ".asc"});
            }
            add_to(link_words);
        }
    }
    goal = lists_dependencies ? Goal::kPreprocess : goal;
    has_original_catlass =
        std::any_of(include_folders_.begin(), include_folders_.end(), holds_original_catlass);
    for (Source& source : sources) {
        scan(source);
    }
}

bool Invocation::take_card_flag(const std::string& word, const std::string& value) {
    if (word == "-mllvm") {
        return value.starts_with("-cce-");  // These tune the card's code generator.
    }
    if (prefix_among(word, {"--npu-", "--cce-", "--sanitizer"}).empty()) {
        return false;
    }
    if (is_one_of(word, {"--cce-auto-sync", "--cce-auto-sync=on", "--cce-auto-sync=off"})) {
        auto_sync = !word.ends_with("=off");
    } else if (!prefix_among(word, {"--npu-arch", "--npu-soc", "--cce-aicore-arch"}).empty()) {
        if (word != "--npu-arch=dav-2201" &&
            prefix_among(word, {"--npu-soc=Ascend910B", "--cce-aicore-arch=dav-c220"}).empty()) {
            refusal = fmt::format(
                "{} is not the Atlas A2, which is all that is modelled; use --npu-arch=dav-2201",
                word);
        }
    } else if (!is_one_of(word, {"--cce-enable-print", "--cce-enable-sanitizer", "--sanitizer"})) {
        // Printing and the checks are always on.
        refusal =
            fmt::format("the flag {} of the card's compiler is not modelled; leave it out", word);
    }
    return true;
}

// It follows every #include, whatever #if it stands under.
void Invocation::scan(Source& source) const {
    std::vector<fs::path> waiting{source.path};
    std::set<fs::path> seen;
    while (!waiting.empty()) {
        std::error_code error;
        const fs::path path = waiting.back();
        waiting.pop_back();
        // Reading a pipe would use it up.
        if (!is_regular_file(path, error) || !seen.insert(canonical(path, error)).second) {
            continue;
        }
        const std::string text = os::read_file(path).value_or("");
        const std::vector<Token> tokens = tokens_of(text, Directives::kKept);
        for (size_t index = 0; index < tokens.size(); ++index) {
            // A conflict's marker is no launch.
            const bool launches = opens_launch(tokens, index) && index > 0 &&
                                  tokens[index - 1] != "<" &&
                                  (index + 3 == tokens.size() || tokens[index + 3] != "<");
            source.is_ascendc = source.is_ascendc || launches;
            source.mentions_kernels = source.mentions_kernels || tokens[index] == "__global__" ||
                                      tokens[index] == "__aicore__";
            const std::string_view name = included_at(tokens, index);
            if (name.empty()) {
                continue;
            }
            fs::path header = path.parent_path() / name;
            for (auto folder = include_folders_.begin();
                 folder != include_folders_.end() && !exists(header, error); ++folder) {
                header = *folder / name;
            }
            source.needs_cxx20 =
                source.needs_cxx20 || (!exists(header, error) && !has_original_catlass &&
                                       !prefix_among(name, {"sunfleck", "catlass/"}).empty());
            waiting.push_back(header);
        }
    }
}

bool Invocation::is_ascendc() const {
    return has_card_flags || std::any_of(sources.begin(), sources.end(),
                                         [](const Source& source) { return source.is_ascendc; });
}

// They come last, so that the user's own headers can stand in for ours. Our templates and the
// original define the same names, so they must not fill each other's gaps.
Words Invocation::own_includes() const {
    const fs::path& prefix = os::installation_prefix();
    return {"-I", prefix / (has_original_catlass ? "include_without_catlass" : "include"), "-I",
            prefix / "device"};
}

// The wrapped calls end the kernel, and not the process, if a kernel makes them.
Words Invocation::own_link_words() {
    const fs::path library = os::installation_prefix() / "lib";
    return {"-L",       library,    "-lsunfleck",
            "-pthread", "-Xlinker", "-rpath",
            "-Xlinker", library,    "-Wl,--wrap=exit,--wrap=_exit,--wrap=_Exit,--wrap=quick_exit"};
}

}  // namespace sunfleck::language
