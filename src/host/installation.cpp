#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <optional>

#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "blackhole/chip/cpu_model.hpp"
#include "host/settings.hpp"
#include "jit/builder.hpp"
#include "jit/errors.hpp"
#include "math/isa.hpp"

namespace sunfleck {
namespace {

/// The value in force, or else the words that describe the default.
std::string shown_setting(const settings::Row& row) {
    const auto [text, spelling] = settings::Values().text_of(row);
    if (!spelling.empty()) {
        detail::check_setting(row.name, text, spelling);
    }
    std::string words(row.default_help);
    std::erase(words, '`');
    return text.empty() ? words : text;
}

std::string shown_compiler(const jit::Compiler& compiler) {
    return fmt::format("{}, {}", compiler.command()[0], compiler.version());
}

std::string shown_test_build() {
    const std::string shortcoming = jit::Compiler::find().shortcoming();
    // In an empty cache, since an entry would outlive the tools that built it.
    const jit::Cache cache(settings::Values().get<"cache">(), UINT64_MAX);
    const jit::Cache::Scratch empty(cache);
    try {
        jit::Builder({.cache = empty.path()})
            .build({.prelude =
                        "#include <cstddef>\nconsteval int one() { return 1; } int value = one();",
                    .metered_as = blackhole::kTensixCpu});
    } catch (const jit::BuildError& error) {
        return "PROBLEM: " + (shortcoming.empty() ? error.what() : shortcoming);
    }
    return shortcoming.empty() ? "ok" : "ok, but " + shortcoming;
}

/// It is optional, so nothing here is a problem.
std::string shown_clang() {
    const std::optional<jit::Compiler> clang = jit::Compiler::find_clang();
    if (!clang) {
        return "not found. The original CATLASS needs it, and so does AscendC that g++ refuses (on "
               "Debian or Ubuntu: apt install clang)";
    }
    const std::string shortcoming = clang->shortcoming();
    return shortcoming.empty() ? shown_compiler(*clang) : shortcoming;
}

}  // namespace

const char* version() { return SUNFLECK_VERSION; }

std::vector<std::pair<std::string, std::string>> describe_installation() {
    std::vector<std::pair<std::string, std::string>> rows;
    const auto add = [&](std::string_view name, const std::function<std::string()>& value) {
        try {
            rows.emplace_back(name, value());
        } catch (const std::exception& error) {
            rows.emplace_back(name, std::string("PROBLEM: ") + error.what());
        }
    };
    add("version", version);
    add("installation", [] { return os::installation_prefix().string(); });
    add("compiler", [] { return shown_compiler(jit::Compiler::find()); });
    add("clang++", shown_clang);
    add("kernel cache", [] {
        const std::string root = settings::Values().get<"cache">();
        const double mebibytes = settings::Values().get<"cache_mb">();
        const jit::Cache cache(root, static_cast<uint64_t>(mebibytes * (1 << 20)));
        const jit::Cache::Scratch can_be_written(cache);
        return fmt::format("{}, up to {:.10g} MiB", root, mebibytes);
    });
    add("test build", shown_test_build);
    add("source lines", [] {
        return os::find_program("addr2line").value_or("unknown in reports: install binutils");
    });
    add("instruction set", [] { return std::string(math::isa_name(math::active_isa())); });
    for (const settings::Row& row : settings::rows()) {
        if (row.reach != settings::Reach::kPrivate) {
            add(row.name, [&] { return shown_setting(row); });
        }
    }
    return rows;
}

}  // namespace sunfleck
