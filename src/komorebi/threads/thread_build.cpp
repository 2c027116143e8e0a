#include "komorebi/threads/thread_build.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "base/spelling.hpp"
#include "host/kernel_recipe.hpp"
#include "jit/builder.hpp"
#include "jit/diagnostics.hpp"
#include "jit/errors.hpp"
#include "komorebi/threads/library.hpp"

namespace sunfleck::detail {
namespace {

constexpr size_t kMostImageBytes = 126'976;

/// "big_step" becomes "BigStep".
std::string macro_part(const std::string& name) {
    std::string part;
    bool starts_word = true;
    for (const unsigned char letter : name) {
        if ((std::isalnum(letter) == 0 && letter != '_') || std::isdigit(name[0]) != 0) {
            throw std::invalid_argument(fmt::format(
                "'{}' is not a C identifier, and a thread gets a macro that is named after it",
                name));
        }
        if (letter != '_') {
            part += static_cast<char>(starts_word ? std::toupper(letter) : letter);
        }
        starts_word = letter == '_';
    }
    return part;
}

std::string thread_unit(const Thread& thread, std::span<const PlacedProgram> placed) {
    std::map<std::string, std::string> macros = thread.defines;
    const auto define = [&](const std::string& macro, size_t value) {
        if (!macros.emplace(macro, fmt::format("{}u", value)).second) {
            throw std::invalid_argument(fmt::format(
                "a thread would get the macro {} twice; rename a program, a handler or a define",
                macro));
        }
    };
    for (const auto& [name, number] : thread.handlers) {
        define("kHandler" + macro_part(name), number);
    }
    for (size_t field = 0; field < placed.size() && placed.size() > 1; ++field) {
        const std::string program = "kProgram" + macro_part(placed[field].program.name);
        define(program, field);
        for (const auto& [name, number] : placed[field].program.handlers) {
            define(program + "Handler" + macro_part(name), number);
        }
    }
    std::string text;
    for (const auto& [macro, value] : macros) {
        text += fmt::format("#define {} {} /**/\n", macro, value);
    }
    for (const std::filesystem::path& source : thread.sources) {
        if (!is_regular_file(source)) {
            throw SourceNotFound(fmt::format("the thread's source {} does not exist{}",
                                             source.string(), advice_on_missing(source)));
        }
        text += fmt::format("#include \"{}\"\n", absolute(source).string());
    }
    return text + "#include \"sunfleck_device/thread_entry.h\"\n";
}

// The image that runs has its stack variables filled with a pattern, for which the compiler may
// call memset. So another is built, which is linked as the card's is, and only looked at.
jit::Binary build_thread(const Device& device, const Thread& thread,
                         std::span<const PlacedProgram> placed) {
    jit::Recipe strict{.prelude = thread_unit(thread, placed),
                       .flags = {"-ffreestanding", "-fno-math-errno"},
                       .metered_as = device.x280_clock.model(),
                       .imports = thread_library(false),
                       .is_c = true};
    for (const std::filesystem::path& folder : thread.includes) {
        strict.flags.insert(strict.flags.end(), {"-I", absolute(folder)});
    }
    jit::Recipe running = strict;
    strict.flags.emplace_back("-DSUNFLECK_LINKS_AS_THE_CARD");
    strict.own_flags[0] = {"-mstringop-strategy=libcall"};
    running.flags.emplace_back("-ftrivial-auto-var-init=pattern");
    // The card's compiler joins no narrow accesses into a wide one that may be misaligned.
    running.own_flags[0] = {"-mstringop-strategy=libcall", "-fno-store-merging",
                            "-fdisable-tree-bswap"};
    running.prelude.insert(0,
                           "void* sunfleck_copy(void*, const void*, __SIZE_TYPE__);\n#define "
                           "__builtin_memcpy sunfleck_copy\n");
    running.probing = device.is_checked() ? jit::Probing::kCachedAndChecked : jit::Probing::kCached;
    running.imports = thread_library(true);

    const std::vector<jit::Binary> built =
        jit::Builder(device.settings.builder).build(std::array{strict, running});
    show_warnings(built, device);
    if (const std::vector<std::string> zeroed = built[0].zeroed_variables(); !zeroed.empty()) {
        throw jit::BuildError(
            fmt::format("{} would lie in .bss, which a thread has not. Give each global "
                        "__attribute__((section(\".data\"))) and a first value other than 0",
                        fmt::join(zeroed, ", ")));
    }
    // Compressed instructions have two bytes, so this errs low.
    if (const size_t bytes =
            2 * built[0].instructions + built[0].constant_bytes() + built[0].writable_bytes();
        bytes > kMostImageBytes) {
        throw jit::BuildError(fmt::format(
            "its image needs at least {} bytes, and has {}; keep large arrays in a region", bytes,
            kMostImageBytes));
    }
    return built[1];
}

}  // namespace

std::vector<jit::Binary> build_threads(const Device& device, std::span<const PlacedProgram> placed,
                                       size_t owner) {
    const Program& program = placed[owner].program;
    if (jit::kHostIsa != jit::HostIsa::kX86) {
        throw ProgramError(program.name + ": threads need an x86-64 host");
    }
    std::vector<jit::Binary> binaries;
    for (const Thread& thread : program.threads) {
        try {
            binaries.push_back(build_thread(device, thread, placed));
        } catch (const jit::BuildError& error) {
            std::string text = jit::condensed_errors(error.what(), jit::Built::kKernel);
            if (const size_t advice = text.find("A kernel has no operating system");
                advice != std::string::npos) {
                text.replace(
                    advice, std::string::npos,
                    "A thread has no C library, only kmx.h. The compiler may turn the assignment "
                    "of a large struct into memcpy or memset: set its fields one by one");
            }
            if (const size_t advice = text.find("Write it in plain C++");
                advice != std::string::npos) {
                text.replace(advice, std::string::npos,
                             "A thread is compiled for the host, so it can hold no RISC-V "
                             "assembly. For a fence, write __sync_synchronize()");
            }
            throw BuildError(fmt::format("{}: the thread on cluster {} cannot be built:\n{}",
                                         program.name, thread.cluster, text));
        } catch (const jit::CacheError& error) {
            throw Error(error.what());
        }
    }
    return binaries;
}

}  // namespace sunfleck::detail
