// A metered kernel, loaded. One copy of its code serves any number of cores, and each of them has
// its own copy of the kernel's data in its window.
#pragma once

#include <optional>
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

    /// That of `sunfleck_view`, which every kernel has.
    uint32_t view() const { return view_; }
    /// The window's address of a place in the library itself. Nothing if it lies outside.
    std::optional<uint32_t> address_at(uintptr_t place) const {
        return place - library_.base() < data_end_ - home_
                   ? std::optional<uint32_t>(home_ + (place - library_.base()))
                   : std::nullopt;
    }
    /// Calls its `sunfleck_main`, on the running CPU's fiber.
    uint64_t enter(uint64_t first, uint64_t second, uint64_t third = 0, uint64_t fourth = 0) const {
        return entry_(first, second, third, fourth);
    }
    /// The same for two libraries with the same contents.
    size_t fingerprint() const { return fingerprint_; }

    /// The window's addresses of its constants and variables.
    uint32_t data_start() const { return data_start_; }
    uint32_t data_end() const { return data_end_; }
    /// Gives them their first values, in the window that begins at `window`.
    void initialise_data(std::byte* window) const;
    /// The same for those that start as zeros. Returns their size.
    size_t clear_zeroed_data(std::byte* window) const;

    /// A section of them: its address in a window, and that of its first values, which only a
    /// debugger looks at.
    struct Variables {
        uint32_t address;
        size_t bytes;
        uintptr_t in_library;
    };
    std::vector<Variables> variables() const;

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
    const uint32_t view_ = address_of("sunfleck_view");
    uint64_t (*const entry_)(uint64_t, uint64_t, uint64_t, uint64_t) =
        library_.symbol<uint64_t(uint64_t, uint64_t, uint64_t, uint64_t)>("sunfleck_enter");
    const size_t fingerprint_;
    uint32_t constants_start_ = 0;
    uint32_t constant_bytes_ = 0;
    uint32_t data_start_ = 0;
    uint32_t data_end_ = 0;
    std::vector<Piece> pieces_;
};

}  // namespace sunfleck::jit
