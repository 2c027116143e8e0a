// A metered kernel, loaded. One copy of its code serves any number of cores, and each of them has
// its own copy of the kernel's data in its window.
#pragma once

#include <span>
#include <vector>

#include "jit/gates.hpp"
#include "jit/library.hpp"

namespace sunfleck::jit {

class MeteredLibrary {
public:
    /// The kernel sees itself at the window's address `home`, which is a multiple of 64 KiB.
    /// `hooks` need not say where the code is. `imports` are those that it was built with. Throws
    /// BuildError if the system cannot load it.
    MeteredLibrary(const Binary& binary, uint32_t home, MeterHooks hooks,
                   std::span<const Import> imports);

    const Library& library() const { return library_; }
    /// The window's address of an exported symbol.
    uint32_t address_of(const char* symbol) const {
        return home_ +
               (reinterpret_cast<uintptr_t>(library_.symbol<void>(symbol)) - library_.base());
    }

    /// The window's addresses of its constants and variables.
    uint32_t data_start() const { return data_start_; }
    uint32_t data_end() const { return data_end_; }
    /// Gives them their first values, in the window that begins at `window`.
    void initialise_data(std::byte* window) const;

    /// Where the constant at this address of a window is in the library, which no kernel can write
    /// to. Null if it is not a constant.
    const char* constant_at(uint32_t address) const {
        return address - constants_start_ < constant_bytes_
                   ? reinterpret_cast<const char*>(library_.base()) + (address - home_)
                   : nullptr;
    }

private:
    /// A section of data. What `contents` leaves of its bytes is zero.
    struct Piece {
        uint32_t address;
        size_t bytes;
        std::string contents;
    };

    void read_data(const Binary& binary);

    const uint32_t home_;
    const Library library_;
    uint32_t constants_start_ = 0;
    uint32_t constant_bytes_ = 0;
    uint32_t data_start_ = 0;
    uint32_t data_end_ = 0;
    std::vector<Piece> pieces_;
};

}  // namespace sunfleck::jit
