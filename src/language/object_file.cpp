#include "language/object_file.hpp"

#include <elf.h>

#include <cstring>
#include <vector>

#include "language/rewriter.hpp"

namespace sunfleck::language {
namespace {

constexpr std::string_view kRecordPrefix = "_ZN8sunfleck6ascend6detail13kernel_recordI";

void expect_well_formed(bool condition) {
    if (!condition) {
        throw CompileError("error: the compiler did not write a 64-bit ELF object file");
    }
}

template <class T>
std::vector<T> table_at(std::string_view file, uint64_t offset, uint64_t bytes) {
    expect_well_formed(offset <= file.size() && bytes <= file.size() - offset);
    std::vector<T> table(bytes / sizeof(T));
    if (!table.empty()) {
        std::memcpy(table.data(), file.data() + offset, table.size() * sizeof(T));
    }
    return table;
}

template <class T>
std::vector<T> table_of(std::string_view file, const Elf64_Shdr& section) {
    return table_at<T>(file, section.sh_offset, section.sh_size);
}

struct Symbol {
    std::string_view name;
    size_t section;  ///< 0 if it is in none
    uint64_t offset;
};

std::vector<Elf64_Shdr> sections_of(std::string_view file) {
    expect_well_formed(file.starts_with(ELFMAG "\2"));
    const Elf64_Ehdr header = table_at<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr))[0];
    // A large count is kept in the first section.
    const Elf64_Shdr first = table_at<Elf64_Shdr>(file, header.e_shoff, sizeof(Elf64_Shdr))[0];
    return table_at<Elf64_Shdr>(
        file, header.e_shoff,
        (header.e_shnum != 0 ? header.e_shnum : first.sh_size) * sizeof first);
}

std::vector<Symbol> symbols_of(std::string_view file, const std::vector<Elf64_Shdr>& sections) {
    std::vector<Elf64_Sym> entries;
    std::vector<uint32_t> large_indices;
    std::string_view names;
    for (const Elf64_Shdr& section : sections) {
        if (section.sh_type == SHT_SYMTAB) {
            entries = table_of<Elf64_Sym>(file, section);
            names = file.substr(sections.at(section.sh_link).sh_offset);
        } else if (section.sh_type == SHT_SYMTAB_SHNDX) {
            large_indices = table_of<uint32_t>(file, section);
        }
    }
    std::vector<Symbol> symbols;
    symbols.reserve(entries.size());
    for (const Elf64_Sym& entry : entries) {
        const std::string_view name = names.substr(entry.st_name);
        const size_t section = entry.st_shndx == SHN_XINDEX     ? large_indices.at(symbols.size())
                               : entry.st_shndx < SHN_LORESERVE ? entry.st_shndx
                                                                : 0;
        symbols.push_back({name.substr(0, name.find('\0')), section, entry.st_value});
    }
    return symbols;
}

/// For each section, whether references lead from it to a symbol with that in its name.
std::vector<bool> sections_that_reach(std::string_view work, std::string_view file,
                                      const std::vector<Elf64_Shdr>& sections,
                                      const std::vector<Symbol>& symbols) {
    std::vector<std::vector<size_t>> users(sections.size());
    std::vector<size_t> found;
    for (const Elf64_Shdr& section : sections) {
        if (section.sh_type != SHT_RELA ||
            (sections.at(section.sh_info).sh_flags & SHF_ALLOC) == 0) {
            continue;
        }
        for (const Elf64_Rela& relocation : table_of<Elf64_Rela>(file, section)) {
            const Symbol& symbol = symbols.at(ELF64_R_SYM(relocation.r_info));
            if (symbol.section != 0) {
                users.at(symbol.section).push_back(section.sh_info);
            } else if (symbol.name.find(work) != std::string_view::npos) {
                found.push_back(section.sh_info);
            }
        }
    }
    std::vector<bool> reaches(sections.size());
    while (!found.empty()) {
        const size_t section = found.back();
        found.pop_back();
        if (!reaches[section]) {
            reaches[section] = true;
            found.insert(found.end(), users[section].begin(), users[section].end());
        }
    }
    return reaches;
}

}  // namespace

void complete_records(std::string& object, uint64_t salt, std::string_view work) {
    const std::vector<Elf64_Shdr> sections = sections_of(object);
    const std::vector<Symbol> symbols = symbols_of(object, sections);
    const std::vector<bool> reaches = sections_that_reach(work, object, sections, symbols);
    for (const Symbol& symbol : symbols) {
        if (symbol.section != 0 && symbol.name.starts_with(kRecordPrefix)) {
            const uint64_t fields[] = {salt ^ std::hash<std::string_view>()(symbol.name),
                                       reaches.at(symbol.section) ? 1U : 0U};
            const uint64_t offset = sections[symbol.section].sh_offset + symbol.offset;
            expect_well_formed(offset + sizeof fields <= object.size());
            std::memcpy(&object[offset], fields, sizeof fields);
        }
    }
}

}  // namespace sunfleck::language
