#include "language/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <iostream>
#include <iterator>

#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/settings.hpp"
#include "jit/compiler.hpp"
#include "jit/diagnostics.hpp"
#include "language/high_level.hpp"
#include "language/invocation.hpp"
#include "language/object_file.hpp"
#include "language/rewriter.hpp"

namespace sunfleck::language {
namespace {

using Path = std::filesystem::path;
using Goal = Invocation::Goal;

constexpr const char* kInstallClang =
    "Install it (on Debian or Ubuntu: apt install clang), or set SUNFLECK_CXX to clang++ 14 or "
    "later";

Words operator+(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

// The card's compiler is a clang, so code for it may use what g++ rejects. CATLASS's kernels do.
jit::Compiler choose_compiler(const Invocation& invocation) {
    const bool is_chosen = settings::Values().find<"cxx">().has_value();
    const bool needs_clang = invocation.is_ascendc() && invocation.has_original_catlass;
    if (!invocation.is_ascendc() || (is_chosen && !needs_clang)) {
        return jit::Compiler::find();
    }
    if (const std::optional<jit::Compiler> clang = jit::Compiler::find_clang()) {
        return *clang;
    }
    if (needs_clang) {
        throw CompileError(fmt::format(
            "error: CATLASS's kernels need clang++, which is not on PATH. {}", kInstallClang));
    }
    return jit::Compiler::find();
}

class ScratchFolder {
public:
    ScratchFolder() {
        std::string name = std::filesystem::temp_directory_path() / "sunfleck-ascendc-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) {
            throw std::system_error(errno, std::generic_category(), "cannot make " + name);
        }
        path_ = name;
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    Path file(std::string_view name) const { return path_ / name; }

private:
    Path path_;
};

/// Returns the tool's warnings. Throws its errors.
std::string run_tool(const Words& command) {
    if (!os::find_program(command[0])) {
        throw CompileError(
            fmt::format("error: {} is not on PATH. Install binutils (on Debian or Ubuntu: apt "
                        "install binutils)",
                        command[0]));
    }
    os::ProcessResult result = os::run_process(command);
    if (!result.succeeded) {
        throw CompileError(result.output.empty() ? fmt::format("error: {} failed", command[0])
                                                 : result.output);
    }
    return std::move(result.output);
}

void show(const std::string& messages) { std::fputs(messages.c_str(), stderr); }

enum class Side : uint8_t { kBoth, kCube, kVector };

class Build {
public:
    explicit Build(const Invocation& invocation)
        : invocation_(invocation),
          compiler_(choose_compiler(invocation)),
          is_clang_(compiler_.is_clang()) {}

    /// What may be wrong with the compiler, after a failure.
    std::string advice() const {
        if (const std::string shortcoming = compiler_.shortcoming(); !shortcoming.empty()) {
            return shortcoming + '\n';
        }
        return invocation_.is_ascendc() && !is_clang_
                   ? fmt::format(
                         "note: the card's compiler is a clang, and accepts some code that g++ "
                         "does not. Try clang++. {}\n",
                         kInstallClang)
                   : "";
    }

    void run() const {
        const auto& sources = invocation_.sources;
        if (invocation_.goal != Goal::kLink &&
            (sources.empty() || (sources.size() > 1 && invocation_.output))) {
            throw CompileError(
                "error: without linking, give one source with -o, or several without it");
        }
        Words link_words = invocation_.link_words;
        for (const Source& source : sources) {
            // The linker sees only objects, so it cannot guard the sources.
            if (std::error_code absent;
                invocation_.output && equivalent(*invocation_.output, source.path, absent)) {
                throw CompileError(fmt::format("error: the output would replace the source {}",
                                               source.path.string()));
            }
            const bool links = invocation_.goal == Goal::kLink;
            const Path object =
                links ? scratch_.file(fmt::format("{}.o", source.place_in_link))
                      : invocation_.output.value_or(source.path.filename().replace_extension(
                            invocation_.goal == Goal::kAssembly ? ".s" : ".o"));
            compile(source, object);
            link_words[source.place_in_link] = object;
        }
        if (invocation_.goal == Goal::kLink) {
            show(run_tool(compiler_.command() + invocation_.compiler_flags + link_words +
                          Words{"-o", invocation_.output.value_or("a.out")} +
                          Invocation::own_link_words()));
        }
    }

private:
    Words compiler_for(const Source& source) const {
        // The card's compiler speaks C++17, in which a class with defaulted constructors is still
        // an aggregate.
        const bool is_old = invocation_.is_ascendc() && !source.needs_cxx20;
        return compiler_.command() + Words{is_old ? "-std=c++17" : "-std=c++20"} + kDefaultFlags +
               Words{"-fno-strict-aliasing"} + invocation_.compiler_flags;
    }

    Words definitions(Side side) const {
        Words words;
        if (invocation_.has_original_catlass) {
            words = {"-DCATLASS_ARCH=2201"};
        }
        if (invocation_.has_original_catlass || side != Side::kBoth) {
            words =
                words + Words{"-D__CCE__", "-D__NPU_ARCH__=2201", "-include", "kernel_operator.h"};
        }
        if (side != Side::kBoth) {
            const bool cube = side == Side::kCube;
            words = words +
                    Words{"-isystem",
                          os::installation_prefix() / "device/ascendc/libc",
                          "-D__CCE_AICORE__=220",
                          cube ? "-D__DAV_CUBE__" : "-D__DAV_VEC__",
                          cube ? "-D__DAV_C220_CUBE__" : "-D__DAV_C220_VEC__",
                          fmt::format("-DSUNFLECK_ASCENDC_SIDE={}", cube ? 1 : 2),
                          fmt::format("-DSUNFLECK_ASCENDC_AUTO_SYNC={:d}", invocation_.auto_sync)};
        }
        return words;
    }

    /// The preprocessor would name its own output in these.
    Words dependency_flags(const Path& object) const {
        Words flags = invocation_.dependency_flags;
        if (flags.empty() || invocation_.lists_dependencies) {
            return flags;
        }
        const auto lacks = [&](std::string_view flag) {
            return std::none_of(flags.begin(), flags.end(),
                                [&](const std::string& word) { return word.starts_with(flag); });
        };
        const Path target =
            invocation_.goal == Goal::kLink ? invocation_.output.value_or("a.out") : object;
        if (lacks("-MF")) {
            flags = flags + Words{"-MF", Path(target).replace_extension(".d")};
        }
        return lacks("-MT") && lacks("-MQ") ? flags + Words{"-MQ", target} : flags;
    }

    /// Only the first pass over a source has `dependencies`, and shows its warnings.
    Rewritten rewritten(const Source& source, Side side,
                        const std::optional<Words>& dependencies) const {
        const Path text = scratch_.file("preprocessed.ii");
        const std::string warnings =
            run_tool(compiler_for(source) + definitions(side) + invocation_.preprocessor_flags +
                     invocation_.own_includes() + dependencies.value_or(Words{}) +
                     Words{"-E", "-x", "c++", source.path, "-o", text});
        show(dependencies ? warnings : "");
        return rewrite(os::read_file(text).value_or(""));
    }

    std::string compile_text(const Source& source, const std::string& text, Side side,
                             const Path& object, uint64_t salt) const {
        const Path file = scratch_.file(side == Side::kVector ? "vector.ii" : "cube.ii");
        os::write_file(file, text);
        // These warnings spare macros, which the compiler no longer sees.
        const Words quiet = is_clang_
                                ? Words{"-Wno-parentheses-equality", "-Wno-tautological-compare",
                                        "-Wno-unused-value", "-Wno-constant-logical-operand"}
                                : Words{"-fno-gnu-unique"};
        const char* goal = invocation_.goal == Goal::kSyntax     ? "-fsyntax-only"
                           : invocation_.goal == Goal::kAssembly ? "-S"
                                                                 : "-c";
        const Words sections = side == Side::kBoth
                                   ? Words{}
                                   : Words{"-ffunction-sections", "-fdata-sections", "-fno-lto"};
        std::string warnings = run_tool(compiler_for(source) + quiet + sections +
                                        Words{goal, "-x", "c++-cpp-output", file, "-o", object});
        if (side != Side::kBoth && invocation_.goal != Goal::kSyntax) {
            std::string bytes = os::read_file(object).value_or("");
            complete_records(bytes, salt,
                             side == Side::kCube ? "core_for_cube_work" : "core_for_vector_work");
            os::write_file(object, bytes);
        }
        return warnings;
    }

    void compile(const Source& source, const Path& object) const {
        const bool has_sides =
            source.is_ascendc || (invocation_.is_ascendc() && source.mentions_kernels);
        const Side first = has_sides ? Side::kCube : Side::kBoth;
        const Rewritten cube = rewritten(source, first, dependency_flags(object));
        if (invocation_.goal == Goal::kPreprocess) {
            if (invocation_.output) {
                os::write_file(*invocation_.output, cube.text);
            } else {
                std::fwrite(cube.text.data(), 1, cube.text.size(), stdout);
            }
            return;
        }
        if (!has_sides) {
            show(compile_text(source, cube.text, first, object, 0));
            return;
        }
        if (invocation_.goal == Goal::kAssembly) {
            throw CompileError(
                "error: -S has no one result for AscendC, which is compiled twice; use -c");
        }
        const uint64_t salt = std::hash<std::string>()(absolute(source.path).string() + cube.text);
        const Path cube_object = scratch_.file("cube.o");
        const Path vector_object = scratch_.file("vector.o");
        Words parts{cube_object};
        const bool may_be_called = !cube.device_functions.defined.empty() && !is_whole_program();
        if (!cube.needs_vector && !may_be_called) {
            show(compile_text(source, cube.text, Side::kCube, cube_object, salt));
        } else if (const Rewritten vector = rewritten(source, Side::kVector, std::nullopt);
                   !cube.needs_cube && is_whole_program()) {
            // No other object can bring a cube's copy of its functions, so this side is the host
            // too.
            show(compile_text(source, vector.text, Side::kVector, cube_object, salt));
        } else {
            const bool overlaps = settings::Values().get<"threads">() > 1;
            std::future<std::string> other =
                std::async(overlaps ? std::launch::async : std::launch::deferred, [&] {
                    return compile_text(source, vector.text, Side::kVector, vector_object, salt);
                });
            const std::string warnings =
                compile_text(source, cube.text, Side::kCube, cube_object, salt);
            const std::string more = other.get();
            show(warnings.empty() ? more : warnings);
            parts.push_back(scratch_.file("private.o"));
            if (invocation_.goal != Goal::kSyntax) {
                make_private(vector_object, vector, parts.back());
            }
        }
        if (invocation_.goal != Goal::kSyntax) {
            run_tool(Words{"ld", "-r", "-o", object} + parts);
        }
    }

    void make_private(const Path& object, const Rewritten& source, const Path& result) const {
        std::string bytes = os::read_file(object).value_or("");
        // They may be too many for a command line.
        const Path flags = scratch_.file("objcopy.flags");
        os::write_file(flags, fmt::format("{}", fmt::join(adapt_vector_half(bytes, source), "\n")));
        os::write_file(object, bytes);
        run_tool({"ld", "-r", "--force-group-allocation", object, "-o", result});
        run_tool({"objcopy", "@" + flags.string(), result});
    }

    bool is_whole_program() const {
        const Words& words = invocation_.link_words;
        return invocation_.goal == Goal::kLink && invocation_.sources.size() == 1 &&
               std::all_of(words.begin(), words.end(), [&](const std::string& word) {
                   return word == invocation_.sources[0].path || word == "-lm" || word == "-ldl";
               });
    }

    const Invocation& invocation_;
    const jit::Compiler compiler_;
    const bool is_clang_;
    const ScratchFolder scratch_;
};

}  // namespace

int run_driver(std::vector<std::string> arguments) {
    // `sunfleck c++` sends the errors of plain C++ through here.
    if (arguments == Words{"--condense-errors"}) {
        const std::string errors(std::istreambuf_iterator<char>(std::cin), {});
        show(jit::condensed_errors(errors, jit::Built::kProgram, explain_high_level_names(errors)));
        return 0;
    }
    const bool is_launcher = arguments.size() >= 2 && arguments[0] == "--launcher";
    if (is_launcher) {
        // The target is AscendC, whichever compiler the rest of its project has.
        arguments[1] = "--npu-arch=dav-2201";
        arguments.erase(arguments.begin());
    }
    std::string advice;
    try {
        const Invocation invocation(arguments);
        if (!invocation.refusal.empty()) {
            throw CompileError("error: " + invocation.refusal);
        }
        const Build build(invocation);
        try {
            build.run();
        } catch (const CompileError&) {
            advice = build.advice();
            throw;
        }
        return 0;
    } catch (const std::exception& error) {
        const std::string text = error.what();
        const std::string lines = text + (text.ends_with('\n') ? "" : "\n");
        const std::string cause =
            explain_high_level_names(text) + explain_missing_vector_code(text);
        const bool is_verbose = std::ranges::find(arguments, "-v") != arguments.end();
        show((is_verbose ? lines + cause
                         : jit::condensed_errors(lines, jit::Built::kProgram, cause)) +
             advice);
        return 1;
    }
}

}  // namespace sunfleck::language
