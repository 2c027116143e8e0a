#include "jit/build_id.hpp"

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "base/assert.hpp"

/// The linker defines this at the ELF header of whatever it links. Asking the loader instead
/// would take a lock, which a forked child could inherit.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];

namespace sunfleck::jit {

std::string_view own_build_id() {
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(__ehdr_start);
    const std::span segments(reinterpret_cast<const Elf64_Phdr*>(__ehdr_start + header.e_phoff),
                             header.e_phnum);
    // The header is at the start of the first segment that is loaded.
    const Elf64_Addr start =
        std::ranges::find(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type)->p_vaddr;
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_NOTE) {
            continue;
        }
        const char* const notes = __ehdr_start + (segment.p_vaddr - start);
        const auto aligned = [&](size_t at) {
            return (at + segment.p_align - 1) & -segment.p_align;
        };
        for (size_t at = 0; at < segment.p_memsz;) {
            Elf64_Nhdr note{};
            std::memcpy(&note, notes + at, sizeof note);
            const size_t content = aligned(at + sizeof note + note.n_namesz);
            if (note.n_type == NT_GNU_BUILD_ID &&
                std::strcmp(notes + at + sizeof note, "GNU") == 0) {
                return {notes + content, note.n_descsz};
            }
            at = aligned(content + note.n_descsz);
        }
    }
    base::fail_assertion("the library was linked with --build-id", __FILE__, __LINE__);
}

}  // namespace sunfleck::jit
