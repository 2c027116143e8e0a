#include "acl/kernel_name.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/os/files.hpp"
#include "jit/elf.hpp"

namespace sunfleck::ascend {
namespace {

std::string symbol_at(const char* file, uintptr_t offset) {
    const std::optional<std::string> image = os::read_file(file);
    if (!image || !image->starts_with(ELFMAG)) {
        return "";
    }
    const jit::Elf elf(*image);
    for (const Elf64_Sym& symbol : elf.rows<Elf64_Sym>(".symtab")) {
        if (symbol.st_value == offset && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
            const char* mangled = elf.contents(elf.section(".strtab")).data() + symbol.st_name;
            const std::unique_ptr<char, decltype(&std::free)> text(
                ::abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
            return text != nullptr ? text.get() : "";
        }
    }
    return "";
}

/// Of the first in a list of template arguments: its name, without scopes and its own arguments.
std::string bare_name(std::string_view arguments) {
    std::string name;
    int depth = 0;
    for (const char letter : arguments) {
        if (depth == 0 && (letter == ',' || letter == '>')) {
            break;
        }
        if (letter == '<' || letter == '(') {
            ++depth;
        } else if (letter == '>' || letter == ')') {
            --depth;
        } else if (depth == 0) {
            name += letter;
        }
    }
    // The rewriter puts a kernel's body into this class, inside the kernel.
    name = name.substr(0, name.find("::sunfleck_body"));
    return name.substr(name.rfind(':') + 1);
}

/// Entries are made by templates of ascendc/language.h and catlass/arch/platform.hpp, whose first
/// argument is the kernel.
std::string kernel_in(std::string_view symbol) {
    for (const std::string_view maker : {"::run_half<", "::Enter<", "::Launch<"}) {
        if (const size_t at = symbol.find(maker); at != std::string_view::npos) {
            return bare_name(symbol.substr(at + maker.size()));
        }
    }
    return "";
}

}  // namespace

std::string kernel_name(const detail::KernelEntry& entry) {
    void* const code = reinterpret_cast<void*>(entry.cube != nullptr ? entry.cube : entry.vector);
    Dl_info info{};
    link_map* module = nullptr;
    if (dladdr1(code, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) {
        return "";
    }
    const char* file = *module->l_name != '\0' ? module->l_name : "/proc/self/exe";
    const uintptr_t offset = reinterpret_cast<uintptr_t>(code) - module->l_addr;

    static std::mutex mutex;
    static auto& names = *new std::map<std::pair<std::string, uintptr_t>, std::string>;
    const std::lock_guard lock(mutex);
    const auto [known, is_new] = names.try_emplace({file, offset});
    if (is_new) {
        known->second = kernel_in(symbol_at(file, offset));
    }
    return known->second;
}

}  // namespace sunfleck::ascend
