#include "jit/metered_library.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "jit/elf.hpp"
#include "jit/window_pass.hpp"

namespace sunfleck::jit {
namespace {

/// The system's loader would run these as it opens and closes the library: on no CPU, in no window.
void drop_loader_calls(std::string& image) {
    const Elf elf(image);
    size_t offset = elf.section(".dynamic").sh_offset;
    for (Elf64_Dyn entry : elf.rows<Elf64_Dyn>(".dynamic")) {
        if (entry.d_tag == DT_INIT || entry.d_tag == DT_INIT_ARRAY || entry.d_tag == DT_FINI ||
            entry.d_tag == DT_FINI_ARRAY) {
            entry.d_tag = DT_CHECKSUM;  // Which it ignores.
            std::memcpy(&image[offset], &entry, sizeof entry);
        }
        offset += sizeof entry;
    }
}

Binary placed_at(Binary binary, uint32_t home) {
    std::string image = *binary.image;
    fill_blanks(image, home);
    drop_loader_calls(image);
    binary.image = std::make_shared<const std::string>(std::move(image));
    return binary;
}

bool is_kernel_data(const Elf::Section& section) {
    return (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
           (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_NOBITS) &&
           !section.name.starts_with(".eh_frame") && !section.name.starts_with(".got") &&
           section.name != "sunfleck_hooks";
}

}  // namespace

MeteredLibrary::MeteredLibrary(const Binary& binary, uint32_t home, MeterHooks hooks,
                               std::span<const Import> imports)
    : home_(home),
      library_(placed_at(binary, home)),
      fingerprint_(std::hash<std::string>{}(*binary.image)) {
    uint64_t first = UINT64_MAX;
    uint64_t end = 0;
    const Elf elf(*binary.image);
    for (const Elf::Section& section : elf.sections()) {
        if ((section.sh_flags & SHF_EXECINSTR) != 0) {
            first = std::min(first, section.sh_addr);
            end = std::max(end, section.sh_addr + section.sh_size);
        }
    }
    hooks.code_start = library_.base() + first;
    hooks.code_bytes = end - first;
    hooks.code_address = home + first;
    *library_.symbol<MeterHooks>("sunfleck_meter") = hooks;
    for (auto* word = library_.symbol<uintptr_t>("sunfleck_imports"); *word < imports.size();
         ++word) {
        *word = reinterpret_cast<uintptr_t>(imports[*word].function);
    }
    read_data(binary);
}

void MeteredLibrary::read_data(const Binary& binary) {
    const Elf elf(*binary.image);
    const auto relocations = elf.rows<Elf64_Rela>(".rela.dyn");
    for (const Elf::Section& section : elf.sections()) {
        if (!is_kernel_data(section)) {
            continue;
        }
        Piece& piece = pieces_.emplace_back(
            Piece{static_cast<uint32_t>(home_ + section.sh_addr), section.sh_size,
                  std::string(section.sh_type == SHT_NOBITS ? "" : elf.contents(section))});
        // Nothing is linked from outside, so one that names a symbol is for an undefined weak one.
        for (const Elf64_Rela& pointer : relocations) {
            if (const uint64_t offset = pointer.r_offset - section.sh_addr;
                offset < piece.contents.size() && ELF64_R_SYM(pointer.r_info) == 0) {
                const uint64_t address = home_ + pointer.r_addend;
                std::memcpy(&piece.contents[offset], &address, sizeof address);
            }
        }
    }
    SUNFLECK_ASSERT(!pieces_.empty());
    data_start_ = pieces_.front().address;
    data_end_ = pieces_.back().address + pieces_.back().bytes;
    constants_start_ = home_ + elf.section(".rodata").sh_addr;
    constant_bytes_ = elf.section(".rodata").sh_size;
}

std::vector<MeteredLibrary::Variables> MeteredLibrary::variables() const {
    std::vector<Variables> sections;
    for (const Piece& piece : pieces_) {
        if (constant_at(piece.address) == nullptr) {
            sections.push_back(
                {piece.address, piece.bytes, library_.base() + (piece.address - home_)});
        }
    }
    return sections;
}

size_t MeteredLibrary::clear_zeroed_data(std::byte* window) const {
    size_t bytes = 0;
    for (const Piece& piece : pieces_) {
        if (piece.contents.empty()) {
            std::memset(window + piece.address, 0, piece.bytes);
            bytes += piece.bytes;
        }
    }
    return bytes;
}

void MeteredLibrary::initialise_data(std::byte* window) const {
    for (const Piece& piece : pieces_) {
        char* const start = reinterpret_cast<char*>(window + piece.address);
        std::fill(std::copy(piece.contents.begin(), piece.contents.end(), start),
                  start + piece.bytes, 0);
    }
}

}  // namespace sunfleck::jit
