// Reads a shared library that the linker has just made, and so trusts it.
#pragma once

#include <elf.h>

#include <cstring>
#include <string_view>
#include <vector>

namespace sunfleck::jit {

class Elf {
public:
    struct Section : Elf64_Shdr {
        std::string_view name;
    };

    /// `image` must outlive it.
    explicit Elf(std::string_view image);

    const std::vector<Section>& sections() const { return sections_; }
    /// One that is missing has no bytes.
    Section section(std::string_view name) const;
    std::string_view contents(const Section& section) const {
        return image_.substr(section.sh_offset, section.sh_size);
    }
    /// A section that is a table.
    template <class Row>
    std::vector<Row> rows(std::string_view name) const {
        const std::string_view bytes = contents(section(name));
        std::vector<Row> table(bytes.size() / sizeof(Row));
        bytes.copy(reinterpret_cast<char*>(table.data()), table.size() * sizeof(Row));
        return table;
    }
    /// Where in the file the code at this address is.
    size_t offset_of(uint64_t address) const;

private:
    std::string_view image_;
    std::vector<Section> sections_;
};

}  // namespace sunfleck::jit
