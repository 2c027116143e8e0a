#include <fmt/format.h>

#include <functional>

#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "blackhole/chip/cpu_model.hpp"
#include "host/settings.hpp"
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
    add("compiler", [] {
        const jit::Compiler compiler = jit::Compiler::find();
        return fmt::format("{}, {}", compiler.command()[0], compiler.version());
    });
    add("kernel cache", [] {
        const std::string root = settings::Values().get<"cache">();
        const double mebibytes = settings::Values().get<"cache_mb">();
        const jit::Cache cache(root, static_cast<uint64_t>(mebibytes * (1 << 20)));
        const jit::Cache::Scratch can_be_written(cache);
        return fmt::format("{}, up to {:.10g} MiB", root, mebibytes);
    });
    add("test build", [] {
        jit::Builder().build({.prelude = "consteval int one() { return 1; } int value = one();",
                              .metered_as = blackhole::kTensixCpu});
        return "ok";
    });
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
