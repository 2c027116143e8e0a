#include <algorithm>
#include <functional>

#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "host/settings.hpp"
#include "math/isa.hpp"

namespace sunfleck {

const char* version() { return SUNFLECK_VERSION; }

std::vector<std::pair<std::string, std::string>> describe_installation() {
    std::vector<std::pair<std::string, std::string>> rows;
    const auto add = [&](const char* name, const std::function<std::string()>& value) {
        try {
            rows.emplace_back(name, value());
        } catch (const std::exception& error) {
            rows.emplace_back(name, std::string("PROBLEM: ") + error.what());
        }
    };
    const auto settings = [] { return detail::ResolvedSettings({}); };
    add("version", version);
    add("installation", [] { return os::installation_prefix().string(); });
    add("compiler", [] {
        const jit::Compiler compiler = jit::Compiler::find();
        return compiler.command()[0] + ", " + compiler.version();
    });
    add("kernel cache", [] {
        const jit::Cache cache(jit::Cache::default_root(), jit::Cache::default_limit_bytes());
        const jit::Cache::Scratch can_be_written(cache);
        return jit::Cache::default_root().string() + ", up to " +
               std::to_string(jit::Cache::default_limit_bytes() >> 20) + " MiB";
    });
    add("test build", [] {
        jit::Builder().build(
            {.prelude = "consteval int one() { return 1; } int value = one();", .metered = true});
        return "ok";
    });
    add("source lines", [] {
        return os::find_program("addr2line").value_or("unknown in reports: install binutils");
    });
    add("instruction set", [] { return std::string(math::isa_name(math::active_isa())); });
    add("threads", [&] { return std::to_string(settings().threads); });
    add("numerics", [&] { return settings().fast_numerics ? "fast" : "card"; });
    return rows;
}

std::vector<std::string> compiler_command(const std::vector<std::string>& arguments) {
    const std::filesystem::path& prefix = os::installation_prefix();
    std::vector<std::string> command = jit::Compiler::find().command();
    command.insert(command.end(), {"-std=c++20", "-O2", "-gdwarf-4", "-g1"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    // Last, so that the user's own headers can stand in for ours.
    command.insert(command.end(), {"-I", prefix / "include", "-I", prefix / "device"});
    const bool links =
        std::none_of(arguments.begin(), arguments.end(), [](const std::string& word) {
            return word == "-c" || word == "-S" || word == "-E" || word == "-fsyntax-only";
        });
    if (links) {
        command.insert(command.end(), {"-L", prefix / "lib", "-lsunfleck", "-pthread", "-Xlinker",
                                       "-rpath", "-Xlinker", prefix / "lib"});
    }
    return command;
}

}  // namespace sunfleck
