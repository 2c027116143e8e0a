// Compiles kernels with the host's compiler, through the cache.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jit/binary.hpp"
#include "jit/cache.hpp"
#include "jit/compiler.hpp"
#include "jit/cpu_model.hpp"
#include "jit/gates.hpp"
#include "jit/probes.hpp"

namespace sunfleck::jit {

struct Recipe {
    /// The user's file. If empty, `prelude` is the whole source.
    std::filesystem::path source;
    /// Generated code that comes before the source.
    std::string prelude;
    /// After ours, which are C++20, -O2, -g1, hidden symbols, and device/ and include/ on the path.
    std::vector<std::string> flags;
    /// Build it as code for this CPU, whose instructions cost time: see metering.hpp.
    std::optional<CpuModel> metered_as;
    /// For metered code: report its loads and stores. See probes.hpp.
    Probing probing = Probing::kNone;
    /// For metered code: all that it may call outside itself. They must outlive the build.
    std::span<const Import> imports;
    /// A header that the source includes anyway, and that Builder::precompile may have compiled.
    /// The files under its folder are a vendor's, so warnings about them are dropped.
    std::filesystem::path first_header{};
    /// It is C, and not C++.
    bool is_c = false;
    /// More flags, for g++ and for clang++.
    std::array<std::vector<std::string>, 2> own_flags{};
};

/// What is left empty comes from the settings `cxx`, `cache` and `cache_mb`.
struct BuilderOptions {
    std::string compiler;
    std::filesystem::path cache;
    std::optional<uint64_t> cache_limit_bytes;
};

class Builder {
public:
    /// Throws BuildError if there is no compiler, and CacheError.
    explicit Builder(const BuilderOptions& options = {});

    /// Throws BuildError with the compiler's text, InstructionError or CacheError.
    Binary build(const Recipe& recipe) const;
    /// Builds side by side. If several fail, the first one's error is thrown.
    std::vector<Binary> build(std::span<const Recipe> recipes) const;
    /// Leaves its first header compiled in a folder beside it. Only g++ makes use of that.
    void precompile(const Recipe& recipe) const;

private:
    bool is_clang() const { return compiler_.is_clang(); }
    std::string key_of(const Recipe& recipe) const;
    Binary compile(const Recipe& recipe, const std::string& key, bool clang) const;
    /// Returns what it has said.
    std::string run_compiler(std::vector<std::string> arguments,
                             const Cache::Scratch& scratch) const;

    Compiler compiler_;
    Cache cache_;
    bool for_debugger_;
};

}  // namespace sunfleck::jit
