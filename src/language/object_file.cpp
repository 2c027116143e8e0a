#include "language/object_file.hpp"

#include <cxxabi.h>
#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <set>

#include "language/tokens.hpp"

namespace sunfleck::language {
namespace {

constexpr std::string_view kRecordPrefix = "_ZN8sunfleck6ascend6detail13kernel_recordI";
constexpr std::string_view kEnrolPrefix = "_ZN8sunfleck6ascend6detail5enrolI";
constexpr std::string_view kVectorSuffix = ".aiv";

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
    uint8_t info;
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
        symbols.push_back(
            {name.substr(0, name.find('\0')), section, entry.st_value, entry.st_info});
    }
    return symbols;
}

/// Calls `visit(section, symbol)` for each reference that code or data makes.
template <class Visit>
void for_each_reference(std::string_view file, const std::vector<Elf64_Shdr>& sections,
                        const std::vector<Symbol>& symbols, Visit visit) {
    for (const Elf64_Shdr& section : sections) {
        if (section.sh_type == SHT_RELA &&
            (sections.at(section.sh_info).sh_flags & SHF_ALLOC) != 0) {
            for (const Elf64_Rela& relocation : table_of<Elf64_Rela>(file, section)) {
                visit(section.sh_info, symbols.at(ELF64_R_SYM(relocation.r_info)));
            }
        }
    }
}

/// For each section, whether `neighbours` lead to it from one of those `found`.
std::vector<bool> flood(const std::vector<std::vector<size_t>>& neighbours,
                        std::vector<size_t> found) {
    std::vector<bool> reached(neighbours.size());
    while (!found.empty()) {
        const size_t section = found.back();
        found.pop_back();
        if (!reached.at(section)) {
            reached[section] = true;
            found.insert(found.end(), neighbours[section].begin(), neighbours[section].end());
        }
    }
    return reached;
}

/// For each section, whether references lead from it to a symbol with that in its name.
std::vector<bool> sections_that_reach(std::string_view work, std::string_view file,
                                      const std::vector<Elf64_Shdr>& sections,
                                      const std::vector<Symbol>& symbols) {
    std::vector<std::vector<size_t>> users(sections.size());
    std::vector<size_t> found;
    for_each_reference(file, sections, symbols, [&](size_t section, const Symbol& symbol) {
        if (symbol.section != 0) {
            users.at(symbol.section).push_back(section);
        } else if (symbol.name.find(work) != std::string_view::npos) {
            found.push_back(section);
        }
    });
    return flood(users, std::move(found));
}

/// The symbols of other files that references lead to from those sections.
std::set<std::string_view> imports_of(std::vector<size_t> roots, std::string_view file,
                                      const std::vector<Elf64_Shdr>& sections,
                                      const std::vector<Symbol>& symbols) {
    std::vector<std::vector<size_t>> used(sections.size());
    for_each_reference(file, sections, symbols, [&](size_t section, const Symbol& symbol) {
        used[section].push_back(symbol.section);
    });
    const std::vector<bool> reached = flood(used, std::move(roots));
    std::set<std::string_view> imports;
    for_each_reference(file, sections, symbols, [&](size_t section, const Symbol& symbol) {
        if (reached[section] && symbol.section == 0) {
            imports.insert(symbol.name);
        }
    });
    return imports;
}

std::string_view name_of(const Elf64_Shdr& section, std::string_view file,
                         const std::vector<Elf64_Shdr>& sections) {
    const size_t index = table_at<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr))[0].e_shstrndx;
    const Elf64_Shdr& names = sections.at(index == SHN_XINDEX ? sections[0].sh_link : index);
    const std::string_view name = file.substr(names.sh_offset + section.sh_name);
    return name.substr(0, name.find('\0'));
}

/// Where the brackets open that the text ends with.
size_t start_of_last_group(std::string_view text, char open, char close) {
    int64_t depth = 0;
    for (size_t at = text.size(); at-- > 0;) {
        depth += text[at] == close ? 1 : text[at] == open ? -1 : 0;
        if (depth == 0) {
            return at;
        }
    }
    return text.size();
}

/// A function's name as in DeviceFunctions. Empty for one of the standard library's.
std::string plain_name_of(std::string_view symbol) {
    if (!symbol.starts_with("_Z")) {
        return std::string(symbol);
    }
    int status = 0;
    char* demangled = abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, &status);
    std::string text = status == 0 ? demangled : "";
    std::free(demangled);
    if (text.starts_with("std::") || text.find(')') == std::string::npos) {
        return "";
    }
    text.resize(text.rfind(')') + 1);
    text.resize(start_of_last_group(text, '(', ')'));
    if (const size_t at = text.rfind("operator");
        at != std::string::npos && at + 8 < text.size() &&
        !Token{std::string_view(text).substr(at + 8)}.is_word()) {
        text.erase(0, at);
        std::erase(text, ' ');
        return text;
    }
    if (text.ends_with('>')) {
        text.resize(start_of_last_group(text, '<', '>'));
    }
    return text.substr(text.find_last_of(": ~") + 1);
}

// g++ drops the priority and the section of a template's constructor, so those that enrol cannot be
// kept by their section. Enrolling twice does no harm, so the others become copies of one.
bool keep_only_enrolling_constructors(std::string& object, const std::vector<Elf64_Shdr>& sections,
                                      const std::vector<Symbol>& symbols) {
    std::vector<bool> enrols(sections.size());
    for (const Symbol& symbol : symbols) {
        if (symbol.section != 0 && symbol.name.starts_with(kEnrolPrefix)) {
            enrols.at(symbol.section) = true;
        }
    }
    std::optional<Elf64_Rela> model;
    std::vector<uint64_t> others;
    for (const Elf64_Shdr& section : sections) {
        if (section.sh_type != SHT_RELA || sections.at(section.sh_info).sh_type != SHT_INIT_ARRAY) {
            continue;
        }
        uint64_t place = section.sh_offset;
        for (const Elf64_Rela& entry : table_of<Elf64_Rela>(object, section)) {
            if (enrols.at(symbols.at(ELF64_R_SYM(entry.r_info)).section)) {
                model = entry;
            } else {
                others.push_back(place);
            }
            place += sizeof entry;
        }
    }
    if (!model) {
        return false;
    }
    for (const uint64_t place : others) {
        Elf64_Rela entry = *model;
        entry.r_offset = table_at<Elf64_Rela>(object, place, sizeof entry)[0].r_offset;
        std::memcpy(&object[place], &entry, sizeof entry);
    }
    return true;
}

}  // namespace

std::vector<std::string> adapt_vector_half(std::string& object, const Rewritten& source) {
    const std::vector<Elf64_Shdr> sections = sections_of(object);
    const std::vector<Symbol> symbols = symbols_of(object, sections);
    // With no symbol to keep, objcopy would keep all.
    std::vector<std::string> flags{"--keep-global-symbol=.", "--remove-section=.fini_array*"};
    if (!keep_only_enrolling_constructors(object, sections, symbols)) {
        flags.emplace_back("--remove-section=.init_array*");
    }
    const auto add_suffix = [&](std::string_view name) {
        flags.push_back(fmt::format("--redefine-sym={0}={0}{1}", name, kVectorSuffix));
        flags.push_back(fmt::format("--keep-global-symbol={}{}", name, kVectorSuffix));
    };
    const auto& [declared, defined] = source.device_functions;
    std::vector<size_t> device_code;
    for (const Symbol& symbol : symbols) {
        const Elf64_Shdr& section = sections.at(symbol.section);
        if (symbol.name.starts_with(kRecordPrefix)) {
            device_code.push_back(symbol.section);
        } else if (ELF64_ST_BIND(symbol.info) == STB_LOCAL || symbol.section == 0) {
            continue;
        } else if ((section.sh_flags & SHF_EXECINSTR) != 0) {
            if (defined.contains(plain_name_of(symbol.name))) {
                device_code.push_back(symbol.section);
                add_suffix(symbol.name);
            }
        } else if ((section.sh_flags & SHF_WRITE) != 0 &&
                   // Such constants as virtual tables hold the addresses of this half's functions.
                   !name_of(section, object, sections).starts_with(".data.rel.ro")) {
            flags.push_back(fmt::format("--keep-global-symbol={}", symbol.name));
            flags.push_back(fmt::format("--weaken-symbol={}", symbol.name));
        }
    }
    // A name has no scope, so the host's code may call a function of its own by the same one.
    for (const std::string_view name : imports_of(device_code, object, sections, symbols)) {
        const std::string plain = plain_name_of(name);
        if (declared.contains(plain) && (plain != name || !defined.contains(plain))) {
            add_suffix(name);
        }
    }
    return flags;
}

std::string explain_missing_vector_code(std::string_view errors) {
    const auto has = [&](std::string_view words) {
        return errors.find(words) != std::string_view::npos;
    };
    return has("undefined") && has(kVectorSuffix)
               ? fmt::format(
                     "note: {} marks the vector cores' copy of an __aicore__ function. Link the "
                     "source that defines it, and build that as AscendC: name it .asc, or put -x "
                     "asc before it\n",
                     kVectorSuffix)
               : "";
}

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
