#pragma once

#include <optional>

#include "base/os/files.hpp"
#include "jit/binary.hpp"
#include "report/source_location.hpp"

namespace sunfleck::jit {

/// A loaded copy of a binary, with globals of its own. gdb sees it, and so does report::locate.
class Library {
public:
    /// Throws BuildError if the system cannot load it.
    explicit Library(const Binary& binary);
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
    ~Library();

    /// The address of an exported symbol. Throws BuildError if there is none.
    template <class T>
    T* symbol(const char* name) const {
        return reinterpret_cast<T*>(find(name));
    }

    /// Where it was loaded.
    uintptr_t base() const { return base_; }

private:
    void* find(const char* name) const;

    /// Kept only for a debugger, which reads it bit by bit: there may be 600 of these.
    std::optional<os::MemoryFile> file_;
    void* handle_;
    uintptr_t base_ = 0;
    std::optional<report::LoadedImage> registration_;
};

}  // namespace sunfleck::jit
