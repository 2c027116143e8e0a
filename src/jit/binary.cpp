#include "jit/binary.hpp"

#include <elf.h>

#include <cstring>
#include <initializer_list>
#include <string_view>

namespace sunfleck::jit {
namespace {

template <class T>
T read_at(const std::string& image, size_t offset) {
    T value{};
    image.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
    return value;
}

size_t section_bytes(const std::string& image, std::initializer_list<std::string_view> names) {
    const auto header = read_at<Elf64_Ehdr>(image, 0);
    const auto section = [&](size_t index) {
        return read_at<Elf64_Shdr>(image, header.e_shoff + index * header.e_shentsize);
    };
    const size_t name_table = section(header.e_shstrndx).sh_offset;
    size_t bytes = 0;
    for (size_t index = 0; index < header.e_shnum; ++index) {
        for (const std::string_view name : names) {
            if (name == &image.at(name_table + section(index).sh_name)) {
                bytes += section(index).sh_size;
            }
        }
    }
    return bytes;
}

}  // namespace

size_t Binary::writable_bytes() const { return section_bytes(*image, {".data", ".bss"}); }

size_t Binary::constant_bytes() const { return section_bytes(*image, {".rodata"}); }

}  // namespace sunfleck::jit
