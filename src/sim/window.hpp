// The 32-bit addresses of one core: a range of 4 GiB of the process, aligned to its size, in which
// only what the core has is mapped. jit/window_pass.hpp keeps a kernel's loads and stores inside
// it.
//
// The holes are not reserved, which would count against `ulimit -v`. Windows lie many terabytes
// from where Linux places a mapping, a heap or a program, so nothing else comes to lie in them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/os/mapping.hpp"

namespace sunfleck::sim {

class Window {
public:
    /// Takes a free range, and maps the addresses from `first` to `end` in it. All windows must
    /// overlap in that part, which is how a range is known to be taken. Throws std::runtime_error.
    Window(uint32_t first, uint32_t end);

    std::byte* base() const { return base_; }
    /// For when much of the first part, which ends below 2 MiB, is about to be used. Taking its
    /// memory in one piece is several times quicker than a fault for each page. No kernel may run.
    void fill_first_part();
    /// Zeroed memory for the pages that hold these addresses. It must not outlive the window.
    os::Mapping map(uint32_t first, uint32_t end) const;

    /// Makes it the window of the kernels that this thread runs from now on.
    void enter() const;

private:
    std::byte* base_ = nullptr;
    os::Mapping first_part_;
    bool is_filled_ = false;
};

}  // namespace sunfleck::sim
