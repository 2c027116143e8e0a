#include "report/source_location.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>

#include "base/os/files.hpp"
#include "base/os/process.hpp"

namespace sunfleck::report {
namespace {

using Image = std::shared_ptr<const std::string>;

struct Registry {
    std::mutex mutex;
    std::map<uintptr_t, Image> images;
};

Registry& registry() {
    static auto* instance = new Registry;  // Outlives sessions that end at exit.
    return *instance;
}

/// An ELF file, in memory or on disk, and an address in it.
using Module = std::pair<Image, std::string>;
struct Place {
    Module module;
    uintptr_t offset;
};
/// For each offset, the lines of the calls inlined there, innermost first.
using Lines = std::map<uintptr_t, std::vector<SourceLocation>>;

std::optional<Place> place_of(uintptr_t address) {
    Dl_info info{};
    link_map* module = nullptr;
    if (dladdr1(reinterpret_cast<void*>(address), &info, reinterpret_cast<void**>(&module),
                RTLD_DL_LINKMAP) == 0) {
        return std::nullopt;
    }
    const uintptr_t offset = address - module->l_addr;
    const std::lock_guard lock(registry().mutex);
    if (const auto found = registry().images.find(module->l_addr);
        found != registry().images.end()) {
        return Place{{found->second, ""}, offset};
    }
    const std::filesystem::path path = module->l_name;
    if (path.empty()) {
        return Place{{nullptr, std::filesystem::read_symlink("/proc/self/exe")}, offset};
    }
    for (const char* runtime :
         {"libsunfleck.", "libc.", "libm.", "libgcc_s.", "libstdc++.", "libasan.", "linux-vdso."}) {
        if (path.filename().string().starts_with(runtime)) {
            return std::nullopt;
        }
    }
    return Place{{nullptr, path}, offset};
}

void look_up(const Module& module, Lines& lines) {
    const auto tool = os::find_program("addr2line");
    if (!tool) {
        return;
    }
    std::optional<os::MemoryFile> file;
    const std::string path = module.first ? file.emplace(*module.first).path() : module.second;
    std::vector<std::string> command{*tool, "--addresses", "--inlines", "-e", path};
    for (const auto& entry : lines) {
        command.push_back(fmt::format("{:#x}", entry.first));
    }
    std::istringstream output(os::run_process(command).output);
    std::vector<SourceLocation>* chain = nullptr;
    for (std::string text; std::getline(output, text);) {
        if (text.starts_with("0x")) {
            chain = &lines[std::strtoull(text.c_str(), nullptr, 16)];
        } else if (const size_t colon = text.rfind(':');
                   chain != nullptr && colon != std::string::npos) {
            if (const unsigned line = std::strtoul(text.c_str() + colon + 1, nullptr, 10)) {
                chain->push_back(
                    {std::filesystem::path(text.substr(0, colon)).lexically_normal(), line});
            }
        }
    }
}

/// In the order in which a report prefers their lines.
enum class Owner { kUser, kKernelLibrary, kKernelApi, kOther };

Owner owner_of(const std::string& file) {
    static const std::filesystem::path device = os::installation_prefix() / "device";
    static const std::filesystem::path real_device = std::filesystem::weakly_canonical(device);
    const auto is_under = [&](const std::filesystem::path& folder) {
        return file.starts_with((folder / "").string());
    };
    const auto is_in_device = [&](const char* folder) {
        return is_under(device / folder) || is_under(real_device / folder);
    };
    if (is_in_device("")) {
        return is_in_device("komorebi") ? Owner::kKernelLibrary : Owner::kKernelApi;
    }
    if (file.find("/ttnn-") != std::string::npos && file.find("/borrowed/") != std::string::npos) {
        return Owner::kKernelApi;  // The wheel's functions for the vector unit.
    }
    // The last is our own code, where it is linked statically.
    const bool other = is_under("/usr/include") || is_under("/usr/lib/gcc") ||
                       file.find("/include/c++/") != std::string::npos ||
                       is_under(real_device.parent_path() / "src");
    return other ? Owner::kOther : Owner::kUser;
}

}  // namespace

std::string SourceLocation::text() const {
    if (!file.empty()) {
        return fmt::format("{}:{}", file, line);
    }
    return os::find_program("addr2line") ? "an unknown line"
                                         : "an unknown line (put binutils' addr2line on PATH)";
}

std::vector<CallChain> call_chains(std::span<const sim::Backtrace> backtraces) {
    std::map<uintptr_t, std::optional<Place>> places;
    std::map<Module, Lines> lines;
    std::vector<std::vector<Place>> stacks;
    for (const sim::Backtrace& backtrace : backtraces) {
        std::vector<Place>& stack = stacks.emplace_back();
        for (const uintptr_t address : std::span(backtrace.frames.data(), backtrace.depth)) {
            const auto [entry, is_new] = places.try_emplace(address);
            if (is_new) {
                entry->second = place_of(address);
            }
            if (const std::optional<Place>& place = entry->second) {
                lines[place->module][place->offset];
                stack.push_back(*place);
            }
        }
    }
    for (auto& [module, wanted] : lines) {
        look_up(module, wanted);
    }
    std::vector<CallChain> chains;
    for (const std::vector<Place>& stack : stacks) {
        CallChain& chain = chains.emplace_back();
        for (const Place& place : stack) {
            const std::vector<SourceLocation>& inlined = lines[place.module][place.offset];
            chain.insert(chain.end(), inlined.begin(), inlined.end());
        }
    }
    return chains;
}

SourceLocation shown_line(const CallChain& chain) {
    SourceLocation best;
    Owner best_owner = Owner::kOther;
    for (auto line = chain.begin(); line != chain.end() && best_owner != Owner::kUser; ++line) {
        if (const Owner owner = owner_of(line->file); owner < best_owner) {
            best = *line;
            best_owner = owner;
        }
    }
    return best;
}

std::vector<SourceLocation> callers_in(const CallChain& chain) {
    const SourceLocation shown = shown_line(chain);
    std::vector<SourceLocation> callers;
    Owner callee = Owner::kUser;
    bool ends_in_runtime = false;
    for (const SourceLocation& line : chain) {
        const Owner owner = owner_of(line.file);
        if (line != shown && owner == Owner::kUser && std::ranges::count(callers, line) == 0) {
            callers.push_back(line);
            ends_in_runtime = callee == Owner::kKernelLibrary;
        }
        callee = owner;
    }
    // Every body is called by its role's `run`, so that line says nothing.
    if (ends_in_runtime) {
        callers.pop_back();
    }
    return callers;
}

std::vector<SourceLocation> locate(std::span<const sim::Backtrace> backtraces) {
    const std::vector<CallChain> chains = call_chains(backtraces);
    std::vector<SourceLocation> locations(chains.size());
    std::transform(chains.begin(), chains.end(), locations.begin(), shown_line);
    return locations;
}

SourceLocation locate(const sim::Backtrace& backtrace) { return locate({&backtrace, 1})[0]; }

LoadedImage::LoadedImage(uintptr_t base, Image image) : base_(base) {
    const std::lock_guard lock(registry().mutex);
    registry().images[base] = std::move(image);
}

LoadedImage::~LoadedImage() {
    const std::lock_guard lock(registry().mutex);
    registry().images.erase(base_);
}

}  // namespace sunfleck::report
