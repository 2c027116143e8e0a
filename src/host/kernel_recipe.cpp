#include "host/kernel_recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "base/os/process.hpp"
#include "base/progress.hpp"
#include "blackhole/chip/c_library.hpp"
#include "blackhole/chip/cpu_model.hpp"
#include "host/device.hpp"
#include "jit/diagnostics.hpp"
#include "jit/errors.hpp"

namespace sunfleck::detail {
namespace {

std::string literal_of(const std::string& text) {
    std::string literal = "\"";
    for (const unsigned char letter : text) {
        literal += fmt::format("\\{:03o}", letter);
    }
    return literal + "\"";
}

/// The macros that device/sunfleck_device/kernel.h lists.
std::string prelude_of(const KernelPlan& own, blackhole::Role role, const BufferFacts& buffers,
                       const ComputeOptions& options, const Device& owner) {
    using blackhole::Role;
    const blackhole::Grid grid = owner.topology.grid;
    std::string text = own.first_lines;
    const auto define = [&](const std::string& name, const auto& value) {
        text += fmt::format("#define {} {}\n", name, value);
    };
    const bool computes = role >= Role::kUnpack;
    if (computes) {
        const int thread = static_cast<int>(role) - static_cast<int>(Role::kUnpack);
        define("COMPILE_FOR_TRISC", thread);
        for (const std::string prefix : {"TRISC_", "UCK_CHLKC_"}) {
            define(prefix + std::array{"UNPACK", "MATH", "PACK"}[thread], "1");
        }
    } else {
        define(own.on_first_cpu ? "COMPILE_FOR_BRISC" : "COMPILE_FOR_NCRISC", "1");
    }
    define("ARCH_BLACKHOLE", "1");
    define("NOC_INDEX", own.noc);
    define("SUNFLECK_COLUMNS", grid.columns);
    define("SUNFLECK_ROWS", grid.rows);

    std::string list;
    for (const uint32_t word : own.kernel->compile_args) {
        list += fmt::format("{}U,", word);
    }
    define("SUNFLECK_COMPILE_ARGS", std::exchange(list, ""));
    for (const auto& [name, word] : own.kernel->named_compile_args) {
        list += fmt::format("{{{},{}U}},", literal_of(name), word);
    }
    define("SUNFLECK_NAMED_ARGS", std::exchange(list, ""));
    define("SUNFLECK_BUFFER_FORMATS", fmt::to_string(fmt::join(buffers.formats, ",")));
    if (buffers.tiles != BufferFacts().tiles) {
        for (const auto [face_rows, faces_down, faces_across] : buffers.tiles) {
            list += fmt::format("{{{},{},{}}},", face_rows, faces_down, faces_across);
        }
        define("SUNFLECK_TILE_SHAPES", list);
    }

    // Movers get the defaults, so that a change of these does not rebuild them.
    const ComputeOptions compute = computes ? options : ComputeOptions{};
    define("SUNFLECK_FIDELITY", static_cast<int>(compute.math_fidelity));
    define("SUNFLECK_DST_32BIT", int{compute.fp32_dest_acc_en});
    define("SUNFLECK_DST_FULL_SYNC", int{compute.dst_full_sync_en});
    define("SUNFLECK_APPROX", int{compute.math_approx_mode});
    if (!compute.unpack_to_dest.empty()) {
        define("SUNFLECK_UNPACK_TO_DST",
               fmt::format("{}ULL", config_of(compute, owner).unpack_to_dst_buffers));
    }
    if (owner.sink.severity_of("assert") != report::Severity::kError ||
        owner.sink.severity_of("print-format") != report::Severity::kError) {
        define("SUNFLECK_CHECKS_MAY_RETURN", 1);
    }
    text += "#include \"sunfleck_device/entry.h\"\n";
    for (const auto& [name, value] : own.kernel->defines) {
        define(name, value + " /**/");  // The comment keeps a final backslash on its own line.
    }
    return text + own.last_lines;
}

/// Says so if the compiler's first error is about the vendor's low-level library.
std::string low_level_hint(const std::string& output) {
    const size_t error = output.find("error");
    const std::string line =
        error == std::string::npos ? "" : output.substr(error, output.find('\n', error) - error);
    const auto is_letter = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
    };
    if (line.find("api/compute/experimental/") != std::string::npos ||
        line.find("api/remote_circular") != std::string::npos ||
        line.find("prefetcher") != std::string::npos) {
        return "Sunfleck does not model the calls of that header\n";
    }
    if (line.find("api/compute/") != std::string::npos && line.find("file") != std::string::npos) {
        return "The vector unit's calls that Sunfleck lacks come with the ttnn wheel: see "
               "launch(ttnn=True)\n";
    }
    for (const char* prefix : {"llk_", "TTI_", "TT_OP", "ckernel_"}) {
        if (const size_t start = line.find(prefix); start != std::string::npos) {
            return std::string(line.begin() + start,
                               std::find_if_not(line.begin() + start, line.end(), is_letter)) +
                   " is low-level code that Sunfleck does not model; use the calls of "
                   "api/compute/\n";
        }
    }
    return "";
}

// g++ 12 crashes on some templates of ttnn's kernel library.
std::vector<jit::Binary> build_or_ask_clang(std::span<const jit::Recipe> recipes,
                                            jit::BuilderOptions options) {
    try {
        return jit::Builder(options).build(recipes);
    } catch (const jit::BuildError& error) {
        if (std::string_view(error.what()).find("internal compiler error") == std::string::npos) {
            throw;
        }
        if (!os::find_program("clang++")) {
            throw jit::BuildError(error.what() +
                                  std::string("\nThe compiler has crashed. Install clang++, which "
                                              "is then used for these kernels"));
        }
        options.compiler = "clang++";
        return jit::Builder(options).build(recipes);
    }
}

}  // namespace

jit::Recipe recipe_of(const KernelPlan& plan, blackhole::Role role, const BufferFacts& buffers,
                      const ComputeOptions& compute, const Device& device) {
    jit::Recipe recipe{
        .source = plan.kernel->source,
        .prelude = prelude_of(plan, role, buffers, compute, device),
        .flags = plan.flags,
        .metered_as = blackhole::kTensixCpu,
        .probing = device.settings.check ? jit::Probing::kChecked : jit::Probing::kNone,
        .imports = blackhole::c_library(),
        .first_header = plan.first_header};
    // With the second, a kernel calls us where the host would not give the card's result.
    recipe.flags.insert(recipe.flags.end(), {"-" + plan.opt, "-fsanitize=float-cast-overflow"});
    if (plan.software_float_cycles != 0) {
        recipe.metered_as->float_divide_cycles = plan.software_float_cycles;
        recipe.metered_as->square_root_cycles = plan.software_float_cycles;
    }
    if (!plan.closing_lines.empty()) {
        recipe.prelude +=
            fmt::format("#include \"{}\"\n{}", absolute(std::exchange(recipe.source, {})).string(),
                        plan.closing_lines);
    }
    return recipe;
}

void show_warnings(std::span<const jit::Binary> binaries, const Device& device) {
    for (const jit::Binary& binary : binaries) {
        for (const std::string& warning : binary.warnings) {
            if (device.compiler_warnings.insert(warning).second) {
                device.log("sunfleck: " + warning);
            }
        }
    }
}

std::vector<jit::Binary> build_recipes(const std::string& name,
                                       std::span<const jit::Recipe> recipes, const Device& device) {
    const progress::Task task(name);
    try {
        std::vector<jit::Binary> binaries = build_or_ask_clang(recipes, device.settings.builder);
        show_warnings(binaries, device);
        return binaries;
    } catch (const jit::InstructionError& error) {
        throw KernelInstructionError(name + ": " + error.what());
    } catch (const jit::BuildError& error) {
        throw ProgramError(
            name + ": the kernels cannot be built:\n" +
            jit::condensed_errors(error.what(), jit::Built::kKernel, low_level_hint(error.what())));
    } catch (const jit::CacheError& error) {
        throw Error(error.what());
    }
}

blackhole::ComputeConfig config_of(const ComputeOptions& compute, const Device& device) {
    blackhole::ComputeConfig config{.fidelity_phases = static_cast<unsigned>(compute.math_fidelity),
                                    .dst_32bit = compute.fp32_dest_acc_en,
                                    .dst_full_sync = compute.dst_full_sync_en,
                                    .approximate = compute.math_approx_mode,
                                    .bfp8_pack_precise = compute.bfp8_pack_precise,
                                    .fast_numerics = device.settings.fast_numerics,
                                    .is_checked = device.settings.check};
    for (const uint32_t buffer : compute.unpack_to_dest) {
        config.unpack_to_dst_buffers |= uint64_t{1} << buffer;
    }
    return config;
}

}  // namespace sunfleck::detail
