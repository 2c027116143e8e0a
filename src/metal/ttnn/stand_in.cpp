#include "metal/ttnn/stand_in.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "base/os/files.hpp"

namespace sunfleck::ttnn {
namespace {

/// ttnn compares this with the release of Tenstorrent's compiler that it was made for.
constexpr const char* kVersion = "riscv-tt-elf-g++ (tenstorrent/sfpi:7.89.0) 15.1.0";

template <class T>
std::string_view bytes_of(const T& object) {
    return {reinterpret_cast<const char*>(&object), sizeof object};
}

/// The least that ttnn's loader takes: one segment, and a section of relocations for it.
std::string executable_of(std::string text) {
    using namespace std::string_view_literals;
    constexpr auto kNames = "\0.text\0.rela.text\0.symtab\0.strtab\0\0\0"sv;
    constexpr uint32_t kAddress = 0x1'0000;
    enum Section : uint16_t { kNull, kText, kRelocations, kSymbols, kStrings, kSections };
    text.resize(text.size() / 16 * 16 + 16);

    const auto bytes = static_cast<uint32_t>(text.size());
    const uint32_t text_at =
        sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr) + kSections * sizeof(Elf32_Shdr);
    const uint32_t symbols_at = text_at + bytes;
    const uint32_t names_at = symbols_at + sizeof(Elf32_Sym);
    const auto name = [&](std::string_view section) {
        return static_cast<uint32_t>(kNames.find(section));
    };
    const Elf32_Ehdr header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_RISCV,
        .e_version = EV_CURRENT,
        .e_entry = kAddress,
        .e_phoff = sizeof(Elf32_Ehdr),
        .e_shoff = sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr),
        .e_ehsize = sizeof(Elf32_Ehdr),
        .e_phentsize = sizeof(Elf32_Phdr),
        .e_phnum = 1,
        .e_shentsize = sizeof(Elf32_Shdr),
        .e_shnum = kSections,
        .e_shstrndx = kStrings};
    const Elf32_Phdr segment{PT_LOAD, text_at, kAddress, kAddress, bytes, bytes, PF_R | PF_X, 4};
    const std::array<Elf32_Shdr, kSections> sections{{
        {},
        {name(".text"), SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, kAddress, text_at, bytes, 0, 0, 4},
        {name(".rela"), SHT_RELA, 0, 0, symbols_at, 0, kSymbols, kText, 4, sizeof(Elf32_Rela)},
        {name(".symtab"), SHT_SYMTAB, 0, 0, symbols_at, sizeof(Elf32_Sym), kStrings, 1, 4,
         sizeof(Elf32_Sym)},
        {name(".strtab"), SHT_STRTAB, 0, 0, names_at, kNames.size(), 0, 0, 1},
    }};
    return fmt::format("{}{}{}{}{}{}", bytes_of(header), bytes_of(segment), bytes_of(sections),
                       text, bytes_of(Elf32_Sym{}), kNames);
}

/// Other processes may be building the same kernel, or reading it.
void save_arguments(const std::vector<std::string>& arguments) {
    const std::filesystem::path own_path = arguments.front();
    std::string bytes = (own_path / "../../../../..").lexically_normal().string() + '\0';
    for (const std::string& argument : std::span(arguments).subspan(1)) {
        bytes += argument + '\0';
    }
    const std::string draft = fmt::format("{}.{}", kSavedArguments, getpid());
    os::write_file(draft, bytes);
    std::filesystem::rename(draft, kSavedArguments);
}

void stand_in(const std::vector<std::string>& arguments) {
    const auto has = [&](const char* flag) { return std::ranges::count(arguments, flag) != 0; };
    const auto value_of = [&](const char* flag) {
        const auto found = std::ranges::find(arguments, flag);
        return arguments.end() - found > 1 ? found[1] : "";
    };
    const std::string output = value_of("-o");
    if (has("--version") || output.empty()) {
        std::puts(kVersion);
        return;
    }
    if (has("-c")) {
        save_arguments(arguments);
    }
    os::write_file(output, executable_of(std::filesystem::current_path()));
    if (has("-MF")) {
        // Sunfleck's own cache watches the sources, so ttnn's need not.
        os::write_file(value_of("-MF"), fmt::format("{}: {}\n", output, kSavedArguments));
    }
}

}  // namespace

int run_stand_in(const std::vector<std::string>& arguments) {
    try {
        stand_in(arguments);
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "sunfleck: {}\n", error.what());
        return 1;
    }
}

}  // namespace sunfleck::ttnn
