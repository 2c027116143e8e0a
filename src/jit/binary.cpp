#include "jit/binary.hpp"

#include "jit/elf.hpp"

namespace sunfleck::jit {

size_t Binary::writable_bytes() const {
    const Elf elf(*image);
    return elf.section(".data").sh_size + elf.section(".bss").sh_size;
}

size_t Binary::constant_bytes() const { return Elf(*image).section(".rodata").sh_size; }

}  // namespace sunfleck::jit
