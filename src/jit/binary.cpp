#include "jit/binary.hpp"

#include <algorithm>
#include "jit/elf.hpp"

namespace sunfleck::jit {

size_t Binary::writable_bytes() const {
    const Elf elf(*image);
    return elf.section(".data").sh_size + elf.section(".bss").sh_size;
}

size_t Binary::constant_bytes() const { return Elf(*image).section(".rodata").sh_size; }

namespace {

template <class Test>
std::vector<std::string> variables_where(const Elf& elf, Test test) {
    std::vector<std::string> names;
    for (const Elf64_Sym& symbol : elf.rows<Elf64_Sym>(".symtab")) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size != 0 &&
            symbol.st_shndx < elf.sections().size() && test(symbol)) {
            names.emplace_back(elf.contents(elf.section(".strtab")).data() + symbol.st_name);
        }
    }
    return names;
}

}  // namespace

std::vector<std::string> Binary::zeroed_variables() const {
    const Elf elf(*image);
    return variables_where(elf, [&](const Elf64_Sym& symbol) {
        return elf.sections()[symbol.st_shndx].sh_type == SHT_NOBITS;
    });
}

std::vector<std::string> Binary::variables_with_addresses() const {
    const Elf elf(*image);
    const auto relocations = elf.rows<Elf64_Rela>(".rela.dyn");
    return variables_where(elf, [&](const Elf64_Sym& symbol) {
        return std::ranges::any_of(relocations, [&](const Elf64_Rela& pointer) {
            return pointer.r_offset - symbol.st_value < symbol.st_size;
        });
    });
}

}  // namespace sunfleck::jit
