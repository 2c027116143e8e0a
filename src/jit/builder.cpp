#include "jit/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <sstream>
#include <vector>

#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/progress.hpp"
#include "base/settings.hpp"
#include "jit/breakpoints.hpp"
#include "jit/build_id.hpp"
#include "jit/digest.hpp"
#include "jit/errors.hpp"
#include "jit/metering.hpp"
#include "jit/warnings.hpp"

namespace sunfleck::jit {
namespace fs = std::filesystem;
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

Words compile_flags(const Recipe& recipe, bool clang, bool for_debugger) {
    const fs::path& prefix = os::installation_prefix();
    // Breakpoints on inlined calls, and variables, need the slower one.
    const char* const debug_level = for_debugger ? "-g2" : "-g1";
    Words flags{recipe.is_c ? "-std=gnu11" : "-std=c++20",
                "-O2",
                "-gdwarf-4",
                debug_level,
                "-fPIC",
                "-fvisibility=hidden",
                "-fno-optimize-sibling-calls",
                "-fasynchronous-unwind-tables",
                "-ffp-contract=off",
                "-fdiagnostics-color=never",
                "-I",
                prefix / "device",
                "-I",
                prefix / "include"};
    // Otherwise g++ shares the statics of inline functions between copies of a library.
    append(flags, clang ? Words{"-ferror-limit=5"} : Words{"-fno-gnu-unique", "-fmax-errors=5"});
    if (recipe.metered_as) {
        // The card's dialect.
        append(flags, {"-funsigned-char", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
                       "-fno-strict-aliasing"});
        if (recipe.metered_as->pointer_bits == 32) {
            // There, pointers and sizes fit a uint32_t.
            append(flags, clang ? Words{"-fms-extensions", "-Wno-c++11-narrowing"}
                                : Words{"-fpermissive", "-Wno-narrowing"});
        }
        if (!recipe.is_c) {
            append(flags, warning_flags(clang, recipe.metered_as->pointer_bits == 32));
        }
        if (kHostIsa == HostIsa::kArm) {
            append(flags, {"-ffixed-x27", "-ffixed-x28", "-mno-outline-atomics",
                           "-mbranch-protection=none"});
        } else {
            flags.emplace_back("-mno-red-zone");  // The passes push below the stack pointer.
        }
        // Mistakes stay in the code, where they can be reported.
        append(flags, {"-fno-delete-null-pointer-checks", "-fno-finite-loops",
                       "-fstack-clash-protection"});
        // Like calls on different lines stay apart, or a report would name the wrong line.
        append(flags, clang ? Words{"-mllvm", "-enable-tail-merge=false", "-mllvm",
                                    "-simplifycfg-sink-common=false", "-mllvm",
                                    "-simplifycfg-hoist-common=false"}
                            : Words{"-fno-tree-tail-merge", "-fno-crossjumping"});
        // Instructions stay scalar and free of a distribution's hardening, since they are counted.
        append(flags, {"-fno-stack-protector", "-fcf-protection=none", "-U_FORTIFY_SOURCE",
                       "-fomit-frame-pointer", "-fno-unroll-loops"});
        append(flags, clang ? Words{"-fsanitize-coverage=bb,no-prune,trace-pc", "-fno-vectorize",
                                    "-fno-slp-vectorize", "-fno-addrsig", "-Wno-invalid-constexpr"}
                            : Words{"-fsanitize-coverage=trace-pc", "-fno-tree-vectorize",
                                    "-fno-tree-loop-distribute-patterns", "-fno-ipa-icf",
                                    "-gstatement-frontiers"});
    }
    append(flags, recipe.flags);
    append(flags, recipe.own_flags[clang ? 1 : 0]);
    if (for_debugger && !os::foreign_variable("_SUNFLECK_UNOPTIMISED").empty()) {
        flags.emplace_back("-O0");  // For `sunfleck debug -O0`.
    }
    return flags;
}

std::string text_of(const CpuModel& cpu) {
    // Unpacking stops the build when a field is added, which must then be added here.
    const auto& [bits, load, store, branch, multiply, divide, float_divide, square_root, local_word,
                 scale] = cpu;
    return fmt::format("{} {} {} {} {} {} {} {} {} {}", bits, load, store, branch, multiply, divide,
                       float_divide.value_or(~0U), square_root.value_or(~0U), local_word, scale);
}

/// The linker's lines about names that nobody defines, without its own remarks.
std::string explained_link_error(const std::string& output) {
    std::string missing;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
        if (line.find("undefined reference") != std::string::npos) {
            const size_t linker = line.find("ld: ");
            missing += line.substr(linker == std::string::npos ? 0 : linker + 4) + '\n';
        }
    }
    return missing.empty()
               ? output
               : missing +
                     "A kernel has no operating system, no heap and no other source file. Of the C "
                     "library it may call printf, and the usual functions of <string.h> and "
                     "<math.h> "
                     "that keep no state; define anything else in the kernel or a header";
}

std::string output_file(const fs::path& path) {
    std::optional<std::string> bytes = os::read_file(path);
    if (!bytes || bytes->empty()) {
        throw BuildError(
            fmt::format("the C++ compiler reported success but wrote no {}", path.string()));
    }
    return std::move(*bytes);
}

}  // namespace

Builder::Builder(const BuilderOptions& options)
    : compiler_(Compiler::find(options.compiler)),
      cache_(options.cache.empty() ? fs::path(settings::Values().get<"cache">()) : options.cache,
             options.cache_limit_bytes
                 ? *options.cache_limit_bytes
                 : static_cast<uint64_t>(settings::Values().get<"cache_mb">() * (1 << 20))),
      for_debugger_(os::is_being_debugged()) {}

// The build id stands for the passes and for the flags that only link. The headers that a kernel
// includes are not in the key: its entry lists them, as jit/inputs.hpp says.
std::string Builder::key_of(const Recipe& recipe) const {
    Digest digest;
    digest.add(own_build_id()).add(compiler_.identity()).add(recipe.prelude);
    digest.add(recipe.source.empty() ? "" : fs::absolute(recipe.source).string());
    digest.add(recipe.metered_as ? text_of(*recipe.metered_as) : "")
        .add(fmt::to_string(static_cast<int>(recipe.probing)));
    // Both compilers' flags, because finding out which one this is would mean running it.
    for (const bool clang : {false, true}) {
        for (const std::string& flag : compile_flags(recipe, clang, for_debugger_)) {
            digest.add(flag);
        }
    }
    return digest.hex();
}

Binary Builder::build(const Recipe& recipe) const { return build({&recipe, 1})[0]; }

std::vector<Binary> Builder::build(std::span<const Recipe> recipes) const {
    std::vector<Binary> binaries(recipes.size());
    std::vector<size_t> missing;
    for (size_t index = 0; index < recipes.size(); ++index) {
        if (std::optional<Binary> cached = cache_.find(key_of(recipes[index]))) {
            binaries[index] = std::move(*cached);
            binaries[index].for_debugger = for_debugger_;
        } else {
            missing.push_back(index);
        }
    }
    if (missing.empty()) {
        return binaries;
    }

    const bool clang = is_clang();
    std::vector<std::exception_ptr> errors(missing.size());
    std::atomic<size_t> next{0};
    std::atomic<size_t> built{0};
    std::atomic<bool> failed{false};
    const auto work = [&] {
        for (size_t job = 0; !failed && (job = next++) < missing.size();) {
            const Recipe& recipe = recipes[missing[job]];
            try {
                binaries[missing[job]] = compile(recipe, key_of(recipe), clang);
                ++built;
                progress::count_kernel_built();
            } catch (...) {
                errors[job] = std::current_exception();
                failed = true;
            }
        }
    };
    // This thread only waits, so that it is free to show progress.
    progress::Task task;
    std::vector<std::future<void>> workers(std::min<size_t>(os::available_cpus(), missing.size()));
    for (std::future<void>& worker : workers) {
        worker = std::async(std::launch::async, work);
    }
    for (const std::future<void>& worker : workers) {
        do {
            task.show(fmt::format("building kernels, {}/{}", built.load(), missing.size()));
        } while (worker.wait_for(progress::kTick) != std::future_status::ready);
    }
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
    return binaries;
}

// g++ tries each file of that folder, and reads the header itself if none suits its flags.
void Builder::precompile(const Recipe& recipe) const {
    const fs::path folder = recipe.first_header.string() + ".gch";
    const fs::path compiled = folder / Digest().add(compiler_.identity()).hex();
    if (exists(compiled) || for_debugger_ || is_clang()) {
        return;
    }
    const Cache::Scratch scratch(cache_);
    Words arguments = compile_flags(recipe, false, false);
    append(arguments, {"-x", "c++-header", recipe.first_header, "-o", scratch / "header.gch"});
    run_compiler(arguments, scratch);
    create_directories(folder);
    fs::rename(scratch / "header.gch", compiled);
}

Binary Builder::compile(const Recipe& recipe, const std::string& key, bool clang) const {
    const fs::file_time_type start = fs::file_time_type::clock::now();
    const Cache::Scratch scratch(cache_);
    const char* const language = recipe.is_c ? "c" : "c++";
    Words arguments = compile_flags(recipe, clang, for_debugger_);
    Compiler::Setup setup = compiler_.setup_for(arguments, language);
    append(arguments, {"-MD", "-MT", "kernel", "-MF", scratch / "inputs.d"});
    if (recipe.metered_as) {
        // Reports then take generated lines for the kernel API's, and not for the user's.
        arguments.push_back(fmt::format("-fdebug-prefix-map={}={}", scratch.path().string(),
                                        (os::installation_prefix() / "device").string()));
    }
    if (!recipe.first_header.empty() && !clang) {
        append(arguments, {"-include", recipe.first_header});
    }
    if (recipe.source.empty()) {
        scratch.write("kernel.cpp", recipe.prelude);
        append(arguments, {"-x", language, scratch / "kernel.cpp", "-x", "none"});
    } else {
        scratch.write("sunfleck_generated.h", recipe.prelude);
        append(arguments, {"-I", scratch.path(), "-include", "sunfleck_generated.h", "-x", "c++",
                           fs::absolute(recipe.source), "-x", "none"});
    }

    Binary binary{.for_debugger = for_debugger_};
    if (recipe.metered_as) {
        append(arguments, {"-S", "-o", scratch / "plain.s"});
        binary.warnings = warnings_in(run_compiler(arguments, scratch),
                                      {scratch.path(), os::installation_prefix() / "device",
                                       recipe.first_header.parent_path()});
        const MeteredAssembly assembly = meter(output_file(scratch / "plain.s"), *recipe.metered_as,
                                               kHostIsa, recipe.probing, recipe.imports);
        binary.instructions = assembly.instructions;
        scratch.write("metered.s",
                      for_debugger_ ? with_room_for_breakpoints(assembly.text) : assembly.text);
        try {
            // libgcc has the arithmetic that the processor lacks, and is linked statically.
            run_compiler(
                {scratch / "metered.s", "-nostdlib", "-Wl,-z,defs,-z,now,-z,noseparate-code",
                 "-Wl,-Bsymbolic", "-lgcc", "-shared", "-o", scratch / "kernel.so"},
                scratch);
        } catch (const BuildError& error) {
            throw BuildError(explained_link_error(error.what()));
        }
    } else {
        append(arguments, {"-shared", "-o", scratch / "kernel.so"});
        run_compiler(arguments, scratch);
    }
    binary.image = std::make_shared<const std::string>(output_file(scratch / "kernel.so"));

    if (const auto inputs = inputs_of({start, std::move(setup), output_file(scratch / "inputs.d"),
                                       recipe.prelude, scratch.path()})) {
        cache_.store(key, binary, *inputs);
    }
    return binary;
}

std::string Builder::run_compiler(Words arguments, const Cache::Scratch& scratch) const {
    os::ProcessResult result = compiler_.run(arguments, scratch.path());
    if (!result.succeeded && result.output.find(" warning: ") != std::string::npos) {
        arguments.emplace_back("-w");  // Warnings about our headers would bury the errors.
        result = compiler_.run(arguments, scratch.path());
    }
    if (!result.succeeded) {
        // The advice comes last, where a long list of errors cannot hide it.
        const std::string text = result.output + compiler_.shortcoming();
        throw BuildError(text.empty() ? fmt::format("the C++ compiler {} failed and said nothing",
                                                    compiler_.command()[0])
                                      : text);
    }
    return std::move(result.output);
}

}  // namespace sunfleck::jit
