#include "jit/elf.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace sunfleck::jit {

Elf::Elf(std::string_view image) : image_(image) {
    Elf64_Ehdr header{};
    image.copy(reinterpret_cast<char*>(&header), sizeof header);
    sections_.resize(header.e_shnum);
    for (size_t index = 0; index < sections_.size(); ++index) {
        image.copy(reinterpret_cast<char*>(static_cast<Elf64_Shdr*>(&sections_[index])),
                   sizeof(Elf64_Shdr), header.e_shoff + index * header.e_shentsize);
    }
    const std::string_view names = contents(sections_.at(header.e_shstrndx));
    for (Section& each : sections_) {
        each.name = &names.at(each.sh_name);
    }
}

Elf::Section Elf::section(std::string_view name) const {
    const auto found = std::find_if(sections_.begin(), sections_.end(),
                                    [&](const Section& each) { return each.name == name; });
    return found != sections_.end() ? *found : Section{};
}

size_t Elf::offset_of(uint64_t address) const {
    const auto found = std::find_if(sections_.begin(), sections_.end(), [&](const Section& each) {
        return (each.sh_flags & SHF_EXECINSTR) != 0 && address - each.sh_addr < each.sh_size;
    });
    SUNFLECK_ASSERT(found != sections_.end());
    return found->sh_offset + (address - found->sh_addr);
}

}  // namespace sunfleck::jit
